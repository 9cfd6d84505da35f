// The data sets that one job fits, each as a Data struct of its own.
#pragma once

#include "engine/job.h"
#include "model/parts.h"

typedef struct DataSets {
    const char *name;          // of the axis along which the fits lie
    const char *const *labels; // [count], or NULL
    size_t count;
    Model whole; // as it was read for the undivided data
    RowCounts counts;
    size_t *rows;     // [count], if those have a size
    bool *is_own;     // for each field of Data: the sets may differ in it
    char *data;       // [count] structs, before `prepare`
    float *residuals; // likewise, as Job has them; or NULL
    char *truths;     // for a calibration, [count] Params
} DataSets;

// Each follows the binding of the job's data, sets job->sets and job->inputs, and checks the model.
// The first divides the rows by [model] each, and gives the job a model for the parts.
MUST_USE bool sets_divide(Job *job, Error *err);

// The second takes the last draw of each chain in job->prior_path.
MUST_USE bool sets_simulate(Job *job, Error *err);

// Reads the model of the fits, in silence. Each reading has a tree of its own.
MUST_USE bool sets_read_model(const Job *job, const Model *whole, RowCounts counts, Arena *arena,
                              Model *model, Error *err);

// Refuses a model that has no prediction to put in place of its observations.
MUST_USE bool sets_check_can_simulate(const Model *model, Error *err);

// For both: room for the sets of the job's model, of which each has its own DERIVED fields.
MUST_USE bool sets_new(Job *job, const char *name, size_t count, Error *err);
