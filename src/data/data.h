// The user's numbers, from inline values, tables, JSON, HDF5 and .npy, laid out as the model's
// structs.
#pragma once

#include "config/config.h"
#include "model/model.h"

typedef struct DataSources DataSources;

// Finds a source for each field of Data, and offers the model every size that they imply.
MUST_USE bool data_open(Arena *arena, const Config *config, Model *model, DataSources **sources,
                        Error *err);

// What rounding to single precision takes from the data.
typedef struct {
    float *residuals; // zeroed by the caller: one for each four bytes of Data, written less stored
    const char *loss; // how single precision fails a field, or NULL
} ExactData;

// Fills `data`, a zeroed Data struct of the resolved model, and checks its marks and counts.
// `exact` may be NULL.
MUST_USE bool data_bind(DataSources *sources, const Model *model, void *data, ExactData *exact,
                        Error *err);

// Lists every file that a run reads: its configuration, the model's files and all data.
MUST_USE bool data_list_files(Arena *arena, const Config *config, const Model *model,
                              StringList *paths, Error *err);

// Releases what the sources hold beyond the arena. Accepts NULL.
void data_close(DataSources *sources);

// Checks the marks of the DERIVED fields, once `prepare` has filled them.
MUST_USE bool data_check_derived(const Model *model, const void *data, Error *err);

// Fills some fields of a zeroed struct from lines such as those of [init]; one number fills a
// whole array. given[k] is set to the line that filled field k. Marks are not checked.
MUST_USE bool data_bind_entries(Arena *arena, const EntryList *entries, const Layout *layout,
                                void *bytes, const Entry **given, Error *err);
