// A task's number has a digit for each key, whose base is the key's number of values. So the bases
// can be found from the last key to the first.
#include "merge/numbering.h"

#include <stdlib.h>
#include <string.h>

static int by_task(const void *left, const void *right) {
    const Run *a = *(const Run *const *)left, *b = *(const Run *const *)right;
    return (a->task > b->task) - (a->task < b->task);
}

static bool have_same_keys(const RunList *runs) {
    const AttributeList *first = &runs->items[0]->settings;
    for (size_t i = 1; i < runs->count; i++) {
        const AttributeList *other = &runs->items[i]->settings;
        TRY(other->count == first->count);
        for (size_t k = 0; k < first->count; k++)
            TRY(strcmp(other->items[k].name, first->items[k].name) == 0);
    }
    return true;
}

static const char *value_of(const Run *run, size_t key) {
    return run->settings.items[key].value.text;
}

static bool agree_before(const Run *a, const Run *b, size_t key) {
    for (size_t k = 0; k < key; k++)
        TRY(strcmp(value_of(a, k), value_of(b, k)) == 0);
    return true;
}

// One key's digit: it steps every `stride` tasks.
typedef struct {
    const RunList *runs;
    size_t key, stride;
    const Run **by_value; // [runs->count]
    const char **values;  // [digit]; all NULL between trials of a base
} Digit;

static size_t digit_of(const Digit *digit, const Run *run, size_t base) {
    return run->task / digit->stride % base;
}

// The earlier keys change just where the digit carries.
static bool carries_fit(const Digit *digit, size_t base) {
    size_t period = digit->stride * base;
    for (size_t i = 1; i < digit->runs->count; i++) {
        const Run *a = digit->runs->items[i - 1], *b = digit->runs->items[i];
        TRY(agree_before(a, b, digit->key) == (a->task / period == b->task / period));
    }
    return true;
}

// Each value has one digit, and each digit one value.
static bool values_fit(const Digit *digit, size_t base) {
    size_t done = 0;
    for (; done < digit->runs->count; done++) {
        const Run *run = digit->by_value[done], *before = digit->by_value[done - (done > 0)];
        const char *value = value_of(run, digit->key);
        const char **known = &digit->values[digit_of(digit, run, base)];
        bool is_new = done == 0 || strcmp(value_of(before, digit->key), value) != 0;
        if (is_new ? *known != NULL : digit_of(digit, before, base) != digit_of(digit, run, base))
            break;
        *known = value;
    }
    for (size_t i = 0; i < done; i++)
        digit->values[digit_of(digit, digit->by_value[i], base)] = NULL;
    return done == digit->runs->count;
}

// 0 unless exactly one fits. The first key never carries, so its base is the largest.
static size_t find_base(const Digit *digit, size_t largest) {
    size_t found = 0;
    for (size_t base = digit->key == 0 ? largest : 1; base <= largest; base++) {
        if (!carries_fit(digit, base) || !values_fit(digit, base))
            continue;
        if (found)
            return 0;
        found = base;
    }
    return found;
}

static int by_value(const void *left, const void *right, void *key) {
    return strcmp(value_of(*(const Run *const *)left, *(size_t *)key),
                  value_of(*(const Run *const *)right, *(size_t *)key));
}

// Leaves `swept` without values if the runs do not settle them.
static bool infer_key(Arena *arena, const RunList *runs, size_t key, size_t stride, SweptKey *swept,
                      Error *err) {
    Digit digit = {.runs = runs, .key = key, .stride = stride};
    size_t largest = runs->items[runs->count - 1]->task / stride + 1;
    TRY(NEW(arena, digit.by_value, runs->count, err) && NEW(arena, digit.values, largest, err));
    for (size_t i = 0; i < runs->count; i++)
        digit.by_value[i] = runs->items[i];
    qsort_r((void *)digit.by_value, runs->count, sizeof *digit.by_value, by_value, &key);
    size_t base = find_base(&digit, largest);
    for (size_t i = 0; base && i < runs->count; i++)
        digit.values[digit_of(&digit, runs->items[i], base)] = value_of(runs->items[i], key);
    *swept = (SweptKey){.line.name = runs->items[0]->settings.items[key].name,
                        .values = {digit.values, base, base}};
    return true;
}

bool numbering_infer(Arena *arena, RunList *runs, Sweep *sweep, Error *err) {
    qsort((void *)runs->items, runs->count, sizeof *runs->items, by_task);
    const Run *last = runs->items[runs->count - 1];
    if (last->task >= MAX_TASKS)
        return refuse(err, (Origin){.file = last->path}, "no sweep has a task %ju; run it again",
                      (uintmax_t)last->task);
    size_t count = last->settings.count, tasks = have_same_keys(runs);
    SweptKey *keys;
    TRY(NEW(arena, keys, count, err));
    for (size_t key = count; tasks && key-- > 0; tasks *= keys[key].values.count)
        TRY(infer_key(arena, runs, key, tasks, &keys[key], err));
    *sweep = tasks ? (Sweep){.keys = {keys, count, count}, .tasks = tasks}
                   : (Sweep){.tasks = last->task + 1};
    return true;
}
