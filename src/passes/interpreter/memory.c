// Wide memory, and the nodes that read and write it.
#include "passes/interpreter/nodes.h"

enum { LARGEST_OBJECT = 64 << 20, STRETCH = 512 };

static const size_t slot_bytes[] = {1, 1, 2, 2, 4, 4, 8, 8};

Slot slot_of(const Type *type) {
    if (type->kind != TYPE_INTEGER || type->bytes == 8)
        return type->kind == TYPE_REAL ? SLOT_REAL : SLOT_LONG;
    return (type->bytes == 1   ? SLOT_CHAR
            : type->bytes == 2 ? SLOT_SHORT
                               : SLOT_INT) +
           is_unsigned(type);
}

Word cut_to(Slot slot, int64_t whole) {
    int spare = 64 - 8 * (int)slot_bytes[slot];
    uint64_t raised = (uint64_t)whole << spare;
    return (Word){.whole = slot % 2 ? (int64_t)(raised >> spare) : (int64_t)raised >> spare};
}

// Each number has at least 8 bytes of wide memory, unless it is shorter than an int.
Word slot_load(Slot slot, const char *memory) {
    Word word;
    if (slot >= SLOT_INT) {
        memcpy(&word, memory, sizeof word);
        return word;
    }
    int16_t small;
    memcpy(&small, memory, sizeof small);
    return cut_to(slot, small);
}

void slot_put(Slot slot, char *memory, Word word) {
    int16_t small = (int16_t)word.whole;
    if (slot >= SLOT_INT)
        memcpy(memory, &word, sizeof word);
    else
        memcpy(memory, &small, sizeof small);
}

static size_t slot_room(Slot slot) {
    return slot >= SLOT_INT ? sizeof(Word) : sizeof(int16_t);
}

static Slot slot_of_scalar(ScalarType type) {
    return scalar_is_real(type)     ? SLOT_REAL
           : scalar_size(type) == 4 ? SLOT_INT
           : type == SCALAR_CHAR    ? SLOT_CHAR
                                    : SLOT_UCHAR;
}

double wide_load(ScalarType type, const char *wide, size_t offset) {
    Word word = slot_load(slot_of_scalar(type), wide + 2 * offset);
    return scalar_is_real(type) ? word.real : (double)word.whole;
}

void wide_store(ScalarType type, char *wide, size_t offset, double value) {
    slot_put(slot_of_scalar(type), wide + 2 * offset,
             scalar_is_real(type) ? (Word){.real = value} : (Word){.whole = (int64_t)value});
}

static Object add_region(Interpreter *self, size_t size, Widening *widening) {
    Object object = {
        allocate(size + 1, 1), size, {.whole = (int64_t)self->regions.count << OFFSET_BITS}};
    PUSH(&self->regions, ((Region){object.bytes, size, widening}));
    return object;
}

Object new_object(Interpreter *self, size_t size) {
    if (size > LARGEST_OBJECT)
        give_up((Origin){0}, "the interpreter has no room for so large a variable");
    return add_region(self, size, NULL);
}

Object new_data(Interpreter *self, const Type *type, DataImage image) {
    bool *is_done = allocate(wide_size(type) / STRETCH + 1, sizeof *is_done);
    return add_region(self, wide_size(type), MAKE(Widening, type, image, is_done));
}

static void widen_number(const Region *region, const Type *type, size_t offset) {
    const DataImage *image = &region->widening->image;
    ScalarType scalar = type->kind == TYPE_REAL ? type->bytes == 8 ? SCALAR_DOUBLE : SCALAR_FLOAT
                        : type->bytes == 1      ? is_unsigned(type) ? SCALAR_UCHAR : SCALAR_CHAR
                        : is_unsigned(type)     ? SCALAR_UINT
                                                : SCALAR_INT;
    double value = scalar_load(scalar, image->bytes + offset);
    if (scalar == SCALAR_FLOAT && image->residuals &&
        value == scalar_load(scalar, image->bound + offset))
        value += image->residuals[offset / sizeof(float)];
    wide_store(scalar, region->bytes, offset, value);
}

// Those numbers of the part at `offset` that start from `first` to before `end`. These are offsets
// of the model's layouts.
static void widen(const Region *region, const Type *type, size_t offset, size_t first, size_t end) {
    if (offset >= end || offset + type->bytes <= first)
        return;
    if (is_number(type)) {
        widen_number(region, type, offset);
    } else if (type->kind == TYPE_ARRAY) {
        size_t stride = type->element->bytes, i = first > offset ? (first - offset) / stride : 0;
        for (; i < type->length && offset + i * stride < end; i++)
            widen(region, type->element, offset + i * stride, first, end);
    } else {
        for (const Member *one = type->members.items; one != LIST_END(type->members); one++)
            widen(region, one->type, offset + one->offset, first, end);
    }
}

static void reach(const Region *region, size_t offset, size_t size) {
    Widening *widening = region->widening;
    for (size_t i = offset / STRETCH; i * STRETCH < offset + size; i++)
        if (!widening->is_done[i]) {
            widening->is_done[i] = true;
            widen(region, widening->type, 0, i * STRETCH / 2, (i + 1) * STRETCH / 2);
        }
}

Object object_part(Object whole, size_t offset) {
    whole.pointer.whole += (int64_t)(2 * offset);
    return (Object){whole.bytes + 2 * offset, whole.size - 2 * offset, whole.pointer};
}

static char *find_memory(const Interpreter *self, Word pointer, size_t size) {
    uint64_t number = (uint64_t)pointer.whole >> OFFSET_BITS;
    uint64_t offset = (uint64_t)pointer.whole & ((1ULL << OFFSET_BITS) - 1);
    const Region *region = &self->regions.items[number < self->regions.count ? number : 0];
    if (offset + size > region->size)
        return NULL;
    if (region->widening)
        reach(region, offset, size);
    return region->bytes + offset;
}

char *memory_at(const Interpreter *self, Word pointer, size_t size) {
    char *memory = find_memory(self, pointer, size);
    if (!memory)
        give_up((Origin){0}, "a pointer leaves its object");
    return memory;
}

static Word run_constant(Node *node, Interpreter *self) {
    (void)self;
    return node->value;
}

Node *constant_node(Interpreter *self, Word value) {
    return NODE(run_constant, .value = value);
}

Node *new_place(Interpreter *self, const Type *type) {
    return constant_node(self, new_object(self, wide_size(type)).pointer);
}

static Word run_offset(Node *node, Interpreter *self) {
    return (Word){.whole = (int64_t)((uint64_t)RUN(node->a).whole + (uint64_t)node->value.whole)};
}

Node *offset_place(Interpreter *self, Node *place, size_t wide_offset) {
    if (place->run != run_constant && place->run != run_offset)
        return wide_offset ? NODE(run_offset, place, .value.whole = (int64_t)wide_offset) : place;
    return MAKE(Node, place->run, place->a,
                .value.whole = place->value.whole + (int64_t)wide_offset);
}

static char *fixed_memory(const Interpreter *self, const Node *place, Slot slot) {
    return place->run == run_constant && slot >= SLOT_INT
               ? find_memory(self, place->value, slot_room(slot))
               : NULL;
}

static Word run_fixed_load(Node *node, Interpreter *self) {
    (void)self;
    return slot_load(SLOT_LONG, node->memory);
}

// The data are stored as they were written, so reading rounds them.
static Word run_load(Node *node, Interpreter *self) {
    Word word = slot_load(node->slot, memory_at(self, RUN(node->a), slot_room(node->slot)));
    return node->rounds ? real_result(node, word.real) : word;
}

Node *load_node(Interpreter *self, Node *place, const Type *type) {
    if (type->kind == TYPE_UNION)
        return unknown_node(self, "a union");
    if (is_aggregate(type))
        return place;
    char *memory = fixed_memory(self, place, slot_of(type));
    return memory ? MAKE(Node, run_fixed_load, .memory = memory)
                  : NODE(run_load, place, .slot = slot_of(type), .rounds = rounds_type(self, type));
}

static Word run_fixed_store(Node *node, Interpreter *self) {
    Word word = RUN(node->b);
    slot_put(SLOT_LONG, node->memory, word);
    return word;
}

static Word run_store(Node *node, Interpreter *self) {
    Word word = RUN(node->b);
    slot_put(node->slot, memory_at(self, RUN(node->a), slot_room(node->slot)), word);
    return word;
}

static Word run_copy(Node *node, Interpreter *self) {
    size_t size = (size_t)node->value.whole;
    const char *from = node->b ? memory_at(self, RUN(node->b), size) : NULL;
    Word place = RUN(node->a);
    char *to = memory_at(self, place, size);
    self->work += size / 64;
    if (from)
        memmove(to, from, size);
    else
        memset(to, 0, size);
    return place;
}

Node *store_node(Interpreter *self, Node *place, const Type *type, Node *value) {
    if (is_aggregate(type))
        return NODE(run_copy, place, value, .value.whole = (int64_t)wide_size(type));
    char *memory = fixed_memory(self, place, slot_of(type));
    return NODE(memory ? run_fixed_store : run_store, place, value, .memory = memory,
                .slot = slot_of(type));
}

Node *clear_node(Interpreter *self, Node *place, const Type *type) {
    return NODE(run_copy, place, .value.whole = (int64_t)wide_size(type));
}
