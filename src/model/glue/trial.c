#include "model/glue/trial.h"

#include "model/glue/fields.h"

void glue_write_stage(const Layout *outcome, size_t remainders, Source *source) {
    source_printf(source, "SIMRUN_INLINE bool simrun_stage(const Outcome *s, global real *values, "
                          "size_t room) {\n    bool is_sound = true;\n");
    for (size_t i = 0, first = 0; i < outcome->fields.count; i++) {
        const Field *field = &outcome->fields.items[i];
        glue_open_loops(field, field->rank, source);
        source_printf(source, "        values[(%zu + simrun_at) * room] = s->%s;\n", first,
                      field->access);
        if (scalar_is_real(field->type))
            source_printf(source, "        is_sound &= %s((real)s->%s);\n",
                          field->marks.missing ? "!isinf" : "isfinite", field->access);
        if (remainders && !scalar_is_real(field->type))
            source_printf(source,
                          "        values[(%zu + simrun_at) * room] = "
                          "(long)s->%s - (long)(real)s->%s;\n",
                          remainders + first, field->access, field->access);
        glue_close_loops(source);
        first += field->count;
    }
    source_printf(source, "    return is_sound;\n}\n");
}

void glue_write_missing(const Layout *outcome, Source *source) {
    source_printf(source,
                  "SIMRUN_INLINE bool simrun_may_be_missing(size_t number) {\n    return false");
    for (size_t i = 0, first = 0; i < outcome->fields.count;
         first += outcome->fields.items[i++].count)
        if (outcome->fields.items[i].marks.missing)
            source_printf(source, " | (number - %zu < %zu)", first, outcome->fields.items[i].count);
    source_printf(source, ";\n}\n");
}
