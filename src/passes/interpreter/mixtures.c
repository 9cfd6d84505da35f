// Lets the caller choose one term of each mixture in the author's code, in place of their sum.
#include "passes/interpreter/nodes.h"

// Which of its `count` terms this call gives.
static size_t next_term(Interpreter *self, size_t count) {
    TermChoice *choice = self->choice;
    choice->widest = count > choice->widest ? count : choice->widest;
    size_t term = choice->calls++ == choice->odd_call ? choice->odd_term : choice->term;
    return term < count ? term : count - 1;
}

// `c` is the first term's weight, if there is one.
static Word run_pair(Node *node, Interpreter *self) {
    double a = RUN(node->a).real, b = RUN(node->b).real;
    if (node->c) {
        double weight = RUN(node->c).real;
        a += log(weight);
        b += log1p(-weight);
    }
    return (Word){next_term(self, 2) == 0 ? a : b};
}

static Word run_array(Node *node, Interpreter *self) {
    Word first = RUN(node->a);
    size_t count = (size_t)RUN(node->b).whole, stride = (size_t)node->value.whole;
    if (count == 0)
        return (Word){-INFINITY};
    first.whole += (int64_t)(next_term(self, count) * stride);
    return slot_load(SLOT_REAL, memory_at(self, first, stride));
}

static bool has_exponential(const Expression *term) {
    if (is_operator(term, OP_MULTIPLY | OP_DIVIDE))
        return has_exponential(term->operands[0]) || has_exponential(term->operands[1]);
    return is_call_of(term, "exp");
}

// Such as w * exp(a) + (1 - w) * exp(b), or 1 + exp(a).
static bool is_sum_of_exponentials(const Expression *sum) {
    TRY(is_operator(sum, OP_ADD) && sum->count == 2 && sum->type->kind == TYPE_REAL);
    EACH (Expression, term, sum->operands)
        if (has_exponential(term) || is_sum_of_exponentials(term))
            return true;
    return false;
}

static Word run_logarithm(Node *node, Interpreter *self) {
    return (Word){log(RUN(node->a).real)};
}

// It never takes an exponential, which would underflow far from its term's summit.
static Node *translate_logarithm(Interpreter *self, const Expression *value, const Type *type) {
    Expression *const *operands = value->operands;
    if (is_call_of(value, "exp"))
        return translate_as(self, operands[0], type);
    if (!has_exponential(value) && !is_sum_of_exponentials(value))
        return NODE(run_logarithm, translate_as(self, value, type));
    Node *left = translate_logarithm(self, operands[0], type);
    Node *right = translate_logarithm(self, operands[1], type);
    if (value->op == OP_ADD)
        return NODE(run_pair, left, right);
    return operator_node(self, left, value->op == OP_MULTIPLY ? OP_ADD : OP_SUBTRACT, right, type);
}

Node *translate_mixture(Interpreter *self, const Expression *call) {
    Expression *const *operands = call->operands;
    if (!self->choice || !is_in_authors_code(self))
        return NULL;
    if (is_call_of(call, "log") && is_sum_of_exponentials(operands[0]))
        return translate_logarithm(self, operands[0], call->type);
    if (is_call_of(call, "log1p") && has_exponential(operands[0]))
        return NODE(run_pair, constant_node(self, (Word){0}),
                    translate_logarithm(self, operands[0], call->type));
    if (is_call_of(call, "log1p_exp"))
        return NODE(run_pair, constant_node(self, (Word){0}),
                    translate_as(self, operands[0], call->type));
    if (!is_call_of(call, "log_mix log_sum_exp log_sum_exp_array"))
        return NULL;
    if (is_call_of(call, "log_sum_exp_array"))
        return NODE(run_array, translate_as(self, operands[0], value_type(operands[0])),
                    translate_as(self, operands[1], &int_type),
                    .value.whole = (int64_t)wide_size(call->type));
    Node *weight = call->count == 3 ? translate_as(self, *operands++, call->type) : NULL;
    return NODE(run_pair, translate_as(self, operands[0], call->type),
                translate_as(self, operands[1], call->type), weight);
}

void interpreter_choose_terms(Interpreter *self, TermChoice *choice) {
    self->choice = choice;
}
