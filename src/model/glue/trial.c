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

static void write_ratio(const Field *ratio, Source *source) {
    source_printf(source,
                  "SIMRUN_INLINE real simrun_ratio_in(const Outcome *s) {\n    real ratio = 1;\n");
    if (ratio) {
        glue_open_loops(ratio, ratio->rank, source);
        source_printf(source, "        ratio = s->%s;\n", ratio->access);
        glue_close_loops(source);
    }
    source_printf(source, "    return ratio;\n}\n");
}

// `t` is the tangent of `s`, or its moved copy.
static void write_derivative(const DerivativeField *field, const Field *ratio, Source *source) {
    const char *access = field->of->access;
    source_printf(source, "    if (input - %zuU < %zuU)\n", field->first_input, field->by->count);
    glue_open_loops(field->of, field->of->rank, source);
    source_printf(source, "        real x = s->%s, y = t->%s;\n", access, access);
    source_printf(source, "        values[(%zu + simrun_at * %zu + input - %zu) * room] ",
                  field->first_number, field->by->count, field->first_input);
    bool is_weighted = ratio && field->of != ratio;
    if (field->by_differences)
        source_printf(
            source, "+= weight * (%s);\n",
            is_weighted
                ? "simrun_times(simrun_ratio_in(t), y) - simrun_times(simrun_ratio_in(s), x)"
                : "y - x");
    else
        source_printf(
            source, "= %s;\n",
            is_weighted
                ? "simrun_times(simrun_ratio_in(s), y) + simrun_times(simrun_ratio_in(t), x)"
                : "y");
    glue_close_loops(source);
}

void glue_write_derivatives(const DerivativeField *fields, size_t count, const Field *ratio,
                            Source *source) {
    write_ratio(ratio, source);
    for (int by_differences = 0; by_differences < 2; by_differences++) {
        source_printf(
            source,
            "SIMRUN_INLINE void simrun_%s(const Outcome *s, const Outcome *t, %suint input, "
            "global real *values, size_t room) {\n",
            by_differences ? "add_differences" : "stage_tangents",
            by_differences ? "real weight, " : "");
        for (size_t i = 0; i < count; i++)
            if (fields[i].by_differences == by_differences)
                write_derivative(&fields[i], ratio, source);
        source_printf(source, "}\n");
    }
}
