#include "model/kind.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

#define DATA_RULE                                                                      \
    {                                                                                  \
        .name = "Data", .pointer = "d", .derived_by = "prepare", .may_be_empty = true, \
        .marks = "LOWER UPPER BETWEEN DEFAULT MISSING CATEGORY DERIVED OBSERVED"       \
    }

#define PREPARE_HOOK \
    { "prepare", "void prepare(global Data *d)", NULL }

static const StructRule posterior_structs[] = {
    DATA_RULE,
    {.name = "Params",
     .marks = "LOWER UPPER BETWEEN ORDERED POSITIVE_ORDERED SIMPLEX SUM_TO_ZERO UNIT_VECTOR "
              "CHOLESKY_CORR CHOLESKY_COV DERIVED",
     .pointer = "p",
     .derived_by = "derive",
     .output_names = "chain draw",
     .required = true,
     .sampled = true},
    {.name = "Predicted", .filled_by = "predict", .output_names = "chain draw"},
    {0},
};

static const Hook posterior_hooks[] = {
    PREPARE_HOOK,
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

static const StructRule world_structs[] = {
    DATA_RULE,
    {.name = "Agent", .marks = "MISSING", .required = true},
    {.name = "World", .marks = "MISSING", .output_names = "trial step steps_run", .required = true},
    {.name = "Genome",
     .marks = "LOWER UPPER BETWEEN MEAN_OF SCALE_OF",
     .output_names = "fitness test_fitness test_standard_error generation genome",
     .may_be_empty = true},
    {.name = "Metrics",
     .marks = "BETWEEN",
     .filled_by = "measure",
     .output_names = "fitness test_fitness test_standard_error generation genome trial trials"},
    {0},
};

#define WORLD_INPUTS "shared const Genome *g, global const Data *d, Context *c)"

static const Hook world_hooks[] = {
    PREPARE_HOOK,
    {"reset", "void reset(shared World *w, " WORLD_INPUTS, NULL},
    {"act", "void act(Agent *me, shared const World *w, " WORLD_INPUTS, NULL},
    {"rigid_body", "Body rigid_body(shared const World *w, global const Data *d, int i)", NULL},
    {"rigid_scene", "Scene rigid_scene(shared const World *w, global const Data *d)",
     "rigid_motion"},
    {"rigid_motion", "void rigid_motion(Agent *me, const Motion *m)", "rigid_scene rigid_body"},
    {"interact", "void interact(Agent *me, shared const World *w, " WORLD_INPUTS, NULL},
    {"advance", "void advance(shared World *w, " WORLD_INPUTS, NULL},
    {"done", "bool done(shared const World *w, " WORLD_INPUTS, NULL},
    {"fitness", "real fitness(shared const World *w, " WORLD_INPUTS, NULL},
    {"measure", "void measure(Metrics *out, shared const World *w, " WORLD_INPUTS, "Metrics"},
    {0},
};

static const StructRule trial_structs[] = {
    DATA_RULE,
    {.name = "Outcome",
     .marks = "MISSING CONTROL",
     .pointer = "d",
     .output_names = "trial running_trials",
     .required = true,
     .is_result = true},
    {0},
};

static const Hook trial_hooks[] = {
    PREPARE_HOOK,
    {"trial", "void trial(Outcome *out, global const Data *d, Context *c)", NULL},
    {0},
};

static const StructRule chain_structs[] = {
    DATA_RULE,
    {.name = "State", .output_names = "score", .required = true},
    {.name = "Draw", .output_names = "chain draw", .required = true, .is_result = true},
    {0},
};

static const Hook chain_hooks[] = {
    PREPARE_HOOK,
    {"start", "void start(shared State *s, global const Data *d, Context *c)", NULL},
    {"sweep", "void sweep(shared State *s, global const Data *d, Context *c)", NULL},
    {"measure", "void measure(Draw *out, shared const State *s, global const Data *d, Context *c)",
     NULL},
    {"score", "real score(shared const State *s, global const Data *d)", NULL},
    {0},
};

static const KindRules kinds[] = {
    [KIND_POSTERIOR] = {.name = "posterior",
                        .structs = posterior_structs,
                        .hooks = posterior_hooks,
                        .required = (const char *const[]){"log_prior log_likelihood", NULL},
                        .count = {"OBSERVATIONS", "log_likelihood"}},
    [KIND_WORLD] = {.name = "world",
                    .structs = world_structs,
                    .hooks = world_hooks,
                    .required = (const char *const[]){"reset", "act", "fitness", NULL},
                    .count = {"AGENTS"}},
    [KIND_TRIAL] = {.name = "trial",
                    .structs = trial_structs,
                    .hooks = trial_hooks,
                    .required = (const char *const[]){"trial", NULL}},
    [KIND_CHAIN] = {.name = "chain",
                    .structs = chain_structs,
                    .hooks = chain_hooks,
                    .required = (const char *const[]){"start", "sweep", "measure", NULL},
                    .count = {"LANES"}},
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

bool kind_defaults_to_one(Kind kind, const char *name) {
    CountRule count = kinds[kind].count;
    return count.name && !count.needed_by && strcmp(count.name, name) == 0;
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
