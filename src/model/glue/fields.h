// Generated code that visits every number of a struct.
#pragma once

#include "model/model.h"

// Opens a loop over each of the field's first `rank` axes, and one block inside them. There
// `simrun_at` counts the visits, and the field's other indices are 0.
void glue_open_loops(const Field *field, int rank, Source *source);

// The same as one loop, whose turns the work-items of a group share.
void glue_open_shared_loop(const Field *field, int rank, Source *source);

typedef void OpenLoops(const Field *field, int rank, Source *source);

void glue_close_loops(Source *source);

// Statements that set every element of `*s` to `value`.
void glue_write_fill(const Layout *layout, const char *value, OpenLoops *open_loops,
                     Source *source);

// void simrun_clear_STRUCT(SPACE STRUCT *)
void glue_write_clear(const Layout *layout, const char *space, Source *source);

// A field that no batch holds.
#define GLUE_NOT_SAVED SIZE_MAX

// void simrun_emit_STRUCT(SPACE const STRUCT *, global uchar *batch, size_t room, size_t item)
// Field k's values for all items lie together, starting at byte offsets[k] * room.
void glue_write_emit(const Layout *layout, const char *space, const size_t *offsets,
                     OpenLoops *open_loops, Source *source);
