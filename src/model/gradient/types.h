// C's types, without qualifiers: a pointer's address space follows from what it points at.
#pragma once

#include "model/gradient/workspace.h"

typedef struct Type Type;
typedef struct Expression Expression;

// The values that an integer may take, both ends included. An unknown end is infinite.
typedef struct {
    double low, high;
} Range;

typedef enum {
    TYPE_VOID,
    TYPE_INTEGER,
    TYPE_REAL,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_OPAQUE, // vectors, unions and the library's structs
} TypeKind;

typedef struct {
    const char *name;
    const Type *type;
    Range range;    // of a field of Data, by its marks
    bool is_finite; // a sampled parameter, or data that is neither MISSING nor DERIVED
} Member;

struct Type {
    TypeKind kind;
    const char *name; // on the device; NULL for a pointer or an array
    size_t bytes, alignment;
    Range range;         // of an integer
    const Type *element; // of a pointer or an array
    bool points_to_const;
    size_t length;
    Expression *length_as_written; // or NULL
    LIST(Member) members;
};

extern const Type void_type, bool_type, int_type, size_type;

// Sets the size of `real` for this workspace.
void types_start(size_t real_bytes);
const Type *real_type(void);

// A built-in type by its one-word name, or NULL.
const Type *builtin_type(const char *name);

const Type *pointer_to(const Type *element, bool is_const);
Type *array_of(const Type *element, size_t length);
void add_member(Type *structure, const char *name, const Type *type);
Member *find_member(const Type *structure, const char *name);

// The type of an arithmetic result.
const Type *common_type(const Type *a, const Type *b);

bool same_type(const Type *a, const Type *b);

// Whether a value of this type has a part of that kind, without following pointers.
bool holds(const Type *type, TypeKind kind);

static inline bool is_address(const Type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

static inline bool is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}
