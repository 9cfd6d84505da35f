// The operators and conversions, on single numbers.
#include "passes/interpreter/nodes.h"

bool rounds_type(const Interpreter *self, const Type *type) {
    return self->rounds && type->kind == TYPE_REAL && type->bytes == sizeof(float);
}

static Word truth(bool holds) {
    return (Word){.whole = holds};
}

static Word run_real_of_whole(Node *node, Interpreter *self) {
    int64_t whole = RUN(node->a).whole;
    return real_result(node, node->is_unsigned ? (double)(uint64_t)whole : (double)whole);
}

static Word run_rounding(Node *node, Interpreter *self) {
    return real_result(node, RUN(node->a).real);
}

// OpenCL leaves open what a real outside the type's range becomes.
static Word run_whole_of_real(Node *node, Interpreter *self) {
    double real = RUN(node->a).real;
    return cut_to(node->slot, fabs(real) < 0x1p63 ? (int64_t)real : 0);
}

static Word run_cut(Node *node, Interpreter *self) {
    return cut_to(node->slot, RUN(node->a).whole);
}

Node *convert_node(Interpreter *self, Node *value, const Type *from, const Type *to) {
    if (to == &bool_type && from != to)
        return operator_node(self, value, OP_NOT_EQUAL, constant_node(self, (Word){0}), from);
    if (!is_number(to) || same_type(from, to))
        return value;
    bool rounds = rounds_type(self, to);
    if (to->kind == TYPE_REAL && from->kind == TYPE_REAL)
        return rounds ? NODE(run_rounding, value, .rounds = true) : value;
    if (to->kind == TYPE_REAL)
        return NODE(run_real_of_whole, value, .rounds = rounds, .is_unsigned = is_unsigned(from));
    return NODE(from->kind == TYPE_REAL ? run_whole_of_real : run_cut, value, .slot = slot_of(to));
}

// C leaves the order of operands open, so the left one is read first by name.
#define OPERATOR(name, Type, member, result)                               \
    static Word name(Node *node, Interpreter *self) {                      \
        Type a = (Type)RUN(node->a).member, b = (Type)RUN(node->b).member; \
        return result;                                                     \
    }

bool compares(Operator op, bool is_less, bool is_equal, bool is_greater) {
    return (is_less && op & (OP_LESS | OP_LESS_EQUAL)) ||
           (is_greater && op & (OP_GREATER | OP_GREATER_EQUAL)) ||
           op & (is_equal ? OP_EQUAL | OP_LESS_EQUAL | OP_GREATER_EQUAL : OP_NOT_EQUAL);
}

static uint64_t divide(const Node *node, uint64_t a, uint64_t b) {
    if (b == 0 || (!node->is_unsigned && (int64_t)b == -1))
        return b && node->op == OP_DIVIDE ? -a : 0;
    if (node->is_unsigned)
        return node->op == OP_DIVIDE ? a / b : a % b;
    return (uint64_t)(node->op == OP_DIVIDE ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

static uint64_t whole_result(const Node *node, uint64_t a, uint64_t b) {
    unsigned shift = b & (node->slot == SLOT_LONG ? 63 : 31);
    switch (node->op) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_BIT_AND:
        return a & b;
    case OP_BIT_OR:
        return a | b;
    case OP_BIT_XOR:
        return a ^ b;
    case OP_SHIFT_LEFT:
        return a << shift;
    case OP_SHIFT_RIGHT:
        return node->is_unsigned ? a >> shift : (uint64_t)((int64_t)a >> shift);
    default:
        return divide(node, a, b);
    }
}

// clang-format off
OPERATOR(run_add, double, real, real_result(node, a + b))
OPERATOR(run_subtract, double, real, real_result(node, a - b))
OPERATOR(run_multiply, double, real, real_result(node, a * b))
OPERATOR(run_divide, double, real, real_result(node, a / b))
OPERATOR(run_compare_reals, double, real, truth(compares(node->op, a < b, a == b, a > b)))
OPERATOR(run_compare_signed, int64_t, whole, truth(compares(node->op, a < b, a == b, a > b)))
OPERATOR(run_compare_unsigned, uint64_t, whole, truth(compares(node->op, a < b, a == b, a > b)))
OPERATOR(run_whole, uint64_t, whole, cut_to(node->slot, (int64_t)whole_result(node, a, b)))
OPERATOR(run_pointer_plus, uint64_t, whole, cut_to(SLOT_LONG, (int64_t)(a + b * (uint64_t)node->value.whole)))
// clang-format on

static Run *real_operator(Operator op) {
    return op == OP_ADD        ? run_add
           : op == OP_SUBTRACT ? run_subtract
           : op == OP_MULTIPLY ? run_multiply
           : op == OP_DIVIDE   ? run_divide
                               : run_compare_reals;
}

Node *operator_node(Interpreter *self, Node *left, Operator op, Node *right, const Type *type) {
    Run *run = type->kind == TYPE_REAL ? real_operator(op)
               : !(op & OP_COMPARISON) ? run_whole
               : is_unsigned(type)     ? run_compare_unsigned
                                       : run_compare_signed;
    return NODE(run, left, right, .slot = slot_of(type), .rounds = rounds_type(self, type),
                .is_unsigned = is_unsigned(type), .op = op);
}

Node *pointer_plus(Interpreter *self, Node *pointer, Node *count, int64_t wide_stride) {
    return NODE(run_pointer_plus, pointer, count, .value.whole = wide_stride);
}

static Word run_accumulate(Node *node, Interpreter *self) {
    double term = node->op == OP_ADD ? RUN(node->b).real : -RUN(node->b).real;
    char *memory = memory_at(self, RUN(node->a), sizeof(Word));
    Sum *sum = node->sum;
    double exact = slot_load(SLOT_REAL, memory).real + term;
    Word total = self->compensates && sum->is_local ? (Word){exact} : real_result(node, exact);
    sum->terms++;
    sum->added += fabs(term);
    sum->lost += fabs(total.real - exact);
    slot_put(SLOT_REAL, memory, total);
    return total;
}

Node *accumulate_node(Interpreter *self, Node *place, const Expression *target, Operator op,
                      Node *term) {
    bool is_local = target->variable && self->routine->function->kind == FUNCTION_AUTHOR;
    Sum *sum = MAKE(Sum, .is_local = is_local, .origin = target->origin);
    PUSH(&self->sums, sum);
    return NODE(run_accumulate, place, term, .rounds = rounds_type(self, target->type), .op = op,
                .sum = sum);
}
