// The one description of a struct's fields. It drives binding, sizing, glue and output.
#pragma once

#include "base/arena.h"
#include "base/scalar.h"
#include "base/spelling.h"

typedef struct Expression Expression;

enum { MAX_RANK = 8 };

// What an axis's labels are. Unlike a category's, the others only describe their positions.
typedef enum { LABELS_OF_CATEGORY, LABELS_OF_COLUMNS, LABELS_OF_ROWS } LabelKind;

// Lengths, strides, offsets and byte counts are 0 until model_resolve.
typedef struct {
    const Expression *expression; // what stands between the brackets
    const char *name;             // in the output: a size's name, or FIELD_dim_K
    const char *const *labels;    // [length], or NULL
    LabelKind label_kind;
    size_t length; // if it is 0, the device has room for one element all the same
    size_t stride; // bytes
} Axis;

typedef enum {
    STRUCTURE_NONE,
    STRUCTURE_SUM_TO_ZERO,
    STRUCTURE_UNIT_VECTOR,
    STRUCTURE_CHOLESKY_COV,
    STRUCTURE_ORDERED, // all coordinates of the later ones are logarithms or logits
    STRUCTURE_POSITIVE_ORDERED,
    STRUCTURE_SIMPLEX,
    STRUCTURE_CHOLESKY_CORR,
} Structure;

static inline bool is_cholesky_factor(Structure structure) {
    return structure == STRUCTURE_CHOLESKY_CORR || structure == STRUCTURE_CHOLESKY_COV;
}

typedef enum { STATISTIC_NONE, STATISTIC_MEAN, STATISTIC_SCALE } Statistic;

typedef struct {
    const Expression *lower, *upper; // or NULL; BETWEEN sets both
    const Expression *fallback;      // DEFAULT
    const Expression *control;       // the known mean that CONTROL gives
    bool lower_varies, upper_varies; // it reads a whole array, which gives each element a bound
    Structure structure;
    const char *category; // the size that CATEGORY names
    StringList order;     // the labels that it lists, if any
    bool is_sorted;       // it says SORTED
    bool derived, missing, observed;
    Statistic statistic;      // MEAN_OF or SCALE_OF
    const char *statistic_of; // the field that it names
} Marks;

// A number or array of numbers. A nested struct gives one Field for each of its own, with the
// outer axes first: `Agent agents[N]` holding `real x[2]` gives agents_x, of shape (N, 2).
typedef struct {
    const char *name;
    const char *access; // as C, with indices simrun_i0...: "agents[simrun_i0].x[simrun_i1]"
    ScalarType type;
    int rank;
    Axis axes[MAX_RANK];
    size_t count;  // numbers in all
    size_t offset; // bytes to the first
    Marks marks;
    const char *const *labels; // [label_count]: what a CATEGORY's codes stand for, or NULL
    size_t label_count;
    bool is_absent; // the data lack it, and nothing that runs reads it
    Origin origin;
} Field;

typedef struct {
    const char *name;
    LIST(Field) fields;
    size_t bytes;
    Origin origin;
} Layout;

// NULL if there is none of that name.
const Field *layout_field(const Layout *layout, const char *name);

bool layout_has_controls(const Layout *layout);

// Whether the names, or an empty list, choose the field.
bool field_is_chosen(const StringList *names, const Field *field);

// Refuses a name that chooses no field of any struct, as in "there is no field 'x' PURPOSE". A NULL
// struct is passed over. Names that choose only empty arrays are refused too.
MUST_USE bool layouts_check_names(const Layout *const *layouts, size_t count,
                                  const StringList *names, Origin origin, const char *purpose,
                                  Error *err);

// Fills one index for each axis, from a number's place in row-major order.
void field_split_index(const Field *field, size_t index, size_t *indices);

// The byte offset in the struct of the field's number `index`, counting in row-major order.
size_t field_offset(const Field *field, size_t index);

// A result has a CATEGORY's labels as a JSON array, in the root attribute of this name.
#define LABELS_ATTRIBUTE "labels_of_%s"
MUST_USE const char *field_labels_json(Arena *arena, const Field *field, Error *err);

// What the field has at one position of its first axis, which is not empty.
Field field_without_first_axis(const Field *field);

// Whether a value of the field is a gap that its mark MISSING allows.
bool field_lacks(const Field *field, double value);

// Whether its numbers lie side by side.
bool field_is_dense(const Field *field);

// Lays them so, from offset 0, and counts them.
void field_make_dense(Field *field);

// Copies them from their struct to lie so.
void field_gather(const Field *field, const void *bytes, void *dense);

// "beta[2][0]", or "effect[north]" along a labelled axis.
MUST_USE const char *field_element_name(Arena *arena, const Field *field, size_t index, Error *err);
