#include "passes/stack.h"

#include "base/numbers.h"
#include "lang/constants.h"
#include "passes/subject.h"

// What a call of the library takes for itself, as simrun/room.h does; or NULL.
static const Type *room_of(const Expression *call) {
    enum { USUAL_SIDE = 32, HMM_VECTORS = 131 };
    bool is_hmm = is_call_of(call, "hmm_marginal_adjoint");
    if (!is_hmm && !is_call_of(call, "multi_normal_lpdf multi_normal_lpdf_adjoint rng_multi_normal "
                                     "multi_student_t_lpdf multi_student_t_lpdf_adjoint "
                                     "rng_multi_student_t"))
        return NULL;
    size_t place = 3 + (call->text[0] == 'r') + (strstr(call->text, "student") != NULL);
    const Type *row = call->operands[is_hmm ? 1 : place - 1]->type->element;
    double given = constant_value(call->operands[place]);
    size_t side = given > 0 ? (size_t)given : row->kind == TYPE_ARRAY ? row->length : USUAL_SIDE;
    return array_of(real_type(), side * (is_hmm ? HMM_VECTORS : side + 2));
}

// The parameters, the locals, and a variable for each compound literal and each call's room.
static VariableList frame_of(const Function *function) {
    VariableList frame = {0};
    EACH_ITEM (Variable, parameter, function->parameters)
        PUSH(&frame, parameter);
    EACH (Statement, statement, every_statement(function->body))
        if (statement->variable)
            PUSH(&frame, statement->variable);
    EACH (Expression, node, every_node(function->body)) {
        const Type *room = room_of(node);
        if (room || node->kind == EXPRESSION_LITERAL)
            PUSH(&frame, MAKE(Variable, room ? node->text : "this literal",
                              room ? room : node->type, .origin = node->origin));
    }
    return frame;
}

static size_t capped_sum(size_t a, size_t b) {
    return min_size(a + b, (size_t)1 << 52);
}

size_t inlined_bytes(const Function *function) {
    static const char pass;
    size_t *known = notes_on(&pass, function, sizeof *known); // one more than the bytes
    if (*known)
        return *known - 1;
    size_t bytes = 0;
    VariableList frame = frame_of(function);
    EACH_ITEM (Variable, variable, frame)
        bytes = capped_sum(bytes, variable->type->bytes);
    EACH (Expression, node, every_node(function->body))
        if (node->callee && node->callee->kind == FUNCTION_AUTHOR)
            bytes = capped_sum(bytes, inlined_bytes(node->callee));
    *known = bytes + 1;
    return bytes;
}

typedef struct {
    const Tree *tree;
    double limit;
    Excess *excess;
} Request;

static void add_up(void *context) {
    const Request *request = context;
    double bytes = 0;
    EACH_ITEM (Function, function, request->tree->functions) {
        VariableList frame = frame_of(function);
        EACH_ITEM (Variable, variable, frame) {
            bytes += is_aggregate(variable->type) ? (double)variable->type->bytes : 0;
            if (bytes > request->limit) {
                *request->excess = (Excess){variable->name, variable->origin, bytes};
                return;
            }
        }
    }
}

bool find_stack_excess(const Subject *subject, double limit, Excess *excess, Error *err) {
    *excess = (Excess){0};
    return unit_run(subject->unit, false, add_up,
                    &(Request){&subject->unit->parsed.tree, limit, excess}, err);
}
