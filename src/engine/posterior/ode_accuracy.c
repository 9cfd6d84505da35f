// A coarse solution may be wrong where the chains are. It may also keep them out of a region, as
// when ode_rk4 is unstable past some rate. So the device tries proposals around the chains, and the
// host looks both at those that it would accept and at those that it rejects most sharply.
#include "engine/posterior/ode_accuracy.h"

#include <math.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/posterior/points.h"
#include "engine/precision/densities.h"

static const double TOLERATED_SHIFT = 0.1;

// A proposal goes up to so many standard deviations, and has mass if its density falls no further.
static const double FARTHEST = 2, GREATEST_FALL = 2;

enum { MOST_CHAINS = 61, PROPOSALS_PER_COORDINATE = 128, MOST_PROPOSALS = 4096 };

// Of each kind, the host takes as many proposals as so much work allows, within these limits. One
// of many fits gets less.
enum { WORK = 8000000, WORK_IN_ONE_OF_MANY = 500000, FEWEST_TESTED = 3, MOST_TESTED = 48 };

typedef struct {
    Tuner *tuner;
    Arena *arena;
    SolveList solves;
    HostDensity host;
    Points chains;
    size_t chain_count, count;
    double lowest;  // log density in the bulk
    double *levels; // the device's log density at each proposal
    double *position;
} Survey;

// The first proposals are the chains themselves.
static double distance_of(const Survey *survey, size_t i) {
    return i < survey->chain_count ? 0 : FARTHEST * (2 * fmod((double)i * M_SQRT2, 1) - 1);
}

static void place_proposal(const void *context, size_t i, double *position) {
    const Survey *survey = context;
    const Metric *metric = &survey->tuner->metric;
    const double *chain = survey->chains.positions + i % survey->chain_count * metric->dimension;
    double distance = distance_of(survey, i), turn = fmod((double)i * (sqrt(5) - 1) / 2, 1);
    metric_direction(metric, (size_t)(turn * (double)metric->dimension), position);
    for (size_t k = 0; k < metric->dimension; k++)
        position[k] = chain[k] + distance * position[k];
}

static double level_of_chain(const Survey *survey, size_t i) {
    return survey->levels[i % survey->chain_count];
}

static bool has_mass(const Survey *survey, size_t i, double level) {
    return level >= survey->lowest && level >= level_of_chain(survey, i) - GREATEST_FALL;
}

// About 99% of a normal posterior lies above `lowest`.
static bool propose(Survey *survey, Error *err) {
    Chains *chains = survey->tuner->chains;
    size_t dimension = chains->plan.space.dimension;
    Ranked *ranking;
    survey->chain_count = min_size(chains->plan.chains, MOST_CHAINS);
    survey->count = min_size(PROPOSALS_PER_COORDINATE * dimension, MOST_PROPOSALS);
    TRY(NEW(survey->arena, survey->levels, survey->count, err) &&
        NEW(survey->arena, survey->position, dimension, err) &&
        NEW(survey->arena, ranking, survey->chain_count, err));
    TRY(points_sample(chains, survey->chain_count, survey->arena, &survey->chains, err));
    TRY(points_evaluate(chains, (Itinerary){survey->count, place_proposal, survey, NULL},
                        survey->levels, err));
    for (size_t i = 0; i < survey->chain_count; i++)
        ranking[i] = (Ranked){survey->levels[i], i};
    ranking_sort(ranking, survey->chain_count);
    survey->lowest = ranking[survey->chain_count / 2].score - 2 - sqrt(2 * (double)dimension);
    return true;
}

static bool evaluate(Survey *survey, const Solve *refined, size_t count, double *level,
                     Error *err) {
    interpreter_refine(survey->host.replica.code, refined, count);
    return density_at(&survey->host, survey->position, level, err);
}

static double shift_between(double coarse, double fine) {
    return isfinite(coarse) && isfinite(fine)   ? fabs(fine - coarse)
           : isfinite(coarse) || isfinite(fine) ? INFINITY
                                                : 0;
}

typedef struct {
    const Solve *solve; // NULL if none is at fault
    double shift;
} Culprit;

static bool find_culprit(Survey *survey, double coarse, Culprit *culprit, Error *err) {
    double greatest = -1, fine;
    for (const Solve *solve = survey->solves.items; solve != LIST_END(survey->solves); solve++) {
        TRY(evaluate(survey, solve, 1, &fine, err));
        if (shift_between(coarse, fine) > greatest) {
            greatest = shift_between(coarse, fine);
            culprit->solve = solve;
        }
    }
    return true;
}

// The finer ode_solve may fail, by its limit on steps, where the model's own does not.
static bool test_proposal(Survey *survey, size_t i, Culprit *culprit, Error *err) {
    double coarse, fine;
    place_proposal(survey, i, survey->position);
    TRY(evaluate(survey, survey->solves.items, survey->solves.count, &fine, err));
    if (!has_mass(survey, i, fine) && !has_mass(survey, i, survey->levels[i]))
        return true;
    TRY(evaluate(survey, NULL, 0, &coarse, err));
    culprit->shift = shift_between(coarse, fine);
    TRY(culprit->shift <= TOLERATED_SHIFT || find_culprit(survey, coarse, culprit, err));
    if (culprit->solve && !culprit->solve->has_fixed_steps && isnan(fine))
        culprit->solve = NULL;
    return true;
}

// Higher scores are tested first, and a score of NaN never. A rejection is the sharper, the further
// the density falls for the square of the distance.
static double score_of(const Survey *survey, size_t i, bool takes_rejected) {
    double level = survey->levels[i], distance = distance_of(survey, i);
    if (has_mass(survey, i, level) == takes_rejected)
        return NAN;
    if (!takes_rejected)
        return -(double)i;
    if (level_of_chain(survey, i) < survey->lowest)
        return NAN;
    return fmin((level_of_chain(survey, i) - level) / (distance * distance), 1e300);
}

static bool test_proposals(Survey *survey, bool takes_rejected, Culprit *culprit, Error *err) {
    const Interpreter *code = survey->host.replica.code;
    size_t limit =
        interpreter_work(code) + (survey->tuner->chains->job->leader ? WORK_IN_ONE_OF_MANY : WORK);
    Ranked *order;
    TRY(NEW(survey->arena, order, survey->count, err));
    for (size_t i = 0; i < survey->count; i++)
        order[i] = (Ranked){score_of(survey, i, takes_rejected), i};
    ranking_sort(order, survey->count);
    for (size_t i = 0; i < MOST_TESTED && !isnan(order[i].score) && !culprit->solve; i++)
        if (i < FEWEST_TESTED || interpreter_work(code) < limit)
            TRY(test_proposal(survey, order[i].index, culprit, err));
    return true;
}

static bool has_fixed_steps(SolveList solves) {
    for (size_t i = 0; i < solves.count; i++)
        if (solves.items[i].has_fixed_steps)
            return true;
    return false;
}

static bool refuse_solve(Culprit culprit, Error *err) {
    char effect[64] = "decides whether the density is finite";
    if (isfinite(culprit.shift))
        snprintf(effect, sizeof effect, "moves the log density by %.2g", culprit.shift);
    if (culprit.solve->has_fixed_steps)
        return refuse(err, culprit.solve->origin,
                      "ode_rk4 has too few steps here: where the posterior has mass, doubling them "
                      "%s. Use ode_solve, which takes the same arguments but for the steps, or "
                      "give it more",
                      effect);
    return refuse(err, culprit.solve->origin,
                  "ode_solve is not accurate enough here: where the posterior has mass, a finer "
                  "solution %s. If the rates have a short pulse, such as a dose, solve up to each "
                  "end of it in turn. Otherwise give ode_solve_tol smaller tolerances",
                  effect);
}

// A model that the host cannot run passes, with a note.
static bool run_survey(Survey *survey, Error *err) {
    Chains *chains = survey->tuner->chains;
    Culprit culprit = {0};
    TRY(find_solves(survey->arena, chains->job->model.subject, &survey->solves, err));
    if (!survey->solves.count)
        return true;
    TRY(propose(survey, err));
    if (density_open(chains->job, survey->arena, &chains->plan.space, (Rounded){0}, false,
                     &survey->host, err) &&
        test_proposals(survey, false, &culprit, err) &&
        (!has_fixed_steps(survey->solves) || test_proposals(survey, true, &culprit, err)))
        return !culprit.solve || refuse_solve(culprit, err);
    TRY(is_inconclusive(err));
    log_warning(survey->solves.items[0].origin,
                "the host cannot run this model, so the accuracy of this solution is untested; see "
                "that a finer one gives the same posterior");
    return true;
}

// Chains that have not moved, as in the small runs of `simrun check`, say nothing of where the mass
// is.
bool test_ode_accuracy(Tuner *tuner, Error *err) {
    Arena scratch = {0};
    bool passes = tuner->chains->launch.beta < 1 || tuner->chains->transitions == 0 ||
                  run_survey(&(Survey){.tuner = tuner, .arena = &scratch}, err);
    arena_free(&scratch);
    return passes;
}
