// Along the line from each of some chains to the next, the gradient is integrated by the trapezium
// rule. A smooth density, or one with kinks, then misses by no more than halving the points
// changes.
#include "engine/posterior/jumps.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/posterior/points.h"

enum { INTERVALS = 16, MOST_LINES = 128 };

static const double SMALLEST_JUMP = 0.2; // of the log density
static const double FEWEST_LINES = 0.15; // as a share: fewer jumps cost few rejections

typedef struct {
    double change;       // of the log density
    double fine, coarse; // the integrals, over all points and over every other one
} Line;

// The same point of every line.
typedef struct {
    size_t count, dimension, point;
    double *starts, *ways, *whitened; // [count][dimension]
} Walk;

// A lone chain's line leads to the centre.
static bool aim_lines(Tuner *tuner, Arena *arena, Walk *walk, Error *err) {
    size_t count = walk->count, dimension = walk->dimension;
    Points from;
    TRY(NEW(arena, walk->ways, count * dimension, err) &&
        NEW(arena, walk->whitened, count * dimension, err));
    TRY(points_sample(tuner->chains, count, arena, &from, err));
    walk->starts = from.positions;
    for (size_t i = 0, row = 0; i < count; i++, row += dimension) {
        const double *to =
            count > 1 ? walk->starts + (i + 1) % count * dimension : tuner->metric.centre;
        for (size_t k = 0; k < dimension; k++)
            walk->ways[row + k] = to[k] - walk->starts[row + k];
        metric_whiten(&tuner->metric, walk->ways + row, walk->whitened + row);
    }
    return true;
}

static void place_on_line(const void *context, size_t line, double *position) {
    const Walk *walk = context;
    for (size_t k = 0, at = line * walk->dimension; k < walk->dimension; k++, at++)
        position[k] = walk->starts[at] + walk->ways[at] * (double)walk->point / INTERVALS;
}

static void add_point(Line *line, size_t point, double log_density, double slope) {
    bool is_end = point % INTERVALS == 0;
    line->change += !is_end ? 0 * log_density : point ? log_density : -log_density;
    line->fine += slope * (is_end ? 0.5 : 1) / INTERVALS;
    line->coarse += point % 2 ? 0 : slope * (is_end ? 1 : 2) / INTERVALS;
}

static bool walk_lines(Tuner *tuner, Arena *scratch, Line *lines, size_t count, Error *err) {
    Walk walk = {.count = count, .dimension = tuner->metric.dimension};
    Itinerary itinerary = {count, place_on_line, &walk, NULL};
    double levels[MOST_LINES];
    TRY(aim_lines(tuner, scratch, &walk, err) &&
        NEW(scratch, itinerary.forces, count * walk.dimension, err));
    for (; walk.point <= INTERVALS; walk.point++) {
        TRY(points_evaluate(tuner->chains, itinerary, levels, err));
        for (size_t i = 0; i < count; i++) {
            double slope = 0;
            for (size_t k = i * walk.dimension; k < (i + 1) * walk.dimension; k++)
                slope += itinerary.forces[k] * walk.whitened[k];
            add_point(&lines[i], walk.point, levels[i], slope);
        }
    }
    return true;
}

// A line that crosses a wall is NaN, and shows nothing.
bool find_jump(Tuner *tuner, bool *has_jump, Error *err) {
    size_t count = min_size(tuner->chains->plan.chains, MOST_LINES), jumps = 0;
    Arena scratch = {0};
    Line lines[MOST_LINES] = {0};
    bool walked = walk_lines(tuner, &scratch, lines, count, err);
    for (size_t i = 0; walked && i < count; i++)
        jumps += fabs(lines[i].change - lines[i].fine) >
                 SMALLEST_JUMP + 3 * fabs(lines[i].fine - lines[i].coarse);
    arena_free(&scratch);
    *has_jump = (double)jumps > FEWEST_LINES * (double)count;
    return walked;
}
