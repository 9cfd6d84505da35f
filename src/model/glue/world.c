#include "model/glue/world.h"

#include <string.h>

#include "base/numbers.h"
#include "model/glue/fields.h"

enum { TESTED_IN_A_STEP = 64 };

bool glue_is_of_agents(const Field *field) {
    static const char start[] = "agents[simrun_i0].";
    return strncmp(field->access, start, strlen(start)) == 0;
}

size_t glue_steps_between_nan_tests(const Field *field) {
    return glue_is_of_agents(field) ? 1 : max_size(divide_up(field->count, TESTED_IN_A_STEP), 1);
}

static bool is_watched(const Field *field) {
    return scalar_is_real(field->type) && !field->marks.missing;
}

static void write_test(const Field *field, Source *source) {
    glue_open_loops(field, field->rank, source);
    source_printf(source, "        found |= isnan(s->%s);\n", field->access);
    glue_close_loops(source);
}

static void write_whole_test(const Layout *layout, const char *space, Source *source) {
    source_printf(
        source, "SIMRUN_INLINE bool simrun_has_nan_%s(%s const %s *s) {\n    bool found = false;\n",
        layout->name, space, layout->name);
    for (const Field *field = layout->fields.items; field != LIST_END(layout->fields); field++)
        if (is_watched(field))
            write_test(field, source);
    source_printf(source, "    return found;\n}\n");
}

static void write_search(const Layout *world, Source *source) {
    source_printf(source, "SIMRUN_INLINE int simrun_first_nan(global const World *s) {\n"
                          "    bool found = false;\n    int sound_fields = 0;\n");
    for (const Field *field = world->fields.items; field != LIST_END(world->fields); field++) {
        if (is_watched(field))
            write_test(field, source);
        source_printf(source, "    sound_fields += !found;\n");
    }
    source_printf(source, "    return found ? sound_fields : -1;\n}\n");
}

static void write_test_beside_agents(const Layout *world, Source *source) {
    source_printf(source, "SIMRUN_INLINE bool simrun_has_nan_beside_agents(shared const World *s, "
                          "int simrun_step) {\n    bool found = false;\n");
    for (const Field *field = world->fields.items; field != LIST_END(world->fields); field++) {
        if (!is_watched(field) || glue_is_of_agents(field))
            continue;
        source_printf(source, "    if (simrun_step %% %zu == 0)\n",
                      glue_steps_between_nan_tests(field));
        write_test(field, source);
    }
    source_printf(source, "    return found;\n}\n");
}

void glue_write_nan_tests(const Model *model, Source *source) {
    const Layout *world = model_struct(model, "World");
    if (model_check_count(model) || model_tested_draws(model))
        write_whole_test(world, "shared", source);
    write_whole_test(model_struct(model, "Agent"), "private", source);
    write_search(world, source);
    write_test_beside_agents(world, source);
}

void glue_write_metrics(const Layout *metrics, Source *source) {
    glue_write_clear(metrics, "private", source);
    source_printf(source, "SIMRUN_INLINE void simrun_flatten_Metrics(const Metrics *s, "
                          "global real *simrun_numbers) {\n");
    for (size_t i = 0, first = 0; i < metrics->fields.count; i++) {
        const Field *field = &metrics->fields.items[i];
        glue_open_loops(field, field->rank, source);
        source_printf(source, "        simrun_numbers[%zu + simrun_at] = s->%s;\n", first,
                      field->access);
        glue_close_loops(source);
        first += field->count;
    }
    source_printf(source, "}\n");
}
