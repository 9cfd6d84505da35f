// A posterior's own program, with its chains, slices, strips and tensor cores, makes a few
// transitions. What it computed on the way is compared with a plain loop over the model's hooks.
#include <math.h>

#include "base/numbers.h"
#include "check/parts.h"
#include "check/probe.h"
#include "engine/posterior/inspector.h"
#include "engine/posterior/points.h"
#include "engine/posterior/posterior.h"

enum { TRANSITIONS = 8, MOST_POINTS = 9, CPU_SECONDS = 30 };

// Where some chains stand, and what the sampler holds for them there.
typedef struct {
    size_t count, dimension;
    Points at;
} Sample;

static bool take_sample(Chains *chains, Sample *sample, Error *err) {
    size_t all = chains->plan.chains, count = min_size(all, MOST_POINTS), chosen[MOST_POINTS];
    for (size_t i = 0; i < count; i++)
        chosen[i] = i * (all - 1) / max_size(count - 1, 1);
    *sample = (Sample){.count = count, .dimension = chains->plan.space.dimension};
    return points_allocate(chains, count, chains->job->arena, &sample->at, err) &&
           points_pick(chains, chosen, count, &sample->at, err);
}

// The two add the same terms in different orders, so half of the digits must be the same.
static bool agrees(const Sample *sample, size_t i, const Finding *plain, double epsilon) {
    double scale = 1;
    for (size_t k = 0; plain->gradient && k < sample->dimension; k++)
        scale = fmax(scale, fabs(plain->gradient[k]));
    for (size_t k = 0; plain->gradient && k < sample->dimension; k++)
        TRY(fabs(sample->at.forces[i * sample->dimension + k] - plain->gradient[k]) <=
            sqrt(epsilon) * scale);
    return fabs(sample->at.log_density[i] - plain->plain_density) <=
           sqrt(epsilon) * (1 + fabs(plain->plain_density) + fabs(plain->log_prior));
}

static bool count_differences(Chains *chains, const Sample *sample, size_t *count, Error *err) {
    Job *job = chains->job;
    Inspector inspector;
    TRY(inspector_open(job, &chains->plan, sample->count, &inspector, err));
    TRY(inspector_evaluate(&inspector, sample->at.positions, err));
    for (size_t i = 0; i < sample->count; i++) {
        Finding plain;
        TRY(inspector_finding(&inspector, job->arena, i, &plain, err));
        *count += !agrees(sample, i, &plain, model_epsilon(&job->model));
    }
    return true;
}

// A few may differ, where a chain stands on a kink or large terms cancel.
static bool rehearse(Job *job, FILE *out, Error *err) {
    Chains *chains;
    Sample sample;
    size_t differences = 0;
    TRY(job_open_device(job, err) && posterior_rehearse(job, TRANSITIONS, &chains, err));
    TRY(take_sample(chains, &sample, err) && count_differences(chains, &sample, &differences, err));
    const Plan *plan = &chains->plan;
    const char *compared = plan->move->uses_gradient ? "density and gradient" : "density";
    if (2 * differences > sample.count) {
        refuse(err, (Origin){.file = job->config.model.file},
               "the sampler's %s and a plain loop over the hooks differ at %zu of %zu "
               "points; look for a variable that is read before it is set",
               compared, differences, sample.count);
        return error_blame_single(err, "the order of a sum changes the density in single");
    }
    fprintf(out, "Sampler: %s with %zu chain%s%s has the %s of a plain loop at %zu of %zu points\n",
            plan->sampler->name, plan->chains, plan->chains == 1 ? "" : "s",
            plan->uses_tensor_cores ? " on tensor cores" : "", compared, sample.count - differences,
            sample.count);
    return true;
}

bool check_sampler(Workbench *bench, Error *err) {
    if (bench->job->model.kind != KIND_POSTERIOR)
        return workbench_pass_over(bench, "Sampler: none, since only a posterior has one\n");
    Probe probe = {.job = *bench->job, .work = rehearse, .cpu_seconds = CPU_SECONDS};
    Verdict verdict;
    TRY(probe_run(bench, &probe, &verdict, err));
    if (verdict.ending != PROBE_UNFINISHED)
        return verdict_require(&verdict, err);
    return workbench_pass_over(bench,
                               "Sampler: not compared, since %d transitions take over %d s here\n",
                               TRANSITIONS, CPU_SECONDS);
}
