// Tells a kink, as in `s > k ? s - k : 0`, from a jump. Both arms of a branch are run with the two
// sides of its condition equal, and with an arbitrary number for everything else. Formulas that
// agree there are the same formula. NaN stands for what cannot be followed, and equals nothing.
#include <math.h>

#include "passes/flow.h"
#include "passes/tangent/influence.h"

typedef struct {
    Expression *expression;
    double value;
} Binding;

typedef LIST(Binding) Bindings;

typedef struct {
    BranchSite site;
    Expression *const *sides; // of the condition
    double meeting;           // the value of both
    Set changed;              // by either arm
    Bindings symbols;
} Proof;

typedef struct {
    Proof *proof;
    Bindings written;
} Arm;

static const Binding *find_binding(Bindings bindings, const Expression *expression) {
    for (size_t i = bindings.count; i-- > 0;)
        if (same_expression(bindings.items[i].expression, expression))
            return &bindings.items[i];
    return NULL;
}

// From 1 to 3, with no simple relation between any two.
static double arbitrary(double seed) {
    return 2 + sin(exp(1) * seed + 0.5);
}

static double symbol_for(Proof *proof, Expression *expression) {
    if (!find_binding(proof->symbols, expression))
        PUSH(&proof->symbols,
             ((Binding){expression, arbitrary(sqrt((double)proof->symbols.count + 2))}));
    return find_binding(proof->symbols, expression)->value;
}

static bool may_overlap(const Expression *a, const Expression *b) {
    LocationList leaves = leaves_of(locations_at(a), false),
                 others = leaves_of(locations_at(b), false);
    EACH_ITEM (Location, other, others)
        if (!add_location(&leaves, other))
            return true;
    return false;
}

static bool reads_written(const Arm *arm, const Expression *expression) {
    EACH (Expression, node, all_nodes(expression, NULL))
        for (size_t i = 0; is_place(node) && is_number(node->type) && i < arm->written.count; i++)
            if (may_overlap(node, arm->written.items[i].expression))
                return true;
    return false;
}

static bool may_write(Statement *outer, const Expression *place) {
    EACH (Statement, statement, all_statements(block_of(outer)))
        if (statement->kind == STATEMENT_CALL
                ? sets_meet(own_writes(statement), roots_of(place))
                : statement->target && may_overlap(statement->target, place))
            return true;
    return false;
}

// One that no input changes.
static double fixed_value(const Expression *expression) {
    return influence_on(expression).varies ? NAN : known_value(expression);
}

// The constant that the place was last given, in the branch's own block; or NaN.
static double value_before(BranchSite site, const Expression *place) {
    Set address = address_reads(place);
    for (size_t i = site.position; i-- > 0;) {
        Statement *statement = site.block.items[i];
        if (statement->kind == STATEMENT_ASSIGN && !statement->op &&
            same_expression(statement->target, place))
            return converted_value(fixed_value(statement->value), place->type);
        if (may_write(statement, place) || sets_meet(block_writes(block_of(statement)), address))
            return NAN;
    }
    Set roots = roots_of(place);
    return site.zeroed && map_count(roots) == 1 && set_has(roots, target_of(site.zeroed)) ? 0 : NAN;
}

static double value_in(const Arm *arm, Expression *node);

// A function is known only to give the same result for the same arguments. At 0 it may have a pole.
static double value_of_call(const Arm *arm, const Expression *call) {
    double seed = 0;
    for (const char *letter = call->text; *letter; letter++)
        seed = arbitrary(seed + *letter);
    EACH (Expression, argument, call->operands) {
        double value = value_in(arm, argument);
        seed = value == 0 ? NAN : arbitrary(seed + value);
    }
    return seed;
}

// A random denominator may vanish with its numerator, as in x / fabs(x).
static double value_of_binary(const Arm *arm, const Expression *node) {
    double a = value_in(arm, node->operands[0]), b = value_in(arm, node->operands[1]);
    if (node->op != OP_DIVIDE)
        return node->op == OP_ADD ? a + b : node->op == OP_SUBTRACT ? a - b : a * b;
    return a == 0 && influence_on(node->operands[1]).is_random ? NAN : a / b;
}

static double value_of_place(const Arm *arm, Expression *place) {
    if (reads_written(arm, place) || sets_meet(address_reads(place), arm->proof->changed))
        return NAN;
    double before = value_before(arm->proof->site, place);
    return isnan(before) ? symbol_for(arm->proof, place) : before;
}

static double value_in(const Arm *arm, Expression *node) {
    Proof *proof = arm->proof;
    const Binding *written = find_binding(arm->written, node);
    if (written || !is_number(node->type))
        return written ? written->value : NAN;
    if ((same_expression(node, proof->sides[0]) || same_expression(node, proof->sides[1])) &&
        !reads_written(arm, node))
        return proof->meeting;
    if (!isnan(fixed_value(node)))
        return fixed_value(node);
    if (is_place(node))
        return value_of_place(arm, node);
    if (node->type->kind != TYPE_REAL || node->kind == EXPRESSION_CONDITIONAL || !node->count)
        return reads_written(arm, node) ? NAN : symbol_for(proof, node);
    if (node->callee)
        return value_of_call(arm, node);
    if (node->kind == EXPRESSION_BINARY)
        return value_of_binary(arm, node);
    return (is_operator(node, OP_NEGATE) ? -1 : 1) * value_in(arm, node->operands[0]);
}

static bool run_assignment(Arm *arm, const Statement *statement) {
    Expression *target = statement->target;
    TRY(is_number(target->type) && !sets_meet(address_reads(target), arm->proof->changed));
    TRY(target->type->kind == TYPE_REAL || statement->value->type->kind != TYPE_REAL);
    TRY(find_binding(arm->written, target) || !reads_written(arm, target));
    double value = value_in(arm, statement->value);
    if (statement->op)
        value = value_in(arm, target) + (statement->op == OP_ADD ? value : -value);
    PUSH(&arm->written, ((Binding){target, value}));
    return true;
}

static bool run_arm(Arm *arm, Block block) {
    EACH_ITEM (Statement, statement, block) {
        double known = statement->kind == STATEMENT_IF ? known_value(statement->value) : NAN;
        if (!isnan(known))
            TRY(run_arm(arm, known != 0 ? statement->body : statement->otherwise));
        else if (statement->kind != STATEMENT_DECLARE)
            TRY(statement->kind == STATEMENT_ASSIGN && run_assignment(arm, statement));
    }
    return true;
}

static bool agrees_with(const Arm *arm, const Arm *other, Set own) {
    for (size_t i = 0; i < arm->written.count; i++) {
        Expression *place = arm->written.items[i].expression;
        double value = value_in(arm, place);
        TRY((place->variable && set_has(own, place->variable)) ||
            (isfinite(value) && value == value_in(other, place)));
    }
    return true;
}

bool is_continuous(BranchSite site) {
    Statement *branch = site.block.items[site.position];
    Proof proof = {site, branch->value->operands, arbitrary(1),
                   .changed = block_writes(block_of(branch))};
    for (size_t k = 0; k < 2; k++)
        if (!isnan(fixed_value(proof.sides[k])))
            proof.meeting = fixed_value(proof.sides[k]);
    if (isinf(proof.meeting)) // as for a barrier that is not set
        return true;
    Arm yes = {.proof = &proof}, no = yes;
    Set own = block_declarations(block_of(branch));
    return run_arm(&yes, branch->body) && run_arm(&no, branch->otherwise) &&
           agrees_with(&yes, &no, own) && agrees_with(&no, &yes, own);
}
