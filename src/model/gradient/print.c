#include "model/gradient/print.h"

#include <stdio.h>
#include <string.h>

#include "model/gradient/flow.h"

enum { CONDITIONAL_LEVEL = LOOSEST_BINARY - 1, PREFIX_LEVEL = TIGHTEST_BINARY + 1, POSTFIX_LEVEL };

typedef struct {
    const Variable *variable;
    const char *name;
    int number; // among the variables in scope that wanted the same name
} Naming;

typedef struct {
    const Program *program;
    Source *source;
    LIST(Naming) scope;
    StringList reserved; // the functions and constants that the body names
    int indent;
} Printer;

static void print_expression(Printer *printer, const Expression *expression, int loosest);
static void print_block(Printer *printer, Block block);

static void put(Printer *printer, const char *text) {
    source_printf(printer->source, "%s", text);
}

static void start_line(Printer *printer, const char *text) {
    source_printf(printer->source, "%*s%s", 4 * printer->indent, "", text);
}

static bool is_listed(StringList names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return true;
    return false;
}

static const char *local_name(const Printer *printer, const Variable *variable) {
    for (size_t i = printer->scope.count; i-- > 0;)
        if (printer->scope.items[i].variable == variable)
            return printer->scope.items[i].name;
    return NULL;
}

static bool is_taken(const Printer *printer, const char *name) {
    for (size_t i = 0; i < printer->scope.count; i++)
        if (strcmp(printer->scope.items[i].name, name) == 0)
            return true;
    return is_listed(printer->reserved, name) || model_size(printer->program->model, name) ||
           builtin_type(name);
}

static const char *introduce(Printer *printer, const Variable *variable) {
    int number = 0;
    for (size_t i = printer->scope.count; !number && i-- > 0;)
        if (strcmp(printer->scope.items[i].variable->name, variable->name) == 0)
            number = printer->scope.items[i].number;
    const char *name;
    do {
        char suffix[16];
        snprintf(suffix, sizeof suffix, "_%d", ++number);
        name = number == 1 ? variable->name : joined(variable->name, suffix);
    } while (is_taken(printer, name));
    PUSH(&printer->scope, ((Naming){variable, name, number}));
    return name;
}

// What precedes the name in a declaration. `targets` gives a pointer's qualifiers.
static void print_type_before(Printer *printer, const Type *type, Set targets) {
    if (type->kind == TYPE_ARRAY) {
        print_type_before(printer, type->element, targets);
    } else if (type->kind == TYPE_POINTER) {
        const Variable *target = members_of(targets)[0];
        if (target && !holds(target->type, TYPE_POINTER)) {
            put(printer, target->space);
            put(printer, target->is_read_only ? "const " : "");
        }
        print_type_before(printer, type->element, target ? target->targets : targets);
        put(printer, type->element->kind == TYPE_ARRAY ? "(*" : "*");
    } else {
        source_printf(printer->source, "%s ", type->name ? type->name : "struct");
    }
}

static void print_length(Printer *printer, const Type *array) {
    if (array->length && array->length_as_written)
        print_expression(printer, array->length_as_written, LOOSEST_BINARY);
    else
        source_printf(printer->source, "%zu", array->length ? array->length : 1);
}

static void print_type_after(Printer *printer, const Type *type) {
    if (type->kind == TYPE_ARRAY) {
        put(printer, "[");
        print_length(printer, type);
        put(printer, "]");
    } else if (type->kind == TYPE_POINTER && type->element->kind == TYPE_ARRAY) {
        put(printer, ")");
    }
    if (is_address(type))
        print_type_after(printer, type->element);
}

static void print_call(Printer *printer, const Expression *call) {
    bool is_adapted = is_listed(printer->program->adapted, call->text);
    source_printf(printer->source, "%s%s(",
                  call->is_own ? OWN_PREFIX
                  : is_adapted ? CALL_PREFIX
                               : "",
                  call->text);
    for (size_t i = 0; i < call->count; i++) {
        put(printer, i ? ", " : "");
        print_expression(printer, call->operands[i], CONDITIONAL_LEVEL);
    }
    put(printer, ")");
}

static void print_cast(Printer *printer, const Expression *node) {
    put(printer, "(");
    if (is_address(node->type)) {
        print_type_before(printer, node->type, targets_of(node));
        print_type_after(printer, node->type);
    } else {
        put(printer, node->type->name);
    }
    put(printer, ")");
    print_expression(printer, node->operands[0], PREFIX_LEVEL);
}

static void print_variable(Printer *printer, const Variable *variable) {
    const char *name = local_name(printer, variable);
    put(printer, name ? name : variable->name);
}

static int level_of(const Expression *node) {
    if (node->kind == EXPRESSION_BINARY)
        return precedence_of(node->text);
    if (node->kind == EXPRESSION_CONDITIONAL)
        return CONDITIONAL_LEVEL;
    bool is_prefix = node->kind == EXPRESSION_CAST ||
                     (node->kind >= EXPRESSION_DEREFERENCE && node->kind <= EXPRESSION_UNARY);
    return is_prefix ? PREFIX_LEVEL : POSTFIX_LEVEL;
}

// Compilers warn where logical or bitwise operators are mixed without brackets.
static void print_binary(Printer *printer, const Expression *node) {
    int level = precedence_of(node->text);
    for (size_t i = 0; i < 2; i++) {
        const Expression *operand = node->operands[i];
        int loosest = level + (int)i;
        if (word_among(node->text, "& | ^ << >>"))
            loosest = PREFIX_LEVEL;
        else if (level == LOOSEST_BINARY && is_operator(operand, EXPRESSION_BINARY, "&&"))
            loosest = POSTFIX_LEVEL;
        if (i)
            source_printf(printer->source, " %s ", node->text);
        print_expression(printer, operand, loosest);
    }
}

static void print_node(Printer *printer, const Expression *node) {
    Expression *const *operands = node->operands;
    switch (node->kind) {
    case EXPRESSION_NUMBER:
    case EXPRESSION_CONSTANT:
        put(printer, node->text);
        break;
    case EXPRESSION_VARIABLE:
        print_variable(printer, node->variable);
        break;
    case EXPRESSION_INDEX:
        print_expression(printer, operands[0], POSTFIX_LEVEL);
        put(printer, "[");
        print_expression(printer, operands[1], CONDITIONAL_LEVEL);
        put(printer, "]");
        break;
    case EXPRESSION_MEMBER: {
        bool is_arrow = operands[0]->kind == EXPRESSION_DEREFERENCE;
        print_expression(printer, is_arrow ? operands[0]->operands[0] : operands[0], POSTFIX_LEVEL);
        put(printer, is_arrow ? "->" : ".");
        put(printer, node->text);
        break;
    }
    case EXPRESSION_BINARY:
        print_binary(printer, node);
        break;
    case EXPRESSION_CONDITIONAL:
        for (size_t i = 0; i < 3; i++) {
            put(printer, i == 0 ? "" : i == 1 ? " ? " : " : ");
            print_expression(printer, operands[i], i == 2 ? CONDITIONAL_LEVEL : LOOSEST_BINARY);
        }
        break;
    case EXPRESSION_CAST:
        print_cast(printer, node);
        break;
    case EXPRESSION_CALL:
        print_call(printer, node);
        break;
    default:
        put(printer, node->text);
        print_expression(printer, operands[0],
                         operands[0]->kind == EXPRESSION_UNARY ? POSTFIX_LEVEL : PREFIX_LEVEL);
    }
}

static void print_expression(Printer *printer, const Expression *expression, int loosest) {
    bool needs_brackets = level_of(expression) < loosest;
    put(printer, needs_brackets ? "(" : "");
    print_node(printer, expression);
    put(printer, needs_brackets ? ")" : "");
}

static void print_declarator(Printer *printer, const Variable *variable) {
    print_type_before(printer, variable->type, variable->targets);
    put(printer, introduce(printer, variable));
    print_type_after(printer, variable->type);
    put(printer, variable->is_aligned ? " SIMRUN_VECTOR_ALIGNED" : "");
}

// Without its indent or its semicolon.
static void print_simple(Printer *printer, const Statement *statement) {
    const Variable *variable = statement->variable;
    const char *symbol = statement->kind == STATEMENT_ASSIGN ? statement->text : "=";
    if (variable) {
        print_declarator(printer, variable);
        if (!statement->value && (statement->target || variable->is_accumulator))
            put(printer, is_aggregate(variable->type) ? " = {0}" : " = 0");
    } else if (statement->target) {
        print_expression(printer, statement->target, CONDITIONAL_LEVEL);
    }
    if (!statement->value)
        return;
    if (symbol[0] != '=' && is_operator(statement->value, EXPRESSION_NUMBER, "1") &&
        level_of(statement->target) == POSTFIX_LEVEL) {
        put(printer, symbol[0] == '+' ? "++" : "--");
        return;
    }
    if (statement->target)
        source_printf(printer->source, " %s ", symbol);
    print_expression(printer, statement->value, CONDITIONAL_LEVEL);
}

static void print_loop(Printer *printer, const Statement *loop) {
    size_t outer = printer->scope.count;
    if (loop->text)
        source_printf(printer->source, "%s\n", loop->text);
    bool is_for = loop->start.count || loop->step.count;
    start_line(printer, is_for ? "for (" : "while (");
    if (loop->start.count) {
        Statement start = *loop->start.items[0];
        if (!local_name(printer, start.target->variable))
            start.variable = start.target->variable;
        print_simple(printer, &start);
    }
    put(printer, is_for ? "; " : "");
    print_expression(printer, loop->value, CONDITIONAL_LEVEL);
    put(printer, is_for ? "; " : "");
    if (loop->step.count)
        print_simple(printer, loop->step.items[0]);
    put(printer, ") {\n");
    print_block(printer, loop->body);
    start_line(printer, "}\n");
    printer->scope.count = outer;
}

static void print_branch(Printer *printer, const Statement *branch) {
    bool is_inverted = !branch->body.count;
    start_line(printer, "if (");
    print_expression(printer, is_inverted ? unary("!", branch->value) : branch->value,
                     CONDITIONAL_LEVEL);
    put(printer, ") {\n");
    print_block(printer, is_inverted ? branch->otherwise : branch->body);
    if (!is_inverted && branch->otherwise.count) {
        start_line(printer, "} else {\n");
        print_block(printer, branch->otherwise);
    }
    start_line(printer, "}\n");
}

// C can neither assign nor clear a whole array, nor clear a struct. A NULL value clears.
static Block spelt_out(Expression *target, Expression *value) {
    const Type *type = target->type;
    Block block = {0};
    if (type->kind == TYPE_ARRAY) {
        Expression *k = use(new_variable("k", &int_type));
        Statement *loop = count_loop(&block, k, integer(0), integer(0), 1);
        loop->value = binary(k, "<", integer((double)type->length));
        loop->body = spelt_out(element(target, k), value ? element(value, k) : NULL);
    } else if (type->kind == TYPE_STRUCT && !value) {
        for (size_t i = 0; i < type->members.count; i++)
            emit_all(&block, spelt_out(member_of(target, &type->members.items[i]), NULL));
    } else {
        assign(&block, target, "=", value ? value : integer(0));
    }
    return block;
}

static void print_statement(Printer *printer, const Statement *statement) {
    if (statement->origin.file)
        printer->source->origin = statement->origin;
    if (statement->kind == STATEMENT_LOOP) {
        print_loop(printer, statement);
    } else if (statement->kind == STATEMENT_IF) {
        print_branch(printer, statement);
    } else if (statement->kind == STATEMENT_CLEAR ||
               (statement->kind == STATEMENT_ASSIGN &&
                statement->target->type->kind == TYPE_ARRAY)) {
        EACH (Statement, part, statements_in(spelt_out(statement->target, statement->value)))
            print_statement(printer, part);
    } else {
        start_line(printer, "");
        print_simple(printer, statement);
        put(printer, ";\n");
    }
}

static bool is_bare_real(const Statement *statement) {
    return statement->variable && statement->variable->type == real_type() && !statement->target &&
           !statement->variable->is_accumulator;
}

static void print_block(Printer *printer, Block block) {
    size_t outer = printer->scope.count;
    printer->indent++;
    for (size_t i = 0; i < block.count; i++) {
        if (!is_bare_real(block.items[i])) {
            print_statement(printer, block.items[i]);
            continue;
        }
        start_line(printer, "");
        print_declarator(printer, block.items[i]->variable);
        while (i + 1 < block.count && is_bare_real(block.items[i + 1]))
            source_printf(printer->source, ", %s", introduce(printer, block.items[++i]->variable));
        put(printer, ";\n");
    }
    printer->indent--;
    if (printer->indent)
        printer->scope.count = outer;
}

void print_body(const Program *program, VariableList parameters, Block body,
                const Expression *result, Source *source) {
    Printer printer = {program, .source = source};
    for (size_t i = 0; i < parameters.count; i++)
        PUSH(&printer.scope, ((Naming){parameters.items[i], parameters.items[i]->name, 1}));
    EACH (Statement, statement, all_statements(body))
        EACH (Expression, node, all_nodes(statement->target, statement->value))
            if ((node->callee || node->kind == EXPRESSION_CONSTANT) &&
                !is_taken(&printer, node->text))
                PUSH(&printer.reserved, node->text);
    print_block(&printer, body);
    if (result) {
        put(&printer, "    return ");
        print_expression(&printer, result, CONDITIONAL_LEVEL);
        put(&printer, ";\n");
    }
    put(&printer, "}\n");
}
