// The codes of text labels follow the alphabet, which puts High before Low and Medium.
#include <math.h>

#include "base/text.h"
#include "lang/constants.h"
#include "passes/lints/lints.h"

typedef struct {
    const Subject *subject;
    Taint codes;   // its sources are Unordered
    Taint ordered; // arrays that are ORDERED, and pointers into them
    Map guards;    // comparisons that decide whether a subscript is taken
} Linter;

static const void *code_source(const Taint *taint, const Expression *node) {
    const Subject *subject = taint->context;
    if (!node->member || !data_member(subject, node) || is_record(innermost_type(node->type)))
        return NULL;
    for (; node->member || node->kind == EXPRESSION_INDEX; node = node->operands[0]) {
        const Mark *mark = node->member ? find_mark(node->member, "CATEGORY") : NULL;
        for (size_t i = 0; mark && i < subject->unordered.count; i++)
            if (strcmp(subject->unordered.items[i].size, written_name(mark->arguments.items[0])) ==
                0)
                return &subject->unordered.items[i];
    }
    return NULL;
}

static bool is_ordered(const Member *member) {
    return find_mark(member, "ORDERED") || find_mark(member, "POSITIVE_ORDERED");
}

static const void *ordered_source(const Taint *taint, const Expression *node) {
    (void)taint;
    return node->member && is_ordered(node->member) ? node->member : NULL;
}

// The first in the model's order whose codes reach the expression, or NULL.
static const Unordered *category_of(const Linter *linter, const Expression *expression) {
    Map sources =
        expression->type->kind == TYPE_INTEGER ? sources_of(&linter->codes, expression) : (Map){0};
    for (size_t i = 0; map_count(sources) && i < linter->subject->unordered.count; i++)
        if (map_find(sources, &linter->subject->unordered.items[i]))
            return &linter->subject->unordered.items[i];
    return NULL;
}

static _Noreturn void refuse_use(const Unordered *category, const Expression *code,
                                 const char *use) {
    enum { SHOWN = 6 };
    Text labels = {.arena = workspace_arena()};
    for (size_t i = 0; i < category->count && i < SHOWN; i++)
        text_printf(&labels, "%s\"%.40s\"", i ? ", " : "", category->labels[i]);
    text_printf(&labels, "%s", category->count > SHOWN ? ", ..." : "");
    give_up(code->origin,
            "%s %s, but the labels of %s have no stated order; sorted, they are %s. List them in "
            "their true order, as in CATEGORY(%s, \"first\", \"second\", \"third\"), or write "
            "CATEGORY(%s, SORTED) if that is the sorted one",
            quoted(code), use, category->size,
            checked_text(text_finish(&labels, workspace_error())), category->size, category->size);
}

// An argument may become a subscript inside the function.
static bool subscripts_by(const Linter *linter, Block block, const Unordered *category) {
    EACH (Expression, node, every_node(block)) {
        bool is_own_call = node->kind == EXPRESSION_CALL && node->callee->kind == FUNCTION_AUTHOR;
        bool moves_pointer = is_operator(node, OP_SUM) && is_address(node->type);
        if (node->kind == EXPRESSION_INDEX || is_own_call || moves_pointer)
            EACH (Expression, operand, node->operands)
                if (category_of(linter, operand) == category)
                    return true;
    }
    return false;
}

static const Unordered *compared_category(const Linter *linter, const Expression *node) {
    if (!is_operator(node, OP_ORDERING))
        return NULL;
    const Unordered *left = category_of(linter, node->operands[0]);
    return left ? left : category_of(linter, node->operands[1]);
}

static void note_guards(Linter *linter, const Expression *condition, Block guarded) {
    EACH (Expression, node, all_nodes(condition, NULL)) {
        const Unordered *category = compared_category(linter, node);
        if (category && subscripts_by(linter, guarded, category))
            map_set(&linter->guards, node, node);
    }
}

static bool jumps(const Statement *branch) {
    EACH (Statement, inner, all_statements(block_of((Statement *)branch)))
        if (inner->kind >= STATEMENT_GOTO)
            return true;
    return false;
}

// A branch that jumps guards what follows it.
static void find_guards(Linter *linter, const Function *function) {
    EACH (Statement, statement, every_statement(function->body))
        if (statement->kind == STATEMENT_IF || statement->kind == STATEMENT_LOOP)
            note_guards(linter, statement->value,
                        statement->kind == STATEMENT_IF && jumps(statement) ? function->body
                                                                            : block_of(statement));
    EACH (Expression, node, every_node(function->body))
        if (node->kind == EXPRESSION_CONDITIONAL || is_operator(node, OP_LOGICAL))
            note_guards(linter, node->operands[0],
                        block_of(MAKE(Statement, STATEMENT_EVALUATE, .value = node)));
}

// As g < G and g >= 0 do.
static bool only_validates(const Expression *comparison, const Unordered *category) {
    double left = constant_value(comparison->operands[0]),
           right = constant_value(comparison->operands[1]);
    bool is_strict = is_operator(comparison, OP_LESS | OP_GREATER);
    bool rises = is_operator(comparison, OP_LESS | OP_LESS_EQUAL);
    double bound = isnan(right) ? left : right;
    double first_above = bound + (is_strict != (rises != isnan(right)));
    return first_above <= 0 || first_above >= (double)category->count;
}

static void check_node(const Linter *linter, const Expression *node) {
    const Unordered *category = compared_category(linter, node);
    if (category && !map_find(linter->guards, node) && !only_validates(node, category))
        refuse_use(category, node, "compares labels by their order");
    if (node->kind != EXPRESSION_INDEX || node->type->kind != TYPE_REAL)
        return;
    category = category_of(linter, node->operands[1]);
    if (category && map_count(sources_of(&linter->ordered, node->operands[0])))
        refuse_use(category, node->operands[1], "subscripts an ORDERED field");
}

// An ORDERED field with an element for each label, or each gap between two, puts them in order by
// whatever way the codes reach it.
static void check_cut_points(const Subject *subject, const Member *member) {
    const Type *axis = member->type;
    while (axis->kind == TYPE_ARRAY && axis->element->kind == TYPE_ARRAY)
        axis = axis->element;
    if (!is_ordered(member) || !axis->length_as_written)
        return;
    EACH (Expression, node, all_nodes(axis->length_as_written, NULL))
        for (size_t i = 0; node->constant && i < subject->unordered.count; i++)
            if (strcmp(node->constant->name, subject->unordered.items[i].size) == 0)
                refuse_use(&subject->unordered.items[i], node,
                           FORMAT("gives the length of the ordered field %s", member->name));
}

// Only these take a code as a code.
static bool is_quantity(const Conversion *conversion) {
    const Expression *call = conversion->call;
    return holds(conversion->type, TYPE_REAL) ||
           (call && call->callee->kind == FUNCTION_LIBRARY &&
            (strstr(call->text, "_lpmf") || strstr(call->text, "cdf")) &&
            !is_call_of(call, "categorical_lpmf categorical_logit_lpmf"));
}

void lint_categories(const Subject *subject, ConversionList conversions) {
    Linter linter = {subject,
                     {code_source, subject, .passes_arithmetic = true},
                     .ordered.source = ordered_source};
    spread_taint(&linter.codes, subject->tree, conversions);
    spread_taint(&linter.ordered, subject->tree, conversions);
    for (size_t i = 0; i < conversions.count; i++) {
        const Conversion *conversion = &conversions.items[i];
        const Unordered *category =
            is_quantity(conversion) ? category_of(&linter, conversion->value) : NULL;
        if (category)
            refuse_use(category, conversion->value, "serves as a quantity here");
    }
    EACH_ITEM (Function, function, subject->tree->functions) {
        find_guards(&linter, function);
        EACH (Expression, node, every_node(function->body))
            check_node(&linter, node);
    }
    EACH_ITEM (const Type, type, subject->tree->structs)
        for (size_t i = 0; i < type->members.count; i++)
            check_cut_points(subject, &type->members.items[i]);
}
