#include "model/gradient/types.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

#define SCALAR(type_kind, type_name, size, low, high)                                      \
    {                                                                                      \
        .kind = type_kind, .name = type_name, .bytes = size, .alignment = size, .range = { \
            low,                                                                           \
            high                                                                           \
        }                                                                                  \
    }
#define SIGNED(name, size)                                              \
    SCALAR(TYPE_INTEGER, name, size, -(double)(1ULL << (8 * size - 1)), \
           (1ULL << (8 * size - 1)) - 1.0)
#define UNSIGNED(name, size) SCALAR(TYPE_INTEGER, name, size, 0, 2.0 * (1ULL << (8 * size - 1)) - 1)
#define FLOATING(name, size) SCALAR(TYPE_REAL, name, size, -INFINITY, INFINITY)

const Type void_type = {.kind = TYPE_VOID, .name = "void", .alignment = 1};
const Type bool_type = SCALAR(TYPE_INTEGER, "bool", 1, 0, 1);
const Type int_type = SIGNED("int", 4);
const Type size_type = UNSIGNED("size_t", 8);

static const Type other_types[] = {
    SIGNED("char", 1),    UNSIGNED("uchar", 1),  SIGNED("short", 2),   UNSIGNED("ushort", 2),
    UNSIGNED("uint", 4),  SIGNED("long", 8),     UNSIGNED("ulong", 8), SIGNED("ptrdiff_t", 8),
    FLOATING("float", 4), FLOATING("double", 8),
};

static _Thread_local Type real = FLOATING("real", 4);

void types_start(size_t real_bytes) {
    real.bytes = real.alignment = real_bytes;
}

const Type *real_type(void) {
    return &real;
}

const Type *builtin_type(const char *name) {
    const Type *const named[] = {&real, &int_type, &void_type, &bool_type, &size_type};
    for (size_t i = 0; i < LENGTH(named); i++)
        if (strcmp(name, named[i]->name) == 0)
            return named[i];
    for (size_t i = 0; i < LENGTH(other_types); i++)
        if (strcmp(name, other_types[i].name) == 0)
            return &other_types[i];
    return NULL;
}

const Type *pointer_to(const Type *element, bool is_const) {
    Type *type = allocate(1, sizeof *type);
    *type = (Type){TYPE_POINTER, .bytes = 8, .alignment = 8, .element = element,
                   .points_to_const = is_const};
    return type;
}

Type *array_of(const Type *element, size_t length) {
    Type *type = allocate(1, sizeof *type);
    *type = (Type){TYPE_ARRAY, .bytes = length * element->bytes, .alignment = element->alignment,
                   .element = element, .length = length};
    return type;
}

void add_member(Type *structure, const char *name, const Type *type) {
    PUSH(&structure->members, ((Member){name, type, .range = {-INFINITY, INFINITY}}));
    structure->alignment = max_size(structure->alignment, type->alignment);
    size_t end = 0;
    for (size_t i = 0; i < structure->members.count; i++) {
        const Type *member = structure->members.items[i].type;
        end = round_up(end, member->alignment) + member->bytes;
    }
    structure->bytes = round_up(end, structure->alignment);
}

Member *find_member(const Type *structure, const char *name) {
    for (size_t i = 0; i < structure->members.count; i++)
        if (strcmp(structure->members.items[i].name, name) == 0)
            return &structure->members.items[i];
    return NULL;
}

const Type *common_type(const Type *a, const Type *b) {
    if (a->kind == TYPE_REAL && b->kind == TYPE_REAL)
        return b->bytes > a->bytes ? b : a;
    if (a->kind != TYPE_INTEGER || b->kind != TYPE_INTEGER)
        return a->kind == TYPE_INTEGER ? b : a;
    const Type *wider = b->range.high > a->range.high ? b : a;
    return wider->bytes < int_type.bytes ? &int_type : wider;
}

bool same_type(const Type *a, const Type *b) {
    if (a->kind != b->kind || a->bytes != b->bytes)
        return false;
    return is_address(a) ? same_type(a->element, b->element) : a == b || a->kind == TYPE_REAL;
}

bool holds(const Type *type, TypeKind kind) {
    if (type->kind == TYPE_ARRAY)
        return holds(type->element, kind);
    for (size_t i = 0; i < type->members.count; i++)
        if (holds(type->members.items[i].type, kind))
            return true;
    return type->kind == kind;
}
