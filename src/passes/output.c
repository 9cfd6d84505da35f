#include "passes/output.h"

#include "passes/flow.h"

Output output_for(const Subject *subject, Source *source) {
    return (Output){subject->unit, source, FAULT_PARAMETER,
                    subject->is_for_reading ? NULL : FAULT_ARGUMENT};
}

static const Type *qualified(const Type *type, Set targets) {
    if (!is_address(type) || !holds(type, TYPE_POINTER))
        return type;
    if (type->kind == TYPE_ARRAY)
        return array_of(qualified(type->element, targets), type->length);
    const Variable *target = members_of(targets)[0];
    Qualifiers qualifiers = {.memory = type->target.memory};
    if (target)
        qualifiers = (Qualifiers){target->qualifiers.memory, .is_const = is_read_only(target)};
    return pointer_to(qualified(type->element, target ? flow_of(target)->targets : targets),
                      qualifiers);
}

static Expression *qualify_cast(Expression *node, void *context) {
    (void)context;
    if (node->kind == EXPRESSION_CAST)
        node->type = qualified(node->type, targets_of(node));
    return node;
}

void write_lowered(const Subject *subject, VariableList parameters, Block body,
                   const Expression *result, Source *source) {
    rewrite_block(body, qualify_cast, NULL);
    EACH (Variable, variable, members_of(block_declarations(body)))
        variable->type = qualified(variable->type, flow_of(variable)->targets);
    print_body(output_for(subject, source), parameters, body,
               result ? rewrite(result, qualify_cast, NULL) : NULL);
}
