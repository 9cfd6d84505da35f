#include "check/gradients.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "check/parts.h"
#include "check/probe.h"
#include "engine/posterior/inspector.h"
#include "model/kind.h"

enum { POINTS = 3, ATTEMPTS = 100, COORDINATES_PER_FIELD = 256 };

// A probe is the point itself, and a step each way at three scales, in one coordinate.
enum { SCALES = 3, PROBE_POINTS = 1 + 2 * SCALES };

typedef struct {
    size_t coordinate, compared;
    double gradient, difference;
    double excess; // the error as a multiple of what rounding and truncation explain
} Comparison;

typedef struct {
    Inspector inspector;
    const FreeSpace *space;
    double epsilon; // of the precision in use
    unsigned short random[3];
    double *positions; // [PROBE_POINTS][dimension]
    Comparison *worst; // for each field
    bool values_differ;
} Checker;

static double step_size(const Checker *checker, int scale) {
    return cbrt(checker->epsilon) * pow(10, 1 - scale);
}

static bool probe(Checker *checker, Arena *arena, size_t coordinate, Finding *findings,
                  Error *err) {
    size_t dimension = checker->space->dimension;
    for (int point = 1; point < PROBE_POINTS; point++) {
        double *position = checker->positions + (size_t)point * dimension;
        memcpy(position, checker->positions, dimension * sizeof *position);
        position[coordinate] += (point % 2 ? 1 : -1) * step_size(checker, (point - 1) / 2);
    }
    TRY(inspector_evaluate(&checker->inspector, checker->positions, err));
    for (size_t point = 0; point < PROBE_POINTS; point++)
        TRY(inspector_finding(&checker->inspector, arena, point, &findings[point], err));
    return true;
}

// The best of the scales counts, since one of them may straddle a kink.
static Comparison compare(const Checker *checker, const Finding *findings, size_t coordinate) {
    Comparison best = {coordinate, 0, findings[0].gradient[coordinate], NAN, INFINITY};
    for (int scale = 0; scale < SCALES; scale++) {
        double step = step_size(checker, scale);
        double difference =
            (findings[1 + 2 * scale].plain_density - findings[2 + 2 * scale].plain_density) /
            (2 * step);
        double allowed = 10 * cbrt(checker->epsilon) * fabs(difference) +
                         10 * checker->epsilon * (1 + fabs(findings[0].plain_density)) / step;
        double excess = fabs(best.gradient - difference) / allowed;
        if (isfinite(difference) && !(excess >= best.excess))
            best = (Comparison){coordinate, 1, best.gradient, difference,
                                isnan(excess) ? INFINITY : excess};
        else if (isfinite(difference) && !best.compared)
            best = (Comparison){coordinate, 1, best.gradient, difference, INFINITY};
    }
    return best;
}

static bool compare_field(Checker *checker, const Coordinates *own, Comparison *worst, Error *err) {
    size_t stride = divide_up(max_size(own->count, 1), COORDINATES_PER_FIELD);
    for (size_t k = own->first; k < own->first + own->count; k += stride) {
        Arena scratch = {0};
        Finding findings[PROBE_POINTS];
        bool probed = probe(checker, &scratch, k, findings, err);
        Comparison comparison = probed ? compare(checker, findings, k) : (Comparison){0};
        arena_free(&scratch);
        TRY(probed);
        if (comparison.compared && (!worst->compared || comparison.excess > worst->excess))
            *worst = comparison;
    }
    return true;
}

static bool compare_at_random_points(Checker *checker, Arena *arena, Error *err) {
    const FreeSpace *space = checker->space;
    int found = 0;
    for (int attempt = 0; attempt < ATTEMPTS && found < POINTS; attempt++) {
        for (size_t k = 0; k < space->dimension; k++)
            checker->positions[k] = 2 * erand48(checker->random) - 1;
        Finding here[PROBE_POINTS];
        TRY(probe(checker, arena, 0, here, err));
        if (!isfinite(here->plain_density))
            continue;
        found++;
        checker->values_differ |= !(fabs(here->log_density - here->plain_density) <=
                                    sqrt(checker->epsilon) * (1 + fabs(here->plain_density)));
        for (size_t i = 0; i < space->fields.count; i++)
            TRY(compare_field(checker, &space->fields.items[i], &checker->worst[i], err));
    }
    return found ||
           refuse(err, (Origin){.file = checker->inspector.chains.job->config.model.file},
                  "the density is not finite at any of %d random points; a run says why", ATTEMPTS);
}

static bool report(const Checker *checker, Job *job, FILE *out, Error *err) {
    const Field *wrong = NULL;
    fputs("Gradient:\n", out);
    for (size_t i = 0; i < checker->space->fields.count; i++) {
        const Comparison *worst = &checker->worst[i];
        const Field *field = checker->space->fields.items[i].field;
        const char *name = free_space_name(job->arena, checker->space, worst->coordinate, err);
        TRY(name);
        if (!worst->compared)
            fprintf(out, "  %s: gradient not compared\n", field->name);
        else if (worst->excess <= 1)
            fprintf(out, "  %s: gradient agrees with finite differences\n", field->name);
        else
            fprintf(out,
                    "  %s: gradient is WRONG: %.8g for %s, where finite differences give %.8g\n",
                    field->name, worst->gradient + 0.0 /* never -0 */, name, worst->difference);
        if (worst->compared && worst->excess > 1 && !wrong)
            wrong = field;
    }
    if (wrong)
        return refuse(err, wrong->origin,
                      "the gradient for %s does not match the density; check any _grad hooks, and "
                      "look for a jump or for chaos in the density",
                      wrong->name);
    return !checker->values_differ ||
           refuse(err, (Origin){.file = job->config.model.file},
                  "a _grad hook returns another value than the hook that it belongs to");
}

static bool compare_gradient(Job *job, FILE *out, Error *err) {
    Plan plan = {0};
    Source source;
    TRY(job_open_device(job, err) && plan_run(job, &plan, &source, err));
    if (!plan.move->uses_gradient)
        return stop_here(err, "%s%s",
                         plan.why_no_gradient ? "it cannot be derived: " : "the sampler uses none",
                         plan.why_no_gradient ? plan.why_no_gradient : "");
    Checker checker = {.space = &plan.space, .epsilon = model_epsilon(&job->model)};
    memcpy(checker.random, &job->config.run.seed, sizeof checker.random);
    TRY(inspector_open(job, &plan, PROBE_POINTS, &checker.inspector, err));
    TRY(NEW(job->arena, checker.positions, PROBE_POINTS * plan.space.dimension, err));
    TRY(NEW(job->arena, checker.worst, plan.space.fields.count, err));
    TRY(compare_at_random_points(&checker, job->arena, err));
    return report(&checker, job, out, err);
}

static bool set_up(Workbench *bench, const Job *job, Probe *probe, Error *err) {
    (void)bench, (void)err;
    *probe = (Probe){.job = *job, .work = compare_gradient};
    return true;
}

static bool pass_over(Workbench *bench, const char *reason) {
    return workbench_pass_over(bench, "Gradient: none, since %s\n", reason);
}

// Finite differences need all the digits that the device has.
bool check_gradient(Workbench *bench, Error *err) {
    if (bench->job->model.kind != KIND_POSTERIOR)
        return pass_over(bench, "only a posterior has one");
    Probe probe;
    Verdict verdict;
    TRY(probe_run_in_double(bench, set_up, &probe, &verdict, err));
    if (verdict.ending == PROBE_NOT_PLANNED && verdict.error.status == STATUS_STOPPED)
        return pass_over(bench, verdict.error.message);
    return verdict_require(&verdict, err);
}

bool gradients_show(Job *job, FILE *out, Error *err) {
    TRY(job_load(job, err));
    if (job->model.kind != KIND_POSTERIOR)
        return refuse(err, (Origin){.file = job->config.model.file},
                      "--show-source prints derived gradients, and a %s model has none",
                      kind_rules(job->model.kind)->name);
    Plan plan = {0};
    Source source = source_new(job->arena);
    TRY(plan_parameters(job, &plan, err));
    TRY(glue_show_gradients(&job->model, &source, err));
    const char *text = source_finish(&source, err);
    TRY(text);
    fputs(*text ? text : "// The model has all its gradients; nothing is derived.\n", out);
    return true;
}
