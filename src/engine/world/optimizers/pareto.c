#include "engine/world/optimizers/pareto.h"

#include <stdlib.h>

typedef struct {
    const Problem *problem;
    const double *means;
    size_t count, sound; // the first `sound` of the order have not failed
    Fronts *fronts;
} Table;

static double objective(const Table *table, size_t row, size_t k) {
    return table->means[row * problem_figures(table->problem) + table->problem->criteria[k].figure];
}

static bool has_failed(const Table *table, size_t row) {
    bool is_finite = isfinite(table->means[row * problem_figures(table->problem)]);
    for (size_t k = 0; k < table->problem->criterion_count; k++)
        is_finite = is_finite && isfinite(objective(table, row, k));
    return !is_finite;
}

static int compare_points(const Table *table, size_t a, size_t b) {
    for (size_t k = 0; k < table->problem->criterion_count; k++)
        if (objective(table, a, k) != objective(table, b, k))
            return objective(table, a, k) > objective(table, b, k) ? -1 : 1;
    return 0;
}

static int compare_rows(const void *left, const void *right, void *table) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = compare_points(table, a, b);
    return order ? order : (a > b) - (a < b);
}

static bool dominates(const Table *table, size_t a, size_t b) {
    for (size_t k = 0; k < table->problem->criterion_count; k++)
        TRY(objective(table, a, k) >= objective(table, b, k));
    return compare_points(table, a, b) != 0;
}

// A front is a list from its latest row back. With two objectives that row is the highest in the
// second, so it dominates whatever the front does.
static bool front_dominates(const Table *table, size_t latest, const size_t *earlier, size_t row) {
    for (; latest != NO_ROW;
         latest = table->problem->criterion_count > 2 ? earlier[latest] : NO_ROW)
        if (dominates(table, latest, row))
            return true;
    return false;
}

// No row dominates one before it in the order, and if a front dominates a row so do all before it
// (Zhang, Tian, Cheng and Jin, 2015).
static bool find_fronts(Arena *arena, const Table *table, Error *err) {
    size_t *latest, *earlier, count = 0;
    TRY(NEW(arena, latest, table->count, err) && NEW(arena, earlier, table->count, err));
    for (size_t i = 0; i < table->sound; i++) {
        size_t row = table->fronts->order[i], low = 0, high = count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (front_dominates(table, latest[middle], earlier, row))
                low = middle + 1;
            else
                high = middle;
        }
        earlier[row] = low < count ? latest[low] : NO_ROW;
        latest[low] = row;
        count += low == count;
        table->fronts->fronts[row] = low;
    }
    return true;
}

// Adds the gap between each row's neighbours in one objective, as a share of the front's span.
static void add_gaps(const Table *table, Ranked *front, size_t count, size_t k) {
    for (size_t i = 0; i < count; i++)
        front[i].score = objective(table, front[i].index, k);
    ranking_sort(front, count);
    double span = front[0].score - front[count - 1].score, *crowding = table->fronts->crowding;
    crowding[front[0].index] = crowding[front[count - 1].index] = INFINITY;
    for (size_t i = 1; span > 0 && i + 1 < count; i++)
        crowding[front[i].index] += (front[i - 1].score - front[i + 1].score) / span;
}

static bool find_crowding(Arena *arena, const Table *table, Error *err) {
    const size_t *order = table->fronts->order;
    Ranked *rows;
    size_t count = 0;
    TRY(NEW(arena, rows, table->sound, err));
    for (size_t i = 0; i < table->sound; i++) {
        table->fronts->repeats[order[i]] =
            i > 0 && compare_points(table, order[i - 1], order[i]) == 0;
        if (!table->fronts->repeats[order[i]])
            rows[count++] = (Ranked){-(double)table->fronts->fronts[order[i]], order[i]};
    }
    ranking_sort(rows, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = ranking_end_of_tie(rows, count, first);
        for (size_t k = 0; k < table->problem->criterion_count; k++)
            add_gaps(table, rows + first, end - first, k);
    }
    return true;
}

bool pareto_sort(Arena *arena, const Problem *problem, const double *means, size_t count,
                 Fronts *fronts, Error *err) {
    Table table = {problem, means, count, .fronts = fronts};
    TRY(NEW(arena, fronts->order, count, err) && NEW(arena, fronts->fronts, count, err) &&
        NEW(arena, fronts->crowding, count, err) && NEW(arena, fronts->repeats, count, err));
    for (size_t row = 0, end = count; row < count; row++) {
        fronts->order[has_failed(&table, row) ? --end : table.sound++] = row;
        fronts->fronts[row] = NO_ROW;
    }
    qsort_r(fronts->order, table.sound, sizeof *fronts->order, compare_rows, &table);
    return find_fronts(arena, &table, err) && find_crowding(arena, &table, err);
}
