#include "merge/attributes.h"

#include <math.h>
#include <string.h>

#include "base/spelling.h"
#include "base/text.h"
#include "store/stacked_array.h"

bool attributes_set(Arena *arena, AttributeList *list, const char *name, Value value, Error *err) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, name) == 0) {
            list->items[i].value = value;
            return true;
        }
    }
    return LIST_PUSH(arena, list, ((Attribute){name, value}), err);
}

static Value of(const Run *run, const char *name) {
    return attribute_named(&run->attributes, name);
}

// The runs of one layer.
typedef struct {
    const Run *first, *end;
} Pool;

static Value sum_of(Pool pool, const char *name) {
    Value sum = of(pool.first, name);
    for (const Run *run = pool.first + 1; run < pool.end; run++) {
        if (sum.type == VALUE_NUMBER)
            sum.number += of(run, name).number;
        else if (sum.type == VALUE_COUNT)
            sum.count += of(run, name).count;
    }
    return sum;
}

static Value largest_of(Pool pool, const char *name) {
    Value largest = of(pool.first, name);
    for (const Run *run = pool.first + 1; run < pool.end; run++)
        if (value_compare(of(run, name), largest) > 0)
            largest = of(run, name);
    return largest;
}

// Each run's estimate of the evidence is unbiased, so their mean is too; that of their logs is not.
static Value pooled_evidence(Pool pool, const char *name) {
    Value pooled = largest_of(pool, name);
    double sum = 0, particles = 0;
    for (const Run *run = pool.first; run < pool.end; run++) {
        sum += (double)run->chains * exp(of(run, name).number - pooled.number);
        particles += (double)run->chains;
    }
    pooled.number += isfinite(pooled.number) ? log(sum / particles) : 0;
    return pooled;
}

// Each run weighs by its chains. Their errors add as squares, so `power` is 2 for those.
static Value mean_by_chains(Pool pool, const char *name, double power) {
    double sum = 0, chains = 0;
    for (const Run *run = pool.first; run < pool.end; run++) {
        sum += of(run, name).type ? pow((double)run->chains * of(run, name).number, power) : NAN;
        chains += (double)run->chains;
    }
    return (Value){VALUE_NUMBER, .number = pow(sum, 1 / power) / chains};
}

// Superchains survive only if each run holds whole ones, all of one length.
static Value superchain_length(Pool pool, const char *name) {
    Value length = of(pool.first, name);
    for (const Run *run = pool.first; run < pool.end; run++)
        if (value_compare(of(run, name), length) != 0 || length.count == 0 ||
            (run + 1 < pool.end && run->chains % length.count != 0))
            return (Value){VALUE_COUNT, .count = 1};
    return length;
}

// As within a run, the best chain is the one that found the best score first.
static Value of_best_chain(Pool pool, const char *name) {
    const Run *best = pool.first;
    for (const Run *run = best + 1; run < pool.end; run++) {
        int order = value_compare(of(run, "best_score"), of(best, "best_score"));
        if (order > 0 ||
            (order == 0 && of(run, "best_sweeps").count < of(best, "best_sweeps").count))
            best = run;
    }
    Value value = of(best, name);
    for (const Run *run = pool.first; strcmp(name, "best_chain") == 0 && run < best; run++)
        value.count += run->chains;
    return value;
}

static bool is_summed(Kind kind, const char *name) {
    return strncmp(name, "sampling_", strlen("sampling_")) == 0 ||
           strncmp(name, "seconds_", strlen("seconds_")) == 0 ||
           word_among(name, "restarted_chains non_finite_scores checkpoints resumes round_trips") ||
           (kind == KIND_TRIAL && strcmp(name, "trials") == 0);
}

static Value pooled_value(Kind kind, Pool pool, const char *name) {
    if (is_summed(kind, name))
        return sum_of(pool, name);
    if (word_among(name, "sweeps stopped_early invalid_draws failed_solves"))
        return largest_of(pool, name);
    if (word_among(name, "best_score best_chain best_sweeps"))
        return of_best_chain(pool, name);
    if (strcmp(name, "log_marginal_likelihood") == 0)
        return pooled_evidence(pool, name);
    if (word_among(name, "free_energy free_energy_standard_error"))
        return mean_by_chains(pool, name, strcmp(name, "free_energy") == 0 ? 1 : 2);
    if (strcmp(name, "chains_per_superchain") == 0)
        return superchain_length(pool, name);
    return strcmp(name, "seed") == 0 ? (Value){0} : of(pool.first, name);
}

// Without an identity, no run takes the merged file for its own finished result.
static bool is_left_out(const char *name) {
    return word_among(name, "simrun_format checksums identity request sweep sweep_lines");
}

bool attributes_pool(Arena *arena, const Runs *runs, size_t layer, AttributeList *pooled,
                     Error *err) {
    Pool pool = {runs_of_layer(runs, layer), runs_of_layer(runs, layer + 1)};
    for (size_t i = 0; i < pool.first->attributes.count; i++) {
        Attribute attribute = pool.first->attributes.items[i];
        if (runs->per_layer > 1)
            attribute.value = strcmp(attribute.name, "task") == 0
                                  ? (Value){0}
                                  : pooled_value(runs->kind, pool, attribute.name);
        if (attribute.value.type && strcmp(attribute.name, "converged") != 0)
            TRY(LIST_PUSH(arena, pooled, attribute, err));
    }
    // One run's doubt is the whole pool's.
    for (const Run *run = pool.first; run < pool.end; run++)
        TRY(!of(run, "doubt").type ||
            attributes_set(arena, pooled, "doubt", of(run, "doubt"), err));
    return true;
}

// The attributes of all layers, or of all places of the grid. An empty one has none.
typedef struct {
    const char *group;
    const Stack *stack;
    const AttributeList *lists;
    bool owns_root;
} Table;

// Text that is not UTF-8 would stop xarray from opening the group, so its table is left out.
static bool write_attribute(const Table *table, const char *name, Value *column, Result *result,
                            Error *err) {
    bool differs = false, is_storable = true;
    ValueType type = VALUE_NONE;
    const Value *first = NULL;
    for (size_t i = 0; i < stack_layers(table->stack); i++) {
        column[i] = attribute_named(&table->lists[i], name);
        if (table->lists[i].count == 0)
            continue;
        first = first ? first : &column[i];
        type = type ? type : column[i].type;
        differs |= value_compare(column[i], *first) != 0;
        is_storable &= !column[i].type || column[i].type == type;
    }
    if (!differs)
        return !table->owns_root || !first || result_set_value(result, name, *first, err);
    for (size_t i = 0; i < stack_layers(table->stack); i++)
        is_storable = is_storable && value_is_storable(column[i]);
    return !is_storable || stacked_put_table(result, table->group, table->stack, name, column, err);
}

static bool write_table(Arena *arena, const Table *table, Result *result, Error *err) {
    size_t count = stack_layers(table->stack);
    AttributeList done = {0};
    Value *column;
    TRY(NEW(arena, column, count, err));
    TRY(table->stack->rank == 0 || stacked_put_axes(result, table->group, table->stack, err));
    for (const AttributeList *list = table->lists; list < table->lists + count; list++) {
        for (const Attribute *one = list->items; one != LIST_END(*list); one++)
            if (!is_left_out(one->name) && !attribute_named(&done, one->name).type)
                TRY(LIST_PUSH(arena, &done, *one, err) &&
                    write_attribute(table, one->name, column, result, err));
    }
    return true;
}

static bool name_stacked_axes(Arena *arena, const Stack *stack, Result *result, Error *err) {
    Text text = {.arena = arena};
    for (int k = 0; k < stack->rank; k++)
        text_printf(&text, "%s%s", k ? " " : "", stack->axes[k].name);
    const char *names = text_finish(&text, err);
    return names && (!*names || result_set_text(result, STACKED_AXES, names, err));
}

static bool count_layers_runs(Arena *arena, const Runs *runs, Result *result, Error *err) {
    Value *counts;
    TRY(NEW(arena, counts, runs_layers(runs), err));
    for (size_t layer = 0; layer < runs_layers(runs); layer++)
        counts[layer] = (Value){VALUE_COUNT, .count = runs_in_layer(runs, layer)};
    return stacked_put_table(result, STACK_GROUP, &runs->stack, LAYER_RUNS, counts, err);
}

bool attributes_write(Arena *arena, const Runs *runs, const AttributeList *layers, Result *result,
                      Error *err) {
    TRY(result_set_count(result, "merged_runs", runs->count, err));
    TRY(name_stacked_axes(arena, &runs->stack, result, err));
    TRY(write_table(arena, &(Table){STACK_GROUP, &runs->stack, layers, true}, result, err));
    TRY(!runs_leave_holes(runs) || count_layers_runs(arena, runs, result, err));
    if (runs->per_layer == 1)
        return true;
    AttributeList *lists;
    TRY(NEW(arena, lists, stack_layers(&runs->grid), err));
    for (size_t i = 0; i < runs->count; i++)
        lists[runs->items[i].index] = runs->items[i].attributes;
    return write_table(arena, &(Table){"runs", &runs->grid, lists, false}, result, err);
}
