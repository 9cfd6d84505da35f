// The values themselves are compared, since a derived field may follow from any other.
#include "merge/shared_data.h"

#include <string.h>

#include "store/pieces.h"

typedef struct {
    MergePlan *plan;
    const char *group;
    StoredArrayList first; // the first run's data
} Comparison;

static bool compare_values(Arena *scratch, const StoredArray *a, const StoredArray *b, Array *array,
                           Error *err) {
    size_t shape[MAX_READ_RANK], size = scalar_size(array->type);
    stored_array_shape(a, shape);
    Pieces pieces = pieces_of(array->rank, shape);
    char *left = arena_alloc(scratch, pieces.count, 2 * size, err);
    TRY(left);
    for (char *right = left + pieces.count * size; pieces.count && !array->varies;
         pieces_advance(&pieces)) {
        TRY(reader_read_slab(a, &pieces.slab, array->type, left, err));
        TRY(reader_read_slab(b, &pieces.slab, array->type, right, err));
        array->varies = memcmp(left, right, pieces.count * size) != 0;
    }
    return true;
}

static bool compare_with_first(void *context, Run *run, Reader *reader, Arena *unused, Error *err) {
    (void)run, (void)unused;
    const Comparison *comparison = context;
    StoredArrayList data;
    bool ok = reader_list_arrays(reader, comparison->group, 0, &data, err);
    for (size_t i = 0; ok && i < data.count; i++) {
        const char *name = data.items[i].field.name;
        Array *array = merge_plan_find(comparison->plan, comparison->group, name);
        const StoredArray *first = stored_array_named(&comparison->first, name);
        Arena scratch = {0};
        ok = !array || !first || array->varies ||
             compare_values(&scratch, first, &data.items[i], array, err);
        arena_free(&scratch);
    }
    return ok;
}

static bool compare_points(void *context, Run *first, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    Comparison comparison = *(Comparison *)context;
    const Runs *runs = comparison.plan->runs;
    TRY(reader_list_arrays(reader, comparison.group, 0, &comparison.first, err));
    for (Run *run = first + 1; run < first + runs->count; run++)
        TRY(!run_starts_point(runs, run) || run_visit(run, compare_with_first, &comparison, err));
    return true;
}

bool find_varying_data(MergePlan *plan, Error *err) {
    return run_visit(plan->runs->items, compare_points,
                     &(Comparison){plan, .group = "constant_data"}, err) &&
           run_visit(plan->runs->items, compare_points,
                     &(Comparison){plan, .group = "observed_data"}, err);
}
