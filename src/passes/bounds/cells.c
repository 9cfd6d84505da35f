// What the prover knows of the integers in local arrays and structs, such as a list of neighbours.
// A cell is one member of one local variable, and stands for all its elements.
#include "passes/bounds/prover.h"

// A larger variable would take too long to clear, so nothing is known of its arrays.
enum { MOST_CLEARED_BYTES = 256 };

struct Cell {
    Variable contents; // its key in a State; the type has no arrays
    const Variable *owner;
    const Function *function;
    const Cell *root;
    bool is_array;
    LIST(Cell *) members;
    const Cell *anywhere; // of a root: some part of it
};

static const char cell_name[] = "";
static const Cell not_local = {
    .contents.type = &void_type, .root = &not_local, .anywhere = &not_local};

const Cell *outside_cell(void) {
    return &not_local;
}

static bool is_cell(const Variable *variable) {
    return variable->name == cell_name;
}

static void fill_cell(Cell *cell, const Type *type, const Cell *parent) {
    cell->contents = (Variable){cell_name, .type = innermost_type(type)};
    cell->is_array = type->kind == TYPE_ARRAY || (parent && parent->is_array);
    cell->root = parent ? parent->root : cell;
    type = cell->contents.type;
    for (size_t i = 0; type->kind == TYPE_STRUCT && !type->is_irregular && i < type->members.count;
         i++) {
        PUSH(&cell->members, allocate(1, sizeof *cell));
        fill_cell(cell->members.items[i], type->members.items[i].type, cell);
    }
}

const Cell *variable_cell(Prover *prover, const Variable *variable) {
    static const char pass;
    if (variable->is_table)
        return &not_local;
    Cell *cell = notes_on(&pass, variable, sizeof *cell);
    if (!cell->root) {
        spend(prover, variable->type->members.count);
        fill_cell(cell, variable->type, NULL);
        cell->owner = variable;
        cell->function = prover->function;
        cell->anywhere = MAKE(Cell, .contents.type = &void_type, .root = cell);
    }
    return cell;
}

const Cell *cell_as(const Cell *cell, const Type *type) {
    return !cell || same_type(cell->contents.type, innermost_type(type)) ? cell
                                                                         : cell->root->anywhere;
}

const Cell *member_cell(const Cell *cell, const Expression *place) {
    cell = cell_as(cell, place->operands[0]->type);
    for (size_t i = 0; cell && i < cell->members.count; i++)
        if (&cell->contents.type->members.items[i] == place->member && !place->member->suffix)
            return cell->members.items[i];
    return cell ? cell->root->anywhere : NULL;
}

static bool holds_integers(const Prover *prover, const Cell *cell) {
    return cell && cell->contents.type->kind == TYPE_INTEGER && !prover->is_blind;
}

static void forget_cell(Prover *prover, const Cell *cell) {
    spend(prover, 1);
    if (map_find(prover->state.values, cell))
        set_variable(prover, &cell->contents, anything(cell->contents.type), UNKNOWN_RANGE);
    EACH_ITEM (Cell, member, cell->members)
        forget_cell(prover, member);
}

VariableList live_cells(Prover *prover, State state) {
    VariableList cells = {0};
    Variable *variable;
    spend(prover, map_count(state.values));
    for (size_t place = 0; (variable = map_next(state.values, &place));)
        if (is_cell(variable))
            PUSH(&cells, variable);
    return cells;
}

void forget_cells(Prover *prover, const Cell *cell) {
    if (cell) {
        forget_cell(prover, cell->contents.type == &void_type ? cell->root : cell);
        return;
    }
    VariableList cells = live_cells(prover, prover->state);
    EACH_ITEM (Variable, each, cells)
        forget_cell(prover, (const Cell *)each);
}

static void clear_cell(Prover *prover, const Cell *cell, bool only_arrays) {
    if (holds_integers(prover, cell) && (cell->is_array || !only_arrays))
        set_variable(prover, &cell->contents, (Abstract){.range = exactly(0)}, UNKNOWN_RANGE);
    EACH_ITEM (Cell, member, cell->members)
        clear_cell(prover, member, only_arrays);
}

static bool is_all_zero(const Expression *value) {
    bool is_zero = value->kind == EXPRESSION_LIST || is_literal(value, 0);
    EACH (Expression, operand, value->operands)
        is_zero = is_zero && is_all_zero(operand);
    return is_zero;
}

void declare_cells(Prover *prover, const Statement *declaration) {
    const Variable *variable = declaration->variable;
    const Cell *cell = variable_cell(prover, variable);
    forget_cells(prover, cell);
    if (declaration->value ? is_all_zero(declaration->value)
                           : variable->type->bytes <= MOST_CLEARED_BYTES)
        clear_cell(prover, cell, !declaration->value);
}

Range load_cell(Prover *prover, const Cell *cell, const Type *type) {
    cell = cell_as(cell, type);
    if (!holds_integers(prover, cell))
        return type->range;
    Range range = value_of(prover, &cell->contents).range;
    if (cell->is_array && !prover->is_trial && !is_within(type->range, range))
        map_set(&prover->unproved.cleared, cell->root->owner, cell);
    return range;
}

void store_cell(Prover *prover, const Cell *cell, const Type *type, Range range, Range step) {
    cell = cell_as(cell, type);
    if (!holds_integers(prover, cell)) {
        forget_cells(prover, cell);
        return;
    }
    Range others = cell->is_array ? value_of(prover, &cell->contents).range : range;
    set_variable(prover, &cell->contents, (Abstract){.range = range}, step);
    map_set(&prover->state.values, cell, MAKE(Abstract, .range = hull(range, others)));
}

void copy_cells(Prover *prover, State *into, State from, const Function *ended) {
    VariableList cells = live_cells(prover, *into);
    EACH_ITEM (Variable, cell, cells)
        map_set(&into->values, cell, NULL);
    cells = live_cells(prover, from);
    EACH_ITEM (Variable, cell, cells)
        if (((const Cell *)cell)->root->function != ended)
            map_set(&into->values, cell, map_find(from.values, cell));
}
