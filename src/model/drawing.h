// The marks that say how a world is drawn, such as DRAW_DISC(me->x, me->y, 0.1, 0x2a78d6). A run
// stores their arguments as expressions of fields and indices alone, and the report evaluates them.
#pragma once

#include "model/kind.h"

// The indices are i, j and k.
enum { MAX_DRAWN_RANK = 3 };

enum { MAX_DRAWING_MARKS = 256, MAX_MARK_ARGUMENTS = 6 };

// These two are in marks.c.
bool is_drawing_mark(const char *name);

// How many arguments a mark takes; 0 for a name that is none.
size_t mark_argument_count(const char *name);

// Checks the drawing marks of one of a resolved model's structs.
MUST_USE bool drawing_check(const Model *model, const Layout *layout, Error *err);

// The JSON list that docs/guide/report.md describes, for a resolved world model.
MUST_USE const char *drawing_describe(const Model *model, Error *err);

// One struct's numbers at one moment.
typedef struct {
    const Layout *layout;
    const double *const *values; // by field, each in row-major order
} DrawnStruct;

// What the names in a stored argument stand for.
typedef struct {
    DrawnStruct world, data;
    size_t indices[MAX_DRAWN_RANK];
} DrawingScope;

MUST_USE bool drawing_read_argument(Arena *arena, const char *stored, Expression **argument,
                                    Error *err);
MUST_USE bool drawing_evaluate(DrawingScope *scope, const Expression *argument, double *value,
                               Error *err);

typedef struct {
    bool is_of_world;
    const Field *field;
} DrawnField;

typedef LIST(DrawnField) DrawnFields;

// The fields that a stored argument reads. It needs only the scope's layouts.
MUST_USE bool drawing_list_fields(Arena *arena, DrawingScope *scope, const Expression *argument,
                                  DrawnFields *fields, Error *err);
