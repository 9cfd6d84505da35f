// Which variables lowered code reads and writes. An array or a struct counts as one variable.
#pragma once

#include "lang/tree.h"

// Variables. Zeroed, it is empty. Assignment may share the members: see set_copy.
typedef Map Set;

typedef struct {
    Set targets;       // what the pointers in the variable may point at
    bool is_read_only; // the parameters or the data, or the pointer to them
    bool is_fixed;     // the data, or the pointer to it
} Flow;

Flow *flow_of(const Variable *variable);

// A table is both.
bool is_read_only(const Variable *variable);
bool is_fixed(const Variable *variable);

void set_add(Set *set, const Variable *variable);
void set_remove(Set *set, const Variable *variable);
bool set_has(Set set, const Variable *variable);
bool sets_meet(Set a, Set b);
Set set_copy(Set set);

// Whether `set` grew.
bool set_join(Set *set, Set other);

// An array for EACH, in order of creation.
Variable *const *members_of(Set set);

// The first of a pointer's targets, or NULL.
Variable *target_of(const Variable *pointer);

// The variables that a place may lie in, and those that a pointer or an array may point into.
Set roots_of(const Expression *place);
Set targets_of(const Expression *pointer);

// Adds what evaluating an expression reads. Elements that a loop at most `depth` deep has
// finished with are left out; with 0, nothing is.
void add_reads(Set *reads, const Expression *expression, int depth);
Set reads_of(const Expression *expression);

// What finding a place's address reads.
Set address_reads(const Expression *place);

// These two look at one statement, and not at those within it.
void add_own_reads(Set *reads, const Statement *statement, int depth);
Set own_writes(const Statement *statement);

Set block_reads(Block block);
Set block_writes(Block block);
Set block_declarations(Block block);

// What a block reads, writes or merely names.
Set block_uses(Block block);

// Fills in every variable's targets.
void find_targets(Block block);

// The member, if the node is `pointer->member`; else NULL.
const Member *field_at(const Expression *node, const Variable *pointer);
