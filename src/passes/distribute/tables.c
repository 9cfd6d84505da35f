// Neighbouring work-items take neighbouring observations, so their loads of X[i][k] join only if
// they read a transposed copy. Where the likelihood knows its observation only by such rows, their
// order is free too. Sorted by group, most terms of effect[group[i]] are added up in a register.
#include "passes/distribute/tables.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "passes/distribute/hook.h"
#include "passes/widen/widen.h"
#include "stats/sort.h"

enum {
    PADDING = 32,    // rows, so that every field starts on as many bytes
    SORTED_SPAN = 8, // runs in a row for a work-item; with more, a warp's groups lie far apart
};

static size_t padded_rows(size_t rows) {
    return round_up(rows, PADDING);
}

// The field, if the node is d->field[i] with any further subscripts.
static const Member *own_row(const Derivative *likelihood, const Expression *node) {
    for (; node->kind == EXPRESSION_INDEX; node = node->operands[0])
        if (field_at(node->operands[0], likelihood->d))
            return is_variable(node->operands[1], likelihood->i) ? node->operands[0]->member : NULL;
    return NULL;
}

// The key

typedef struct {
    const Derivative *likelihood;
    const Member *column;
} Search;

static const Statement *only_write(Block body, const Variable *variable) {
    const Statement *found = NULL;
    EACH (Statement, statement, all_statements(body))
        if (set_has(own_writes(statement), variable) && statement->kind != STATEMENT_DECLARE) {
            if (found || statement->kind != STATEMENT_ASSIGN || statement->op)
                return NULL;
            found = statement;
        }
    return found;
}

// Whether the value is fixed by search->column, which is set to the first column that it reads.
static bool follows_column(Search *search, Expression *node) {
    const Member *field = own_row(search->likelihood, node);
    if (field) {
        search->column = search->column ? search->column : field;
        return field == search->column && same_type(field->type->element, &int_type);
    }
    if (node->variable && !is_fixed(node->variable)) {
        const Statement *write = only_write(search->likelihood->body, node->variable);
        return write && !set_has(reads_of(write->value), node->variable) &&
               follows_column(search, write->value);
    }
    EACH (Expression, operand, node->operands)
        TRY(follows_column(search, operand));
    return true;
}

// The column that alone chooses where each statement adds to the adjoint, or NULL.
static const Member *column_of(Derivative *likelihood, const Variable *adjoint) {
    Search search = {likelihood, NULL};
    EACH (Statement, statement, all_statements(likelihood->body)) {
        if (!set_has(own_writes(statement), adjoint))
            continue;
        Expression *place = statement->kind == STATEMENT_ASSIGN ? statement->target : NULL;
        for (; place && place->count && !place->variable; place = place->operands[0])
            if (place->kind == EXPRESSION_INDEX && !follows_column(&search, place->operands[1]))
                return NULL;
        if (!place || place->variable != adjoint)
            return NULL;
    }
    return search.column;
}

// The column that chooses among the most adjoints. `keyed` gets those.
static const Member *choose_key(GroupHook *hook, Set *keyed) {
    const Member *best = NULL;
    size_t most = 0;
    EACH (Variable, candidate, members_of(hook->only_added)) {
        const Member *column = column_of(&hook->code, candidate);
        Set chosen = {0};
        size_t reals = 0;
        EACH (Variable, adjoint, members_of(hook->only_added))
            if (column && column_of(&hook->code, adjoint) == column) {
                set_add(&chosen, adjoint);
                reals += reals_in(adjoint->type);
            }
        if (reals > most) {
            most = reals;
            best = column;
            *keyed = chosen;
        }
    }
    return best;
}

// Reading from the tables

typedef struct {
    const Derivative *likelihood;
    Type *tile;
    size_t observations;
    bool takes_all;   // and not only the rows that have several reals
    bool needs_order; // something else still reads the observation's number
} Transposer;

static Expression *without_row(Expression *place, Expression *columns) {
    return place->operands[0]->kind == EXPRESSION_INDEX
               ? element(without_row(place->operands[0], columns), place->operands[1])
               : columns;
}

static bool is_taken(const Transposer *transposer, const Expression *node, const Member *field) {
    return transposer->takes_all
               ? is_number(node->type)
               : same_type(node->type, real_type()) && field->type->element->length;
}

// An address must stay in the data.
static Expression *transposed(Transposer *transposer, Expression *node, bool may_move) {
    Variable *row = transposer->likelihood->i;
    const Member *field = may_move ? own_row(transposer->likelihood, node) : NULL;
    if (!field || !is_taken(transposer, node, field)) {
        transposer->needs_order |= node->variable == row;
        node = copy_node(node);
        for (size_t i = 0; i < node->count; i++)
            node->operands[i] =
                transposed(transposer, node->operands[i], node->kind != EXPRESSION_ADDRESS);
        return node;
    }
    Type *tile = transposer->tile;
    if (!find_member(tile, field->name))
        add_member(tile, (Member){field->name,
                                  .type = with_lanes_last(field->type->element,
                                                          padded_rows(transposer->observations))});
    Expression *copy = member_of(constant("SIMRUN_TABLES", tile), find_member(tile, field->name));
    return element(transposed(transposer, without_row(node, copy), true), use(row));
}

static Transposer transpose(const Subject *subject, Derivative *likelihood, Block term,
                            bool takes_all) {
    Transposer transposer = {likelihood, new_struct(TYPE_STRUCT, "simrun_tile"),
                             subject->observations, .takes_all = takes_all};
    EACH (Statement, statement, all_statements(term)) {
        if (statement->value)
            statement->value = transposed(&transposer, statement->value, true);
        if (statement->target)
            statement->target = transposed(&transposer, statement->target, true);
    }
    return transposer;
}

const Type *read_from_tables(const Subject *subject, GroupHook *hook) {
    Derivative *likelihood = &hook->code;
    Tables *tables = &hook->found.tables;
    *tables = (Tables){.rows = subject->observations};
    const Statement *loop = likelihood->body.items[likelihood->body.count - 1];
    Block term = subject->observations > 1 ? loop->body : (Block){0};
    Set keyed = {0};
    const Member *key = choose_key(hook, &keyed);
    if (key && term.count && !transpose(subject, likelihood, copy_block(term), true).needs_order) {
        tables->key = key;
        hook->keyed = keyed;
    }
    const Type *tile = transpose(subject, likelihood, term, tables->key).tile;
    for (size_t i = 0; i < tile->members.count; i++)
        REQUIRE(LIST_PUSH(subject->unit->arena, &tables->fields,
                          find_member(subject->data, tile->members.items[i].name),
                          workspace_error()));
    return tile;
}

// Filling them

size_t tables_bytes(const Tables *tables) {
    size_t bytes = 0;
    for (size_t i = 0; i < tables->fields.count; i++)
        bytes += tables->fields.items[i]->type->element->bytes * padded_rows(tables->rows);
    return bytes;
}

typedef struct {
    uint32_t row, place; // in the data, and in the tables
} Row;

// Work-item m takes the runs m, m + items and so on, and a span of those gets rows in sorted order.
static bool sort_rows(const Tables *tables, const char *data, size_t items, Arena *arena, Row *rows,
                      Error *err) {
    size_t count = tables->rows, next = 0, stride = items * TABLE_RUN;
    const int32_t *column = (const int32_t *)(data + tables->key->offset);
    double *keys;
    SortEntry *room;
    TRY(NEW(arena, keys, count, err) && NEW(arena, room, 2 * count, err));
    for (size_t row = 0; row < min_size(count, tables->key->type->length); row++)
        keys[row] = column[row];
    Sorted sorted = sort_reals((Reals){keys, true}, count, room);
    for (size_t i = 0; i < count; i++)
        rows[i].row = sorted.entries[i].position;
    for (size_t first = 0; first < count; first += SORTED_SPAN * stride)
        for (size_t own = first; own < first + stride; own += TABLE_RUN)
            for (size_t run = own; run < own + SORTED_SPAN * stride; run += stride)
                for (size_t place = run; place < min_size(run + TABLE_RUN, count); place++)
                    rows[next++].place = (uint32_t)place;
    return true;
}

static char *fill_field(const Member *field, const char *data, const Row *rows, size_t count,
                        char *to) {
    size_t size = innermost_type(field->type)->bytes, row_bytes = field->type->element->bytes;
    for (size_t at = 0; at < row_bytes; at += size, to += padded_rows(count) * size)
        for (const Row *row = rows; row < rows + count; row++)
            if (row->row < field->type->length) // a short table may serve the first observations
                memcpy(to + row->place * size, data + field->offset + row->row * row_bytes + at,
                       size);
    return to;
}

bool tables_fill(const Tables *tables, const void *data, size_t items, void *copy, Error *err) {
    Arena scratch = {0};
    Row *rows;
    TRY(NEW(&scratch, rows, tables->rows, err));
    for (uint32_t row = 0; row < tables->rows; row++)
        rows[row] = (Row){row, row};
    bool sorted = !tables->key || sort_rows(tables, data, items, &scratch, rows, err);
    for (size_t i = 0; sorted && i < tables->fields.count; i++)
        copy = fill_field(tables->fields.items[i], data, rows, tables->rows, copy);
    arena_free(&scratch);
    return sorted;
}
