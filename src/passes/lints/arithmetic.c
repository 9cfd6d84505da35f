// Whole-number arithmetic that was meant to be real.
#include <math.h>

#include "lang/constants.h"
#include "passes/lints/lints.h"

// A count of events is as much a datum as one from a file.
typedef struct {
    const Subject *subject;
    Map tallies; // the cells that such counts are kept in
} Observed;

static bool is_event(const Expression *node) {
    return is_operator(node, OP_COMPARISON | OP_LOGICAL | OP_NOT) || node->type == &bool_type ||
           is_call_of(node, "rng_bernoulli");
}

// As hits += x > 0, or hits++ within a branch. Whatever can also fall is a position, not a tally.
static Map find_tallies(const Tree *tree) {
    Map branched = {0}, tallies = {0}, falling = {0};
    EACH_ITEM (Function, function, tree->functions) {
        EACH (Statement, branch, every_statement(function->body))
            for (int arm = 0; arm < 2 && branch->kind == STATEMENT_IF; arm++)
                EACH_ITEM (Statement, inner, arm ? branch->otherwise : branch->body)
                    if (inner->kind == STATEMENT_EVALUATE)
                        map_set(&branched, inner->value, inner);
        EACH (Expression, node, every_node(function->body)) {
            bool changes = node->kind == EXPRESSION_ASSIGNMENT || node->kind == EXPRESSION_POSTFIX;
            const void *cell = changes && node->op ? cell_of(node->operands[0]) : NULL;
            if (!cell || node->type->kind != TYPE_INTEGER)
                continue;
            bool adds_one = node->count == 1 || is_literal(node->operands[1], 1);
            if (node->op != OP_ADD)
                map_set(&falling, cell, cell);
            else if (adds_one ? map_find(branched, node) != NULL : is_event(node->operands[1]))
                map_set(&tallies, cell, cell);
        }
    }
    const void *cell;
    for (size_t place = 0; (cell = map_next(falling, &place));)
        map_set(&tallies, cell, NULL);
    return tallies;
}

static const void *datum_source(const Taint *taint, const Expression *node) {
    const Observed *observed = taint->context;
    bool is_observed =
        (node->member && data_member(observed->subject, node)) ||
        ((node->member || node->variable) && map_find(observed->tallies, cell_of(node))) ||
        is_call_of(node, "rng_binomial rng_beta_binomial rng_poisson");
    return is_observed && innermost_type(node->type)->kind == TYPE_INTEGER ? taint : NULL;
}

static bool is_datum(const Taint *data, const Expression *expression) {
    return map_count(sources_of(data, expression)) > 0;
}

static bool is_of_literals(const Expression *expression) {
    EACH (Expression, node, all_nodes(expression, NULL))
        TRY(node->count || node->kind == EXPRESSION_NUMBER);
    return true;
}

static bool is_one_from(const Expression *next, const Expression *number) {
    return is_operator(next, OP_SUM) && is_literal(next->operands[1], 1) &&
           same_expression(next->operands[0], number);
}

// As n * (n - 1), which is even.
static bool multiplies_neighbours(const Expression *node) {
    return is_operator(node, OP_MULTIPLY) && (is_one_from(node->operands[0], node->operands[1]) ||
                                              is_one_from(node->operands[1], node->operands[0]));
}

// A counter may be divided into blocks, also by a datum, and so may a size: N / 2. But 1 / N is 0.
static bool loses_fraction(const Taint *data, const Expression *division) {
    const Expression *top = division->operands[0], *bottom = division->operands[1];
    double dividend = constant_value(top), divisor = constant_value(bottom);
    if (fabs(divisor) == 1 || dividend == 0 || (divisor == 2 && multiplies_neighbours(top)))
        return false;
    if (is_datum(data, top) || (!isnan(dividend) && is_datum(data, bottom)))
        return true;
    return is_of_literals(top) && (is_of_literals(bottom) ? fabs(fmod(dividend, divisor)) > 0
                                                          : fabs(dividend) < fabs(divisor));
}

static bool looks_like_power(const Expression *node) {
    const Expression *base = node->operands[0], *exponent = node->operands[1];
    while (exponent->kind == EXPRESSION_BINARY)
        exponent = exponent->operands[0];
    return word_among(exponent->text, "2 3 4") || word_among(base->text, "2 10");
}

// Looks through the arithmetic that takes a value on to the conversion.
static void check_value(const Taint *data, const Expression *node) {
    if (node->type->kind != TYPE_INTEGER)
        return;
    if (is_operator(node, OP_DIVIDE) && loses_fraction(data, node))
        give_up(
            node->origin,
            "%s divides whole numbers, so it loses its fraction before it becomes a real. Write "
            "(real)%s / %s to keep the fraction, or (int)(%s) to drop it",
            quoted(node),
            node->operands[0]->kind == EXPRESSION_BINARY && *quoted(node->operands[0]) != '('
                ? FORMAT("(%s)", quoted(node->operands[0]))
                : quoted(node->operands[0]),
            quoted(node->operands[1]), quoted(node));
    if (is_operator(node, OP_BIT_XOR) && looks_like_power(node))
        give_up(node->origin,
                "in C, ^ is no power; write pow(x, 2), or x * x. If bits are meant, "
                "write (int)(%s)",
                quoted(node));
    bool goes_on = is_operator(node, OP_SUM | OP_MULTIPLY | OP_DIVIDE | OP_NEGATE) ||
                   is_call_of(node, "min max clamp abs") || node->kind == EXPRESSION_SEQUENCE ||
                   node->kind == EXPRESSION_CONDITIONAL;
    for (size_t i = node->kind == EXPRESSION_CONDITIONAL; goes_on && i < node->count; i++)
        check_value(data, node->operands[i]);
}

void lint_arithmetic(const Subject *subject, ConversionList conversions) {
    Observed observed = {subject, find_tallies(subject->tree)};
    Taint data = {datum_source, &observed, .passes_arithmetic = true};
    spread_taint(&data, subject->tree, conversions);
    for (size_t i = 0; i < conversions.count; i++) {
        const Conversion *conversion = &conversions.items[i];
        if (holds(conversion->type, TYPE_REAL) &&
            !(conversion->call && is_call_of(conversion->call, "floor trunc")))
            check_value(&data, conversion->value);
    }
}
