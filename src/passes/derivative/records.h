// Keeping a variable's contents so that the backward sweep can have them back.
#pragma once

#include "passes/flow.h"

// Either a copy of a place, or a journal of the elements that some code overwrites. With several
// slots it is a tape, and `slot` says which one; otherwise `slot` is NULL.
typedef struct {
    Variable *variable;
    Expression *place;      // what is copied; NULL for a journal
    const Type *entry_type; // of a journal
    size_t entry_count;     // the most that a journal can get
    Expression *values, *addresses, *length;
} Record;

typedef LIST(Record) RecordList;

Record copy_record(Expression *place);

// The smaller of a copy and a journal, for what `code` does to the variable.
Record smallest_record(Variable *variable, Block code);

// For each slot.
size_t record_bytes(const Record *record);

// With 0 slots, the record is not a tape.
void declare_records(RecordList records, size_t slots, Block *out);

// Appends what comes before `code`, and makes `code` write the journals.
void save_records(RecordList records, Expression *slot, Block *code, Block *out);

void restore_record(const Record *record, Expression *slot, Block *out);
void restore_records(RecordList records, Expression *slot, Block *out);
