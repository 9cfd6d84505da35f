// One input is open at a time, or two while their data are compared, and arrays move in pieces.
#include "merge/merge.h"

#include <fnmatch.h>
#include <string.h>

#include "base/files.h"
#include "base/log.h"
#include "merge/attributes.h"
#include "merge/champions.h"
#include "merge/estimates.h"
#include "merge/evaluations.h"
#include "merge/histograms.h"
#include "merge/missing_list.h"
#include "merge/quantiles.h"
#include "merge/run_means.h"
#include "merge/shared_data.h"
#include "merge/verdicts.h"
#include "store/checkpoint.h"
#include "store/destination.h"

typedef struct {
    Arena *arena;
    Runs runs;
    Missing missing;
    MergePlan plan;
    AttributeList *attributes; // [layer]
    Destination *destination;
    Result *result;
    const Run *winner; // of the point at hand, where seeds lie side by side
    bool champions_were_apart, evaluations_were_apart;
    Overlooked overlooked;
    const char *rebinned; // a field whose pooled histogram is not exact, or NULL
} Merge;

static bool supplies(const Merge *merge, const Run *run, const Array *array) {
    switch (array->rule) {
    case RULE_DATA:
        return array->varies ? run_starts_point(&merge->runs, run) : run == merge->runs.items;
    case RULE_WINNER:
        return run == merge->winner;
    default:
        return array->rule != RULE_POOLED;
    }
}

static bool copy_array(Array *array, size_t layer, const StoredArray *source, Error *err) {
    size_t shape[MAX_RANK], offset = array->filled;
    array_shape_in_layer(array, layer, shape);
    if (array->rule == RULE_JOINED)
        array->filled += shape[0] = source->field.axes[0].length;
    return stacked_copy(array->stored, layer, offset, source, shape, err);
}

static bool copy_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    const Merge *merge = context;
    size_t layer = run_layer(&merge->runs, run);
    const char *listed = "";
    StoredArrayList group = {0};
    for (size_t i = 0; i < merge->plan.arrays.count; i++) {
        Array *array = &merge->plan.arrays.items[i];
        if (run == runs_of_layer(&merge->runs, layer))
            array->filled = 0;
        if (!supplies(merge, run, array))
            continue;
        if (strcmp(listed, array->source_group) != 0)
            TRY(reader_list_arrays(reader, listed = array->source_group, 0, &group, err));
        const StoredArray *source = stored_array_named(&group, array->name);
        TRY(!source || copy_array(array, layer, source, err));
    }
    return true;
}

static bool pool_trials(Merge *merge, size_t layer, Error *err) {
    AttributeList *attributes = &merge->attributes[layer];
    const char *rebinned = NULL;
    Arena scratch = {0};
    PooledEstimates estimates;
    bool ok = pool_estimates(&scratch, &merge->plan, layer, attributes, &estimates, err) &&
              pool_quantiles(&scratch, &merge->plan, layer, &estimates, err) &&
              pool_histograms(&scratch, &merge->plan, layer, &rebinned, err);
    arena_free(&scratch);
    merge->rebinned = rebinned ? rebinned : merge->rebinned;
    Value flag = {VALUE_COUNT, .count = rebinned != NULL};
    Value yes = {VALUE_COUNT, .count = 1};
    return ok && attributes_set(merge->arena, attributes, "histograms_rebinned", flag, err) &&
           (!merge->plan.unsketched ||
            attributes_set(merge->arena, attributes, "quantiles_left_out", yes, err));
}

static bool pool_evidence(const Merge *merge, size_t layer, Error *err) {
    const char *name = "log_marginal_likelihood";
    Value evidence = attribute_named(&merge->attributes[layer], name);
    return !evidence.type ||
           merge_plan_write(&merge->plan, "sample_stats", name, layer, &evidence.number, err);
}

static bool find_winner(Merge *merge, size_t layer, Error *err) {
    const Run *run = runs_of_layer(&merge->runs, layer);
    merge->evaluations_were_apart |= evaluates_apart(run);
    return evaluates_same_genomes(run)
               ? find_best_evaluation(&merge->plan, layer, &merge->winner, &merge->overlooked, err)
               : find_best_run(&merge->runs, layer, &merge->winner, &merge->champions_were_apart,
                               err);
}

static bool name_winner(Merge *merge, size_t layer, Error *err) {
    const Runs *runs = &merge->runs;
    TRY(!run_starts_point(runs, runs_of_layer(runs, layer)) || find_winner(merge, layer, err));
    Value seed = {VALUE_COUNT, .count = merge->winner->seed};
    return attributes_set(merge->arena, &merge->attributes[layer], "best_seed", seed, err);
}

static bool write_layer(Merge *merge, size_t layer, Error *err) {
    const Runs *runs = &merge->runs;
    TRY(attributes_pool(merge->arena, runs, layer, &merge->attributes[layer], err));
    TRY(!runs_lie_side_by_side(runs) || name_winner(merge, layer, err));
    TRY(runs_visit_layer(runs, layer, copy_run, merge, err));
    if (merge->winner == runs_of_layer(runs, layer) && evaluates_same_genomes(merge->winner))
        return pool_best_figures(&merge->plan, merge->winner, err);
    if (runs->per_layer == 1)
        return true;
    return runs->kind == KIND_TRIAL ? pool_trials(merge, layer, err)
                                    : pool_evidence(merge, layer, err);
}

static bool check_inputs_survive(const StringList *inputs, const char *output, Error *err) {
    for (size_t i = 0; i < inputs->count; i++)
        if (is_same_file(output, inputs->items[i]))
            return refuse(err, (Origin){0}, "'%s' is an input of this merge; give -o another name",
                          inputs->items[i]);
    return true;
}

// Always false: the pattern X.task*.h5 takes in X.task3.1.h5 too, which is the usual stranger.
static bool point_to_earlier_result(const StringList *inputs, Error *err) {
    for (size_t i = 0; i < inputs->count; i++) {
        if (fnmatch("*.task+([0-9]).+([0-9]).*", path_name(inputs->items[i]), FNM_EXTMATCH) == 0) {
            error_append(
                err,
                "\nFiles such as '%s' are earlier results of tasks that ran again; leave them out",
                inputs->items[i]);
            break;
        }
    }
    return false;
}

static bool create_output(Merge *merge, const char *output, bool overwrite, Error *err) {
    TRY(destination_claim(merge->arena, output, (Origin){0}, overwrite, &merge->destination, err));
    bool has_stopped_run = checkpoint_find(destination_workplace(merge->destination)).path != NULL;
    TRY(destination_take_over(merge->destination,
                              has_stopped_run ? OLD_WORK_SET_ASIDE : OLD_WORK_REMOVED, err));
    TRY(destination_check_room(merge->destination, merge_plan_bytes(&merge->plan), err));
    TRY(result_create(merge->arena, destination_working_file(merge->destination), &merge->result,
                      err));
    return merge_plan_declare(&merge->plan, merge->result, err);
}

static void warn_of_evaluations(const Merge *merge) {
    if (merge->evaluations_were_apart)
        log_note("Each seed drew its own genomes and its own trials, so any noise has a part in "
                 "best_seed; with [world] trial_set = 1 all seeds meet the same trials");
    if (merge->overlooked.run)
        log_warning(
            (Origin){.file = merge->overlooked.run->path},
            "genome %zu is the best on the trials of this run and its other seeds together, "
            "but the best of no one seed, so /best cannot hold it; evaluate with more "
            "[world] trials",
            merge->overlooked.genome);
}

static void warn(const Merge *merge) {
    size_t missing = merge->missing.tasks.count;
    if (missing > 0)
        log_warning((Origin){0},
                    "the merge lacks %zu task%s of the sweep; /" MISSING_GROUP " lists %s", missing,
                    missing == 1 ? "" : "s", missing == 1 ? "it" : "them");
    if (merge->missing.end_is_unknown)
        log_fact("These results come from a release that did not record where their sweep ends. "
                 "Compare their number with what --count-tasks prints.");
    if (merge->plan.cut_short && merge->runs.kind == KIND_POSTERIOR)
        log_note("The runs differ in length, so joined chains keep as many draws as the shortest");
    else if (merge->plan.cut_short)
        log_warning((Origin){0},
                    "some runs stopped sooner than '%s', so joined chains keep only as many draws "
                    "as the shortest; their best states are whole",
                    merge->plan.cut_short->path);
    if (merge->champions_were_apart)
        log_warning((Origin){0},
                    "some champions come from an earlier release, which scored each seed's on "
                    "trials of its own, so luck has a part in best_seed; run those inputs again "
                    "with --overwrite");
    if (merge->rebinned)
        log_warning((Origin){0},
                    "an earlier release chose bins that do not line up with the others, so pooled "
                    "histograms are approximate, first that of %s; for exact counts, run those "
                    "inputs again",
                    merge->rebinned);
    if (merge->plan.unsketched)
        log_warning((Origin){.file = merge->plan.unsketched->path},
                    "this result is from a release too old to store a sketch of its trials, so the "
                    "merge has no quantiles; for those, run such inputs again with --overwrite");
}

static bool merge_into(Merge *merge, const StringList *inputs, const char *output,
                       MergeOptions options, Error *err) {
    Arena *arena = merge->arena;
    TRY(check_inputs_survive(inputs, output, err));
    TRY(runs_read(arena, inputs, &merge->runs, err) || point_to_earlier_result(inputs, err));
    TRY(missing_find(arena, &merge->runs, &merge->missing, err));
    if (merge->missing.tasks.count > 0 && !options.partial)
        return refuse_missing(&merge->missing, err) || point_to_earlier_result(inputs, err);
    TRY(merge_plan(arena, &merge->runs, &merge->plan, err) && find_varying_data(&merge->plan, err));
    TRY(create_output(merge, output, options.overwrite, err));
    size_t layers = runs_layers(&merge->runs);
    TRY(NEW(arena, merge->attributes, layers, err));
    for (size_t layer = 0; layer < layers; layer++)
        TRY(runs_in_layer(&merge->runs, layer) == 0 || write_layer(merge, layer, err));
    TRY(write_run_means(&merge->plan, merge->result, err));
    TRY(attributes_write(arena, &merge->runs, merge->attributes, merge->result, err));
    TRY(write_verdicts(arena, &merge->runs, merge->result, err));
    TRY(record_missing(arena, &merge->missing, merge->result, err));
    TRY(result_close(merge->result, err) && destination_publish(merge->destination, err));
    warn(merge);
    warn_of_evaluations(merge);
    return true;
}

bool merge_results(Arena *arena, const StringList *inputs, const char *output, MergeOptions options,
                   Error *err) {
    Merge merge = {.arena = arena};
    bool ok = merge_into(&merge, inputs, output, options, err);
    result_abandon(merge.result);
    destination_release(merge.destination);
    return ok;
}
