#include "report/page/puppet.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { MOST_ROBOTS = 16, LONGEST_ROW = 16 };

static const struct {
    const char *name;
    size_t columns;
} tables[] = {{"bodies", 8}, {"joints", 10}, {"geoms", LONGEST_ROW}};

static bool holds_poses(const Field *field, size_t length) {
    const char *last_part = strrchr(field->name, '_');
    return last_part && strcmp(last_part, "_qpos") == 0 && field->rank > 0 &&
           field->axes[field->rank - 1].length == length;
}

// Returns the most bytes that it takes in the page, or 0 if it is damaged.
static size_t measure_outline(const json_t *outline) {
    size_t bytes = NAME_BYTES;
    for (size_t i = 0; i < LENGTH(tables); i++) {
        const json_t *rows = json_object_get(outline, tables[i].name);
        TRY(json_is_array(rows));
        for (size_t row = 0; row < json_array_size(rows); row++)
            TRY(json_array_size(json_array_get(rows, row)) == tables[i].columns);
        bytes += json_array_size(rows) * (tables[i].columns + 1) * NUMBER_BYTES;
    }
    return json_integer_value(json_object_get(outline, "nq")) > 0 ? bytes : 0;
}

static void write_outline(const json_t *outline, size_t length, size_t robots, Page *page) {
    page_open(page, "robot", '{');
    page_number(page, "nq", (double)length);
    page_number(page, "all", (double)robots);
    for (size_t i = 0; i < LENGTH(tables); i++) {
        const json_t *rows = json_object_get(outline, tables[i].name);
        page_open(page, tables[i].name, '[');
        for (size_t row = 0; row < json_array_size(rows); row++) {
            double numbers[LONGEST_ROW];
            for (size_t k = 0; k < tables[i].columns; k++)
                numbers[k] = json_number_value(json_array_get(json_array_get(rows, row), k));
            page_numbers(page, NULL, numbers, tables[i].columns);
        }
        page_close(page, ']');
    }
    page_close(page, '}');
}

static bool take_outline(Scene *scene, const json_t *outline, Puppet *puppet, Page *page,
                         Error *err) {
    size_t bytes = measure_outline(outline);
    if (!bytes)
        return refuse(err, (Origin){0},
                      "the attribute 'robot' is damaged, or needs a newer simrun");
    size_t length = (size_t)json_integer_value(json_object_get(outline, "nq"));
    const Layout *world = &scene->world;
    while (puppet->field < world->fields.count &&
           !holds_poses(&world->fields.items[puppet->field], length))
        puppet->field++;
    if (puppet->field == world->fields.count)
        return LIST_PUSH(scene->arena, &scene->notes,
                         "The robot is left out, as no recorded field holds its qpos.", err);
    if (bytes > page_room(page) / 2)
        return LIST_PUSH(scene->arena, &scene->notes,
                         "The robot is left out, as the page has no room for it.", err);
    size_t robots = world->fields.items[puppet->field].count / length;
    puppet->numbers = min_size(robots, MOST_ROBOTS) * length;
    write_outline(outline, length, robots, page);
    return true;
}

bool puppet_write(Scene *scene, Reader *reader, Puppet *puppet, Page *page, Error *err) {
    const char *text = NULL;
    *puppet = (Puppet){0};
    TRY(reader_get_text(reader, "robot", &text, err));
    if (!text)
        return true;
    json_t *outline = json_loads(text, 0, NULL);
    bool is_taken = take_outline(scene, outline, puppet, page, err);
    json_decref(outline);
    return is_taken;
}

void puppet_pose(const Puppet *puppet, const Scene *scene, double *pose) {
    for (size_t i = 0; i < puppet->numbers; i++)
        pose[i] = round(scene->world_values[puppet->field][i] * 1e4) / 1e4;
}
