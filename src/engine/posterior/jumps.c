// Along the line from each chain to the next, the gradient is integrated by the trapezium rule. A
// smooth density, or one with kinks, then misses by no more than halving the points changes.
#include "engine/posterior/jumps.h"

#include <math.h>

#include "engine/posterior/points.h"

enum { INTERVALS = 16 };

static const double SMALLEST_JUMP = 0.2; // of the log density
static const double FEWEST_LINES = 0.15; // as a share: fewer jumps cost few rejections

typedef struct {
    double change;       // of the log density
    double fine, coarse; // the integrals, over all points and over every other one
} Line;

// A lone chain's line leads to the centre.
static void aim_lines(const Tuner *tuner, const double *from, double *ways, double *whitened) {
    size_t count = tuner->chains->plan.chains, dimension = tuner->metric.dimension;
    for (size_t i = 0; i < count; i++) {
        const double *to = count > 1 ? from + (i + 1) % count * dimension : tuner->metric.centre;
        for (size_t k = 0; k < dimension; k++)
            ways[i * dimension + k] = to[k] - from[i * dimension + k];
        metric_whiten(&tuner->metric, ways + i * dimension, whitened + i * dimension);
    }
}

static void add_point(Line *line, size_t point, double log_density, double slope) {
    bool is_end = point % INTERVALS == 0;
    line->change += !is_end ? 0 * log_density : point ? log_density : -log_density;
    line->fine += slope * (is_end ? 0.5 : 1) / INTERVALS;
    line->coarse += point % 2 ? 0 : slope * (is_end ? 1 : 2) / INTERVALS;
}

static bool walk_lines(Tuner *tuner, Arena *scratch, Line *lines, Error *err) {
    Chains *chains = tuner->chains;
    size_t count = chains->plan.chains, dimension = tuner->metric.dimension;
    Points start, at;
    double *ways, *whitened;
    TRY(points_new(chains, scratch, &start, err) && points_new(chains, scratch, &at, err));
    TRY(NEW(scratch, ways, count * dimension, err) &&
        NEW(scratch, whitened, count * dimension, err));
    TRY(points_read(chains, &start, err));
    aim_lines(tuner, start.positions, ways, whitened);
    for (size_t point = 0; point <= INTERVALS; point++) {
        for (size_t k = 0; k < count * dimension; k++)
            at.positions[k] = start.positions[k] + ways[k] * (double)point / INTERVALS;
        TRY(points_move(chains, at.positions, err) && points_read(chains, &at, err));
        for (size_t i = 0; i < count; i++) {
            double slope = 0;
            for (size_t k = i * dimension; k < (i + 1) * dimension; k++)
                slope += at.forces[k] * whitened[k];
            add_point(&lines[i], point, at.log_density[i], slope);
        }
    }
    return points_move(chains, start.positions, err);
}

// A line that crosses a wall is NaN, and shows nothing.
bool find_jump(Tuner *tuner, bool *has_jump, Error *err) {
    size_t count = tuner->chains->plan.chains, jumps = 0;
    Arena scratch = {0};
    Line *lines;
    bool walked = NEW(&scratch, lines, count, err) && walk_lines(tuner, &scratch, lines, err);
    for (size_t i = 0; walked && i < count; i++)
        jumps += fabs(lines[i].change - lines[i].fine) >
                 SMALLEST_JUMP + 3 * fabs(lines[i].fine - lines[i].coarse);
    arena_free(&scratch);
    *has_jump = (double)jumps > FEWEST_LINES * (double)count;
    return walked;
}
