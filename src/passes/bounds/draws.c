#include "passes/bounds/draws.h"

#include <float.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "lang/constants.h"
#include "passes/bounds/bounds.h"
#include "passes/meetings.h"

// Arguments within these are valid in either precision, also where subnormal numbers are 0.
#define FINITE \
    { -FLT_MAX / 2, FLT_MAX / 2 }
#define SCALE \
    { 0, FLT_MAX }
#define POSITIVE \
    { 2 * FLT_MIN, FLT_MAX }
#define CHANCE \
    { 0, 1 }
#define MEAN \
    { 0, 0x1p30 }
#define ANY \
    { -INFINITY, INFINITY }

typedef struct {
    const char *names;
    const char *needs;
    const char *reported[DRAW_VALUES]; // the values that the library leaves in the stream
    Range safe[DRAW_VALUES];           // for each of them; the first are the arguments
} Rule;

static const Rule rules[] = {
    {"rng_int", "n of at least 1", {"n"}, {{1, INT32_MAX}}},
    {"rng_uniform", "finite ends with alpha at most beta", {"alpha", "beta"}, {FINITE, FINITE}},
    {"rng_normal rng_lognormal rng_cauchy rng_logistic rng_double_exponential",
     "a number for mu, and a finite sigma of at least 0",
     {"mu", "sigma"},
     {FINITE, SCALE}},
    {"rng_gumbel",
     "a number for mu, and a finite beta of at least 0",
     {"mu", "beta"},
     {FINITE, SCALE}},
    {"rng_von_mises",
     "a number for mu, and a finite kappa of at least 0",
     {"mu", "kappa"},
     {FINITE, SCALE}},
    {"rng_skew_normal",
     "a number for xi, a finite omega of at least 0, and a finite alpha",
     {"xi", "omega", "alpha"},
     {FINITE, SCALE, FINITE}},
    {"rng_pareto", "y_min and alpha finite and above 0", {"y_min", "alpha"}, {POSITIVE, POSITIVE}},
    {"rng_chi_square", "a finite nu above 0", {"nu"}, {POSITIVE}},
    {"rng_student_t",
     "a finite nu above 0, a number for mu, and a finite sigma of at least 0",
     {"nu", "mu", "sigma"},
     {POSITIVE, FINITE, SCALE}},
    {"rng_exponential", "a rate beta above 0", {"beta"}, {POSITIVE}},
    {"rng_weibull",
     "a finite alpha above 0, and a finite sigma of at least 0",
     {"alpha", "sigma"},
     {POSITIVE, SCALE}},
    {"rng_gamma",
     "a finite alpha above 0, and a rate beta above 0",
     {"alpha", "beta"},
     {POSITIVE, POSITIVE}},
    {"rng_inv_gamma",
     "a finite alpha above 0, and a finite beta of at least 0",
     {"alpha", "beta"},
     {POSITIVE, SCALE}},
    {"rng_beta", "alpha and beta finite and above 0", {"alpha", "beta"}, {POSITIVE, POSITIVE}},
    {"rng_bernoulli", "theta from 0 to 1", {"theta"}, {CHANCE}},
    {"rng_bernoulli_logit", "a number for alpha", {"alpha"}, {FINITE}},
    {"rng_binomial",
     "n of at least 0, and theta from 0 to 1",
     {"n", "theta"},
     {{0, INT32_MAX}, CHANCE}},
    {"rng_binomial_logit",
     "n of at least 0, and a number for alpha",
     {"n", "alpha"},
     {{0, INT32_MAX}, FINITE}},
    {"rng_beta_binomial",
     "n of at least 0, and alpha and beta finite and above 0",
     {"n", "alpha", "beta"},
     {{0, INT32_MAX}, POSITIVE, POSITIVE}},
    {"rng_poisson", "lambda from 0 to 2^30, for the count to fit an int", {"lambda"}, {MEAN}},
    {"rng_poisson_log",
     "alpha of at most 20.79, for the count to fit an int",
     {"alpha"},
     {{-FLT_MAX, 20.79}}},
    {"rng_neg_binomial_2",
     "mu of at least 0, a finite phi above 0, and a drawn rate of at most 2^30",
     {"mu", "phi", "drawn rate"},
     {SCALE, POSITIVE, MEAN}},
    {"rng_neg_binomial_2_log",
     "a number for eta, a finite phi above 0, and a drawn rate of at most 2^30",
     {"eta", "phi", "drawn rate"},
     {FINITE, POSITIVE, MEAN}},
    {"rng_categorical",
     "chances of at least 0 that add up to 1 within 1e-4; divide them by their sum",
     {"n", "sum of theta", "least of theta"},
     {ANY, {1, 1}, CHANCE}},
    {"rng_categorical_logit",
     "no NaN in beta, and some element above -INFINITY",
     {"n", "greatest of beta"},
     {ANY, ANY}},
    {"rng_ordered_logistic rng_ordered_probit",
     "a number for eta, and cut points in increasing order",
     {"eta", "least gap between cut points"},
     {ANY, SCALE}},
    {"rng_multinomial",
     "trials of at least 0, and chances of at least 0 that add up to 1 within 1e-4",
     {"trials", "sum of theta", "least of theta"},
     {{0, INT32_MAX}, {1, 1}, CHANCE}},
    {"rng_multi_normal",
     "no NaN in mu, and a positive definite matrix",
     {"n", "sum of mu"},
     {ANY, ANY}},
    {"rng_multi_student_t",
     "no NaN in mu, a finite nu above 0, and a positive definite matrix",
     {"n", "sum of mu", "nu"},
     {ANY, ANY, POSITIVE}},
    {"rng_dirichlet", "every alpha finite and above 0", {"i", "alpha[i]"}, {ANY, POSITIVE}},
    {"rng_multi_normal_cholesky",
     "no NaN in mu or the factor, and a finite diagonal of at least 0",
     {"i", "mu[i]", "factor[i][i]"},
     {ANY, FINITE, SCALE}},
    {"rng_lkj_corr_cholesky", "a finite eta above 0", {"eta"}, {POSITIVE}},
};

// NULL unless the node is a draw with parameters.
static const Rule *rule_of(const Expression *node) {
    bool may_be = node->kind == EXPRESSION_CALL && node->count > 1 &&
                  node->callee->kind == FUNCTION_LIBRARY && strncmp(node->text, "rng_", 4) == 0;
    for (size_t i = 0; may_be && i < LENGTH(rules); i++)
        if (is_call_of(node, rules[i].names))
            return &rules[i];
    return NULL;
}

void list_draws(Subject *subject) {
    subject->draws.count = 0;
    EACH_ITEM (Function, function, subject->tree->functions)
        EACH (Expression, node, every_node(function->body))
            if (rule_of(node))
                REQUIRE(LIST_PUSH(subject->unit->arena, &subject->draws, ((Draw){.call = node}),
                                  workspace_error()));
}

bool makes_draws(const Function *function, const Map *among) {
    static const char pass;
    int *known = notes_on(among ? (const void *)among : &pass, function, sizeof *known);
    if (*known)
        return *known > 0;
    bool found = false;
    EACH (Expression, node, every_node(function->body))
        found = found || (node->callee && node->callee->kind == FUNCTION_AUTHOR
                              ? makes_draws(node->callee, among)
                              : rule_of(node) && (!among || map_find(*among, node)));
    *known = found ? 1 : -1;
    return found;
}

// A real whose range is known is not NaN. Nothing is known of arrays, nor of what a draw draws.
static bool are_valid(const Rule *rule, const Expression *call, const Abstract *arguments) {
    Range last = {0};
    TRY(call->count > DRAW_VALUES || !rule->reported[call->count - 1]);
    for (size_t i = 1; i < call->count; i++) {
        TRY(is_number(call->operands[i]->type));
        double constant = constant_value(call->operands[i]);
        Range range = isnan(constant) ? arguments[i].range : exactly(constant);
        TRY(is_within(range, rule->safe[i - 1]));
        TRY(i == 1 || !is_call_of(call, "rng_uniform") || last.high <= range.low);
        last = range;
    }
    return true;
}

void require_valid_draw(Prover *prover, const Expression *call, const Abstract *arguments) {
    const Rule *rule = rule_of(call);
    if (rule && prover->state.is_live && !prover->is_trial && !are_valid(rule, call, arguments))
        map_set(&prover->unproved.draws, call, rule);
}

Range draw_range(const Expression *call, const Abstract *arguments) {
    if (!rule_of(call))
        return call->type->range;
    Range last = arguments[call->count - 1].range;
    if (is_call_of(call, "rng_int") && last.low >= 1)
        return (Range){0, last.high - 1};
    double high = is_call_of(call, "rng_int rng_categorical rng_categorical_logit") ? last.high - 1
                  : is_call_of(call, "rng_bernoulli rng_bernoulli_logit")           ? 1
                  : is_call_of(call, "rng_ordered_logistic rng_ordered_probit")     ? last.high
                  : is_call_of(call, "rng_binomial rng_binomial_logit rng_beta_binomial")
                      ? arguments[1].range.high
                      : INT32_MAX;
    return (Range){0, fmax(high, 1)};
}

// Nothing that a draw gives can reach Data.
static bool is_fixed_bound(const Subject *subject, const Expression *bound) {
    EACH (Expression, node, all_nodes(bound, NULL))
        TRY(!node->callee && (!node->variable || (node->type->kind == TYPE_POINTER &&
                                                  node->type->element == subject->data)));
    return true;
}

// Lanes that meet within a loop must all stay in it.
bool may_be_cut_short(const Subject *subject, const Statement *loop) {
    TRY(loop->kind == STATEMENT_LOOP || loop->kind == STATEMENT_DO);
    return !(rising_counter(loop) && is_fixed_bound(subject, loop->value->operands[1])) &&
           !holds_meeting(loop);
}

// With the fewest digits, from 7 up, that keep it apart from the whole number next to it.
static const char *shown(double value) {
    if (isnan(value))
        return "NaN";
    const char *text = FORMAT("%.7g", value);
    for (int digits = 8; value != round(value) && strtod(text, NULL) == round(value); digits++)
        text = FORMAT("%.*g", digits, value);
    return text;
}

typedef struct {
    const Expression *call;
    const double *values;
} InvalidDraw;

static void refuse_draw(void *context) {
    const InvalidDraw *draw = context;
    const Rule *rule = rule_of(draw->call);
    const char *given = "";
    for (size_t i = 0; i < DRAW_VALUES && rule->reported[i]; i++)
        given =
            FORMAT("%s%s%s = %s", given, i ? ", " : "", rule->reported[i], shown(draw->values[i]));
    give_up(draw->call->origin, "invalid draw: %s has %s, but needs %s", draw->call->text, given,
            rule->needs);
}

// Unless a value is plainly out of its range, rounding or underflow may have made it invalid.
static bool may_be_rounding(const Rule *rule, const double *values) {
    const double margin = 2e-4;
    for (size_t i = 0; i < DRAW_VALUES && rule->reported[i]; i++)
        TRY(!isfinite(values[i]) || fabs(values[i]) > FLT_MAX / 2 ||
            (values[i] >= rule->safe[i].low - margin && values[i] <= rule->safe[i].high + margin));
    return true;
}

void explain_invalid_draw(const Subject *subject, size_t draw, const double *values, Error *err) {
    if (draw >= subject->draws.count) {
        fail(err, "the device reported an invalid draw that the model does not have");
        return;
    }
    const Expression *call = subject->draws.items[draw].call;
    if (!unit_run(subject->unit, false, refuse_draw, &(InvalidDraw){call, values}, err))
        err->status = STATUS_FAILED;
    if (may_be_rounding(rule_of(call), values))
        error_blame_single(err, "%s has invalid parameters in single", call->text);
}

void describe_draw(const Subject *subject, size_t draw, Text *text) {
    const Expression *call = subject->draws.items[draw].call;
    text_printf(text, "%s:%d: %s needs %s", call->origin.file, call->origin.line, call->text,
                rule_of(call)->needs);
}
