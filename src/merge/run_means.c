#include "merge/run_means.h"

#include <string.h>

#include "store/pieces.h"

typedef struct {
    const MergePlan *plan;
    const char *group;     // of the runs
    int averaged;          // its first axes: chain and draw, or none
    StackedArray **stored; // by the plan's arrays; NULL for those of other groups
} Means;

// Where the slab's number `index` lies among the axes that are left.
static size_t element_of(const Means *self, const Pieces *pieces, size_t index) {
    size_t element = 0, stride = 1;
    for (int k = pieces->rank - 1; k >= self->averaged; stride *= pieces->lengths[k--]) {
        element += (pieces->slab.start[k] + index % pieces->slab.shape[k]) * stride;
        index /= pieces->slab.shape[k];
    }
    return element;
}

static bool average(Arena *scratch, const Means *self, const StoredArray *source,
                    const StackedArray *stored, size_t place, Error *err) {
    size_t shape[MAX_READ_RANK], all = stored_array_shape(source, shape);
    size_t draws = self->averaged ? shape[0] * shape[1] : 1, count = all / draws;
    Pieces pieces = pieces_of(source->field.rank, shape);
    double *values, *means;
    TRY(NEW(scratch, values, pieces.count, err) && NEW(scratch, means, count, err));
    for (; pieces.count; pieces_advance(&pieces)) {
        TRY(reader_read_slab(source, &pieces.slab, SCALAR_DOUBLE, values, err));
        for (size_t i = 0; i < pieces.count; i++)
            means[element_of(self, &pieces, i)] += values[i];
    }
    for (size_t i = 0; i < count; i++)
        means[i] /= (double)draws;
    return stacked_write(stored, place, shape + self->averaged, means, err);
}

static bool write_run(void *context, Run *run, Reader *reader, Arena *unused, Error *err) {
    (void)unused;
    const Means *self = context;
    StoredArrayList group;
    TRY(reader_list_arrays(reader, self->group, 0, &group, err));
    for (size_t i = 0; i < self->plan->arrays.count; i++) {
        const StoredArray *source = stored_array_named(&group, self->plan->arrays.items[i].name);
        Arena scratch = {0};
        bool is_written = !self->stored[i] || !source ||
                          average(&scratch, self, source, self->stored[i], run->index, err);
        arena_free(&scratch);
        TRY(is_written);
    }
    return true;
}

static bool declare(const Means *self, const Array *array, Result *result, StackedArray **stored,
                    Error *err) {
    const Stack *grid = &self->plan->runs->grid;
    Field field = {
        .name = array->name, .type = SCALAR_DOUBLE, .rank = array->rank - self->averaged};
    for (int k = 0; k < field.rank; k++)
        field.axes[k] = array->dimensions[self->averaged + k]->axis;
    return stacked_add(result, MEAN_OF_RUN, grid, grid->rank, &field, PADDING_HOLES, stored, err);
}

bool write_run_means(const MergePlan *plan, Result *result, Error *err) {
    const Runs *runs = plan->runs;
    if (runs->per_layer == 1 || runs->stack.rank == 0)
        return true;
    bool has_draws = runs->kind != KIND_TRIAL;
    Means self = {plan, has_draws ? "posterior" : "mean", .averaged = has_draws ? 2 : 0};
    TRY(NEW(plan->arena, self.stored, plan->arrays.count, err));
    for (size_t i = 0; i < plan->arrays.count; i++) {
        const Array *array = &plan->arrays.items[i];
        if (strcmp(array->group, self.group) == 0 && array->rank >= self.averaged)
            TRY(declare(&self, array, result, &self.stored[i], err));
    }
    return runs_visit(runs->items, runs->count, write_run, &self, err);
}
