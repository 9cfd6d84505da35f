// Expressions, evaluated on what the prover knows.
#include "lang/constants.h"
#include "lang/limits.h"
#include "passes/bounds/draws.h"

static Abstract exact_value(double value) {
    return (Abstract){exactly(value), .is_whole = value == floor(value), .is_tight = true,
                      .is_stable = true};
}

// Near 2^64, doubles are too coarse to show that nothing wraps.
static Range fitted(Range range, const Type *type) {
    return is_within(range, type->range) && is_within(range, (Range){-0x1p53, 0x1p53})
               ? range
               : type->range;
}

static Abstract apply(Abstract a, const Type *left, Operator op, Abstract b, const Type *right,
                      const Type *type) {
    if (type->kind == TYPE_POINTER && !is_address(left))
        return apply(b, right, op, a, left, type);
    if (type->kind == TYPE_POINTER) {
        b.range = combine(exactly(0), op, b.range);
        return moved_pointer(a, b, type->element->bytes);
    }
    Abstract result = anything(type);
    result.is_stable = a.is_stable && b.is_stable;
    if (!is_number(left) || !is_number(right))
        return result;
    const Type *common = common_type(left, op & OP_SHIFT ? &int_type : right);
    a = converted(a, left, common);
    b = op & OP_SHIFT ? b : converted(b, right, common);
    result.is_whole = a.is_whole && b.is_whole && op & (OP_SUM | OP_MULTIPLY | OP_NEGATE);
    if (common->kind == TYPE_REAL || (op & OP_SHIFT && b.range.high >= 8 * (double)common->bytes)) {
        result.range = op & OP_COMPARISON ? (Range){0, 1} : result.range;
        return result;
    }
    Range range = combine(a.range, op, b.range);
    if (op == OP_MULTIPLY && is_within(range, fitted(range, type)))
        result.factor = is_exact(a.range) ? a.range.low : is_exact(b.range) ? b.range.low : 0;
    // As in a chequerboard's 2 * i % L, which is at most L - 2 if L is even.
    if (op == OP_REMAINDER && a.factor > 0 && is_exact(b.range) && b.range.low > 0 &&
        fmod(b.range.low, a.factor) == 0)
        range.high = fmin(range.high, b.range.low - a.factor);
    result.range = fitted(range, type);
    result.is_tight = is_within(range, result.range) &&
                      (is_exact(range) || (op & OP_SUM && a.is_tight && b.is_tight &&
                                           (is_exact(a.range) || is_exact(b.range))));
    result.contents = op & OP_SUM && is_exact(b.range) ? a.contents : NULL;
    return result;
}

// Conditions

static Operator opposite_of(Operator op) {
    return op == OP_EQUAL        ? OP_NOT_EQUAL
           : op == OP_NOT_EQUAL  ? OP_EQUAL
           : op == OP_LESS       ? OP_GREATER_EQUAL
           : op == OP_GREATER    ? OP_LESS_EQUAL
           : op == OP_LESS_EQUAL ? OP_GREATER
                                 : OP_LESS;
}

// The part of `own` that stands in this relation to some value of `other`.
static Range satisfying(Range own, Operator op, Range other, bool is_right) {
    if (op == OP_NOT_EQUAL)
        return (Range){own.low + (is_exact(other) && own.low == other.low),
                       own.high - (is_exact(other) && own.high == other.low)};
    if (op == OP_EQUAL)
        return overlap(own, other);
    double gap = op & (OP_LESS | OP_GREATER) ? 1 : 0;
    bool is_below = (op & (OP_LESS | OP_LESS_EQUAL)) ? !is_right : is_right;
    return overlap(own, is_below ? (Range){-INFINITY, other.high - gap}
                                 : (Range){other.low + gap, INFINITY});
}

// If `x + 1` lies in a range, x lies in its neighbour.
static void narrow_terms(Prover *prover, const Expression *side, Abstract value, Range range) {
    if (!value.is_stable || is_exact(value.range))
        return;
    narrow(prover, side, range);
    double shift = is_operator(side, OP_SUM) && is_number(side->operands[0]->type)
                       ? constant_value(side->operands[1])
                       : NAN;
    if (!isnan(shift) && is_within(range, side->type->range) &&
        !is_within(side->type->range, value.range))
        narrow(prover, side->operands[0],
               combine(range, side->op == OP_ADD ? OP_SUBTRACT : OP_ADD, exactly(shift)));
}

static void assume_relation(Prover *prover, const Expression *const *sides, const Abstract *values,
                            Operator op) {
    const Type *common = common_type(sides[0]->type, sides[1]->type);
    Range ranges[2];
    for (size_t i = 0; i < 2; i++)
        ranges[i] = converted(values[i], sides[i]->type, common).range;
    prover->state.is_live &= combine(ranges[0], op, ranges[1]).high > 0;
    for (size_t i = 0; i < 2 && prover->state.is_live && !has_effects(sides[1]); i++)
        narrow_terms(prover, sides[i], values[i], satisfying(ranges[i], op, ranges[1 - i], i));
}

static State branch_on_test(Prover *prover, const Expression *condition) {
    bool compares = is_operator(condition, OP_COMPARISON);
    const Expression *sides[] = {compares ? condition->operands[0] : condition,
                                 compares ? condition->operands[1] : integer(0)};
    Operator op = compares ? condition->op : OP_NOT_EQUAL;
    Abstract values[2];
    for (size_t i = 0; i < 2; i++)
        values[i] = evaluate_abstract(prover, sides[i]);
    State holds_true = copy_state(prover, prover->state);
    if (sides[0]->type->kind == TYPE_INTEGER && sides[1]->type->kind == TYPE_INTEGER) {
        assume_relation(prover, sides, values, opposite_of(op));
        State fails = prover->state;
        prover->state = holds_true;
        assume_relation(prover, sides, values, op);
        return fails;
    }
    if (is_null(sides[1]) && values[0].is_null)
        (op == OP_EQUAL ? &prover->state : &holds_true)->is_live = false;
    State fails = prover->state;
    prover->state = holds_true;
    return fails;
}

static State swap_state(Prover *prover, State other) {
    State old = prover->state;
    prover->state = other;
    return old;
}

State branch_on(Prover *prover, const Expression *condition) {
    State fails;
    if (!is_number(condition->type) || !is_operator(condition, OP_NOT | OP_LOGICAL)) {
        fails = branch_on_test(prover, condition);
    } else if (condition->op == OP_NOT) {
        fails = swap_state(prover, branch_on(prover, condition->operands[0]));
    } else if (condition->op == OP_AND) {
        fails = branch_on(prover, condition->operands[0]);
        join_state(prover, &fails, branch_on(prover, condition->operands[1]));
    } else {
        State early = swap_state(prover, branch_on(prover, condition->operands[0]));
        fails = branch_on(prover, condition->operands[1]);
        join_state(prover, &prover->state, early);
    }
    if (fails.is_live && prover->state.is_live)
        fails.is_certain = prover->state.is_certain = false;
    return fails;
}

// Where the choice is not known, both arms are taken.
static Abstract evaluate_choice(Prover *prover, const Expression *node) {
    bool is_conditional = node->kind == EXPRESSION_CONDITIONAL,
         was_certain = prover->state.is_certain;
    size_t jumps = prover->jumps;
    State states[] = {{0}, branch_on(prover, is_conditional ? node->operands[0] : node)};
    states[0] = prover->state;
    Abstract arms[] = {exact_value(1), exact_value(0)};
    for (size_t i = 0; is_conditional && i < 2; i++) {
        const Expression *arm = node->operands[1 + i];
        prover->state = states[i];
        arms[i] = converted(evaluate_abstract(prover, arm), arm->type, node->type);
        states[i] = prover->state;
    }
    Abstract value =
        states[0].is_live && states[1].is_live ? either(arms[0], arms[1]) : arms[states[1].is_live];
    value.is_stable = false;
    join_state(prover, &states[0], states[1]);
    prover->state = states[0];
    prover->state.is_certain = was_certain && jumps == prover->jumps;
    return value;
}

// Assignments

static Abstract evaluate_assignment(Prover *prover, const Expression *node) {
    const Expression *target = node->operands[0];
    const Type *type = target->type,
               *given = node->count == 2 ? node->operands[1]->type : &int_type;
    Abstract operand =
        node->count == 2 ? evaluate_abstract(prover, node->operands[1]) : exact_value(1);
    bool is_in_memory = !target->variable || !is_tracked(prover, target->variable);
    Abstract pointer = is_in_memory ? access_place(prover, target) : (Abstract){0};
    Abstract old = is_in_memory ? anything(type) : value_of(prover, target->variable);
    Abstract value = converted(operand, given, type);
    if (is_in_memory && type->kind == TYPE_INTEGER && node->op)
        old.range = load_cell(prover, pointer.cell, type);
    Range step = UNKNOWN_RANGE;
    if (node->op && (!is_in_memory || type->kind == TYPE_INTEGER)) {
        const Type *common = common_type(type, node->op & OP_SHIFT ? &int_type : given);
        value = converted(apply(old, type, node->op, operand, given, common), common, type);
    }
    if (node->op & OP_SUM && type->kind == TYPE_INTEGER && given->kind == TYPE_INTEGER)
        step = combine(exactly(0), node->op, operand.range);
    if (is_in_memory) {
        note_store(prover, pointer, qualifiers_of(target));
        store_cell(prover, pointer.cell, type, value.range, step);
        if (type->kind != TYPE_INTEGER || (target->member && target->member->suffix))
            return anything(type);
    } else {
        set_variable(prover, target->variable, value, step);
    }
    value = node->kind == EXPRESSION_POSTFIX ? old : value;
    value.is_stable = false;
    return value;
}

// Calls

static Abstract argument_named(const Expression *call, const Abstract *arguments,
                               const char *name) {
    for (size_t i = 0; i < call->count; i++)
        if (strcmp(call->callee->parameters.items[i]->name, name) == 0)
            return arguments[i];
    return (Abstract){.range = exactly(0)};
}

// See "Callbacks" in simrun/arrays.h.
static void run_callback(Prover *prover, const Expression *call, const Abstract *arguments,
                         size_t position) {
    const Type *prototype = call->callee->parameters.items[position]->type;
    const Function *callback = call->operands[position]->callee;
    Abstract passed[MAX_ARGUMENTS];
    for (size_t i = 0; i < prototype->members.count; i++) {
        const Member *member = &prototype->members.items[i];
        const Type *type = callback->parameters.items[i]->type;
        Range numbers = {0, argument_named(call, arguments, "count").range.high - 1};
        if (member->type->kind == TYPE_INTEGER)
            passed[i] = converted(
                (Abstract){.range = hull(numbers, argument_named(call, arguments, "self").range)},
                &int_type, type);
        else
            passed[i] = type->kind == TYPE_POINTER ? argument_named(call, arguments, member->name)
                                                   : anything(type);
    }
    bool was_certain = prover->state.is_certain;
    prover->state.is_certain = false;
    forget_cells(prover, NULL); // it runs any number of times
    run_function(prover, callback, passed);
    forget_cells(prover, NULL);
    prover->state.is_certain = was_certain;
}

// As lidar.beams, where the argument is a constant struct or a literal.
static Range member_range(const Expression *extent, const Expression *call) {
    size_t k = 0;
    while (call->callee->parameters.items[k] != extent->operands[0]->variable)
        k++;
    Expression *whole = call->operands[k];
    Expression *list = whole->variable                     ? whole->variable->initializer
                       : whole->kind == EXPRESSION_LITERAL ? whole->operands[0]
                                                           : NULL;
    Initials initials = list ? initials_of(whole, &list) : (Initials){0};
    double value = NAN;
    for (size_t i = 0; i < initials.items.count; i++)
        if (initials.items.items[i].place->member == extent->member)
            value = trunc(constant_value(*initials.items.items[i].value));
    return isnan(value) ? int_type.range : exactly(value);
}

// A negative length stands for none.
static Range extent_range(const Expression *extent, const Expression *call,
                          const Abstract *arguments) {
    if (!extent->variable && !extent->count)
        return exactly(extent->value.real);
    if (is_operator(extent, OP_MULTIPLY))
        return combine(extent_range(extent->operands[0], call, arguments), OP_MULTIPLY,
                       extent_range(extent->operands[1], call, arguments));
    Range range = extent->variable ? argument_named(call, arguments, extent->variable->name).range
                                   : member_range(extent, call);
    return (Range){fmax(range.low, 0), fmax(range.high, 0)};
}

static void check_pointer_argument(Prover *prover, const Expression *call, Abstract *arguments,
                                   size_t i) {
    const Function *callee = call->callee;
    const Variable *parameter = callee->parameters.count ? callee->parameters.items[i] : NULL;
    const Type *type = parameter ? parameter->type->element : call->operands[i]->type->element;
    if (parameter ? callee->is_macro && type == &void_type : !callee->extent)
        return;
    Range count = !parameter          ? exactly((double)callee->extent)
                  : parameter->extent ? extent_range(parameter->extent, call, arguments)
                                      : exactly(1);
    require_elements(prover, call, i, arguments[i], count, type);
    if (parameter && takes_rows(parameter, call->operands[i]))
        require_rows(prover, call, i, extent_range(parameter->extent->operands[0], call, arguments),
                     extent_range(parameter->extent->operands[1], call, arguments));
    if (call->outputs >> i & 1)
        note_store(prover, arguments[i], target_qualifiers(call->operands[i]));
    if (callee->kind == FUNCTION_AUTHOR) {
        bool is_proved = arguments[i].is_bounded && arguments[i].before >= 0 &&
                         arguments[i].after >= (double)type->bytes;
        arguments[i] = (Abstract){.is_bounded = true,
                                  .after = (double)type->bytes,
                                  .is_stable = true,
                                  .box = is_proved ? arguments[i].box : NULL};
    }
}

static Abstract library_result(const Expression *call, const Abstract *arguments) {
    Abstract result = anything(call->type);
    Range ranges[3] = {0};
    result.is_stable = is_call_of(call, "min max clamp abs");
    result.is_whole = result.is_stable || is_call_of(call, "fabs fmin fmax");
    for (size_t i = 0; i < call->count && i < 3; i++) {
        Abstract argument = converted(arguments[i], call->operands[i]->type, call->type);
        ranges[i] = argument.range;
        result.is_stable &= argument.is_stable;
        result.is_whole &= argument.is_whole;
    }
    result.is_whole |= is_call_of(call, "floor ceil round rint trunc");
    if (call->type->kind != TYPE_INTEGER)
        return result;
    result.range = strncmp(call->text, "rng_", 4) == 0
                       ? draw_range(call, arguments)
                       : fitted(call_range(call, ranges), call->type);
    return result;
}

static Abstract evaluate_call(Prover *prover, const Expression *call) {
    const Function *callee = call->callee;
    Abstract *arguments = allocate(call->count, sizeof *arguments);
    for (size_t i = 0; i < call->count; i++) {
        const Expression *operand = call->operands[i];
        arguments[i] = evaluate_abstract(prover, operand);
        if (callee->parameters.count)
            arguments[i] =
                converted(arguments[i], operand->type, callee->parameters.items[i]->type);
    }
    bool is_helper = callee->kind == FUNCTION_AUTHOR && !map_find(prover->hooks, callee);
    for (size_t i = 0; !is_helper && i < call->count; i++) {
        const Expression *operand = call->operands[i];
        if (call->outputs >> i & 1)
            forget_cells(prover, cell_as(arguments[i].cell, &void_type));
        if (is_address(operand->type) ||
            (callee->parameters.count && is_address(callee->parameters.items[i]->type)))
            check_pointer_argument(prover, call, arguments, i);
        if (operand->kind == EXPRESSION_FUNCTION && operand->callee->kind == FUNCTION_AUTHOR)
            run_callback(prover, call, arguments, i);
    }
    require_valid_draw(prover, call, arguments);
    return callee->kind == FUNCTION_AUTHOR ? run_function(prover, callee, arguments)
                                           : library_result(call, arguments);
}

// The rest

static Abstract evaluate_leaf(const Expression *node) {
    if (node->kind == EXPRESSION_STRING)
        return (Abstract){.is_bounded = true, .after = (double)strlen(string_value(node)) + 1};
    double value = constant_value(node);
    return fabs(value) < 0x1p53 ? exact_value(value) : anything(node->type);
}

static Abstract evaluate_place(Prover *prover, const Expression *node) {
    if (node->variable && is_tracked(prover, node->variable)) {
        Abstract value = value_of(prover, node->variable);
        value.is_stable = true;
        return value;
    }
    if (node->type->kind == TYPE_ARRAY)
        return array_value(prover, node);
    if (node->variable && node->variable->initializer && !isnan(constant_value(node)))
        return evaluate_leaf(node);
    Abstract pointer = access_place(prover, node);
    const Symbol *context = unit_symbol(prover->subject->unit->library, "Context");
    if (node->type->kind == TYPE_POINTER && node->member &&
        node->operands[0]->type == context->type)
        return (Abstract){.is_bounded = true,
                          .after = (double)node->type->element->bytes,
                          .cell = prover->trusts_context ? outside_cell() : NULL};
    return load_value(prover, node, pointer);
}

static Abstract evaluate_operands(Prover *prover, const Expression *node) {
    Abstract values[2] = {{.is_stable = true}, {.is_stable = true}};
    run_block(prover, node->statements);
    for (size_t i = 0; i < node->count; i++)
        values[i > 0] = evaluate_abstract(prover, node->operands[i]);
    const Type *first = node->count ? node->operands[0]->type : NULL;
    if (node->op && first)
        return apply(values[0], first, node->op, values[1], node->operands[node->count - 1]->type,
                     node->type);
    if (node->kind == EXPRESSION_LITERAL && node->type->kind == TYPE_ARRAY)
        return (Abstract){.is_bounded = true, .after = (double)node->type->bytes};
    values[0].is_stable &= node->kind == EXPRESSION_CAST;
    return first && (node->kind == EXPRESSION_CAST || node->kind == EXPRESSION_SEQUENCE)
               ? converted(values[0], first, node->type)
               : anything(node->type);
}

static Abstract evaluate_node(Prover *prover, const Expression *node) {
    if (is_place(node))
        return evaluate_place(prover, node);
    if (node->kind == EXPRESSION_ADDRESS)
        return address_value(prover, node->operands[0]);
    if (node->kind == EXPRESSION_CALL)
        return evaluate_call(prover, node);
    if (node->kind == EXPRESSION_ASSIGNMENT || node->kind == EXPRESSION_POSTFIX)
        return evaluate_assignment(prover, node);
    if ((node->kind == EXPRESSION_CONDITIONAL && node->operands[0]->type->kind != TYPE_VECTOR) ||
        (is_operator(node, OP_LOGICAL | OP_NOT) && is_number(node->type)))
        return evaluate_choice(prover, node);
    return node->count ? evaluate_operands(prover, node) : evaluate_leaf(node);
}

Abstract evaluate_abstract(Prover *prover, const Expression *expression) {
    if (!prover->state.is_live)
        return anything(expression->type);
    prover->depth++;
    spend(prover, 1);
    Abstract value = evaluate_node(prover, expression);
    prover->depth--;
    Range range = value.range;
    if (expression->type->kind == TYPE_INTEGER && value.is_stable && expression->count)
        value.range = apply_facts(prover, expression, range);
    value.is_tight &= is_within(range, value.range) || expression->type->kind != TYPE_INTEGER;
    if (map_find(prover->counts, expression))
        require_whole(prover, expression, value);
    return value;
}
