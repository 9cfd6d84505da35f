#include "passes/own_rows.h"

#include <string.h>

#include "base/spelling.h"
#include "lang/workspace.h"
#include "passes/subject.h"

#define WHY "the fits differ in their rows, so "
#define REMEDY ". Or run the fits as a sweep over their files"

typedef struct {
    Subject *subject;
    const OwnRows *rows;
    Map in_range;       // the variables that are always below the size
    Function *function; // that is being changed
} Pass;

// What depends on the size

static bool is_size(const Pass *pass, const Expression *node) {
    return node->constant && node->constant->kind == CONSTANT_SIZE &&
           strcmp(node->constant->name, pass->rows->size) == 0;
}

static bool is_follower(const Pass *pass, const char *name) {
    for (size_t i = 0; i < pass->rows->followers.count; i++)
        if (strcmp(pass->rows->followers.items[i], name) == 0)
            return true;
    return false;
}

static bool type_varies(const Pass *pass, const Type *type);

static bool varies(const Pass *pass, const Expression *node) {
    if (!node)
        return false;
    if (node->constant)
        return is_size(pass, node) || is_follower(pass, node->constant->name) ||
               varies(pass, node->constant->base);
    if (node->variable)
        return varies(pass, node->variable->initializer);
    for (size_t i = 0; i < node->count; i++)
        if (varies(pass, node->operands[i]))
            return true;
    return node->measured && type_varies(pass, node->measured);
}

static bool type_varies(const Pass *pass, const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return varies(pass, type->length_as_written) || type_varies(pass, type->element);
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->members.count; i++)
        if (type_varies(pass, type->members.items[i].type))
            return true;
    return false;
}

// Arithmetic on constants, which may stand wherever its name does.
static bool is_formula(const Expression *node) {
    if (node->variable)
        return is_number(node->type) && node->variable->initializer &&
               is_formula(node->variable->initializer);
    for (size_t i = 0; i < node->count; i++)
        TRY(is_formula(node->operands[i]));
    return node->constant || node->kind == EXPRESSION_NUMBER ||
           (node->kind >= EXPRESSION_UNARY && node->kind <= EXPRESSION_CAST);
}

// The library takes the rows of a matrix to lie side by side, so only a first axis can have room to
// spare.
static void check_declarations(const Pass *pass) {
    const Unit *unit = pass->subject->unit;
    const char *size = pass->rows->size;
    for (size_t i = 0; i < unit->preprocessed.tested_sizes.count; i++) {
        Name tested = unit->preprocessed.tested_sizes.items[i];
        if (strcmp(tested.text, size) == 0 || is_follower(pass, tested.text))
            give_up(tested.origin, WHY "#if cannot test %s; use a plain if" REMEDY, tested.text);
    }
    for (size_t i = 0; i < unit->parsed.unmeasured.count; i++) {
        const Type *type = unit->parsed.unmeasured.items[i].type;
        if (type && type->kind == TYPE_ARRAY && type->length_as_written &&
            type_varies(pass, type->element))
            give_up(type->length_as_written->origin,
                    WHY "%s can be only the first axis of an array" REMEDY, size);
    }
    const Type *params = pass->subject->params;
    for (size_t i = 0; i < params->members.count; i++)
        if (type_varies(pass, params->members.items[i].type))
            give_up(params->members.items[i].origin,
                    WHY "no field of Params can depend on %s; compute a value for each row where "
                        "it is used" REMEDY,
                    size);
}

// Subscripts that need no guard

// A variable that is in range, or the size less a positive number; or either less a further number.
static bool is_in_range(const Pass *pass, const Expression *index) {
    if (!is_operator(index, OP_SUBTRACT) || index->operands[1]->kind != EXPRESSION_NUMBER)
        return index->variable && map_find(pass->in_range, index->variable);
    return is_in_range(pass, index->operands[0]) ||
           (is_size(pass, index->operands[0]) && index->operands[1]->value.real > 0);
}

static bool is_changed_in(Block block, const Variable *variable) {
    EACH (Expression, node, every_node(block))
        if ((node->kind == EXPRESSION_ASSIGNMENT || node->kind == EXPRESSION_POSTFIX) &&
            is_variable(node->operands[0], variable))
            return true;
    return variable->is_addressed;
}

static void note_counter(Pass *pass, const Statement *loop) {
    if (loop->kind != STATEMENT_LOOP || !loop->value || !is_operator(loop->value, OP_LESS) ||
        loop->start.count != 1)
        return;
    Variable *counter = loop->value->operands[0]->variable;
    const Expression *end = loop->value->operands[1];
    if (counter && counter == loop->start.items[0]->variable &&
        (is_size(pass, end) || is_in_range(pass, end)) && !is_changed_in(loop->body, counter))
        map_set(&pass->in_range, counter, counter);
}

// The engine and the library pass their own arguments.
static void note_parameters(Pass *pass, const Function *function) {
    bool is_likelihood = word_among(function->name, "log_likelihood log_likelihood_grad");
    if (function->is_callback || (is_likelihood ? !pass->rows->is_observed : !function->is_called))
        return;
    EACH_ITEM (Variable, parameter, function->parameters)
        if (parameter->type->kind == TYPE_INTEGER && !parameter->is_assigned &&
            !parameter->is_addressed)
            map_set(&pass->in_range, parameter, parameter);
}

// Says whether any parameter has turned out not to be in range.
static bool doubt_parameters(Pass *pass, const Function *caller) {
    bool has_changed = false;
    EACH (Expression, call, every_node(caller->body)) {
        for (size_t i = 0; call->callee && call->callee->kind == FUNCTION_AUTHOR && i < call->count;
             i++) {
            const Variable *parameter = call->callee->parameters.items[i];
            if (map_find(pass->in_range, parameter) && !is_in_range(pass, call->operands[i])) {
                map_set(&pass->in_range, parameter, NULL);
                has_changed = true;
            }
        }
    }
    return has_changed;
}

static void find_in_range(Pass *pass, const Tree *tree) {
    EACH_ITEM (Function, function, tree->functions)
        EACH (Statement, statement, every_statement(function->body))
            note_counter(pass, statement);
    EACH_ITEM (Function, function, tree->functions)
        note_parameters(pass, function);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        EACH_ITEM (Function, function, tree->functions)
            has_changed |= doubt_parameters(pass, function);
    }
}

// Changing the code

// NULL if the function is not given the data.
static Variable *data_in_reach(const Pass *pass) {
    EACH_ITEM (Variable, parameter, pass->function->parameters)
        if (parameter->type->kind == TYPE_POINTER &&
            parameter->type->element == pass->subject->data && !parameter->is_assigned)
            return parameter;
    return NULL;
}

// The clamp changes no value, but gives the other passes its range.
static Expression *own_count(const Pass *pass, const Expression *size) {
    static const char *const names[] = {"rows", "least", "most"};
    const Type *data = pass->subject->data;
    Variable *pointer = data_in_reach(pass);
    if (!pointer)
        give_up(size->origin,
                WHY
                "%s can use %s only if it takes the data; give it a parameter global const Data *d",
                pass->function->name, pass->rows->size);
    const Member *member = data->members.items;
    while (strcmp(member->name, pass->rows->member) != 0)
        member++;
    Expression *values[] = {member_of(dereference(use(pointer)), member),
                            integer((double)pass->rows->least), integer(size->constant->value.real),
                            NULL};
    return parse_text(pass->subject->unit, "clamp(rows, least, most)", names, values);
}

static Expression *as_written(Expression *made, const Expression *original) {
    made->origin = original->origin;
    made->written = original->written;
    return made;
}

static void change_block(const Pass *pass, Block block);
static Expression *changed(const Pass *pass, const Expression *original, bool is_addressed);

// A subscript past the data set's own rows goes as far past the array's room, where it is caught.
static Expression *guarded(const Pass *pass, const Expression *element, Expression *index) {
    const Type *array = element->operands[0]->type;
    const Expression *length = array->kind == TYPE_ARRAY ? array->length_as_written : NULL;
    if (!length || !varies(pass, length) || has_effects(index) || !data_in_reach(pass) ||
        (is_size(pass, length) && is_in_range(pass, element->operands[1])))
        return index;
    Expression *own = changed(pass, length, false), *at = cast(&int_type, index);
    Expression *beyond =
        binary(binary(at, OP_SUBTRACT, own), OP_ADD, integer((double)array->length));
    return as_written(conditional(binary(at, OP_LESS, own), at, beyond), element->operands[1]);
}

static Expression *changed(const Pass *pass, const Expression *original, bool is_addressed) {
    if (is_size(pass, original))
        return as_written(own_count(pass, original), original);
    const Variable *variable = original->variable;
    if (original->constant && original->constant->base && varies(pass, original))
        return as_written(plus(cast(&int_type, changed(pass, original->constant->base, false)),
                               original->constant->increment),
                          original);
    if (variable && !is_addressed && varies(pass, original) && is_formula(original))
        return as_written(cast(variable->type, changed(pass, variable->initializer, false)),
                          original);
    if ((original->constant || original->measured ||
         (variable && (variable->is_table || is_formula(original)))) &&
        varies(pass, original))
        give_up(original->origin,
                WHY "this cannot be a constant that depends on %s; use %s itself" REMEDY,
                pass->rows->size, pass->rows->size);
    Expression *node = copy_node(original);
    for (size_t i = 0; i < node->count; i++)
        node->operands[i] = changed(pass, original->operands[i], node->kind == EXPRESSION_ADDRESS);
    if (node->kind == EXPRESSION_INDEX && !is_addressed)
        node->operands[1] = guarded(pass, original, node->operands[1]);
    node->statements = copy_block(node->statements);
    change_block(pass, node->statements);
    return node;
}

// A constant keeps its largest value, for the arrays whose length it is.
static void change_block(const Pass *pass, Block block) {
    EACH (Statement, statement, all_statements(block)) {
        Variable *variable = statement->variable;
        if (statement->kind == STATEMENT_ASSERT || statement->kind == STATEMENT_PRAGMA ||
            (variable && is_formula(use(variable))))
            continue;
        if (statement->target)
            statement->target = changed(pass, statement->target, false);
        if (statement->value)
            statement->value = changed(pass, statement->value, false);
        if (variable && variable->initializer)
            variable->initializer = statement->value;
    }
}

static void change_all(void *context) {
    Pass *pass = context;
    const Tree *tree = pass->subject->tree;
    check_declarations(pass);
    find_in_range(pass, tree);
    EACH_ITEM (Function, function, tree->functions) {
        pass->function = function;
        change_block(pass, function->body);
    }
}

bool read_rows_from_data(Subject *subject, const OwnRows *rows, Error *err) {
    return unit_run(subject->unit, true, change_all, &(Pass){subject, .rows = rows}, err);
}
