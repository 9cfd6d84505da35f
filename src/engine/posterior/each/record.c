#include "engine/posterior/each/record.h"

#include <stddef.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/spelling.h"
#include "diagnostics/calibration.h"
#include "engine/posterior/each/sets.h"
#include "model/parts.h"
#include "store/gaps.h"

enum { ALIGNMENT = 16 };

static size_t field_bytes(const Field *field) {
    return field->count * scalar_size(field->type);
}

static bool append(const Job *job, RecordPlan *plan, PartKind kind, const char *group, Field field,
                   Error *err) {
    Part part = {kind, group, field, .start = plan->bytes};
    plan->bytes += round_up(field_bytes(&field), ALIGNMENT);
    return LIST_PUSH(job->arena, &plan->parts, part, err);
}

static bool add_outcome(const Job *job, const Plan *run, RecordPlan *plan, Error *err) {
#define FIGURE(member, scalar) \
    { .name = #member, .type = (scalar), .count = 1, .offset = offsetof(FitOutcome, member) }
    static const Field figures[] = {
        FIGURE(converged, SCALAR_BOOL),
        FIGURE(failed, SCALAR_BOOL),
        FIGURE(rows, SCALAR_INT),
        FIGURE(warmup, SCALAR_INT),
        FIGURE(thin, SCALAR_INT),
        FIGURE(retries, SCALAR_BOOL),
        FIGURE(rungs, SCALAR_INT),
        FIGURE(divergences, SCALAR_DOUBLE),
        FIGURE(least_ess, SCALAR_DOUBLE),
        FIGURE(greatest_rhat, SCALAR_DOUBLE),
        FIGURE(log_marginal_likelihood, SCALAR_DOUBLE),
    };
    for (size_t i = 0; i < LENGTH(figures) - !run->sampler->has_particles; i++)
        TRY(LIST_PUSH(job->arena, &plan->parts,
                      ((Part){PART_OUTCOME, "fits", figures[i], .start = figures[i].offset}), err));
    plan->bytes = round_up(sizeof(FitOutcome), ALIGNMENT);
    return true;
}

// A fit that fails has gaps for draws. The statistics of its transitions are then NaN or 0.
static bool add_draws(const Job *job, const Recorder *recorder, RecordPlan *plan, Error *err) {
    plan->batch_start = plan->bytes;
    plan->bytes += plan->batch_bytes = recorder->item_bytes * recorder->room;
    for (const Output *output = recorder->outputs.items; output != LIST_END(recorder->outputs);
         output++) {
        Part part = {PART_DRAWS, output->group, output->field,
                     plan->batch_start + output->offset * recorder->room,
                     .in_two_floats = output->in_two_floats};
        part.field.marks.missing =
            !word_among(output->group, "sample_stats " PRIOR_STATISTICS_GROUP);
        TRY(LIST_PUSH(job->arena, &plan->parts, part, err));
    }
    return true;
}

// The column that divides the rows is the axis itself.
static bool is_stored(const Job *job, const Field *field) {
    return !word_among(field->name, ROWS_MEMBER " " OBSERVATIONS_MEMBER) &&
           strcmp(field->name, job->sets->name) != 0;
}

static bool add_data(const Job *job, RecordPlan *plan, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    for (size_t i = 0; i < data->fields.count; i++) {
        Field field = data->fields.items[i];
        if (!job->sets->is_own[i] || !is_stored(job, &field))
            continue;
        field.marks.missing |= job->model.has_own_rows && field.rank > 0;
        TRY(append(job, plan, PART_DATA, "constant_data", field, err));
        TRY(!model_observes(&job->model, &field) ||
            append(job, plan, PART_DATA, "observed_data", field, err));
    }
    return true;
}

static bool add_calibration(const Job *job, RecordPlan *plan, Error *err) {
    const Layout *params = model_struct(&job->model, "Params");
    for (size_t i = 0; i <= params->fields.count; i++) {
        Field field = i < params->fields.count
                          ? params->fields.items[i]
                          : (Field){.name = TOTAL_LIKELIHOOD, .type = job->model.real, .count = 1};
        TRY(append(job, plan, PART_TRUTH, "true_values", field, err));
        field.type = SCALAR_DOUBLE;
        TRY(append(job, plan, PART_RANKS, RANKS_GROUP, field, err));
    }
    return true;
}

bool record_plan(const Job *job, const Draws *draws, RecordPlan *plan, Error *err) {
    *plan = (RecordPlan){.chains = draws->recorder.axes.lengths[0],
                         .draws = draws->recorder.axes.lengths[1]};
    return add_outcome(job, &draws->chains->plan, plan, err) &&
           add_draws(job, &draws->recorder, plan, err) && add_data(job, plan, err) &&
           (!job->sets->truths || add_calibration(job, plan, err));
}

const Part *record_part(const RecordPlan *plan, PartKind kind, const char *name) {
    for (const Part *part = plan->parts.items; part != LIST_END(plan->parts); part++)
        if (part->kind == kind && strcmp(part->field.name, name) == 0)
            return part;
    return NULL;
}

void record_leave_gaps(const RecordPlan *plan, const Part *part, size_t first, size_t count,
                       char *record) {
    const Field *field = &part->field;
    size_t size = scalar_size(field->type);
    double gap = scalar_is_real(field->type) || field->marks.missing ? gap_value(field->type) : 0;
    for (size_t item = 0; count > 0 && item < part_items(plan, part); item++)
        for (size_t k = first; k < first + count; k++)
            scalar_store(field->type == SCALAR_BOOL ? SCALAR_CHAR : field->type,
                         record + part->start + (item * field->count + k) * size, gap);
}

static bool put_shared_data(const Job *job, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    for (size_t i = 0; i < data->fields.count; i++) {
        const Field *field = &data->fields.items[i];
        Layout alone = {.fields = {(Field *)field, 1, 1}};
        if (job->sets->is_own[i] || !is_stored(job, field))
            continue;
        TRY(result_put_struct(job->result, "constant_data", &alone, job->unprepared, err));
        TRY(!model_observes(&job->model, field) ||
            result_put_struct(job->result, "observed_data", &alone, job->unprepared, err));
    }
    return true;
}

bool record_declare(Job *job, RecordPlan *plan, size_t together, Error *err) {
    const DataSets *sets = job->sets;
    LeadingAxes with_draws = {
        3, {"chain", "draw", sets->name}, {plan->chains, plan->draws, sets->count}, together};
    LeadingAxes alone = {1, {sets->name}, {sets->count}, together};
    for (Part *part = plan->parts.items; part != LIST_END(plan->parts); part++) {
        TRY(result_add_labelled(job->result, part->group,
                                part->kind == PART_DRAWS ? &with_draws : &alone, sets->labels,
                                &part->field, &part->variable, err));
        TRY(part->kind != PART_DATA || result_put_labels(job->result, &part->field, err));
    }
    return put_shared_data(job, err);
}

// A dataset has each item of all fits side by side.
typedef struct {
    const RecordPlan *plan;
    const Part *part;
    const char *records;
    size_t fits;
    char *values;
} Interleaving;

// So many items at a time stay in the cache.
enum { ITEMS_TOGETHER = 64 };

static bool interleave(void *context, size_t thread, size_t task, Error *err) {
    (void)thread, (void)err;
    const Interleaving *self = context;
    size_t bytes = field_bytes(&self->part->field), first = task * ITEMS_TOGETHER;
    size_t end = min_size(first + ITEMS_TOGETHER, part_items(self->plan, self->part));
    for (size_t fit = 0; fit < self->fits; fit++)
        for (size_t item = first; item < end; item++)
            memcpy(self->values + (item * self->fits + fit) * bytes,
                   self->records + fit * self->plan->bytes + self->part->start + item * bytes,
                   bytes);
    return true;
}

bool record_write(const RecordPlan *plan, const char *records, size_t first, size_t count,
                  Error *err) {
    Arena scratch = {0};
    Interleaving self = {plan, .records = records, .fits = count};
    bool ok = NEW(&scratch, self.values, count * plan->bytes, err);
    for (self.part = plan->parts.items; ok && self.part != LIST_END(plan->parts); self.part++) {
        size_t items = part_items(plan, self.part);
        ok = parallel_for(threads_for_pass(count * items * self.part->field.count),
                          divide_up(items, ITEMS_TOGETHER), interleave, &self, err) &&
             result_write(self.part->variable, first, count, self.values, err);
    }
    arena_free(&scratch);
    return ok;
}
