#include "engine/posterior/recent_points.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "engine/posterior/points.h"
#include "stats/low_rank.h"

// There are fewer points only where their positions would have more numbers than this.
enum { MOST_POINTS = 512, FEWEST_POINTS = 64, MOST_NUMBERS = 1 << 23 };

// Rough counts of the operations in a step.
enum { FOR_COORDINATE = 20, FOR_OBSERVATION = 30, FOR_DATUM = 2, FOR_DIRECTION = 4 };

bool recent_points_open(const Chains *chains, RecentPoints *recent, Error *err) {
    *recent = (RecentPoints){0};
    size_t dimension = chains->plan.space.dimension;
    size_t points = clamp_size(MOST_NUMBERS / dimension, FEWEST_POINTS, MOST_POINTS);
    recent->chains = min_size(chains->plan.chains, points);
    recent->room = points / recent->chains;
    size_t cells = recent->room * recent->chains * dimension;
    Arena *arena = chains->job->arena;
    TRY(points_choose(chains, recent->chains, arena, &recent->chosen, err));
    return NEW(arena, recent->positions, cells, err) && NEW(arena, recent->gradients, cells, err);
}

// Visits are spread over the window's last two thirds.
size_t recent_points_next_visit(const RecentPoints *recent, size_t left, size_t length) {
    if (recent->visits + 1 >= recent->room)
        return 0;
    size_t span = 2 * length / 3, gap = max_size(span / recent->room, 1);
    return gap * min_size(min_size(left - 1, span) / gap, recent->room - 1);
}

typedef struct {
    RecentPoints *recent;
    const Chains *chains;
    const Metric *metric;
    double *room; // two vectors for each thread
} Visit;

static bool add_point(void *context, size_t thread, size_t index, Error *err) {
    (void)err;
    const Visit *visit = context;
    RecentPoints *recent = visit->recent;
    const Metric *metric = visit->metric;
    size_t n = metric->dimension, first = (recent->visits * recent->chains + index) * n;
    double *position = visit->room + 2 * thread * n, *force = position + n;
    points_unpack(visit->chains, recent->chosen[index], position, force);
    directions_undo(metric->directions, force);
    for (size_t k = 0; k < n; k++) {
        double offset = position[k] - metric->centre[k];
        recent->positions[first + k] = (float)(offset / metric->factor[k]);
        recent->gradients[first + k] = (float)force[k];
    }
    return true;
}

bool recent_points_visit(RecentPoints *recent, Chains *chains, const Metric *metric, Error *err) {
    size_t threads = threads_for_pass(2 * recent->chains * metric->dimension);
    Arena scratch = {0};
    Visit visit = {recent, chains, metric, NULL};
    bool added = points_fetch(chains, recent->chosen, recent->chains, err) &&
                 NEW(&scratch, visit.room, 2 * threads * metric->dimension, err) &&
                 parallel_for(threads, recent->chains, add_point, &visit, err);
    recent->visits += added;
    arena_free(&scratch);
    return added;
}

// Closes up the points of the chains that do not lag.
static Sample sound_points(RecentPoints *recent, const Chains *chains, const double *is_lagging) {
    size_t n = chains->plan.space.dimension, bytes = n * sizeof(float);
    Sample sample = {0, recent->positions, recent->gradients};
    for (size_t i = 0; i < recent->visits * recent->chains; i++) {
        if (is_lagging[recent->chosen[i % recent->chains]] != 0)
            continue;
        memmove(sample.positions + sample.count * n, recent->positions + i * n, bytes);
        memmove(sample.gradients + sample.count++ * n, recent->gradients + i * n, bytes);
    }
    recent->visits = 0;
    return sample;
}

static BundleCost bundle_cost(const Chains *chains) {
    const Model *model = &chains->job->model;
    double dimension = (double)chains->plan.space.dimension;
    const Layout *layout = model_struct(model, "Data");
    double data = 0;
    for (size_t i = 0; layout && i < layout->fields.count; i++)
        data += (double)layout->fields.items[i].count;
    double step = FOR_COORDINATE * dimension + FOR_OBSERVATION * (double)model->observations +
                  FOR_DATUM * data;
    return (BundleCost){SIMRUN_BUNDLE, SIMRUN_BUNDLE * FOR_DIRECTION * dimension / step};
}

bool recent_points_teach(RecentPoints *recent, Chains *chains, const PointSums *positions,
                         const PointSums *gradients, Metric *metric, Error *err) {
    Arena scratch = {0};
    double *is_lagging;
    bool ok = recent_points_visit(recent, chains, metric, err) &&
              NEW(&scratch, is_lagging, chains->plan.chains, err) &&
              chains_read_status(chains, SIMRUN_LAGGING, is_lagging, err) &&
              low_rank_update(metric, positions, gradients,
                              sound_points(recent, chains, is_lagging), bundle_cost(chains), err);
    arena_free(&scratch);
    return ok;
}

bool recent_points_keep(RecentPoints *recent, size_t dimension, Snapshot *snapshot, Error *err) {
    TRY(!recent->room || KEEP(snapshot, "visits", recent->visits, err));
    if (recent->visits == 0)
        return true;
    TRY(recent->visits < recent->room || fail(err, "the checkpoint has too many recent points"));
    size_t bytes = recent->visits * recent->chains * dimension * sizeof(float);
    return keep_bytes(snapshot, "recent_positions", recent->positions, bytes, err) &&
           keep_bytes(snapshot, "recent_gradients", recent->gradients, bytes, err);
}
