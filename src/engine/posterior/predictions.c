#include "engine/posterior/predictions.h"

#include "base/numbers.h"
#include "engine/fault.h"
#include "model/glue/fields.h"
#include "passes/bounds/bounds.h"
#include "store/gaps.h"
#include "store/reader.h"

enum { FLAG_BITS = 32, FLAGS = SIMRUN_DRAW_FLAG_WORDS * FLAG_BITS, MOST_NAMED = 4 };
enum { WORK_ALIGNMENT = 128 };

// As glue_write_emit, but it compares with what is stored, and leaves a gap where that differs.
static void write_comparison(const Layout *predicted, const size_t *offsets, OpenLoops *open_loops,
                             Source *source) {
    source_printf(source, "SIMRUN_INLINE void simrun_compare_Predicted(global const Predicted *s, "
                          "global uchar *batch, size_t room, size_t item, bool is_lost) {\n");
    for (size_t i = 0; i < predicted->fields.count; i++) {
        const Field *field = &predicted->fields.items[i];
        const char *type = scalar_name(field->type == SCALAR_BOOL ? SCALAR_CHAR : field->type);
        if (offsets[i] == GLUE_NOT_SAVED)
            continue;
        open_loops(field, field->rank, source);
        source_printf(source,
                      "        global %s *stored = (global %s *)(batch + %zu * room) + item * %zu "
                      "+ simrun_at;\n"
                      "        if (is_lost || *stored != s->%s)\n",
                      type, type, offsets[i], field->count, field->access);
        if (scalar_is_real(field->type))
            source_printf(source, "            *stored = NAN;\n");
        else
            source_printf(source, "            *stored = %.0fL;\n", gap_value(field->type));
        glue_close_loops(source);
    }
    source_printf(source, "}\n");
}

static const char *group_of(const Job *job) {
    return job->config.mcmc.prior_only ? PRIOR_PREDICTIVE_GROUP
           : job->fit.has_new_data     ? UNOBSERVED_GROUP
                                       : "posterior_predictive";
}

static size_t work_bytes(const Plan *plan) {
    return plan->by_group ? round_up(plan->group.distribution.predict_bytes, WORK_ALIGNMENT) : 0;
}

size_t predictions_worker_bytes(const Plan *plan, const Layout *predicted) {
    return predicted->bytes + work_bytes(plan) + (work_bytes(plan) ? WORK_ALIGNMENT : 0);
}

bool predictions_plan(const Chains *chains, Recorder *recorder, const Layout *predicted,
                      Source *source, Error *err) {
    Job *job = chains->job;
    OpenLoops *open_loops = chains->plan.by_group ? glue_open_shared_loop : glue_open_loops;
    bool may_have_gaps = model_tested_draws(&job->model) > 0;
    size_t *offsets, first = recorder->outputs.count;
    TRY(recorder_add_struct(job, recorder, group_of(job), predicted, &offsets, err));
    for (size_t i = first; i < recorder->outputs.count; i++)
        recorder->outputs.items[i].field.marks.missing = may_have_gaps;
    source_printf(source, "SIMRUN_INLINE void simrun_clear_Predicted(global Predicted *s) {\n");
    glue_write_fill(predicted, "0", open_loops, source);
    source_printf(source, "}\n");
    glue_write_emit(predicted, "global", offsets, open_loops, source);
    source_printf(source,
                  "#define SIMRUN_TESTS_DRAWS %d\n#define SIMRUN_PREDICT_BYTES %zu\n"
                  "#define SIMRUN_PREDICT_ALIGNMENT %d\n",
                  may_have_gaps, work_bytes(&chains->plan), WORK_ALIGNMENT);
    if (may_have_gaps)
        write_comparison(predicted, offsets, open_loops, source);
    return true;
}

static const size_t FLAGS_OFFSET = offsetof(simrun_chain_fault, invalid_draws);

// Of all ranks.
static bool read_flags(Chains *chains, uint32_t *flags, Error *err) {
    uint64_t ranks[FLAGS];
    TRY(buffer_read(chains->report, FLAGS_OFFSET, SIMRUN_DRAW_FLAG_WORDS * sizeof *flags, flags,
                    err));
    for (size_t i = 0; i < FLAGS; i++)
        ranks[i] = flags[i / FLAG_BITS] >> i % FLAG_BITS & 1;
    TRY(cluster_sum(ranks, FLAGS, err));
    for (size_t i = 0; i < FLAGS; i++)
        flags[i / FLAG_BITS] |= (uint32_t)(ranks[i] > 0) << i % FLAG_BITS;
    return true;
}

bool predictions_keep(Chains *chains, Snapshot *snapshot, Error *err) {
    uint32_t flags[SIMRUN_DRAW_FLAG_WORDS];
    bool has = model_tested_draws(&chains->job->model) > 0;
    TRY(!has || snapshot_has(snapshot, "invalid_draws", &has, err));
    if (!has)
        return true;
    TRY(snapshot->is_loading || read_flags(chains, flags, err));
    TRY(KEEP(snapshot, "invalid_draws", flags, err));
    return !snapshot->is_loading ||
           buffer_write(chains->report, FLAGS_OFFSET, sizeof flags, flags, err);
}

// As "m.cl:8: rng_gamma needs ...; and at m.cl:9: ...".
static const char *name_draws(const Job *job, const uint32_t *flags, Error *err) {
    Text text = {.arena = job->arena};
    for (size_t i = 0, named = 0; i < FLAGS && named < MOST_NAMED; i++) {
        if (!(flags[i / FLAG_BITS] >> i % FLAG_BITS & 1))
            continue;
        text_printf(&text, "%s", named++ ? "; and at " : "");
        describe_draw(job->model.subject, i, &text);
    }
    return text_finish(&text, err);
}

bool predictions_name_invalid(Chains *chains, const char **lines, Error *err) {
    uint32_t flags[SIMRUN_DRAW_FLAG_WORDS];
    return read_flags(chains, flags, err) && (*lines = name_draws(chains->job, flags, err));
}

bool predictions_describe(Chains *chains, bool is_finished, Error *err) {
    Job *job = chains->job;
    const char *lines;
    if (!model_tested_draws(&job->model) || !model_function(&job->model, "predict"))
        return true;
    TRY(predictions_name_invalid(chains, &lines, err) &&
        result_set_text(job->result, "invalid_draws", lines, err));
    uint64_t count, more = 0;
    bool has_rest = job->observed_rows.rows && !job->fit.has_new_data;
    return !is_finished ||
           (result_settle_gaps(job->result, group_of(job), *lines, &count, err) &&
            (!has_rest || result_settle_gaps(job->result, UNOBSERVED_GROUP, *lines, &more, err)) &&
            result_set_count(job->result, "sampling_missing_predictions", count + more, err));
}
