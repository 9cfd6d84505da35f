// Whether stored work answers a request. Both are identities: see store/identity.h.
#pragma once

#include "store/identity.h"

// What a checkpoint or a result records of its settings.
typedef struct {
    const char *request;  // as they were asked for
    const char *identity; // with "auto" settled
    bool is_elsewhere;    // it was made on another device, or by another release
    size_t reached;       // the length so far, of a run that left it to "auto"
} StoredSettings;

typedef struct {
    DifferenceList changes; // the work is of no use unless there are none
    bool is_longer;         // more draws, trials or generations are asked for
    bool is_reworded;       // as under other swept keys, or with a choice of "auto" now typed
    const char *choices;    // lines of an identity: what the stored run settled on, and this adopts
} Answer;

// `config` tells which keys the user set.
MUST_USE bool request_compare(Arena *arena, KeyTable keys, StoredSettings stored,
                              const char *request, const Config *config, Answer *answer,
                              Error *err);

// Whether both values are counts, and the later is the larger.
bool length_has_grown(const Difference *length);

// Gives each key in `choices` that value.
MUST_USE bool request_adopt(Arena *arena, KeyTable keys, const char *choices, Config *config,
                            Error *err);
