#include "lang/types.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/spelling.h"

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

const Type void_type = {.kind = TYPE_VOID, .name = "void", .bytes = 1, .alignment = 1};
const Type untyped_type = {.kind = TYPE_UNTYPED, .name = "field", .element = &untyped_type};
const Type bool_type = SCALAR(TYPE_INTEGER, "bool", 1, 0, 1);
const Type int_type = SIGNED("int", 4), long_type = SIGNED("long", 8);
const Type size_type = UNSIGNED("size_t", 8), double_type = FLOATING("double", 8);

static const Type single_real = FLOATING("real", 4), double_real = FLOATING("real", 8);

static const Type other_types[] = {
    SIGNED("char", 1),     UNSIGNED("uchar", 1),     SIGNED("short", 2),     UNSIGNED("ushort", 2),
    UNSIGNED("uint", 4),   UNSIGNED("ulong", 8),     FLOATING("half", 2),    FLOATING("float", 4),
    SIGNED("intptr_t", 8), UNSIGNED("uintptr_t", 8), SIGNED("ptrdiff_t", 8),
};

const Type *real_type(void) {
    return workspace_real() == SCALAR_DOUBLE ? &double_real : &single_real;
}

// The one whose name is the first `length` letters.
static const Type *named_scalar(const char *name, size_t length) {
    const Type *const named[] = {&int_type,  &void_type, &bool_type,
                                 &long_type, &size_type, &double_type};
    for (size_t i = 0; i < LENGTH(named) + LENGTH(other_types); i++) {
        const Type *type = i < LENGTH(named) ? named[i] : &other_types[i - LENGTH(named)];
        if (strncmp(name, type->name, length) == 0 && !type->name[length])
            return type;
    }
    return NULL;
}

const Type *scalar_type(ScalarType scalar) {
    return named_scalar(scalar_name(scalar), strlen(scalar_name(scalar)));
}

const Type *builtin_type(const char *name) {
    if (word_among(name, "real real2 real3 real4"))
        return name[4] ? vector_of(real_type(), (size_t)(name[4] - '0')) : real_type();
    size_t letters = strcspn(name, "12348");
    const Type *scalar = named_scalar(name, letters);
    if (!scalar || !name[letters])
        return scalar;
    bool has_vectors = is_number(scalar) && scalar != &bool_type && !strchr(scalar->name, '_');
    return has_vectors && word_among(name + letters, "2 3 4 8 16")
               ? vector_of(scalar, strtoul(name + letters, NULL, 10))
               : NULL;
}

static void contain(Type *whole, const Type *part) {
    whole->held_kinds |= part->held_kinds | 1U << part->kind;
    whole->is_irregular |= part->is_irregular;
    whole->depth = part->depth < whole->depth ? whole->depth : part->depth + 1;
}

const Type *pointer_to(const Type *element, Qualifiers target) {
    return MAKE(Type, TYPE_POINTER, .bytes = 8, .alignment = 8, .element = element,
                .target = target, .depth = element->depth + 1);
}

// Of the vectors of `real`, only those up to real4 have names.
const Type *vector_of(const Type *element, size_t length) {
    const char *stem =
        element != real_type() || length <= 4 ? element->name : scalar_name(workspace_real());
    Type *type = new_struct(TYPE_VECTOR, FORMAT("%s%zu", stem, length));
    for (size_t k = 0; k < length; k++)
        add_member(type, (Member){length <= 4 ? FORMAT("%c", "xyzw"[k]) : FORMAT("s%zx", k),
                                  element, .offset = k * element->bytes});
    type->element = element;
    type->length = length;
    type->bytes = type->alignment = (length + (length == 3)) * element->bytes;
    return type;
}

Type *array_of(const Type *element, size_t length) {
    Type *type = MAKE(Type, TYPE_ARRAY, .element = element, .length = length);
    contain(type, element);
    measure_type(type);
    return type;
}

Type *new_struct(TypeKind kind, const char *name) {
    return MAKE(Type, kind, .name = name);
}

void add_member(Type *structure, Member member) {
    PUSH(&structure->members, member);
    contain(structure, member.type);
    structure->is_irregular |= member.suffix != NULL;
}

// No device has this much memory, and sums of such sizes do not overflow.
static size_t capped(double bytes) {
    return (size_t)fmin(bytes, 0x1p52);
}

void measure_type(Type *type) {
    if (type->kind == TYPE_ARRAY) {
        type->bytes = capped((double)max_size(type->length, 1) * (double)type->element->bytes);
        type->alignment = type->element->alignment;
        return;
    }
    size_t end = 0;
    type->alignment = 1;
    for (size_t i = 0; i < type->members.count; i++) {
        Member *member = &type->members.items[i];
        size_t alignment = max_size(member->type->alignment, 1);
        member->offset = type->kind == TYPE_UNION ? 0 : round_up(end, alignment);
        end = capped((double)max_size(end, member->offset + member->type->bytes));
        type->alignment = max_size(type->alignment, alignment);
    }
    type->bytes = round_up(max_size(end, 1), type->alignment);
}

const Member *find_member(const Type *structure, const char *name) {
    for (size_t i = 0; i < structure->members.count; i++)
        if (strcmp(structure->members.items[i].name, name) == 0)
            return &structure->members.items[i];
    return NULL;
}

const Mark *find_mark(const Member *member, const char *name) {
    for (size_t i = 0; i < member->marks.count; i++)
        if (strcmp(member->marks.items[i].name, name) == 0)
            return &member->marks.items[i];
    return NULL;
}

const Type *common_type(const Type *a, const Type *b) {
    if (!is_number(a) || !is_number(b))
        return is_number(a) ? b : a;
    if (a->kind != b->kind)
        return a->kind == TYPE_REAL ? a : b;
    if (a->kind == TYPE_REAL)
        return b->bytes > a->bytes ? b : a;
    const Type *wider = b->range.high > a->range.high ? b : a;
    return wider->bytes < int_type.bytes ? &int_type : wider;
}

bool same_type(const Type *a, const Type *b) {
    if (a == b || a->kind != b->kind)
        return a == b;
    if (is_number(a))
        return a->bytes == b->bytes && a->range.high == b->range.high;
    return a->element && a->length == b->length && same_type(a->element, b->element);
}

const Type *innermost_type(const Type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}
