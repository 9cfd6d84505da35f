#include "model/glue/fields.h"

#include "base/numbers.h"

enum { MOST_UNROLLED = 64 };

void glue_open_loops(const Field *field, int rank, Source *source) {
    for (int k = 0; k < rank; k++)
        source_printf(source, "    %sfor (int simrun_i%d = 0; simrun_i%d < %zu; simrun_i%d++)\n",
                      field->count <= MOST_UNROLLED ? "SIMRUN_GPU_UNROLL "
                                                    : "SIMRUN_GPU_UNROLL_PARTLY ",
                      k, k, field->axes[k].length, k);
    source_printf(source, "    {\n        const int simrun_at = 0");
    size_t stride = 1;
    for (int k = rank - 1; k >= 0; stride *= field->axes[k--].length)
        source_printf(source, " + simrun_i%d * %zu", k, stride);
    for (int k = rank; k < field->rank; k++)
        source_printf(source, ", simrun_i%d = 0", k);
    source_printf(source, ";\n");
}

void glue_open_shared_loop(const Field *field, int rank, Source *source) {
    size_t count = 1;
    for (int k = 0; k < rank; k++)
        count *= field->axes[k].length;
    source_printf(source, "    SIMRUN_EACH_SHARE(simrun_at, %zu) {\n", count);
    size_t stride = 1;
    for (int k = field->rank - 1; k >= 0; k--) {
        size_t length = k < rank ? max_size(field->axes[k].length, 1) : 1;
        source_printf(source, "        const int simrun_i%d = (uint)simrun_at / %zu", k, stride);
        source_printf(source, k || rank == 0 ? " %% %zu;\n" : ";\n", length);
        stride *= length;
    }
}

void glue_close_loops(Source *source) {
    source_printf(source, "    }\n");
}

void glue_write_fill(const Layout *layout, const char *value, OpenLoops *open_loops,
                     Source *source) {
    for (size_t i = 0; i < layout->fields.count; i++) {
        const Field *field = &layout->fields.items[i];
        open_loops(field, field->rank, source);
        source_printf(source, "        s->%s = %s;\n", field->access, value);
        glue_close_loops(source);
    }
}

void glue_write_clear(const Layout *layout, const char *space, Source *source) {
    source_printf(source, "SIMRUN_INLINE void simrun_clear_%s(%s %s *s) {\n", layout->name, space,
                  layout->name);
    glue_write_fill(layout, "0", glue_open_loops, source);
    source_printf(source, "}\n");
}

void glue_write_emit(const Layout *layout, const char *space, const size_t *offsets,
                     OpenLoops *open_loops, Source *source) {
    source_printf(source,
                  "SIMRUN_INLINE void simrun_emit_%s(%s const %s *s, global uchar *batch, "
                  "size_t room, size_t item) {\n",
                  layout->name, space, layout->name);
    for (size_t i = 0; i < layout->fields.count; i++) {
        const Field *field = &layout->fields.items[i];
        if (offsets[i] == GLUE_NOT_SAVED)
            continue;
        open_loops(field, field->rank, source);
        source_printf(source,
                      "        ((global %s *)(batch + %zu * room))[item * %zu + simrun_at] = "
                      "s->%s;\n",
                      scalar_name(field->type == SCALAR_BOOL ? SCALAR_UCHAR : field->type),
                      offsets[i], field->count, field->access);
        glue_close_loops(source);
    }
    source_printf(source, "}\n");
}
