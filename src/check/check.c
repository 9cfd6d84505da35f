#include "check/check.h"

#include <string.h>

#include "base/numbers.h"
#include "check/alone.h"
#include "check/parts.h"
#include "config/value.h"
#include "engine/precision/precision.h"

// Oclgrind goes before any real run, which lanes that fail to meet could hang.
static const struct {
    const char *name;
    bool (*check)(Workbench *bench, Error *err);
} parts[] = {
    {"sizes", check_sizes},   {"needs", check_needs},         {"oclgrind", check_on_oclgrind},
    {"run", check_sample},    {"gradient", check_gradient},   {"sampler", check_sampler},
    {"spaces", check_spaces}, {"precision", check_precision},
};

static bool choose_part(const char *name, bool *is_chosen, Error *err) {
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (strcasecmp(name, parts[i].name) == 0)
            return is_chosen[i] = true;
    refuse(err, (Origin){0}, "a check has no part '%s'; --only takes", name);
    for (size_t i = 0; i < LENGTH(parts); i++)
        error_append(err, "%s %s", i ? "," : "", parts[i].name);
    return false;
}

static bool choose_parts(Arena *arena, const char *only, bool *is_chosen, Error *err) {
    for (size_t i = 0; i < LENGTH(parts); i++)
        is_chosen[i] = !only;
    StringList names = {0};
    TRY(!only || value_split(arena, only, (Origin){0}, &names, err));
    for (size_t i = 0; i < names.count; i++)
        TRY(choose_part(names.items[i], is_chosen, err));
    return !only || names.count || choose_part("", is_chosen, err);
}

static bool run_parts(Workbench *bench, const bool *is_chosen, Error *err) {
    size_t chosen = 0;
    for (size_t i = 0; i < LENGTH(parts); i++) {
        TRY(!is_chosen[i] || parts[i].check(bench, err));
        chosen += is_chosen[i];
    }
    fflush(bench->out); // the reasons come before the error
    if (bench->idle_parts == chosen)
        return fail(err, "nothing was checked; name other parts with --only, or leave it out");
    if (bench->model_prints)
        fputs("The model calls printf; --world 0 shows what one world prints.\n", bench->out);
    fputs("No fault found.\n", bench->out);
    return true;
}

static bool run_on_bench(Job *job, const bool *is_chosen, FILE *out, Error *err) {
    Workbench bench;
    bool passed = workbench_open(job, out, &bench, err) && run_parts(&bench, is_chosen, err);
    workbench_close(&bench);
    return passed;
}

// As a run would, it starts again in double after a failure that this may cure.
bool check_job(Job *job, const char *only, FILE *out, Error *err) {
    bool is_chosen[LENGTH(parts)];
    TRY(choose_parts(job->arena, only, is_chosen, err) && job_load(job, err) &&
        precision_choose(job, err));
    return run_on_bench(job, is_chosen, out, err) ||
           (precision_can_cure(job, err) && precision_change(job, err) &&
            run_on_bench(job, is_chosen, out, err));
}

bool check_one_world(Job *job, size_t world, FILE *out, Error *err) {
    TRY(job_load(job, err) && precision_choose(job, err));
    Workbench bench;
    bool ran = workbench_open(job, out, &bench, err) && run_alone(&bench, world, err);
    workbench_close(&bench);
    return ran;
}
