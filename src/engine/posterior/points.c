#include "engine/posterior/points.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/posterior/start.h"

bool points_allocate(const Chains *chains, size_t count, Arena *arena, Points *points, Error *err) {
    size_t cells = count * chains->plan.space.dimension;
    return NEW(arena, points->positions, cells, err) && NEW(arena, points->forces, cells, err) &&
           NEW(arena, points->log_density, count, err);
}

bool points_new(const Chains *chains, Arena *arena, Points *points, Error *err) {
    return points_allocate(chains, chains->plan.chains, arena, points, err);
}

bool points_read_levels(Chains *chains, double *log_densities, Error *err) {
    size_t count = chains->plan.chains;
    Arena scratch = {0};
    double *parts;
    bool read = NEW(&scratch, parts, 2 * count, err) &&
                chains_read_statuses(chains, SIMRUN_LOG_DENSITY, 2, parts, err);
    for (size_t chain = 0; read && chain < count; chain++)
        log_densities[chain] = parts[chain] + parts[count + chain];
    arena_free(&scratch);
    return read;
}

// Where a row of a chain's state lies, in bytes.
static size_t place_of(const Chains *chains, size_t chain, size_t row) {
    size_t side = chains->plan.group_chains, rows = 2 * chains->plan.space.dimension;
    return ((chain / side * rows + row) * side + chain % side) * chains_real_size(chains);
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
    return points_read_levels(chains, points->log_density, err);
}

bool points_pick(Chains *chains, const size_t *chosen, size_t count, Arena *arena, Points *points,
                 Error *err) {
    size_t dimension = chains->plan.space.dimension, rows = 2 * dimension;
    double *levels, *state;
    TRY(points_allocate(chains, count, arena, points, err) && NEW(arena, state, rows, err) &&
        NEW(arena, levels, chains->plan.chains, err));
    TRY(points_read_levels(chains, levels, err) && chains_copy_states(chains, err));
    for (size_t i = 0; i < count; i++) {
        TRY(chains_read_rows(chains, chains->old_states, rows, chosen[i], rows, state, err));
        points->log_density[i] = levels[chosen[i]];
        for (size_t k = 0; k < dimension; k++) {
            points->positions[i * dimension + k] = state[k];
            points->forces[i * dimension + k] = state[dimension + k];
        }
    }
    return true;
}

// The chains that pad a group become copies of the last.
bool points_write(Chains *chains, const double *positions, Error *err) {
    size_t dimension = chains->plan.space.dimension, padded = chains_padded(chains);
    size_t bytes = chains_states_bytes(chains);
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
    return written;
}

bool points_move(Chains *chains, const double *positions, Error *err) {
    return points_write(chains, positions, err) && refresh_chains(chains, err);
}

// In the last turn, chains that have no position to go to repeat the last one.
static bool evaluate_in_turns(Chains *chains, Arena *scratch, Itinerary itinerary,
                              double *log_densities, Error *err) {
    size_t room = chains->plan.chains, dimension = chains->plan.space.dimension;
    Points at;
    TRY(points_new(chains, scratch, &at, err));
    for (size_t first = 0; first < itinerary.count; first += room) {
        size_t taken = min_size(room, itinerary.count - first);
        for (size_t i = 0; i < room; i++)
            itinerary.place(itinerary.context, first + min_size(i, taken - 1),
                            at.positions + i * dimension);
        TRY(points_move(chains, at.positions, err));
        TRY(itinerary.forces ? points_read(chains, &at, err)
                             : points_read_levels(chains, at.log_density, err));
        memcpy(log_densities + first, at.log_density, taken * sizeof(double));
        if (itinerary.forces)
            memcpy(itinerary.forces + first * dimension, at.forces,
                   taken * dimension * sizeof(double));
    }
    return true;
}

bool points_evaluate(Chains *chains, Itinerary itinerary, double *log_densities, Error *err) {
    if (itinerary.count == 0)
        return true;
    size_t bytes = chains_states_bytes(chains);
    Arena scratch = {0};
    bool done = buffer_copy(chains->states, chains->old_states, bytes, err) &&
                evaluate_in_turns(chains, &scratch, itinerary, log_densities, err);
    arena_free(&scratch);
    return done && buffer_copy(chains->old_states, chains->states, bytes, err) &&
           refresh_chains(chains, err);
}
