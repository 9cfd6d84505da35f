#include "passes/derivative/records.h"

#include <math.h>

enum { ADDRESS_BYTES = 8 };

Record copy_record(Expression *place) {
    return (Record){members_of(roots_of(place))[0], .place = place};
}

// It has no address.
static bool is_component(const Expression *place) {
    return place->member && place->operands[0]->type->kind == TYPE_VECTOR;
}

// The most writes that `code` can make to a variable: infinite unless they are all assignments to
// its elements of one type, in loops with proved bounds.
static double count_writes(Block code, const Variable *variable, const Type **type) {
    double count = 0;
    EACH (Statement, statement, statements_in(code)) {
        Set written = own_writes(statement);
        if (set_has(written, variable)) {
            if (statement->kind != STATEMENT_ASSIGN || members_of(written)[1] ||
                is_address(statement->target->type) || is_component(statement->target) ||
                (*type && !same_type(*type, statement->target->type)))
                return INFINITY;
            *type = statement->target->type;
            count++;
        }
        double inner = fmax(count_writes(statement->body, variable, type),
                            count_writes(statement->otherwise, variable, type));
        if (inner > 0)
            count += inner *
                     (statement->kind == STATEMENT_LOOP ? fmax(1, statement->loop.most_trips) : 1);
    }
    return count;
}

Record smallest_record(Variable *variable, Block code) {
    const Type *type = NULL;
    double count = is_aggregate(variable->type) ? count_writes(code, variable, &type) : INFINITY;
    // A journal keeps its array out of registers, so it has to save a good deal.
    if (!type || 2 * count * (double)(type->bytes + ADDRESS_BYTES) >= (double)variable->type->bytes)
        return copy_record(use(variable));
    return (Record){variable, .entry_type = type, .entry_count = (size_t)count};
}

size_t record_bytes(const Record *record) {
    return record->place
               ? record->place->type->bytes
               : record->entry_count * (record->entry_type->bytes + ADDRESS_BYTES) + int_type.bytes;
}

static Expression *declare_slots(const Record *record, const char *suffix, const Type *type,
                                 size_t slots, Block *out) {
    return declare(out, FORMAT("%s%s", record->variable->name, suffix),
                   slots ? array_of(type, slots) : type);
}

void declare_records(RecordList records, size_t slots, Block *out) {
    for (size_t i = 0; i < records.count; i++) {
        Record *record = &records.items[i];
        const Type *type =
            record->place ? record->place->type : array_of(record->entry_type, record->entry_count);
        record->values = declare_slots(record, slots ? "_tape" : "_saved", type, slots, out);
        flow_of(record->values->variable)->targets = set_copy(flow_of(record->variable)->targets);
        if (record->place)
            continue;
        type = array_of(pointer_to(record->entry_type, (Qualifiers){0}), record->entry_count);
        record->addresses = declare_slots(record, "_places", type, slots, out);
        set_add(&flow_of(record->addresses->variable)->targets, record->variable);
        record->length = declare_slots(record, "_writes", &int_type, slots, out);
    }
}

static Expression *at(Expression *storage, Expression *slot) {
    return slot ? element(storage, slot) : storage;
}

static void write_journal(const Record *record, Expression *slot, Block *code) {
    Block rewritten = {0};
    EACH (Statement, statement, statements_in(*code)) {
        if (set_has(own_writes(statement), record->variable)) {
            Expression *length = at(record->length, slot);
            assign(&rewritten, element(at(record->addresses, slot), length), OP_NONE,
                   address_of(statement->target));
            assign(&rewritten, element(at(record->values, slot), length), OP_NONE,
                   statement->target);
            assign(&rewritten, length, OP_ADD, integer(1));
        }
        write_journal(record, slot, &statement->body);
        write_journal(record, slot, &statement->otherwise);
        PUSH(&rewritten, statement);
    }
    *code = rewritten;
}

void save_records(RecordList records, Expression *slot, Block *code, Block *out) {
    for (size_t i = 0; i < records.count; i++) {
        const Record *record = &records.items[i];
        if (record->place) {
            assign(out, at(record->values, slot), OP_NONE, record->place);
        } else {
            assign(out, at(record->length, slot), OP_NONE, integer(0));
            write_journal(record, slot, code);
        }
    }
}

void restore_record(const Record *record, Expression *slot, Block *out) {
    if (record->place) {
        assign(out, record->place, OP_NONE, at(record->values, slot))->role = ROLE_RESTORE;
        return;
    }
    Expression *entry = declare(out, "entry", &int_type);
    Statement *loop = count_loop(out, entry, plus(at(record->length, slot), -1), integer(0), -1);
    assign(&loop->body, dereference(element(at(record->addresses, slot), entry)), OP_NONE,
           element(at(record->values, slot), entry));
}

void restore_records(RecordList records, Expression *slot, Block *out) {
    for (size_t i = 0; i < records.count; i++)
        restore_record(&records.items[i], slot, out);
}
