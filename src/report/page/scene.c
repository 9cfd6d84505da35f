#include "report/page/scene.h"

#include <jansson.h>
#include <string.h>

#include "base/numbers.h"

enum { BLOCK_NUMBERS = 1 << 20, MOST_SKIPPED_NUMBERS = 1 << 12 };

static bool describe_struct(Arena *arena, const StoredArrayList *arrays, Layout *layout,
                            const double ***values, Error *err) {
    for (size_t i = 0; i < arrays->count; i++)
        TRY(LIST_PUSH(arena, &layout->fields, arrays->items[i].field, err));
    return NEW(arena, *values, arrays->count, err);
}

// steps_run has one leading axis and the World's fields have two.
static bool list_recorded(Scene *scene, Reader *reader, Error *err) {
    StoredArrayList arrays;
    TRY(reader_list_arrays(reader, "trajectory", 1, &arrays, err));
    scene->steps_run = stored_array_named(&arrays, "steps_run");
    for (size_t i = 0; scene->steps_run && i < arrays.count; i++) {
        StoredArray stored = arrays.items[i];
        if (&arrays.items[i] == scene->steps_run)
            continue;
        if (!stored.field.rank || scene->steps_run->field.rank ||
            stored.leading[0] != scene->steps_run->leading[0] ||
            (scene->steps && stored.field.axes[0].length != scene->steps))
            return refuse(err, (Origin){0}, "/trajectory/%s does not start with (trial, step)",
                          stored.field.name);
        scene->trials = stored.leading[0];
        scene->steps = stored.leading[stored.leading_rank++] = stored.field.axes[0].length;
        stored.field.count /= scene->steps;
        memmove(stored.field.axes, stored.field.axes + 1, --stored.field.rank * sizeof(Axis));
        TRY(LIST_PUSH(scene->arena, &scene->recorded, stored, err));
    }
    return true;
}

// Reads the fields of Data that the argument uses. `unusable` says why it cannot be evaluated.
static bool bind_argument(Scene *scene, SceneArgument *argument, Error *unusable, Error *err) {
    DrawnFields fields = {0};
    DrawingScope scope = {.world.layout = &scene->world, .data.layout = &scene->data};
    if (!drawing_list_fields(scene->arena, &scope, argument->expression, &fields, unusable))
        return true;
    for (const DrawnField *read = fields.items; read != LIST_END(fields); read++) {
        argument->moves |= read->is_of_world;
        size_t i = read->is_of_world ? 0 : (size_t)(read->field - scene->data.fields.items);
        if (read->is_of_world || scene->data_values[i])
            continue;
        double *values;
        TRY(reader_read_all(&scene->constants.items[i], &values, err));
        scene->data_values[i] = values;
    }
    return true;
}

static bool add_mark(Scene *scene, SceneMark mark, const char *const *arguments, Error *err) {
    Error unusable = {0};
    mark.argument_count = mark_argument_count(mark.name);
    for (size_t i = 0; i < mark.argument_count; i++) {
        TRY(drawing_read_argument(scene->arena, arguments[i], &mark.arguments[i].expression, err));
        TRY(bind_argument(scene, &mark.arguments[i], &unusable, err));
    }
    if (!unusable.status)
        return LIST_PUSH(scene->arena, &scene->marks, mark, err);
    const char *note = arena_printf(
        scene->arena, err, "%s on %s is left out, as it reads a field that [output] save left out.",
        mark.name, mark.field);
    return note && LIST_PUSH(scene->arena, &scene->notes, note, err);
}

static bool has_stored_form(const char *name, const json_t *lengths, const json_t *list,
                            Field *elements, const char **arguments) {
    TRY(is_drawing_mark(name) && json_array_size(lengths) <= MAX_DRAWN_RANK &&
        json_array_size(list) == mark_argument_count(name));
    for (elements->count = 1; (size_t)elements->rank < json_array_size(lengths); elements->rank++) {
        json_int_t length = json_integer_value(json_array_get(lengths, (size_t)elements->rank));
        TRY(length > 0 && !__builtin_mul_overflow(elements->count, length, &elements->count));
        elements->axes[elements->rank].length = (size_t)length;
    }
    for (size_t i = 0; i < json_array_size(list); i++)
        TRY(arguments[i] = json_string_value(json_array_get(list, i)));
    return true;
}

static bool read_mark(Scene *scene, json_t *stored, Error *err) {
    SceneMark mark = {0};
    json_t *lengths, *list;
    const char *arguments[MAX_MARK_ARGUMENTS] = {0};
    if (json_unpack(stored, "{ss ss so so}", "mark", &mark.name, "field", &mark.field, "lengths",
                    &lengths, "arguments", &list) != 0 ||
        !has_stored_form(mark.name, lengths, list, &mark.elements, arguments))
        return refuse(err, (Origin){0},
                      "the attribute 'drawing' is damaged, or needs a newer simrun");
    TRY(mark.name = arena_printf(scene->arena, err, "%s", mark.name));
    TRY(mark.field = arena_printf(scene->arena, err, "%s", mark.field));
    return add_mark(scene, mark, arguments, err);
}

// Without marks, agents that have an x and a y are dots with trails.
static bool guess_marks(Scene *scene, Error *err) {
    const Field *x = layout_field(&scene->world, "agents_x");
    const Field *y = layout_field(&scene->world, "agents_y");
    scene->is_guessed = true;
    if (!x || !y || x->rank != 1 || y->rank != 1)
        return true;
    const char *colour = "0x2a78d6";
    const char *trail[MAX_MARK_ARGUMENTS] = {"w->agents_x[i]", "w->agents_y[i]", colour};
    const char *disc[MAX_MARK_ARGUMENTS] = {trail[0], trail[1], "0", colour};
    return add_mark(scene, (SceneMark){.name = "DRAW_TRAIL", .field = "agents", .elements = *x},
                    trail, err) &&
           add_mark(scene, (SceneMark){.name = "DRAW_DISC", .field = "agents", .elements = *x},
                    disc, err);
}

static bool read_marks(Scene *scene, Reader *reader, Error *err) {
    const char *text = "[]";
    TRY(reader_get_text(reader, "drawing", &text, err));
    json_t *stored = json_loads(text, 0, NULL);
    size_t count = json_array_size(stored);
    bool ok = (json_is_array(stored) && count <= MAX_DRAWING_MARKS) ||
              refuse(err, (Origin){0}, "the attribute 'drawing' is damaged");
    for (size_t i = 0; ok && i < count; i++)
        ok = read_mark(scene, json_array_get(stored, i), err);
    json_decref(stored);
    return ok && (count || guess_marks(scene, err));
}

static size_t numbers_per_step(const Scene *scene) {
    size_t numbers = 0;
    for (size_t i = 0; i < scene->recorded.count; i++)
        numbers += scene->recorded.items[i].field.count;
    return max_size(numbers, 1);
}

bool scene_open(Arena *arena, Reader *reader, Scene *scene, Error *err) {
    *scene = (Scene){.arena = arena, .world.name = "World", .data.name = "Data"};
    TRY(list_recorded(scene, reader, err));
    if (!scene->trials)
        return true;
    TRY(reader_list_arrays(reader, "constant_data", 0, &scene->constants, err));
    TRY(describe_struct(arena, &scene->recorded, &scene->world, &scene->world_values, err));
    TRY(describe_struct(arena, &scene->constants, &scene->data, &scene->data_values, err));
    scene->block_room = clamp_size(BLOCK_NUMBERS / numbers_per_step(scene), 1, scene->steps);
    TRY(NEW(arena, scene->block, scene->recorded.count, err));
    for (size_t i = 0; i < scene->recorded.count; i++)
        TRY(NEW(arena, scene->block[i], scene->block_room * scene->recorded.items[i].field.count,
                err));
    return read_marks(scene, reader, err);
}

bool scene_go_to(Scene *scene, size_t trial, size_t step, size_t stride, Error *err) {
    const StoredArrayList *fields = &scene->recorded;
    if (trial != scene->block_trial || step - scene->block_first >= scene->block_steps) {
        bool reads_ahead = (stride - 1) * numbers_per_step(scene) <= MOST_SKIPPED_NUMBERS;
        scene->block_trial = trial;
        scene->block_first = step;
        scene->block_steps = reads_ahead ? min_size(scene->block_room, scene->steps - step) : 1;
        for (size_t i = 0; i < fields->count; i++)
            TRY(reader_read_within(&fields->items[i], (size_t[]){trial, step}, 1,
                                   scene->block_steps, scene->block[i], err));
    }
    for (size_t i = 0; i < fields->count; i++)
        scene->world_values[i] =
            scene->block[i] + (step - scene->block_first) * fields->items[i].field.count;
    return true;
}

bool scene_evaluate(const Scene *scene, const SceneMark *mark, size_t argument, size_t element,
                    double *value, Error *err) {
    DrawingScope scope = {.world = {&scene->world, scene->world_values},
                          .data = {&scene->data, scene->data_values}};
    field_split_index(&mark->elements, element, scope.indices);
    return drawing_evaluate(&scope, mark->arguments[argument].expression, value, err);
}
