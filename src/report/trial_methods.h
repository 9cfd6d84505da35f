// What a result of trials says of its Sobol points, control variates and derivatives.
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "store/reader.h"

// Its root attributes. Each is 0 or NULL if the run did without.
typedef struct {
    uint64_t scramblings;
    const char *controls, *pathwise, *differenced; // fields, with spaces between them
    const char *difference_steps, *difference_cause;
} TrialMethods;

MUST_USE bool trial_methods_read(Reader *reader, TrialMethods *methods, Error *err);
void trial_methods_describe(const TrialMethods *methods, Text *out);
MUST_USE bool trial_methods_add_json(const TrialMethods *methods, json_t *run, Error *err);
