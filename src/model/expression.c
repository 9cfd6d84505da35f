#include "model/expression.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "model/reader_limits.h"

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
    bool keeps_whole;
} functions[] = {
    {"abs", fabs, NULL, true},     {"min", NULL, fmin, true},     {"max", NULL, fmax, true},
    {"fabs", fabs, NULL, false},   {"fmin", NULL, fmin, false},   {"fmax", NULL, fmax, false},
    {"sqrt", sqrt, NULL, false},   {"cbrt", cbrt, NULL, false},   {"pow", NULL, pow, false},
    {"exp", exp, NULL, false},     {"exp2", exp2, NULL, false},   {"expm1", expm1, NULL, false},
    {"log", log, NULL, false},     {"log2", log2, NULL, false},   {"log10", log10, NULL, false},
    {"log1p", log1p, NULL, false}, {"sin", sin, NULL, false},     {"cos", cos, NULL, false},
    {"tan", tan, NULL, false},     {"asin", asin, NULL, false},   {"acos", acos, NULL, false},
    {"atan", atan, NULL, false},   {"atan2", NULL, atan2, false}, {"sinh", sinh, NULL, false},
    {"cosh", cosh, NULL, false},   {"tanh", tanh, NULL, false},   {"floor", floor, NULL, false},
    {"ceil", ceil, NULL, false},   {"round", round, NULL, false}, {"trunc", trunc, NULL, false},
    {"fmod", NULL, fmod, false},   {"hypot", NULL, hypot, false}, {"tgamma", tgamma, NULL, false},
    {"erf", erf, NULL, false},
};

// From the loosest to the tightest.
static const char *const operators[] = {"||",    "&&",        "|",     "^",   "&",
                                        "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};

static bool read_conditional(Evaluator *evaluator, Value *value);
static bool read_unary(Evaluator *evaluator, Value *value);

static bool at_one_of(const Evaluator *evaluator, const char *words) {
    return evaluator->next < evaluator->tokens.count &&
           word_among(evaluator->tokens.items[evaluator->next].text, words);
}

static bool take(Evaluator *evaluator, const char *text) {
    bool found = at_one_of(evaluator, text);
    evaluator->next += found;
    return found;
}

static bool refuse_next(const Evaluator *evaluator) {
    bool at_end = evaluator->next == evaluator->tokens.count;
    Token token = evaluator->tokens.items[evaluator->next - at_end];
    return refuse(evaluator->err, token.origin, "the expression %s '%s'",
                  at_end ? "breaks off after" : "has no place for", token.text);
}

static bool expect(Evaluator *evaluator, const char *text) {
    return take(evaluator, text) || refuse_next(evaluator);
}

// Arithmetic that goes wrong does no harm in an operand that is skipped.
static bool refuse_arithmetic(const Evaluator *evaluator, const Token *at, const char *problem) {
    return evaluator->skipping ||
           refuse(evaluator->err, at->origin, "'%s' %s here", at->text, problem);
}

static bool is_hexadecimal(const char *text) {
    return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

bool token_is_whole_number(const Token *token) {
    return token->kind == TOKEN_NUMBER &&
           !strpbrk(token->text, is_hexadecimal(token->text) ? ".pP" : ".eE'");
}

static bool read_number(const Evaluator *evaluator, const Token *token, Value *value) {
    const char *text = token->text;
    char *end;
    bool valid;
    if (text[0] == '\'') {
        *value = whole_value(evaluator->literal, text[1]);
        valid = strlen(text) == 3;
    } else if (token_is_whole_number(token)) {
        errno = 0;
        int64_t whole = strtoll(text, &end, 0);
        *value = whole_value(*end || whole > INT32_MAX ? VALUE_LONG : evaluator->literal, whole);
        valid = !errno && !end[strspn(end, "uUlL")];
    } else {
        *value = real_value(strtod(text, &end));
        valid = !*end || word_among(end, "f F");
    }
    return valid || refuse(evaluator->err, token->origin, "cannot read the number %s", text);
}

static bool convert(const Evaluator *evaluator, const Token *at, ValueType type, Value *value) {
    if (type == VALUE_REAL) {
        *value = real_value(value->real);
        return true;
    }
    if (!(fabs(value->real) < (type == VALUE_INT ? 0x1p31 : 0x1p63)))
        return refuse_arithmetic(evaluator, at, "overflows");
    *value = whole_value(type, value->type == VALUE_REAL ? (int64_t)value->real : value->whole);
    return true;
}

static ValueType common_type(Value a, Value b) {
    return a.type > b.type ? a.type : b.type;
}

// call = NAME "(" conditional ("," conditional)? ")"
static bool read_call(Evaluator *evaluator, const Token *name, Value *value) {
    size_t i = 0;
    while (i < LENGTH(functions) && !token_is(name, functions[i].name))
        i++;
    if (i == LENGTH(functions) || token_is_own(name))
        return refuse(evaluator->err, name->origin,
                      "a constant expression cannot call '%s', only common built-in functions such "
                      "as sqrt and log",
                      name->text);
    Value first, second = {0};
    TRY(read_conditional(evaluator, &first));
    if (functions[i].of_two)
        TRY(expect(evaluator, ",") && read_conditional(evaluator, &second));
    TRY(expect(evaluator, ")"));
    *value = real_value(functions[i].of_two ? functions[i].of_two(first.real, second.real)
                                            : functions[i].of_one(first.real));
    return !functions[i].keeps_whole || convert(evaluator, name, common_type(first, second), value);
}

// group = TYPE ")" unary | conditional ")"
static bool read_group(Evaluator *evaluator, Value *value) {
    if (!at_one_of(evaluator, "int uint long ulong size_t real float double"))
        return read_conditional(evaluator, value) && expect(evaluator, ")");
    const Token *type = &evaluator->tokens.items[evaluator->next++];
    TRY(expect(evaluator, ")") && read_unary(evaluator, value));
    if (word_among(type->text, "real float double"))
        return convert(evaluator, type, VALUE_REAL, value);
    return convert(evaluator, type, token_is(type, "int") ? VALUE_INT : VALUE_LONG, value);
}

static bool compare(const char *symbol, Value a, Value b) {
    bool is_real = common_type(a, b) == VALUE_REAL;
    bool less = is_real ? a.real < b.real : a.whole < b.whole;
    bool greater = is_real ? a.real > b.real : a.whole > b.whole;
    bool equal = is_real ? a.real == b.real : a.whole == b.whole;
    if (symbol[0] == '!')
        return !equal;
    return (symbol[0] == '<' && less) || (symbol[0] == '>' && greater) ||
           (symbol[1] == '=' && equal);
}

static bool apply_real(const Evaluator *evaluator, const Token *symbol, Value *a, Value b) {
    switch (symbol->text[0]) {
    case '+':
        *a = real_value(a->real + b.real);
        return true;
    case '-':
        *a = real_value(a->real - b.real);
        return true;
    case '*':
        *a = real_value(a->real * b.real);
        return true;
    case '/':
        *a = real_value(a->real / b.real);
        return true;
    default:
        return refuse_arithmetic(evaluator, symbol, "needs whole numbers");
    }
}

// Returns whether there is no result.
static bool apply_whole(char symbol, int64_t a, int64_t b, int64_t *result) {
    switch (symbol) {
    case '+':
        return __builtin_add_overflow(a, b, result);
    case '-':
        return __builtin_sub_overflow(a, b, result);
    case '*':
        return __builtin_mul_overflow(a, b, result);
    case '<':
        return b < 0 || b > 62 || __builtin_mul_overflow(a, (int64_t)1 << b, result);
    case '>':
        *result = a >> (b & 63);
        return b < 0 || b > 63;
    case '/':
    case '%':
        if (b == 0 || (a == INT64_MIN && b == -1))
            return true;
        *result = symbol == '/' ? a / b : a % b;
        return false;
    case '&':
        *result = a & b;
        return false;
    default:
        *result = symbol == '|' ? a | b : a ^ b;
        return false;
    }
}

static bool apply(const Evaluator *evaluator, const Token *symbol, Value *a, Value b) {
    ValueType type = common_type(*a, b);
    if (word_among(symbol->text, "== != < > <= >=")) {
        *a = whole_value(evaluator->literal, compare(symbol->text, *a, b));
        return true;
    }
    if (type == VALUE_REAL)
        return apply_real(evaluator, symbol, a, b);
    int64_t result = 0;
    if (apply_whole(symbol->text[0], a->whole, b.whole, &result) ||
        (type == VALUE_INT && result != (int32_t)result))
        return refuse_arithmetic(evaluator, symbol, b.whole ? "overflows" : "divides by zero");
    *a = whole_value(type, result);
    return true;
}

static bool apply_prefix(const Evaluator *evaluator, const Token *symbol, Value *value) {
    if (token_is(symbol, "!"))
        *value = whole_value(evaluator->literal, value->real == 0);
    if (token_is(symbol, "!") || token_is(symbol, "+"))
        return true;
    // -x is x * -1, and ~x is x ^ -1.
    Token binary = {.text = token_is(symbol, "-") ? "*" : "^", .origin = symbol->origin};
    return apply(evaluator, &binary, value, whole_value(VALUE_INT, -1));
}

// term = NUMBER | call | NAME | "(" group | ("+" | "-" | "!" | "~") unary
static bool read_term(Evaluator *evaluator, Value *value) {
    if (evaluator->next == evaluator->tokens.count)
        return refuse_next(evaluator);
    const Token *token = &evaluator->tokens.items[evaluator->next];
    if (token->kind != TOKEN_NUMBER && token->kind != TOKEN_NAME &&
        !word_among(token->text, "( + - ! ~"))
        return refuse_next(evaluator);
    evaluator->next++;
    if (token->kind == TOKEN_NUMBER)
        return read_number(evaluator, token, value);
    if (token->kind == TOKEN_NAME)
        return take(evaluator, "(") ? read_call(evaluator, token, value)
                                    : evaluator->read_name(evaluator, token, value);
    if (token_is(token, "("))
        return read_group(evaluator, value);
    return read_unary(evaluator, value) && apply_prefix(evaluator, token, value);
}

static bool read_nested(Evaluator *evaluator, bool (*read)(Evaluator *, Value *), Value *value) {
    if (evaluator->depth >= MAX_NESTING || ++evaluator->terms > MAX_EXPRESSION_TERMS)
        return refuse(evaluator->err, evaluator->tokens.items[0].origin,
                      "this expression depends on itself, or is past the limit of %d levels or %d "
                      "terms",
                      MAX_NESTING, MAX_EXPRESSION_TERMS);
    evaluator->depth++;
    bool ok = read(evaluator, value);
    evaluator->depth--;
    return ok;
}

static bool read_unary(Evaluator *evaluator, Value *value) {
    return read_nested(evaluator, read_term, value);
}

// binary(level) = binary(level + 1) (OPERATOR binary(level + 1))*
static bool read_binary(Evaluator *evaluator, size_t level, Value *value) {
    if (level == LENGTH(operators))
        return read_unary(evaluator, value);
    TRY(read_binary(evaluator, level + 1, value));
    while (at_one_of(evaluator, operators[level])) {
        const Token *symbol = &evaluator->tokens.items[evaluator->next++];
        bool is_logical = word_among(symbol->text, "&& ||"), left = value->real != 0;
        bool decided = is_logical && left == token_is(symbol, "||"), outer = evaluator->skipping;
        Value right;
        evaluator->skipping |= decided;
        TRY(read_binary(evaluator, level + 1, &right));
        evaluator->skipping = outer;
        if (is_logical)
            *value = whole_value(evaluator->literal, decided ? left : right.real != 0);
        else
            TRY(apply(evaluator, symbol, value, right));
    }
    return true;
}

// conditional = binary ("?" conditional ":" conditional)?
static bool read_conditional(Evaluator *evaluator, Value *value) {
    TRY(read_binary(evaluator, 0, value));
    if (!at_one_of(evaluator, "?"))
        return true;
    const Token *question = &evaluator->tokens.items[evaluator->next++];
    bool holds = value->real != 0, outer = evaluator->skipping;
    Value yes, no;
    evaluator->skipping = outer || !holds;
    TRY(read_nested(evaluator, read_conditional, &yes) && expect(evaluator, ":"));
    evaluator->skipping = outer || holds;
    TRY(read_nested(evaluator, read_conditional, &no));
    evaluator->skipping = outer;
    *value = holds ? yes : no;
    return convert(evaluator, question, common_type(yes, no), value);
}

bool expression_check_length(TokenRange tokens, Error *err) {
    return tokens.count <= MAX_EXPRESSION_TERMS ||
           refuse(err, tokens.items[0].origin, "this expression is past the limit of %d terms",
                  MAX_EXPRESSION_TERMS);
}

bool expression_evaluate(Evaluator *evaluator, TokenRange tokens, Value *value) {
    TokenRange outer = evaluator->tokens;
    size_t outer_next = evaluator->next;
    evaluator->tokens = tokens;
    evaluator->next = 0;
    TRY(read_conditional(evaluator, value));
    if (evaluator->next < tokens.count)
        return refuse_next(evaluator);
    evaluator->tokens = outer;
    evaluator->next = outer_next;
    return true;
}
