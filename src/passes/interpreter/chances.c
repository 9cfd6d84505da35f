// Finds a chance that is so near 1 that a float loses its complement, as in `u > exp(-rate * dt)`.
// A pilot is far too short to meet the rare event itself.
#include "passes/interpreter/nodes.h"

// A float is off by up to 0.3% of this.
static const double SMALLEST_COMPLEMENT = 1e-5;

// Of a test's evaluations. Where the chance varies, as in a Metropolis step, a few are near 1.
static const double FEWEST_NEAR_ONE = 0.25;

static Chance *new_chance(Interpreter *self, Origin origin) {
    Chance *chance = MAKE(Chance, .origin = origin);
    PUSH(&self->chances, chance);
    return chance;
}

static void note_chance(Chance *chance, double value) {
    chance->tests++;
    chance->near_one += value < 1 && value > 1 - SMALLEST_COMPLEMENT;
}

static Word run_uniform(Node *node, Interpreter *self) {
    Word uniform = RUN(node->a);
    self->last_uniform = uniform.real;
    return uniform;
}

static Word run_chance(Node *node, Interpreter *self) {
    Word chance = RUN(node->a);
    note_chance(node->chance, chance.real);
    return chance;
}

static Word run_test(Node *node, Interpreter *self) {
    double a = RUN(node->a).real, b = RUN(node->b).real;
    if (a == self->last_uniform || b == self->last_uniform)
        note_chance(node->chance, a == self->last_uniform ? b : a);
    return (Word){.whole = compares(node->op, a<b, a == b, a> b)};
}

Node *watch_result(Interpreter *self, const Expression *call, Node *result) {
    return is_in_authors_code(self) && is_call_of(call, "rng_uniform") && call->count == 1
               ? NODE(run_uniform, result)
               : result;
}

Node *watch_argument(Interpreter *self, const Expression *call, size_t position, Node *argument) {
    return is_in_authors_code(self) && is_call_of(call, "rng_bernoulli rng_binomial") &&
                   position + 1 == call->count
               ? NODE(run_chance, argument, .chance = new_chance(self, call->origin))
               : argument;
}

Node *watch_comparison(Interpreter *self, const Expression *expression, Node *comparison) {
    if (is_in_authors_code(self) && is_operator(expression, OP_ORDERING) &&
        comparison->slot == SLOT_REAL) {
        comparison->run = run_test;
        comparison->chance = new_chance(self, expression->origin);
    }
    return comparison;
}

Origin interpreter_chance_near_one(const Interpreter *self) {
    EACH_ITEM (Chance, chance, self->chances)
        if ((double)chance->near_one > FEWEST_NEAR_ONE * (double)chance->tests)
            return chance->origin;
    return (Origin){0};
}
