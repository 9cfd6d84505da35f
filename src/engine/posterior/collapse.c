#include "engine/posterior/collapse.h"

#include <float.h>
#include <math.h>

#include "engine/posterior/inspector.h"

static const double SMALLEST_STEP = 1e-6; // in posterior standard deviations

static bool append_place(Tuner *tuner, const Finding *finding, const char *remedy, Error *err) {
    const Model *model = &tuner->chains->job->model;
    error_append(err, ". Chain 0 is at\n    ");
    describe_params(model, finding->params, err);
    error_append(err, "\n%s", remedy);
    return error_blame_single(err, "the step size collapsed in single");
}

// The coordinate with the steepest slope for its scale or, without gradients, the narrowest.
static size_t stiffest(const Metric *metric, const double *gradient) {
    size_t worst = 0;
    double most = 0;
    for (size_t k = 0; k < metric->dimension; k++) {
        double scale = metric_scale(metric, k);
        double stiffness = gradient ? fabs(gradient[k]) * scale : 1 / scale;
        if (stiffness > most) {
            most = stiffness;
            worst = k;
        }
    }
    return worst;
}

// Fails if a step of so many standard deviations would not change some coordinate.
static bool check_moves(Tuner *tuner, double step, Error *err) {
    Chains *chains = tuner->chains;
    const Metric *metric = &tuner->metric;
    double epsilon = chains->job->model.real == SCALAR_FLOAT ? FLT_EPSILON : DBL_EPSILON;
    for (size_t k = 0; k < metric->dimension; k++) {
        double move = step * metric_scale(metric, k);
        if (move > epsilon * fabs(metric->centre[k]))
            continue;
        Finding finding;
        TRY(inspect_chain(chains, 0, &finding, err));
        const char *name = free_space_name(chains->job->arena, &chains->plan.space, k, err);
        TRY(name);
        error_set(err, STATUS_FAILED, (Origin){.file = chains->job->config.model.file},
                  "the step size collapsed: steps of %.2g in %s are lost in the rounding of its "
                  "unconstrained value, %.6g",
                  move, name, metric->centre[k]);
        return append_place(tuner, &finding,
                            "Check that the posterior is proper, and centre and scale the data",
                            err);
    }
    return true;
}

bool check_step_size(Tuner *tuner, Error *err) {
    double step = tuner->tuning.step_size;
    if (step >= SMALLEST_STEP)
        return true;
    TRY(check_moves(tuner, 1, err));
    Chains *chains = tuner->chains;
    Finding finding;
    TRY(inspect_chain(chains, 0, &finding, err));
    const char *name = free_space_name(chains->job->arena, &chains->plan.space,
                                       stiffest(&tuner->metric, finding.gradient), err);
    TRY(name);
    error_set(err, STATUS_FAILED, (Origin){.file = chains->job->config.model.file},
              "the step size collapsed to %.2g after %zu transitions of warm-up, with the density "
              "steepest in %s",
              step, chains->transitions, name);
    return append_place(tuner, &finding,
                        "Look for a jump or a spike in the density, and test its gradient with "
                        "`simrun check`",
                        err);
}

bool check_resolution(Tuner *tuner, Error *err) {
    return check_moves(tuner, fminf(tuner->tuning.step_size, 1), err);
}
