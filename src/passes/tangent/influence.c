#include "passes/tangent/influence.h"

#include <math.h>

#include "base/files.h"
#include "base/numbers.h"
#include "passes/derivative/partials.h"

// These have derivatives, except where they jump.
#define JUMPING "fmod remainder copysign atan2 atan2pi maxmag minmag uniform_lpdf exponential_lpdf"

static const DrawRule draw_rules[] = {
    {"rng_normal rng_cauchy rng_logistic rng_double_exponential", {NULL, "1.0", "(f - a) / b"}},
    {"rng_lognormal", {NULL, "f", "f * (log(f) - a) / b"}},
    {"rng_student_t", {NULL, NULL, "1.0", "(f - b) / c"}},
    {"rng_uniform", {NULL, "a == b ? 0.5 : (b - f) / (b - a)", "a == b ? 0.5 : (f - a) / (b - a)"}},
    {"rng_exponential", {NULL, "-f / a"}},
    {"rng_weibull", {NULL, "-f * log(f / b) / a", "f / b"}},
    {"rng_gamma", {NULL, NULL, "-f / b"}},
    {"rng_inv_gamma", {NULL, NULL, "f / b"}},
    {"simrun_drawn", {"1.0"}}, // the test that follows a draw
};

const DrawRule *draw_rule(const Expression *call) {
    for (size_t i = 0; i < LENGTH(draw_rules); i++)
        if (is_call_of(call, draw_rules[i].names))
            return &draw_rules[i];
    return NULL;
}

Influence joined(Influence a, Influence b) {
    return (Influence){a.varies | b.varies, a.rough | b.rough, a.is_random || b.is_random,
                       a.cause ? a.cause : b.cause};
}

// The statement in hand, for an expression that a pass has made.
static Origin *current_origin(void) {
    static const char pass;
    return notes_on(&pass, &pass, sizeof(Origin));
}

// `call` is one without a derivative, or NULL for a jump.
static Influence roughened(Influence influence, const Expression *call) {
    Origin origin = *current_origin();
    if (influence.varies && !influence.cause)
        influence.cause = FORMAT("%s %s at %s:%d", call ? call->text : "the outcome",
                                 call ? "has no derivative along a path" : "may jump",
                                 path_name(origin.file), origin.line);
    influence.rough |= influence.varies;
    return influence;
}

// A step function of what all trials share jumps only at odd values of the inputs, where the mean
// does too. One of a random number jumps in some trial at every value.
static Influence stepped(Influence influence) {
    influence = influence.is_random ? roughened(influence, NULL) : influence;
    influence.varies = 0;
    return influence;
}

static Influence influence_in(LocationList wholes, bool is_deep) {
    Influence influence = {0};
    LocationList leaves = leaves_of(wholes, is_deep);
    EACH_ITEM (Location, leaf, leaves)
        influence = joined(influence, leaf->influence);
    return influence;
}

static Influence influence_on_operands(const Expression *node) {
    Influence influence = {0};
    EACH (Expression, operand, node->operands)
        influence = joined(influence, influence_on(operand));
    return influence;
}

static Influence influence_on_address(const Expression *place) {
    return place->kind == EXPRESSION_MEMBER ? influence_on_address(place->operands[0])
                                            : influence_on_operands(place);
}

Influence influence_on(const Expression *node) {
    if (node->kind == EXPRESSION_ADDRESS)
        return influence_on_address(node->operands[0]);
    if (is_place(node))
        return node->type->kind == TYPE_ARRAY
                   ? influence_on_address(node)
                   : joined(influence_on_address(node), influence_in(locations_at(node), false));
    Influence influence = influence_on_operands(node);
    if (node->callee && strncmp(node->text, "as_", 3) == 0)
        return roughened(influence, node);
    if (!holds(node->type, TYPE_REAL) || is_step_function(node))
        return stepped(influence);
    if (node->callee && !has_partials(node))
        return roughened(influence, node);
    bool may_jump = is_call_of(node, JUMPING) && influence.is_random;
    return may_jump || node->kind == EXPRESSION_CONDITIONAL || !is_number(node->type)
               ? roughened(influence, NULL)
               : influence;
}

typedef struct {
    Influence control; // on whether the code in hand runs
    bool *has_learnt;
} Walk;

static void store_in(Walk walk, Location *leaf, Influence influence, double value) {
    influence =
        joined(leaf->type->kind == TYPE_REAL ? influence : stepped(influence), walk.control);
    Influence old = leaf->influence;
    leaf->influence = joined(old, influence);
    value = converted_value(value, leaf->type);
    bool is_new_value = !leaf->is_set || (leaf->value != value && !isnan(leaf->value));
    if (is_new_value)
        leaf->value = leaf->is_set ? NAN : value;
    leaf->is_set = true;
    *walk.has_learnt |= is_new_value || old.varies != leaf->influence.varies ||
                        old.rough != leaf->influence.rough ||
                        old.is_random != leaf->influence.is_random;
}

static void store_throughout(Walk walk, LocationList wholes, bool is_deep, Influence influence,
                             double value) {
    LocationList leaves = leaves_of(wholes, is_deep);
    EACH_ITEM (Location, leaf, leaves)
        store_in(walk, leaf, influence, value);
}

static void point_at(Walk walk, Location *pointer, LocationList pointees) {
    EACH_ITEM (Location, pointee, pointees)
        *walk.has_learnt |= add_location(&pointer->pointees, pointee);
}

static void copy_location(Walk walk, Location *to, const Location *from, Influence influence) {
    for (size_t i = 0; i < to->type->members.count; i++)
        copy_location(walk, &to->members[i], &from->members[i], influence);
    if (to->type->members.count)
        return;
    store_in(walk, to, joined(influence, from->influence), from->is_set ? from->value : NAN);
    point_at(walk, to, from->pointees);
}

static void visit_assignment(Walk walk, const Statement *statement) {
    const Expression *target = statement->target, *value = statement->value;
    LocationList targets = locations_at(target);
    Influence influence = influence_on_address(target);
    if (!value) {
        store_throughout(walk, targets, false, influence, 0);
    } else if (is_aggregate(target->type) && is_place(value) && !statement->op &&
               same_type(innermost_type(target->type), innermost_type(value->type))) {
        LocationList sources = locations_at(value);
        EACH_ITEM (Location, to, targets)
            EACH_ITEM (Location, from, sources)
                copy_location(walk, to, from, joined(influence, influence_on_address(value)));
    } else {
        influence = joined(influence, influence_on(value));
        if (is_aggregate(target->type) && (influence.varies || holds(target->type, TYPE_POINTER)))
            give_up(statement->origin, "simrun cannot follow this assignment");
        store_throughout(walk, targets, false, influence, statement->op ? NAN : known_value(value));
        if (target->type->kind == TYPE_POINTER && is_address(value->type))
            EACH_ITEM (Location, to, targets)
                point_at(walk, to, locations_behind(value));
    }
}

static Influence influence_through(const Expression *argument) {
    LocationList reached = is_address(argument->type) ? locations_behind(argument)
                           : is_place(argument)       ? locations_at(argument)
                                                      : (LocationList){0};
    return joined(influence_on(argument), influence_in(reached, true));
}

// A draw's parameter that has no rule may also change how much of the stream it takes. Any other
// call is taken to read all that it can reach, and to pass that on to all that it can write.
static void visit_call(Walk walk, const Statement *statement) {
    const Expression *call = statement->value;
    const DrawRule *rule = draw_rule(call);
    Influence smooth = {0}, other = {0};
    for (size_t i = 0; i < call->count; i++) {
        Influence *into =
            (rule && rule->partials[i]) || is_call_of(call, "dot_product") ? &smooth : &other;
        *into = joined(*into, influence_through(call->operands[i]));
    }
    bool is_test = !call->outputs && call->type->kind == TYPE_INTEGER;
    other = is_test ? stepped(other) : roughened(other, call);
    for (size_t i = 0; i < call->count; i++)
        if (call->outputs >> i & 1)
            store_throughout(walk, locations_behind(call->operands[i]), true, other, NAN);
    if (holds(call->type, TYPE_POINTER))
        give_up(statement->origin, "simrun cannot follow the pointer from %s", call->text);
    if (statement->target)
        store_throughout(walk, locations_at(statement->target), false, joined(smooth, other), NAN);
}

static Walk under(Walk walk, Influence condition) {
    walk.control =
        joined(walk.control, (Influence){.rough = condition.rough, .cause = condition.cause});
    return walk;
}

// Where the arms agree at the point of changing over, the branch makes only a kink.
static Influence influence_on_choice(BranchSite site) {
    const Expression *condition = site.block.items[site.position]->value;
    Influence influence = stepped(influence_on(condition));
    return influence.rough && is_operator(condition, OP_ORDERING) && is_continuous(site)
               ? influence_on_operands(condition)
               : influence;
}

static void visit_block(Walk walk, Block block, const Variable *zeroed);

static void visit_branch(Walk walk, BranchSite site) {
    const Statement *branch = site.block.items[site.position];
    double known = converted_value(known_value(branch->value), &bool_type);
    if (isnan(known))
        walk = under(walk, influence_on_choice(site));
    if (known != 0)
        visit_block(walk, branch->body, NULL);
    if (known != 1)
        visit_block(walk, branch->otherwise, NULL);
}

static void visit_block(Walk walk, Block block, const Variable *zeroed) {
    for (size_t i = 0; i < block.count; i++) {
        const Statement *statement = block.items[i];
        if (statement->origin.file)
            *current_origin() = statement->origin;
        if (statement->kind == STATEMENT_IF)
            visit_branch(walk, (BranchSite){block, i, zeroed});
        else if (statement->kind == STATEMENT_LOOP)
            visit_block(under(walk, statement->value ? stepped(influence_on(statement->value))
                                                     : (Influence){0}),
                        statement->body, NULL);
        else if (statement->kind == STATEMENT_CALL)
            visit_call(walk, statement);
        else if (statement->kind != STATEMENT_DECLARE)
            visit_assignment(walk, statement);
    }
}

bool spread_influence(Block body, const Variable *zeroed) {
    bool has_learnt = false;
    visit_block((Walk){.has_learnt = &has_learnt}, body, zeroed);
    return has_learnt;
}
