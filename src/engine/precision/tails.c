#include "engine/precision/tails.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/precision/precision.h"

// A tail ends where the log density has fallen by this much, with about 0.2% of the mass beyond.
static const double TAIL_DROP = 6, TOLERATED_ERROR = 0.5;

enum { TAIL_WORK = 500000, SEARCH_STEPS = 5, DENSITIES_PER_COORDINATE = 2 * (SEARCH_STEPS + 1) };

// A logit past 15 is within a few floats of 1. A coordinate with a smaller standard deviation than
// NARROW has no long tail, so typical points show how it fares.
static const double FAR_REACH = 15, NARROW = 0.5;
enum { MOST_FAR_COORDINATES = 2, FAR_WORK = 200000000 };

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

// How far out a constrained coordinate may go, since that is where it loses digits. Each is a
// logarithm or a logit, whose long tails are exponential.
static double reach_of(const TypicalPoints *points, size_t k) {
    const Marks *marks = &free_space_owner(points->space, k)->field->marks;
    double scale = metric_scale(points->metric, k);
    bool is_constrained = marks->lower || marks->upper || marks->structure;
    return !is_constrained ? 0 : (scale < NARROW ? 0 : fabs(points->metric->centre[k])) + 5 * scale;
}

static bool follow_coordinate(Tails *self, size_t k, Error *err) {
    const Replica *replica = &self->exact->replica;
    bool agrees;
    metric_direction(self->points->metric, k, self->direction);
    TRY(tail_agrees(self, 3, &agrees, err) && (!agrees || tail_agrees(self, -3, &agrees, err)));
    return agrees || precision_demand(replica->job, err, "single loses the density in a tail of %s",
                                      free_space_owner(self->points->space, k)->field->name);
}

// As many as are cheap, and a few more at greater cost if they reach far.
static size_t coordinates_to_follow(const double *reaches, size_t dimension, size_t work) {
    size_t each = DENSITIES_PER_COORDINATE * work, far = 0;
    for (size_t k = 0; k < dimension; k++)
        far += reaches[k] > FAR_REACH;
    far = min_size(min_size(far, MOST_FAR_COORDINATES), FAR_WORK / each);
    return max_size(min_size(TAIL_WORK / each, dimension), far);
}

bool compare_tails(const TypicalPoints *points, HostDensity *single, HostDensity *exact,
                   size_t work, Error *err) {
    Arena *arena = exact->replica.arena;
    size_t dimension = points->space->dimension;
    Tails self = {points, single, exact, NULL, NULL, 0, 0};
    double *reaches;
    TRY(NEW(arena, self.direction, dimension, err) && NEW(arena, self.position, dimension, err) &&
        NEW(arena, reaches, dimension, err));
    for (size_t k = 0; k < dimension; k++)
        reaches[k] = reach_of(points, k);
    size_t count = coordinates_to_follow(reaches, dimension, work);
    TRY(count == 0 || (density_at(exact, points->positions, &self.top, err) &&
                       density_at(single, points->positions, &self.error, err)));
    self.error -= self.top;
    for (; isfinite(self.error) && count > 0; count--) {
        size_t farthest = 0;
        for (size_t k = 0; k < dimension; k++)
            farthest = reaches[k] > reaches[farthest] ? k : farthest;
        reaches[farthest] = -1;
        TRY(follow_coordinate(&self, farthest, err));
    }
    return true;
}
