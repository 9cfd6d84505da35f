// Near its bound, a parameter's free coordinate is the logarithm of its distance from there. Chains
// stay far down that scale only where the density has a pole, x^(a - 1). The mass below x is then
// x^a, so if 3% of it is between 1e-308 and 1e-208, about 1% or more is below 1e-308.
#include "engine/posterior/underflow.h"

#include <math.h>

#include "engine/posterior/points.h"

static const double NOTABLE_SHARE = 0.03;

// The logarithms of 1e-208 and 1e-50. A parameter that is just tiny has no chain above the second.
static const double DEEP = -479, SHALLOW = -115;

// A stick's break leaves next to nothing on one side or on the other.
static double log_distance(const Marks *marks, double coordinate) {
    return marks->structure == STRUCTURE_SIMPLEX ? -fabs(coordinate) : coordinate;
}

// The chains that are deep, or 0 if chance could explain them.
static size_t count_deep(const Plan *plan, const double *positions, size_t k) {
    const Marks *marks = &free_space_owner(&plan->space, k)->field->marks;
    if (marks->structure != STRUCTURE_SIMPLEX && (marks->structure || !marks->lower))
        return 0;
    size_t deep = 0, shallow = 0;
    for (size_t chain = 0; chain < plan->chains; chain++) {
        double level = log_distance(marks, positions[chain * plan->space.dimension + k]);
        deep += level < DEEP;
        shallow += level > SHALLOW;
    }
    double allowed = NOTABLE_SHARE * (double)plan->chains;
    return shallow && (double)deep > allowed + 2 * sqrt(allowed) + 1 ? deep : 0;
}

static bool check_points(Chains *chains, Arena *scratch, Error *err) {
    const Plan *plan = &chains->plan;
    Points points;
    TRY(points_new(chains, scratch, &points, err) && points_read(chains, &points, err));
    for (size_t k = 0; k < plan->space.dimension; k++) {
        size_t deep = count_deep(plan, points.positions, k);
        if (!deep)
            continue;
        const char *name = free_space_name(scratch, &plan->space, k, err);
        TRY(name);
        error_set(err, STATUS_FAILED, free_space_owner(&plan->space, k)->field->origin,
                  "part of the posterior of %s lies below 1e-308, which even double precision "
                  "cannot hold: %zu of %zu chains are below 1e-208 already. Give it a proper prior "
                  "with less mass near 0, such as a larger alpha, or sample its logarithm",
                  name, deep, plan->chains);
        return false;
    }
    return true;
}

bool check_underflow(Chains *chains, Error *err) {
    if (chains->job->model.real != SCALAR_DOUBLE || chains->plan.sampler->has_particles)
        return true;
    Arena scratch = {0};
    bool is_clear = check_points(chains, &scratch, err);
    arena_free(&scratch);
    return is_clear;
}
