#include "passes/stack.h"

#include "base/numbers.h"
#include "passes/subject.h"

// The parameters, the locals, and a variable for each compound literal.
static VariableList frame_of(const Function *function) {
    VariableList frame = {0};
    EACH_ITEM (Variable, parameter, function->parameters)
        PUSH(&frame, parameter);
    EACH (Statement, statement, every_statement(function->body))
        if (statement->variable)
            PUSH(&frame, statement->variable);
    EACH (Expression, node, every_node(function->body))
        if (node->kind == EXPRESSION_LITERAL)
            PUSH(&frame, MAKE(Variable, "this literal", node->type, .origin = node->origin));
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
