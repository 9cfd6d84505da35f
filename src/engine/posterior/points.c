#include "engine/posterior/points.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/posterior/start.h"

// To start a read takes as long as to pass this much.
enum { READ_OVERHEAD_BYTES = 400000 };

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

bool points_rank(Chains *chains, Arena *arena, Ranked **ranking, Error *err) {
    size_t count = chains->plan.chains;
    double *levels;
    TRY(NEW(arena, levels, count, err) && NEW(arena, *ranking, count, err));
    TRY(points_read_levels(chains, levels, err));
    for (size_t i = 0; i < count; i++)
        (*ranking)[i] = (Ranked){levels[i], i};
    ranking_sort(*ranking, count);
    return true;
}

// Where a row of a chain's state lies, in bytes.
static size_t place_of(const Chains *chains, size_t chain, size_t row) {
    size_t side = chains->plan.group_chains, rows = 2 * chains->plan.space.dimension;
    return ((chain / side * rows + row) * side + chain % side) * chains_real_size(chains);
}

void points_unpack(const Chains *chains, size_t chain, double *position, double *force) {
    size_t dimension = chains->plan.space.dimension, side = chains->plan.group_chains;
    ScalarType real = chains->job->model.real;
    const char *states = chains->gathered_states;
    if (position)
        scalar_load_reals(real, states + place_of(chains, chain, 0), side, dimension, position);
    scalar_load_reals(real, states + place_of(chains, chain, dimension), side, dimension, force);
}

static void unpack(const Chains *chains, size_t chain, size_t point, Points *points) {
    size_t first = point * chains->plan.space.dimension;
    points_unpack(chains, chain, points->positions + first, points->forces + first);
}

bool points_read(Chains *chains, Points *points, Error *err) {
    TRY(chains_gather_states(chains, err));
    for (size_t chain = 0; chain < chains->plan.chains; chain++)
        unpack(chains, chain, chain, points);
    return points_read_levels(chains, points->log_density, err);
}

// Brings those chains' part of gathered_states up to date. A few long ones are read group by group.
bool points_fetch(Chains *chains, const size_t *chosen, size_t count, Error *err) {
    size_t side = chains->plan.group_chains, bytes = place_of(chains, side, 0);
    if (!chains->gathered_states || cluster_size() > 1 ||
        count * (bytes + READ_OVERHEAD_BYTES) > chains_states_bytes(chains))
        return chains_gather_states(chains, err);
    for (size_t i = 0; i < count; i++) {
        size_t offset = chosen[i] / side * bytes;
        TRY(buffer_read(chains->states, offset, bytes, chains->gathered_states + offset, err));
    }
    return true;
}

bool points_pick(Chains *chains, const size_t *chosen, size_t count, Points *points, Error *err) {
    Arena scratch = {0};
    double *levels;
    bool read = NEW(&scratch, levels, chains->plan.chains, err) &&
                points_read_levels(chains, levels, err) && points_fetch(chains, chosen, count, err);
    for (size_t i = 0; read && i < count; i++) {
        unpack(chains, chosen[i], i, points);
        points->log_density[i] = levels[chosen[i]];
    }
    arena_free(&scratch);
    return read;
}

bool points_choose(const Chains *chains, size_t count, Arena *arena, size_t **chosen, Error *err) {
    TRY(NEW(arena, *chosen, count, err));
    for (size_t i = 0; i < count; i++)
        (*chosen)[i] = i * chains->plan.chains / count;
    return true;
}

bool points_sample(Chains *chains, size_t count, Arena *arena, Points *points, Error *err) {
    size_t *chosen;
    return points_choose(chains, count, arena, &chosen, err) &&
           points_allocate(chains, count, arena, points, err) &&
           points_pick(chains, chosen, count, points, err);
}

// Puts the first chains at the itinerary's points from `start` on. Only the groups that hold those
// are written. Their other chains, and those that pad a group, become copies of the last.
static bool write_first(Chains *chains, Itinerary itinerary, size_t start, size_t count,
                        Error *err) {
    size_t dimension = chains->plan.space.dimension, first = chains->share.first;
    if (count <= first)
        return true;
    size_t own = min_size(count - first, chains->share.count), side = chains->plan.group_chains;
    size_t padded = round_up(own, side);
    Arena scratch = {0};
    double *position;
    TRY(chains_allocate_gathered(chains, err) && NEW(&scratch, position, dimension, err));
    for (size_t chain = 0; chain < padded; chain++) {
        if (chain < own)
            itinerary.place(itinerary.context, start + first + chain, position);
        scalar_store_reals(chains->job->model.real,
                           chains->gathered_states + place_of(chains, chain, 0), side, dimension,
                           position);
    }
    arena_free(&scratch);
    return buffer_write(chains->states, 0, place_of(chains, padded, 0), chains->gathered_states,
                        err);
}

typedef struct {
    const double *positions;
    size_t dimension;
} Listing;

static void place_as_listed(const void *context, size_t i, double *position) {
    const Listing *listing = context;
    memcpy(position, listing->positions + i * listing->dimension,
           listing->dimension * sizeof *position);
}

bool points_write(Chains *chains, const double *positions, Error *err) {
    Listing listing = {positions, chains->plan.space.dimension};
    Itinerary itinerary = {chains->plan.chains, place_as_listed, &listing, NULL};
    return write_first(chains, itinerary, 0, itinerary.count, err);
}

bool points_move(Chains *chains, const double *positions, Error *err) {
    return points_write(chains, positions, err) && refresh_chains(chains, err);
}

static bool evaluate_in_turns(Chains *chains, Arena *scratch, Itinerary itinerary,
                              double *log_densities, Error *err) {
    size_t room = min_size(chains->plan.chains, itinerary.count);
    size_t dimension = chains->plan.space.dimension;
    double *levels;
    TRY(NEW(scratch, levels, chains->plan.chains, err));
    for (size_t first = 0; first < itinerary.count; first += room) {
        size_t taken = min_size(room, itinerary.count - first);
        TRY(write_first(chains, itinerary, first, taken, err) && refresh_chains(chains, err));
        TRY(points_read_levels(chains, levels, err));
        memcpy(log_densities + first, levels, taken * sizeof *levels);
        if (!itinerary.forces)
            continue;
        TRY(chains_gather_states(chains, err));
        for (size_t i = 0; i < taken; i++)
            points_unpack(chains, i, NULL, itinerary.forces + (first + i) * dimension);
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

bool points_evaluate_list(void *context, double *positions, size_t count, double *log_densities,
                          Error *err) {
    Chains *chains = context;
    Listing listing = {positions, chains->plan.space.dimension};
    for (size_t i = 0; chains->job->model.real == SCALAR_FLOAT && i < count * listing.dimension;
         i++)
        positions[i] = (float)positions[i];
    return points_evaluate(chains, (Itinerary){count, place_as_listed, &listing, NULL},
                           log_densities, err);
}
