// Places and pointers: whether they lie in their arrays, and what Data holds there.
#include "lang/constants.h"
#include "passes/bounds/prover.h"

static bool notes_now(const Prover *prover) {
    return prover->state.is_live && !prover->is_trial;
}

static bool is_sure(const Prover *prover, Abstract value) {
    return prover->state.is_certain && value.is_tight;
}

// The same place, as a whole object with nothing around it.
static Abstract alone(Abstract pointer, const Type *type) {
    pointer.is_bounded = true;
    pointer.before = 0;
    pointer.after = type->kind == TYPE_ARRAY && !type->length ? 0 : (double)type->bytes;
    return pointer;
}

static const Box *moved_box(const Box *box, Range index, size_t stride) {
    double offset = box ? (double)box->offset + index.low * (double)stride : -1;
    if (!(offset >= 0 && index.high - index.low < INT32_MAX && offset < 0x1p52) ||
        (!is_exact(index) && box->rank == MOST_AXES))
        return NULL;
    Box *moved = MAKE(Box, .offset = (size_t)offset, .rank = box->rank);
    memcpy(moved->axes, box->axes, sizeof box->axes);
    if (!is_exact(index)) {
        moved->axes[moved->rank].stride = stride;
        moved->axes[moved->rank++].count = (size_t)(index.high - index.low) + 1;
    }
    return moved;
}

// Two axes that vary may do so together, as in x[i][i].
Abstract moved_pointer(Abstract pointer, Abstract index, size_t stride) {
    pointer.before += index.range.low * (double)stride;
    pointer.after -= index.range.high * (double)stride;
    pointer.box = moved_box(pointer.box, index.range, stride);
    pointer.is_tight &= index.is_tight && (!pointer.box || pointer.box->rank <= 1) &&
                        (is_exact(index.range) || !index.contents);
    pointer.is_stable &= index.is_stable;
    pointer.is_null = false;
    return pointer;
}

static bool has_room(Abstract pointer, double bytes) {
    return pointer.is_bounded && pointer.before >= 0 && pointer.after >= bytes;
}

static Abstract index_of(Prover *prover, const Expression *place) {
    return place->count == 2 ? evaluate_abstract(prover, place->operands[1])
                             : (Abstract){.is_tight = true, .is_stable = true};
}

static void note_unproved(Prover *prover, const Expression *place, Abstract index) {
    if (notes_now(prover))
        *(Abstract *)map_entry(&prover->unproved.subscripts, place, sizeof index) = index;
}

// After a failed check, any element of the array may stand in.
static Abstract access_element(Prover *prover, const Expression *place) {
    const Type *array = place->operands[0]->type;
    Abstract base = access_place(prover, place->operands[0]), index = index_of(prover, place);
    if (!is_within(index.range, (Range){0, (double)array->length - 1})) {
        if (notes_now(prover) && is_sure(prover, index))
            refuse_subscript(prover, place, index);
        note_unproved(prover, place, index);
        index = (Abstract){{0, fmax((double)array->length - 1, 0)}, .is_stable = index.is_stable};
    }
    return moved_pointer(base, index, place->type->bytes);
}

static Abstract access_target(Prover *prover, const Expression *place) {
    Abstract base = evaluate_abstract(prover, place->operands[0]), index = index_of(prover, place);
    Abstract pointer = moved_pointer(base, index, place->type->bytes);
    if (has_room(pointer, (double)place->type->bytes))
        return pointer;
    note_unproved(prover, place, index);
    return (Abstract){.table = base.table, .cell = base.cell};
}

Abstract access_place(Prover *prover, const Expression *place) {
    Abstract pointer = {0};
    spend(prover, 1);
    if (place->variable) {
        pointer.table = place->variable->initializer ? place->variable : NULL;
        pointer.cell = variable_cell(prover, place->variable);
        pointer.is_stable = true;
    } else if (place->member) {
        pointer = access_place(prover, place->operands[0]);
        pointer.cell = member_cell(pointer.cell, place);
        pointer.box = place->operands[0]->type->is_irregular
                          ? NULL
                          : moved_box(pointer.box, exactly(1), place->member->offset);
    } else if (place->kind == EXPRESSION_SWIZZLE) {
        pointer.cell = cell_as(access_place(prover, place->operands[0]).cell, &void_type);
    } else if (!is_place(place)) {
        evaluate_abstract(prover, place);
    } else if (place->operands[0]->type->kind == TYPE_POINTER) {
        pointer = access_target(prover, place);
    } else {
        pointer = access_element(prover, place);
    }
    return alone(pointer, place->type);
}

// &X[i][k] may go on through all of X.
Abstract address_value(Prover *prover, const Expression *place) {
    if (place->kind != EXPRESSION_INDEX && place->kind != EXPRESSION_DEREFERENCE)
        return access_place(prover, place);
    const Expression *base = place->operands[0];
    Abstract start = base->type->kind == TYPE_POINTER ? evaluate_abstract(prover, base)
                                                      : address_value(prover, base);
    return moved_pointer(start, index_of(prover, place), place->type->bytes);
}

Abstract array_value(Prover *prover, const Expression *array) {
    return is_first_row(array) ? evaluate_abstract(prover, array->operands[0])
                               : access_place(prover, array);
}

// Contents

static size_t member_at(const Type *data, size_t offset) {
    size_t member = 0;
    while (member + 1 < data->members.count && data->members.items[member + 1].offset <= offset)
        member++;
    return member;
}

// The innermost one.
static const Member *data_field_at(const Type *record, size_t offset) {
    const Member *member = &record->members.items[member_at(record, offset)];
    const Type *type = innermost_type(member->type);
    return type->members.count && type->bytes
               ? data_field_at(type, (offset - member->offset) % type->bytes)
               : member;
}

static size_t last_offset(const Box *box) {
    size_t offset = box->offset;
    for (int k = 0; k < box->rank; k++)
        offset += box->axes[k].stride * (box->axes[k].count - 1);
    return offset;
}

static void take_in(Contents *contents, double value, size_t offset) {
    if (value < contents->range.low)
        contents->lowest_at = offset;
    if (value > contents->range.high)
        contents->highest_at = offset;
    contents->range = hull(contents->range, exactly(value));
    contents->has_nan |= isnan(value);
    if (fabs(value) <= INT32_MAX && value == (int32_t)value)
        return;
    contents->is_whole = false;
    if (isfinite(value) && value != floor(value) && !contents->fraction) {
        contents->fraction = value;
        contents->fraction_at = offset;
    }
}

static void read_box(const char *data, ScalarType scalar, const Box *box, int axis, size_t offset,
                     Contents *contents) {
    if (axis == box->rank)
        take_in(contents, scalar_load(scalar, data + offset), offset);
    for (size_t i = 0; axis < box->rank && i < box->axes[axis].count; i++)
        read_box(data, scalar, box, axis + 1, offset + i * box->axes[axis].stride, contents);
}

static const Contents *box_contents(Prover *prover, const Box *box, const Type *type) {
    const Subject *subject = prover->subject;
    ScalarType scalar = SCALAR_FLOAT;
    while (scalar <= SCALAR_BOOL && !same_type(scalar_type(scalar), type))
        scalar++;
    size_t end = last_offset(box) + type->bytes;
    double count = 1;
    const char *key = FORMAT("%d %zu", scalar, box->offset);
    for (int k = 0; k < box->rank; k++) {
        count *= (double)box->axes[k].count;
        key = FORMAT("%s %zu %zu", key, box->axes[k].stride, box->axes[k].count);
    }
    // Axes that overlap could take far longer than reading all of Data.
    if (scalar > SCALAR_BOOL || end > subject->data->bytes ||
        count > (double)subject->data->bytes || !subject->data->members.count)
        return NULL;
    for (size_t i = member_at(subject->data, box->offset); i <= member_at(subject->data, end - 1);
         i++)
        if (subject->is_prepared[i])
            return NULL;
    NameTable *known = notes_on(prover, subject, sizeof *known);
    Contents *contents = table_find(known, key);
    if (!contents) {
        contents = MAKE(Contents, {INFINITY, -INFINITY}, data_field_at(subject->data, box->offset),
                        .is_whole = true);
        for (size_t set = 0; set == 0 || set < subject->data_sets; set++)
            read_box(prover->data + set * subject->data->bytes, scalar, box, 0, box->offset,
                     contents);
        bind_name(known, key, contents);
    }
    return contents;
}

// Of any one element. Those that the initialiser leaves out are 0.
static const Contents *table_contents(Prover *prover, const Variable *table) {
    Contents *contents = notes_on(prover, table, sizeof *contents);
    if (contents->lowest_at)
        return contents;
    *contents = (Contents){{INFINITY, -INFINITY}, .is_whole = true};
    Expression *initializer = table->initializer;
    Initials initials = initials_of(use((Variable *)table), &initializer);
    const Type *type = innermost_type(table->type);
    for (size_t i = 0; i < initials.items.count; i++) {
        double value = constant_value(*initials.items.items[i].value);
        double stored = type->kind == TYPE_REAL ? value
                        : type == &bool_type    ? value != 0
                                                : trunc(value);
        take_in(contents, isnan(value) ? -INFINITY : stored, 0);
    }
    bool is_full = initials.items.count * type->bytes == table->type->bytes;
    EACH (Expression, node, all_nodes(initializer, NULL))
        is_full &= node->kind != EXPRESSION_DESIGNATED; // which may set an element twice
    if (!is_full)
        take_in(contents, 0, 0);
    contents->lowest_at = 1;
    return contents;
}

static Range context_range(const Prover *prover, const Expression *place) {
    const Subject *subject = prover->subject;
    const Symbol *context = unit_symbol(subject->unit->library, "Context");
    if (!prover->trusts_context || !place->member || place->operands[0]->type != context->type)
        return place->type->range;
    size_t count = word_among(place->text, "agent")  ? subject->agents
                   : word_among(place->text, "lane") ? subject->lanes
                                                     : 0;
    return (Range){0, count ? (double)count - 1 : place->type->range.high};
}

Abstract load_value(Prover *prover, const Expression *place, Abstract pointer) {
    const Type *type = place->type;
    Abstract value = anything(type);
    if (!is_number(type) || (type->kind == TYPE_REAL && !prover->reads_reals))
        return value;
    bool is_of_table = pointer.table && same_type(innermost_type(pointer.table->type), type);
    const Contents *contents = pointer.box && !prover->is_preparing
                                   ? box_contents(prover, pointer.box, type)
                               : is_of_table ? table_contents(prover, pointer.table)
                                             : NULL;
    if (type->kind == TYPE_INTEGER)
        value.range =
            contents && is_within(contents->range, type->range)
                ? contents->range
                : overlap(context_range(prover, place), load_cell(prover, pointer.cell, type));
    if (!contents)
        return value;
    if (type->kind == TYPE_REAL && !contents->has_nan &&
        contents->range.low <= contents->range.high)
        value.range = contents->range;
    value.is_whole = contents->is_whole;
    value.is_stable = pointer.is_stable;
    value.is_tight = pointer.is_tight && pointer.box;
    value.contents = pointer.box ? contents : NULL;
    return value;
}

void note_store(Prover *prover, Abstract pointer, Qualifiers qualifiers) {
    const Type *data = prover->subject->data;
    if (!prover->is_preparing || (qualifiers.memory != IN_GLOBAL && qualifiers.memory != IN_SHARED))
        return;
    bool is_known = pointer.box && pointer.is_bounded && pointer.after > 0;
    size_t first = is_known ? member_at(data, pointer.box->offset) : 0;
    size_t last =
        member_at(data, is_known ? last_offset(pointer.box) + (size_t)pointer.after - 1 : SIZE_MAX);
    for (size_t i = first; i <= last; i++)
        prover->subject->is_prepared[i] = true;
}

void require_elements(Prover *prover, const Expression *call, size_t position, Abstract pointer,
                      Range count, const Type *type) {
    const Expression *argument = call->operands[position];
    if (!notes_now(prover) || has_room(pointer, count.high * (double)type->bytes))
        return;
    double room = pointer.after / (double)type->bytes;
    if (prover->state.is_certain && is_exact(count) && argument->type->kind == TYPE_ARRAY &&
        !is_first_row(argument))
        refuse_length(call, position + 1, count.high, room);
    map_set(&prover->unproved.arguments, argument, call);
}

bool takes_rows(const Variable *parameter, const Expression *argument) {
    return parameter && parameter->extent && is_operator(parameter->extent, OP_MULTIPLY) &&
           argument->type->element->kind == TYPE_ARRAY;
}

void require_rows(Prover *prover, const Expression *call, size_t position, Range rows,
                  Range columns) {
    const Expression *argument = call->operands[position];
    double length = (double)argument->type->element->length;
    if (!notes_now(prover) || rows.high <= 1 ||
        (is_exact(columns) && (columns.low == length || columns.low == 0)))
        return;
    if (prover->state.is_certain && rows.low > 1 && is_exact(columns))
        refuse_rows(call, position + 1, columns.low);
    map_set(&prover->unproved.arguments, argument, call);
}

void require_whole(Prover *prover, const Expression *real, Abstract value) {
    if (!notes_now(prover) || value.is_whole)
        return;
    double constant = constant_value(real);
    if (prover->state.is_certain && isfinite(constant) && constant != floor(constant))
        refuse_fraction(prover, real, NULL);
    if (is_sure(prover, value) && value.contents && value.contents->fraction)
        refuse_fraction(prover, real, value.contents);
    map_set(&prover->unproved.fractions, real, map_find(prover->counts, real));
}
