#include "model/kind.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

#define DATA_RULE                                                       \
    {                                                                   \
        .name = "Data", .pointer = "d", .derived_by = "prepare",        \
        .marks = "LOWER UPPER BETWEEN DEFAULT MISSING CATEGORY DERIVED" \
    }

static const StructRule posterior_structs[] = {
    DATA_RULE,
    {.name = "Params",
     .marks = "LOWER UPPER BETWEEN ORDERED POSITIVE_ORDERED SIMPLEX CHOLESKY_CORR DERIVED",
     .pointer = "p",
     .derived_by = "derive",
     .output_names = "chain draw",
     .required = true,
     .sampled = true},
    {.name = "Predicted", .filled_by = "predict", .output_names = "chain draw"},
    {0},
};

static const Hook posterior_hooks[] = {
    {"prepare", "void prepare(global Data *d)", NULL},
    {"derive", "void derive(shared Params *p, global const Data *d)", NULL},
    {"log_prior", "real log_prior(shared const Params *p, global const Data *d)", NULL},
    {"log_likelihood", "real log_likelihood(shared const Params *p, global const Data *d, int i)",
     NULL},
    {"predict",
     "void predict(global Predicted *out, shared const Params *p, global const Data *d, "
     "Context *c)",
     "Predicted"},
    {"derive_grad",
     "void derive_grad(shared const Params *p, global const Data *d, shared Params *grad)",
     "derive"},
    {"log_prior_grad",
     "real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad)",
     "log_prior"},
    {"log_likelihood_grad",
     "real log_likelihood_grad(shared const Params *p, global const Data *d, int i, "
     "shared Params *grad)",
     "log_likelihood"},
    {0},
};

static const KindRules kinds[] = {
    [KIND_POSTERIOR] = {.name = "posterior",
                        .structs = posterior_structs,
                        .hooks = posterior_hooks,
                        .required = (const char *const[]){"log_prior log_likelihood", NULL},
                        .observed_by = "log_likelihood"},
};

const KindRules *kind_rules(Kind kind) {
    return &kinds[kind];
}

bool kind_of_header(const char *header, Kind *kind) {
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        char own[64];
        snprintf(own, sizeof own, "simrun/%s.h", kinds[i].name);
        if (strcmp(own, header) == 0) {
            *kind = (Kind)i;
            return true;
        }
    }
    return false;
}

bool kind_is_unavailable(const char *header) {
    return word_among(header, "simrun/world.h simrun/trial.h simrun/chain.h");
}

const StructRule *kind_struct(Kind kind, const char *name) {
    for (const StructRule *rule = kinds[kind].structs; rule->name; rule++)
        if (strcmp(rule->name, name) == 0)
            return rule;
    return NULL;
}

const Hook *kind_hook(Kind kind, const char *name) {
    for (const Hook *hook = kinds[kind].hooks; hook->name; hook++)
        if (strcmp(hook->name, name) == 0)
            return hook;
    return NULL;
}
