#include "engine/precision/tails.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/precision/precision.h"

// A tail ends where the log density has fallen by this much, with about 0.2% of the mass beyond.
static const double TAIL_DROP = 6, TOLERATED_ERROR = 0.5;

enum { TAIL_WORK = 500000, SEARCH_STEPS = 5, DENSITIES_PER_COORDINATE = 2 * (SEARCH_STEPS + 1) };

typedef struct {
    const TypicalPoints *points;
    HostDensity *single, *exact;
    double *direction, *position;
    double top, error; // at the first point: the exact log density, and what single adds to it
} Tails;

static void go_out(Tails *self, double distance) {
    for (size_t k = 0; k < self->points->space->dimension; k++)
        self->position[k] = self->points->positions[k] + distance * self->direction[k];
}

// Doubles the distance until it is too far, and then halves the gap. `distance` is in standard
// deviations, and its sign gives the side.
static bool tail_agrees(Tails *self, double distance, bool *agrees, Error *err) {
    double near = 0, far = NAN, exact = self->top, single;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double value;
        go_out(self, distance);
        TRY(density_at(self->exact, self->position, &value, err));
        bool is_within = isfinite(value) && value > self->top - TAIL_DROP;
        *(is_within ? &near : &far) = distance;
        exact = is_within ? value : exact;
        distance = isnan(far) ? 2 * near : (near + far) / 2;
    }
    go_out(self, near);
    TRY(density_at(self->single, self->position, &single, err));
    *agrees = fabs(single - exact - self->error) <= TOLERATED_ERROR;
    return true;
}

// A constrained coordinate loses digits as it goes out, and the others come after those.
static double risk_of(const TypicalPoints *points, size_t k) {
    const Marks *marks = &free_space_owner(points->space, k)->field->marks;
    return marks->lower || marks->upper || marks->structure
               ? fabs(points->positions[k]) + 4 * metric_scale(points->metric, k)
               : 0;
}

static bool follow_coordinate(Tails *self, size_t k, Error *err) {
    const Replica *replica = &self->exact->replica;
    bool agrees;
    metric_direction(self->points->metric, k, self->direction);
    TRY(tail_agrees(self, 3, &agrees, err) && (!agrees || tail_agrees(self, -3, &agrees, err)));
    return agrees || precision_demand(replica->job, err, "single loses the density in a tail of %s",
                                      free_space_owner(self->points->space, k)->field->name);
}

bool compare_tails(const TypicalPoints *points, HostDensity *single, HostDensity *exact,
                   size_t work, Error *err) {
    Arena *arena = exact->replica.arena;
    size_t dimension = points->space->dimension;
    size_t count = min_size(TAIL_WORK / (DENSITIES_PER_COORDINATE * work), dimension);
    Tails self = {points, single, exact, NULL, NULL, 0, 0};
    double *risks;
    if (count == 0)
        return true;
    TRY(NEW(arena, self.direction, dimension, err) && NEW(arena, self.position, dimension, err) &&
        NEW(arena, risks, dimension, err));
    TRY(density_at(exact, points->positions, &self.top, err) &&
        density_at(single, points->positions, &self.error, err));
    self.error -= self.top;
    for (size_t k = 0; k < dimension; k++)
        risks[k] = risk_of(points, k);
    for (; isfinite(self.error) && count > 0; count--) {
        size_t riskiest = 0;
        for (size_t k = 0; k < dimension; k++)
            riskiest = risks[k] > risks[riskiest] ? k : riskiest;
        risks[riskiest] = -1;
        TRY(follow_coordinate(&self, riskiest, err));
    }
    return true;
}
