#include "engine/world/criteria.h"

#include <string.h>

#include "base/numbers.h"
#include "base/parse.h"

enum { USUAL_CELLS = 1024, MOST_CELLS = 1 << 24 };

typedef struct {
    const Model *model;
    const Config *config;
    const Layout *figures;
    const char *key;
    bool are_descriptors;
    LIST(Criterion) found;
} Reading;

static bool read_range(const Reading *reading, const Field *field, Criterion *criterion,
                       Error *err) {
    if (!field->marks.lower)
        return refuse(
            err, field->origin.file ? field->origin : config_origin(reading->config, reading->key),
            "a descriptor needs the ends of its axis, in Metrics; write, for example, "
            "%s BETWEEN(0, 1)",
            field->origin.file ? field->name : "real score");
    TRY(model_evaluate(reading->model, field->marks.lower, NULL, &criterion->low, err) &&
        model_evaluate(reading->model, field->marks.upper, NULL, &criterion->high, err));
    return (criterion->high > criterion->low && isfinite(criterion->high - criterion->low)) ||
           refuse(err, field->origin, "the descriptor %s needs finite bounds that differ",
                  field->name);
}

static bool add_criterion(Reading *reading, const Field *field, size_t element, const char *name,
                          Error *err) {
    Criterion criterion = {.name = name, .figure = field->offset / sizeof(double) + element};
    for (size_t i = 0; i < reading->found.count; i++)
        if (reading->found.items[i].figure == criterion.figure)
            return refuse(err, config_origin(reading->config, reading->key),
                          "%s is named twice; remove one", name);
    return (!reading->are_descriptors || read_range(reading, field, &criterion, err)) &&
           LIST_PUSH(reading->model->arena, &reading->found, criterion, err);
}

// An array's name stands for all its elements.
static bool add_named(Reading *reading, const char *wanted, Error *err) {
    const Layout *figures = reading->figures;
    size_t before = reading->found.count;
    Nearest nearest = {.wanted = wanted};
    for (const Field *field = figures->fields.items; field != LIST_END(figures->fields); field++) {
        for (size_t i = 0; i < field->count; i++) {
            const char *name = field_element_name(reading->model->arena, field, i, err);
            TRY(name);
            nearest_offer(&nearest, strchr(wanted, '[') ? name : field->name);
            if (strcmp(wanted, name) == 0 || strcmp(wanted, field->name) == 0)
                TRY(add_criterion(reading, field, i, name, err));
        }
    }
    if (reading->found.count > before)
        return true;
    refuse(err, config_origin(reading->config, reading->key), "Metrics has no '%.60s'", wanted);
    if (figures->fields.count == 1)
        error_append(err, "; declare it in a struct Metrics, and fill it in the hook measure");
    else if (nearest.name)
        error_append(err, "; did you mean '%s'?", nearest.name);
    return false;
}

static bool check_axes(const Reading *reading, const Layout *layout, Error *err) {
    for (const Field *field = layout->fields.items; field != LIST_END(layout->fields); field++)
        if (reading->found.count + (size_t)field->rank > MAX_RANK)
            return refuse(err, config_origin(reading->config, reading->key),
                          "with %zu descriptors /archive/%s would have over %d axes; name fewer",
                          reading->found.count, field->name, MAX_RANK);
    return true;
}

static bool read_cells(Reading *reading, Error *err) {
    const StringList *given = &reading->config->evolve.cells;
    Origin origin = config_origin(reading->config, "evolve.cells");
    size_t axes = reading->found.count;
    if (given->count > 1 && given->count != axes)
        return refuse(err, origin,
                      "cells has %zu numbers for %zu descriptors; give one, or one for each",
                      given->count, axes);
    double all = 1;
    for (size_t k = 0; k < axes; k++) {
        uint64_t cells = (uint64_t)round(pow(USUAL_CELLS, 1 / (double)axes));
        const char *text = given->count ? given->items[given->count > 1 ? k : 0] : NULL;
        if (text && (!parse_count(text, &cells) || cells == 0))
            return refuse(err, origin, "cells must be whole numbers from 1 up, not '%.60s'", text);
        all *= (double)(reading->found.items[k].cells = cells);
    }
    return all <= MOST_CELLS ||
           refuse(err, origin,
                  "the archive would have %.3g cells, over the limit of %d; give fewer", all,
                  MOST_CELLS);
}

bool criteria_read(const Model *model, const Config *config, const Layout *figures,
                   Problem *problem, Error *err) {
    const Optimizer *optimizer;
    TRY(optimizer_find(config, &optimizer, err));
    bool are_descriptors = word_among("descriptors", optimizer->keys);
    if (!are_descriptors && !word_among("objectives", optimizer->keys))
        return true;
    const char *key = are_descriptors ? "evolve.descriptors" : "evolve.objectives";
    const StringList *names =
        are_descriptors ? &config->evolve.descriptors : &config->evolve.objectives;
    Reading reading = {model, config, figures, key, .are_descriptors = are_descriptors};
    if (names->count == 0)
        return refuse(err, config_origin(config, "evolve.optimizer"),
                      "%s needs [evolve] %s, which names fields of Metrics", optimizer->name,
                      strchr(key, '.') + 1);
    for (size_t i = 0; i < names->count; i++)
        TRY(add_named(&reading, names->items[i], err));
    problem->criteria = reading.found.items;
    problem->criterion_count = reading.found.count;
    return !are_descriptors ||
           (check_axes(&reading, figures, err) &&
            check_axes(&reading, model_struct(model, "Genome"), err) && read_cells(&reading, err));
}
