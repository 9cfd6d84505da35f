#include "engine/posterior/terms.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/posterior/points.h"

// With a mixture for each of many observations, no one choice of terms holds much of the mass.
enum { MOST_MIXTURES = 32, MOST_TERMS = 32 };

enum { SHORT_VECTOR = 200 };

static size_t observations_of(const Terms *terms) {
    return terms->chains->launch.beta > 0 ? terms->chains->job->model.observations : 0;
}

static bool open_density(const Terms *terms, Arena *arena, HostDensity *density, Error *err) {
    const Chains *chains = terms->chains;
    return density_open(chains->job, arena, &chains->plan.space, (Rounded){0}, false, density, err);
}

bool terms_open(Chains *chains, const double *position, bool only_prior, Arena *arena, Terms *terms,
                Error *err) {
    *terms = (Terms){.chains = chains};
    size_t observations = observations_of(terms);
    bool is_small = !only_prior && observations <= MOST_MIXTURES;
    double unused;
    if (!model_may_have_mixture(&chains->job->model))
        return true;
    TRY(open_density(terms, arena, &terms->chosen, err));
    interpreter_choose_terms(terms->chosen.replica.code, &terms->in_use);
    TRY(density_move(&terms->chosen, position, &unused, err));
    TermChoice in_prior = terms->in_use;
    for (size_t i = 0; is_small && i < observations; i++)
        TRY(density_observe(&terms->chosen, i, &unused, err));
    terms->is_on_host = is_small && terms->in_use.calls <= MOST_MIXTURES;
    TermChoice all = terms->is_on_host ? terms->in_use : in_prior;
    if (all.calls == 0 || all.calls > MOST_MIXTURES || all.widest > MOST_TERMS)
        return true;
    terms->mixtures = all.calls;
    terms->most_terms = all.widest;
    return terms->is_on_host || open_density(terms, arena, &terms->whole, err);
}

bool terms_log_prior(Terms *terms, const TermChoice *choice, const double *position, double *value,
                     Error *err) {
    if (!choice)
        return density_move(&terms->whole, position, value, err);
    terms->evaluations += divide_up(terms->chains->plan.space.dimension, SHORT_VECTOR);
    terms->in_use = *choice;
    return density_move(&terms->chosen, position, value, err);
}

// `value` has the device's log density, unless the host does without.
static bool evaluate_on_host(Terms *terms, const double *position, double *value, Error *err) {
    double chosen, other;
    TRY(terms_log_prior(terms, &terms->choice, position, &chosen, err));
    if (!terms->is_on_host) {
        TRY(terms_log_prior(terms, NULL, position, &other, err));
        *value += chosen - other;
        return true;
    }
    *value = chosen;
    for (size_t i = 0; i < observations_of(terms) && *value > -INFINITY; i++) {
        TRY(density_observe(&terms->chosen, i, &other, err));
        *value += other;
    }
    return true;
}

bool terms_evaluate(void *context, double *positions, size_t count, double *values, Error *err) {
    Terms *terms = context;
    size_t dimension = terms->chains->plan.space.dimension;
    TRY(terms->is_on_host || points_evaluate_list(terms->chains, positions, count, values, err));
    for (size_t i = 0; i < count; i++)
        TRY(evaluate_on_host(terms, positions + i * dimension, &values[i], err));
    return true;
}
