#include "engine/posterior/points.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/posterior/start.h"

bool points_new(const Chains *chains, Arena *arena, Points *points, Error *err) {
    size_t count = chains->plan.chains, cells = count * chains->plan.space.dimension;
    return NEW(arena, points->positions, cells, err) && NEW(arena, points->forces, cells, err) &&
           NEW(arena, points->log_density, 2 * count, err);
}

// Where a row of a chain's state lies, in bytes.
static size_t place_of(const Chains *chains, size_t chain, size_t row) {
    size_t side = chains->plan.group_chains, rows = 2 * chains->plan.space.dimension;
    return ((chain / side * rows + row) * side + chain % side) *
           scalar_size(chains->job->model.real);
}

bool points_read(Chains *chains, Points *points, Error *err) {
    size_t count = chains->plan.chains, dimension = chains->plan.space.dimension;
    ScalarType real = chains->job->model.real;
    TRY(chains_gather_states(chains, err));
    for (size_t chain = 0; chain < count; chain++) {
        const char *state = chains->gathered_states + place_of(chains, chain, 0);
        size_t stride = place_of(chains, 0, 1);
        for (size_t k = 0, at = chain * dimension; k < dimension; k++, at++) {
            points->positions[at] = scalar_load(real, state + k * stride);
            points->forces[at] = scalar_load(real, state + (dimension + k) * stride);
        }
    }
    TRY(chains_read_statuses(chains, SIMRUN_LOG_DENSITY, 2, points->log_density, err));
    for (size_t chain = 0; chain < count; chain++)
        points->log_density[chain] += points->log_density[count + chain];
    return true;
}

// The chains that pad a group become copies of the last.
bool points_move(Chains *chains, const double *positions, Error *err) {
    size_t dimension = chains->plan.space.dimension, padded = chains_padded(chains);
    size_t bytes = place_of(chains, padded, 0);
    Arena scratch = {0};
    char *states;
    TRY(NEW(&scratch, states, bytes, err));
    for (size_t chain = 0; chain < padded; chain++) {
        size_t source = chains->share.first + min_size(chain, chains->share.count - 1);
        for (size_t k = 0; k < dimension; k++)
            scalar_store(chains->job->model.real, states + place_of(chains, chain, k),
                         positions[source * dimension + k]);
    }
    bool written = buffer_write(chains->states, 0, bytes, states, err);
    arena_free(&scratch);
    return written && refresh_chains(chains, err);
}

static bool evaluate_in_turns(Chains *chains, Arena *scratch, const double *positions, size_t count,
                              double *log_densities, Error *err) {
    size_t room = chains->plan.chains, dimension = chains->plan.space.dimension;
    Points before, trial;
    TRY(points_new(chains, scratch, &before, err) && points_new(chains, scratch, &trial, err));
    TRY(points_read(chains, &before, err) && points_read(chains, &trial, err));
    for (size_t first = 0; first < count; first += room) {
        size_t taken = min_size(room, count - first);
        memcpy(trial.positions, positions + first * dimension, taken * dimension * sizeof(double));
        TRY(points_move(chains, trial.positions, err) && points_read(chains, &trial, err));
        memcpy(log_densities + first, trial.log_density, taken * sizeof(double));
    }
    return points_move(chains, before.positions, err);
}

bool points_evaluate(Chains *chains, const double *positions, size_t count, double *log_densities,
                     Error *err) {
    Arena scratch = {0};
    bool done = evaluate_in_turns(chains, &scratch, positions, count, log_densities, err);
    arena_free(&scratch);
    return done;
}
