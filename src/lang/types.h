// The types of OpenCL C.
#pragma once

#include "lang/workspace.h"

typedef struct Type Type;
typedef struct Expression Expression;
typedef LIST(Expression *) ExpressionList;

// The values that an integer may take, both ends included. An unknown end is infinite.
typedef struct {
    double low, high;
} Range;

// The address spaces. simrun makes `shared` one of the others for each build.
typedef enum { IN_PRIVATE, IN_SHARED, IN_LOCAL, IN_GLOBAL, IN_CONSTANT } Memory;

typedef struct {
    Memory memory;
    bool is_const, is_volatile;
} Qualifiers;

typedef enum {
    TYPE_VOID,
    TYPE_INTEGER,
    TYPE_REAL,
    TYPE_VECTOR,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,
    TYPE_FUNCTION, // only a parameter of the library's has it
    TYPE_UNTYPED,  // a field in a mark, which is read before its struct is complete
} TypeKind;

// As in LOWER(0).
typedef struct {
    const char *name;
    Origin origin;
    bool has_brackets;
    ExpressionList arguments;
} Mark;

typedef struct Member {
    const char *name;
    const Type *type;
    Qualifiers qualifiers;
    const char *suffix; // attributes and a bit-field's width, as C; or NULL
    Origin origin;
    LIST(Mark) marks;
    size_t offset; // bytes
} Member;

struct Type {
    TypeKind kind;
    const char *name;        // on the device; NULL for a pointer or an array
    size_t bytes, alignment; // 0 until the type is measured
    Range range;             // of an integer
    const Type *element;     // of a vector, a pointer or an array; a function's result
    Qualifiers target;       // of what a pointer points at
    size_t length;           // an empty array has room for one element all the same
    Expression *length_as_written;
    Expression *initializer; // which gives the length of `[]`
    LIST(Member) members;    // a vector's components and a function's parameters too
    const char *attributes;  // as C, or NULL
    int depth;               // of arrays, pointers and structs within it
    bool is_complete;        // a struct's members are known
    bool is_implied;         // a struct of the model's kind, which the model does not declare
    bool is_irregular;       // only the device knows the layout
    bool is_fat_pointer;     // a struct that stands for a pointer, which is its first member
    const Type *original;    // of a struct whose pointers have been made fat
    unsigned held_kinds;     // a bit for each kind of part, without following pointers
    Origin origin;
};

extern const Type void_type, bool_type, int_type, long_type, size_type, double_type, untyped_type;

// In the workspace's precision.
const Type *real_type(void);

// A built-in type by its one-word name, such as uint or float4; or NULL.
const Type *builtin_type(const char *name);

// Needs no workspace.
const Type *scalar_type(ScalarType scalar);

const Type *pointer_to(const Type *element, Qualifiers target);
const Type *vector_of(const Type *element, size_t length);
Type *array_of(const Type *element, size_t length);
Type *new_struct(TypeKind kind, const char *name);
void add_member(Type *structure, Member member);
const Member *find_member(const Type *structure, const char *name);

// The member's mark of that name, or NULL.
const Mark *find_mark(const Member *member, const char *name);

// Sets the bytes, alignment and offsets of an array or a struct from those of its parts.
void measure_type(Type *type);

// The type of an arithmetic result.
const Type *common_type(const Type *a, const Type *b);

bool same_type(const Type *a, const Type *b);

// What is left of an array without its axes.
const Type *innermost_type(const Type *type);

// Whether a value of this type has a part of that kind, without following pointers.
static inline bool holds(const Type *type, TypeKind kind) {
    return type->kind == kind || type->held_kinds >> kind & 1;
}

static inline bool is_number(const Type *type) {
    return type->kind == TYPE_INTEGER || type->kind == TYPE_REAL;
}

static inline bool is_unsigned(const Type *type) {
    return type->kind == TYPE_INTEGER && type->range.low == 0;
}

static inline bool is_address(const Type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

static inline bool is_record(const Type *type) {
    return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

// Whether it can be written in part.
static inline bool is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR || is_record(type);
}
