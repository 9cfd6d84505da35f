// Runs the model's directives and expands its macros. Sizes stay names.
#pragma once

#include "model/macro.h"
#include "model/model.h"

typedef struct {
    Macros macros; // as they stand at the end
    TokenList tokens;
    StringList headers; // simrun's
    bool has_kind;
    NameTable defaults;     // the Macro of each `#ifndef N` `#define N 8`
    TokenList tested_sizes; // whose values #if read
    NameTable mentioned;    // names in #ifdef and in skipped lines
    bool guessed;           // a condition read a size that may yet change
    bool has_held_error;    // an #error under such a condition was put off
    Error held_error;
} Preprocessed;

// Sets the model's kind and files, and model->reading->preprocessed.
MUST_USE bool preprocess(Model *model, Error *err);

// What the tokens would become after the model's last line.
MUST_USE bool preprocess_more(Model *model, TokenRange tokens, TokenRange *expanded, Error *err);
