#include "engine/posterior/terms.h"

#include "engine/posterior/points.h"

// With a mixture for each of many observations, no one choice of terms holds much of the mass.
enum { MOST_MIXTURES = 32, MOST_TERMS = 32 };

static size_t observations_of(const Terms *terms) {
    return terms->chains->launch.beta > 0 ? terms->chains->job->model.observations : 0;
}

static bool open_density(const Terms *terms, Arena *arena, HostDensity *density, Error *err) {
    const Chains *chains = terms->chains;
    return density_open(chains->job, arena, &chains->plan.space, (Rounded){0}, false, density, err);
}

bool terms_open(Chains *chains, const double *position, Arena *arena, Terms *terms, Error *err) {
    *terms = (Terms){.chains = chains};
    size_t observations = observations_of(terms);
    double unused;
    if (!model_may_have_mixture(&chains->job->model))
        return true;
    TRY(open_density(terms, arena, &terms->chosen, err));
    interpreter_choose_terms(terms->chosen.replica.code, &terms->choice);
    TRY(density_move(&terms->chosen, position, &unused, err));
    TermChoice in_prior = terms->choice;
    for (size_t i = 0; observations <= MOST_MIXTURES && i < observations; i++)
        TRY(density_observe(&terms->chosen, i, &unused, err));
    terms->is_on_host = observations <= MOST_MIXTURES && terms->choice.calls <= MOST_MIXTURES;
    TermChoice all = terms->is_on_host ? terms->choice : in_prior;
    if (all.calls == 0 || all.calls > MOST_MIXTURES || all.widest > MOST_TERMS)
        return true;
    terms->mixtures = all.calls;
    terms->most_terms = all.widest;
    return terms->is_on_host || open_density(terms, arena, &terms->whole, err);
}

static bool evaluate_on_host(Terms *terms, const double *position, double *value, Error *err) {
    double chosen, whole;
    terms->choice.calls = 0;
    if (terms->is_on_host)
        return (observations_of(terms) ? density_at : density_move)(&terms->chosen, position, value,
                                                                    err);
    TRY(density_move(&terms->chosen, position, &chosen, err) &&
        density_move(&terms->whole, position, &whole, err));
    *value += chosen - whole;
    return true;
}

bool terms_evaluate(void *context, double *positions, size_t count, double *values, Error *err) {
    Terms *terms = context;
    size_t dimension = terms->chains->plan.space.dimension;
    terms->evaluations += count;
    TRY(terms->is_on_host || points_evaluate_list(terms->chains, positions, count, values, err));
    for (size_t i = 0; i < count; i++)
        TRY(evaluate_on_host(terms, positions + i * dimension, &values[i], err));
    return true;
}
