#include "lang/print.h"

#include "base/numbers.h"

enum {
    COMMA_LEVEL = LOOSEST_BINARY - 3,
    ASSIGNMENT_LEVEL,
    CONDITIONAL_LEVEL,
    PREFIX_LEVEL = TIGHTEST_BINARY + 1,
    POSTFIX_LEVEL,
};

// Devices disagree on the size of a struct without members.
#define FILLER "char simrun_unused;"

typedef struct Naming {
    const Variable *variable;
    const char *name;
    int number;              // among the variables in scope that wanted the same name
    struct Naming *namesake; // the one before
} Naming;

typedef struct {
    Output output;
    LIST(Naming *) scope;
    Map namings;                 // by variable
    NameTable taken;             // by variables in scope, and by the body's functions and constants
    NameTable latest;            // Naming, by the name that was wanted
    const Expression *addressed; // the latest operand of &
    int indent;
} Printer;

static void print_expression(Printer *printer, const Expression *expression, int loosest);
static void print_block(Printer *printer, Block block);

static void put(Printer *printer, const char *text) {
    source_printf(printer->output.source, "%s", text);
}

static void start_line(Printer *printer, const char *text) {
    enum { DEEPEST = 40 };
    int levels = printer->indent < DEEPEST ? printer->indent : DEEPEST;
    source_printf(printer->output.source, "%*s%s", 4 * levels, "", text);
}

// Names

static bool is_taken(const Printer *printer, const char *name) {
    const Unit *unit = printer->output.unit;
    const Symbol *own = unit_symbol(unit, name), *library = unit_symbol(unit->library, name);
    return !*name || table_find(&printer->taken, name) || table_find(&unit->parsed.sizes, name) ||
           (own && own->type) || (library && library->type) || builtin_type(name);
}

static const char *introduce(Printer *printer, const Variable *variable, bool keeps_name) {
    Naming *naming =
        MAKE(Naming, variable, .namesake = table_find(&printer->latest, variable->name));
    naming->number = naming->namesake ? naming->namesake->number : 0;
    do
        naming->name = ++naming->number == 1 ? variable->name
                                             : FORMAT("%s_%d", variable->name, naming->number);
    while (!keeps_name && is_taken(printer, naming->name));
    PUSH(&printer->scope, naming);
    map_set(&printer->namings, variable, naming);
    bind_name(&printer->taken, naming->name, naming);
    bind_name(&printer->latest, variable->name, naming);
    return naming->name;
}

// A variable may be declared again within its own scope.
static void close_scope(Printer *printer, size_t kept) {
    while (printer->scope.count > kept) {
        const Naming *naming = printer->scope.items[--printer->scope.count],
                     *outer = naming->namesake;
        bind_name(&printer->taken, naming->name, NULL);
        bind_name(&printer->latest, naming->variable->name, outer);
        while (outer && outer->variable != naming->variable)
            outer = outer->namesake;
        map_set(&printer->namings, naming->variable, outer);
    }
}

static void reserve_names(Printer *printer, Block body) {
    EACH (Expression, node, every_node(body))
        if (node->callee || node->constant)
            bind_name(&printer->taken, node->text, node);
}

// Types

// A struct without a name gets one from its number in the tree.
static const char *type_name(const Printer *printer, const Type *type) {
    const Tree *tree = printer->output.unit ? &printer->output.unit->parsed.tree : NULL;
    for (size_t i = 0; !type->name && tree && i < tree->structs.count; i++)
        if (tree->structs.items[i] == type)
            return FORMAT("simrun_struct_%zu", i);
    return type->name ? type->name : "struct simrun_undefined";
}

static void print_qualifiers(Printer *printer, Qualifiers qualifiers) {
    static const char *const spaces[] = {"", "shared ", "local ", "global ", "constant "};
    put(printer, spaces[qualifiers.memory]);
    put(printer, qualifiers.is_const ? "const " : "");
    put(printer, qualifiers.is_volatile ? "volatile " : "");
}

// What precedes the name in a declaration.
static void print_type_before(Printer *printer, const Type *type, Qualifiers qualifiers) {
    if (type->kind == TYPE_ARRAY) {
        print_type_before(printer, type->element, qualifiers);
    } else if (type->kind == TYPE_POINTER) {
        print_type_before(printer, type->element, type->target);
        put(printer, type->element->kind == TYPE_ARRAY ? "(*" : "*");
        print_qualifiers(printer, qualifiers);
    } else {
        print_qualifiers(printer, qualifiers);
        source_printf(printer->output.source, "%s ", type_name(printer, type));
    }
}

// Some drivers refuse an array of length 0.
static void print_type_after(Printer *printer, const Type *type) {
    const Expression *written = type->length_as_written;
    if (type->length && written && written->constant && written->constant->kind == CONSTANT_SIZE)
        source_printf(printer->output.source, "[%s]", written->text);
    else if (type->kind == TYPE_ARRAY)
        source_printf(printer->output.source, "[%zu]", max_size(type->length, 1));
    else if (type->kind == TYPE_POINTER && type->element->kind == TYPE_ARRAY)
        put(printer, ")");
    if (is_address(type))
        print_type_after(printer, type->element);
}

static void print_declarator(Printer *printer, const Type *type, Qualifiers qualifiers,
                             const char *name, const char *suffix) {
    print_type_before(printer, type, qualifiers);
    put(printer, name);
    print_type_after(printer, type);
    put(printer, suffix ? suffix : "");
}

static void print_bracketed_type(Printer *printer, const Type *type, bool is_private) {
    put(printer, is_private ? "(private " : "(");
    if (is_address(type))
        print_declarator(printer, type, (Qualifiers){0}, "", NULL);
    else
        put(printer, type_name(printer, type));
    put(printer, ")");
}

// Expressions

// For a pointer that may be one of several: see SIMRUN_CHOSEN in kernels/engine/checks.h.
static void print_choice(Printer *printer, const Expression *value, int loosest) {
    bool is_marked = printer->output.hidden_argument && printer->indent &&
                     is_address(value->type) && !is_null(value) &&
                     value->kind != EXPRESSION_CONDITIONAL;
    put(printer, is_marked ? "SIMRUN_CHOSEN(" : "");
    print_expression(printer, value, loosest);
    put(printer, is_marked ? ")" : "");
}

static bool is_pointer_variable(const Expression *node) {
    return node->variable && node->type->kind == TYPE_POINTER;
}

static void print_list(Printer *printer, const char *open, const Expression *node, const char *last,
                       const char *close) {
    put(printer, open);
    for (size_t i = 0; i < node->count; i++) {
        put(printer, i ? ", " : "");
        print_expression(printer, node->operands[i], ASSIGNMENT_LEVEL);
    }
    if (last)
        source_printf(printer->output.source, "%s%s", node->count ? ", " : "", last);
    put(printer, close);
}

static void print_callee(Printer *printer, const Expression *node) {
    bool is_own = node->callee->kind == FUNCTION_AUTHOR;
    const char *hidden = is_own ? printer->output.hidden_argument : NULL;
    put(printer, printer->output.unit ? node->callee->device_name : node->callee->name);
    if (node->kind == EXPRESSION_CALL)
        print_list(printer, "(", node, hidden, ")");
    else if (hidden)
        put(printer, "_simrun_callback");
}

static bool is_comma(const Expression *node) {
    EACH_ITEM (Statement, statement, node->statements)
        TRY(statement->kind == STATEMENT_EVALUATE);
    return node->kind == EXPRESSION_SEQUENCE;
}

static int level_of(const Expression *node) {
    switch (node->kind) {
    case EXPRESSION_BINARY:
        return precedence_of(node->op);
    case EXPRESSION_CONDITIONAL:
        return CONDITIONAL_LEVEL;
    case EXPRESSION_ASSIGNMENT:
        return ASSIGNMENT_LEVEL;
    case EXPRESSION_DEREFERENCE:
    case EXPRESSION_ADDRESS:
    case EXPRESSION_UNARY:
    case EXPRESSION_CAST:
    case EXPRESSION_VECTOR:
    case EXPRESSION_SIZEOF:
        return PREFIX_LEVEL;
    default:
        return is_comma(node) ? COMMA_LEVEL : POSTFIX_LEVEL;
    }
}

// Compilers warn where logical or bitwise operators are mixed without brackets.
static void print_binary(Printer *printer, const Expression *node) {
    for (size_t i = 0; i < 2; i++) {
        const Expression *operand = node->operands[i];
        int loosest = precedence_of(node->op) + (int)i;
        if ((node->op & (OP_BITWISE | OP_SHIFT) && operand->op != node->op) ||
            (node->op == OP_OR && is_operator(operand, OP_AND)))
            loosest = PREFIX_LEVEL;
        if (i)
            source_printf(printer->output.source, " %s ", operator_text(node->op));
        print_expression(printer, operand, loosest);
    }
}

static void print_sequence(Printer *printer, const Expression *node) {
    if (is_comma(node)) {
        EACH_ITEM (Statement, statement, node->statements) {
            print_expression(printer, statement->value, ASSIGNMENT_LEVEL);
            put(printer, ", ");
        }
        print_expression(printer, node->operands[0], ASSIGNMENT_LEVEL);
        return;
    }
    Block all = {0};
    emit_all(&all, node->statements);
    emit(&all, (Statement){STATEMENT_EVALUATE, .value = node->operands[0]});
    put(printer, "({\n");
    print_block(printer, all);
    start_line(printer, "})");
}

static void print_cast(Printer *printer, const Expression *node) {
    bool is_vector = node->type->kind == TYPE_VECTOR && node->kind != EXPRESSION_LITERAL;
    // Clang lets no pointer take a literal that does not name its address space.
    bool is_pointed_at =
        node->kind == EXPRESSION_LITERAL && (is_address(node->type) || node == printer->addressed);
    print_bracketed_type(printer, node->type,
                         is_pointed_at && printer->indent && !holds(node->type, TYPE_POINTER));
    if (is_vector)
        print_list(printer, "(", node, NULL, ")");
    else
        print_expression(printer, node->operands[0], PREFIX_LEVEL);
}

static void print_name(Printer *printer, const Expression *node) {
    const Naming *naming = node->variable ? map_find(printer->namings, node->variable) : NULL;
    int64_t value = node->constant ? node->constant->value.whole : 0;
    if (node->variable)
        put(printer, naming ? naming->name : node->variable->name);
    else if (node->constant && node->constant->kind == CONSTANT_ENUMERATOR)
        source_printf(printer->output.source, value < 0 ? "((int)%ld)" : "%ld", (long)value);
    else
        put(printer, node->text);
}

static void print_postfix(Printer *printer, const Expression *node) {
    Expression *whole = node->operands[0];
    if (node->kind == EXPRESSION_POSTFIX && is_pointer_variable(whole) &&
        printer->output.hidden_argument) {
        Expression *moved = assignment(whole, node->op, integer(1));
        print_expression(printer,
                         binary(moved, node->op == OP_ADD ? OP_SUBTRACT : OP_ADD, integer(1)),
                         POSTFIX_LEVEL);
        return;
    }
    bool is_arrow =
        node->member && whole->kind == EXPRESSION_DEREFERENCE && whole->type->kind != TYPE_VECTOR;
    print_expression(printer, is_arrow ? whole->operands[0] : whole, POSTFIX_LEVEL);
    if (node->kind == EXPRESSION_INDEX) {
        put(printer, "[");
        print_expression(printer, node->operands[1], ASSIGNMENT_LEVEL);
        put(printer, "]");
    } else if (node->kind == EXPRESSION_POSTFIX) {
        put(printer, node->op == OP_ADD ? "++" : "--");
    } else {
        put(printer, is_arrow ? "->" : node->member ? "." : ".s");
        put(printer, node->text);
    }
}

static void print_designated(Printer *printer, const Expression *node) {
    source_printf(printer->output.source, "%s%s", node->count == 1 ? "." : "[", node->text);
    if (node->count == 2) {
        print_expression(printer, node->operands[1], CONDITIONAL_LEVEL);
        put(printer, "]");
    }
    put(printer, node->operands[0]->kind == EXPRESSION_DESIGNATED ? "" : " = ");
    print_expression(printer, node->operands[0], ASSIGNMENT_LEVEL);
}

static void print_assignment(Printer *printer, const Expression *target, Operator op,
                             const Expression *value) {
    if (op && is_pointer_variable(target) && printer->output.hidden_argument) {
        value = binary((Expression *)target, op, (Expression *)value);
        op = OP_NONE;
    }
    print_expression(printer, target, PREFIX_LEVEL);
    source_printf(printer->output.source, " %s= ", operator_text(op));
    print_choice(printer, value, ASSIGNMENT_LEVEL);
}

static void print_node(Printer *printer, const Expression *node) {
    Expression *const *operands = node->operands;
    switch (node->kind) {
    case EXPRESSION_INDEX:
    case EXPRESSION_MEMBER:
    case EXPRESSION_SWIZZLE:
    case EXPRESSION_POSTFIX:
        print_postfix(printer, node);
        break;
    case EXPRESSION_DEREFERENCE:
    case EXPRESSION_ADDRESS:
    case EXPRESSION_UNARY:
        printer->addressed = node->kind == EXPRESSION_ADDRESS ? operands[0] : NULL;
        put(printer, node->op                           ? operator_text(node->op)
                     : node->kind == EXPRESSION_ADDRESS ? "&"
                                                        : "*");
        print_expression(printer, operands[0], PREFIX_LEVEL + (operands[0]->kind == node->kind));
        break;
    case EXPRESSION_BINARY:
        print_binary(printer, node);
        break;
    case EXPRESSION_CONDITIONAL:
        for (size_t i = 0; i < 3; i++) {
            put(printer, i == 0 ? "" : i == 1 ? " ? " : " : ");
            bool is_real_test = i == 0 && operands[0]->type->kind == TYPE_REAL; // OpenCL has none
            (i ? print_choice : print_expression)(
                printer, is_real_test ? binary(operands[0], OP_NOT_EQUAL, integer(0)) : operands[i],
                i == 2 ? CONDITIONAL_LEVEL : LOOSEST_BINARY);
        }
        break;
    case EXPRESSION_CAST:
    case EXPRESSION_VECTOR:
    case EXPRESSION_LITERAL:
        print_cast(printer, node);
        break;
    case EXPRESSION_CALL:
    case EXPRESSION_FUNCTION:
        print_callee(printer, node);
        break;
    case EXPRESSION_SIZEOF:
        put(printer, "sizeof");
        print_bracketed_type(printer, node->measured, false);
        break;
    case EXPRESSION_ASSIGNMENT:
        print_assignment(printer, operands[0], node->op, operands[1]);
        break;
    case EXPRESSION_SEQUENCE:
        print_sequence(printer, node);
        break;
    case EXPRESSION_LIST:
        print_list(printer, "{", node, NULL, "}");
        break;
    case EXPRESSION_DESIGNATED:
        print_designated(printer, node);
        break;
    default:
        print_name(printer, node);
    }
}

// A macro takes a comma within braces for the end of an argument.
static void print_expression(Printer *printer, const Expression *expression, int loosest) {
    bool needs_brackets = level_of(expression) < loosest || expression->kind == EXPRESSION_LITERAL;
    put(printer, needs_brackets ? "(" : "");
    print_node(printer, expression);
    put(printer, needs_brackets ? ")" : "");
}

// Statements

static void print_declaration(Printer *printer, const Statement *statement) {
    const Variable *variable = statement->variable;
    const Type *type = variable->type;
    const char *name = variable->is_table ? variable->name : introduce(printer, variable, false);
    print_declarator(printer, type, variable->qualifiers, name, variable->attributes);
    if (statement->value) {
        put(printer, " = ");
        print_expression(printer, statement->value, ASSIGNMENT_LEVEL);
    } else if (statement->target || variable->is_accumulator) { // one 0 cannot start a vector
        put(printer, !is_aggregate(type) || type->kind == TYPE_VECTOR ? " = 0"
                     : holds(type, TYPE_VECTOR)                       ? " = {}"
                                                                      : " = {0}");
    }
}

// Without its indent or its semicolon.
static void print_simple(Printer *printer, const Statement *statement) {
    const Expression *target = statement->target, *value = statement->value;
    if (statement->variable) {
        print_declaration(printer, statement);
    } else if (!target) {
        print_expression(printer, value, COMMA_LEVEL);
    } else if (statement->op && strcmp(value->text, "1") == 0 &&
               level_of(target) == POSTFIX_LEVEL && !is_pointer_variable(target)) {
        print_expression(printer, target, POSTFIX_LEVEL);
        put(printer, statement->op == OP_ADD ? "++" : "--");
    } else {
        print_assignment(printer, target, statement->op, value);
    }
}

static void print_head(Printer *printer, const char *before, const Expression *value,
                       const char *after) {
    put(printer, before);
    if (value)
        print_expression(printer, value, ASSIGNMENT_LEVEL);
    put(printer, after);
}

static void print_pragma(Printer *printer, const Statement *pragma) {
    put(printer, pragma->text);
    print_head(printer, pragma->value ? " " : "", pragma->value, "\n");
}

static void print_enclosed(Printer *printer, Block block, const char *end) {
    put(printer, "{\n");
    print_block(printer, block);
    start_line(printer, end);
}

// A counter that has no declaration is declared by each loop that it counts.
static void print_loop(Printer *printer, const Statement *loop) {
    size_t outer = printer->scope.count;
    bool is_for = loop->start.count || loop->step.count;
    EACH_ITEM (Statement, pragma, loop->hints)
        print_pragma(printer, pragma);
    if (loop->kind == STATEMENT_DO) {
        start_line(printer, "do ");
        print_enclosed(printer, loop->body, "} ");
        print_head(printer, "while (", loop->value, ");\n");
        return;
    }
    start_line(printer, is_for ? "for (" : "while (");
    if (loop->start.count) {
        Statement start = *loop->start.items[0];
        if (start.kind == STATEMENT_ASSIGN && !map_find(printer->namings, start.target->variable))
            start.variable = start.target->variable;
        print_simple(printer, &start);
    }
    print_head(printer, is_for ? "; " : "", loop->value, is_for ? "; " : "");
    if (loop->step.count)
        print_simple(printer, loop->step.items[0]);
    put(printer, ") ");
    print_enclosed(printer, loop->body, "}\n");
    close_scope(printer, outer);
}

static void print_branch(Printer *printer, const Statement *branch) {
    for (start_line(printer, "");; branch = branch->otherwise.items[0]) {
        Block rest = branch->otherwise;
        if (branch->origin.file)
            printer->output.source->origin = branch->origin;
        if (!branch->body.count && rest.count) {
            print_head(printer, "if (", unary(OP_NOT, branch->value), ") ");
            print_enclosed(printer, rest, "}\n");
            return;
        }
        print_head(printer, "if (", branch->value, ") ");
        print_enclosed(printer, branch->body, rest.count ? "} else " : "}\n");
        if (rest.count == 1 && rest.items[0]->kind == STATEMENT_IF)
            continue;
        if (rest.count)
            print_enclosed(printer, rest, "}\n");
        return;
    }
}

// C can neither assign nor clear a whole array, nor clear a struct. A NULL value clears.
static bool assign_in_c(const void *context, Expression *target, Expression *value, Block *out) {
    (void)context;
    if (target->type->kind == TYPE_ARRAY || (is_record(target->type) && !value))
        return false;
    assign(out, target, OP_NONE, value ? value : integer(0));
    return true;
}

// The first part of a `for` has room for only one declaration.
static Block with_start_outside(const Statement *loop) {
    Block block = {0};
    emit_all(&block, loop->start);
    emit(&block, *loop)->start = (Block){0};
    return block;
}

static void print_plain(Printer *printer, const Statement *statement) {
    static const char *const jumps[] = {"goto ", "break", "continue", "return"};
    start_line(printer, "");
    if (statement->kind >= STATEMENT_GOTO) {
        put(printer, jumps[statement->kind - STATEMENT_GOTO]);
        put(printer, statement->text ? statement->text : "");
        put(printer, statement->value ? " " : "");
        if (statement->value) // the last return of a function needs no mark, if the others have one
            (printer->indent > 1 ? print_choice : print_expression)(printer, statement->value,
                                                                    ASSIGNMENT_LEVEL);
    } else if (statement->kind == STATEMENT_LABEL) {
        print_head(printer, statement->text, NULL, ":");
    } else if (statement->kind == STATEMENT_CASE) {
        print_head(printer, statement->value ? "case " : "default", statement->value, ":");
    } else if (statement->kind == STATEMENT_ASSERT) {
        print_head(printer, "_Static_assert(", statement->value, FORMAT(", %s)", statement->text));
    } else {
        print_simple(printer, statement);
    }
    put(printer, ";\n");
}

static void print_statement(Printer *printer, const Statement *statement) {
    StatementKind kind = statement->kind;
    if (statement->origin.file)
        printer->output.source->origin = statement->origin;
    if (kind == STATEMENT_BLOCK || kind == STATEMENT_SWITCH || statement->start.count > 1) {
        start_line(printer, "");
        if (kind == STATEMENT_SWITCH)
            print_head(printer, "switch (", statement->value, ") ");
        print_enclosed(printer,
                       statement->start.count ? with_start_outside(statement) : statement->body,
                       "}\n");
    } else if (kind == STATEMENT_LOOP || kind == STATEMENT_DO) {
        print_loop(printer, statement);
    } else if (kind == STATEMENT_IF) {
        print_branch(printer, statement);
    } else if (kind == STATEMENT_PRAGMA) {
        print_pragma(printer, statement);
    } else if (kind == STATEMENT_CLEAR ||
               (kind == STATEMENT_ASSIGN && statement->target->type->kind == TYPE_ARRAY)) {
        Block parts = {0};
        spell_out(assign_in_c, NULL, statement->target, statement->value, &parts);
        EACH (Statement, part, statements_in(parts))
            print_statement(printer, part);
    } else {
        print_plain(printer, statement);
    }
}

static bool is_bare_real(const Statement *statement) {
    const Variable *variable = statement->variable;
    return variable && variable->type == real_type() && !variable->origin.file &&
           !statement->target && !statement->value && !variable->is_accumulator;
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
        print_declaration(printer, block.items[i]);
        while (i + 1 < block.count && is_bare_real(block.items[i + 1]))
            put(printer, FORMAT(", %s", introduce(printer, block.items[++i]->variable, false)));
        put(printer, ";\n");
    }
    printer->indent--;
    close_scope(printer, outer);
}

void print_body(Output output, VariableList parameters, Block body, const Expression *result) {
    Printer printer = {.output = output};
    Block all = {0};
    emit_all(&all, body);
    if (result)
        emit(&all, (Statement){STATEMENT_RETURN, .value = (Expression *)result});
    reserve_names(&printer, all);
    EACH_ITEM (Variable, parameter, parameters)
        introduce(&printer, parameter, true);
    print_block(&printer, all);
    put(&printer, "}\n");
}

// File scope

// What the library's macros call in place of the function. It names each parameter, since OpenCL C
// has no variadic macros, and NVIDIA's compiler holds to that.
static void print_callback(Output output, const Function *function) {
    const char *names = "x0";
    for (size_t i = 1; i < function->parameters.count; i++)
        names = FORMAT("%s, x%zu", names, i);
    source_printf(output.source, "#define %s_simrun_callback(%s) %s(%s, %s)\n",
                  function->device_name, names, function->device_name, names,
                  output.hidden_argument);
}

// PoCL loses a printf in a function that is not inlined, or crashes on it.
static void print_function(Output output, const Function *function, bool with_body) {
    Printer printer = {.output = output};
    bool is_apart = function->is_out_of_line && !output.unit->parsed.prints;
    output.source->origin = function->origin;
    source_printf(output.source, "%s%s\n", is_apart ? "static" : "SIMRUN_INLINE",
                  is_apart && function->attributes ? function->attributes : "");
    reserve_names(&printer, function->body);
    print_type_before(&printer, function->result, (Qualifiers){0});
    source_printf(output.source, "%s(", function->device_name);
    EACH_ITEM (Variable, parameter, function->parameters) {
        print_declarator(&printer, parameter->type, parameter->qualifiers,
                         introduce(&printer, parameter, false), NULL);
        put(&printer, ", ");
    }
    source_printf(output.source, "%s)", output.hidden_parameter);
    print_type_after(&printer, function->result);
    put(&printer, with_body ? " " : ";\n");
    if (with_body)
        print_enclosed(&printer, function->body, "}\n");
    else if (function->is_callback)
        print_callback(output, function);
}

static void print_struct(Printer *printer, const Type *type, bool with_members) {
    Source *source = printer->output.source;
    const char *word = type->kind == TYPE_UNION ? "union" : "struct",
               *name = type_name(printer, type);
    source->origin = type->origin;
    if (!with_members) {
        source_printf(source, "typedef %s %s %s;\n", word, name, name);
        return;
    }
    source_printf(source, "%s %s {%s\n", word, name, type->members.count ? "" : FILLER);
    for (size_t i = 0; i < type->members.count; i++) {
        const Member *member = &type->members.items[i];
        source->origin = member->origin;
        put(printer, "    ");
        print_declarator(printer, member->type, member->qualifiers, member->name, member->suffix);
        put(printer, ";\n");
    }
    source_printf(source, "}%s;\n", type->attributes ? type->attributes : "");
}

void print_tree(Output output, const Tree *tree) {
    Printer printer = {.output = output};
    for (int with_members = 0; with_members < 2; with_members++)
        EACH_ITEM (const Type, type, tree->structs)
            print_struct(&printer, type, with_members);
    EACH_ITEM (Function, function, tree->functions)
        print_function(output, function, false);
    EACH_ITEM (Statement, item, tree->items)
        if (item->function)
            print_function(output, item->function, true);
        else
            print_statement(&printer, item);
}

const char *expression_text(const Expression *expression) {
    Source source = source_new(workspace_arena());
    print_expression(&(Printer){.output.source = &source}, expression, ASSIGNMENT_LEVEL);
    return checked_text(source_finish(&source, workspace_error()));
}
