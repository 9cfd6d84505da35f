#include "passes/widen/varying.h"

#include "passes/scopes.h"

Set block_mentions(Block block) {
    Set mentions = block_uses(block);
    set_join(&mentions, block_declarations(block));
    return mentions;
}

Expression *array_around(Expression *place) {
    if (!is_place(place) || !is_number(place->type))
        return NULL;
    while (place->kind == EXPRESSION_INDEX && place->operands[0]->type->kind == TYPE_ARRAY)
        place = place->operands[0];
    return place;
}

static const Member *field_through(const Variable *pointer, Expression *place) {
    const Expression *array = array_around(place);
    return array ? field_at(array, pointer) : NULL;
}

const Member *row_field(const Variation *variation, Expression *place) {
    const Member *field = field_through(variation->term->d, place);
    if (!field || place->member || place->operands[0]->member)
        return NULL;
    while (!place->operands[0]->member)
        place = place->operands[0];
    return is_variable(place->operands[1], variation->term->i) ? field : NULL;
}

const Member *common_slope(const Variation *variation, const Statement *statement) {
    if (statement->kind != STATEMENT_ASSIGN)
        return NULL;
    const Member *field = field_through(variation->term->grad, statement->target);
    EACH (Variable, variable, members_of(address_reads(statement->target)))
        if (variable == variation->term->i ||
            (set_has(variation->declared, variable) && set_has(variation->varying, variable)))
            return NULL;
    return field;
}

static void add_addressed(Set *addressed, const Expression *node, bool is_subscripted) {
    if (node->kind == EXPRESSION_ADDRESS)
        set_join(addressed, roots_of(node->operands[0]));
    else if (node->type->kind == TYPE_ARRAY && !is_subscripted)
        set_join(addressed, roots_of(node));
    for (size_t i = 0; i < node->count; i++)
        add_addressed(addressed, node->operands[i], node->kind == EXPRESSION_INDEX && i == 0);
}

static Set find_addressed(Block body, Set declared) {
    Set any = {0}, addressed = {0};
    EACH (Statement, statement, all_statements(body)) {
        if (statement->target && !statement->variable)
            add_addressed(&any, statement->target, false);
        if (statement->value)
            add_addressed(&any, statement->value, false);
    }
    EACH (Variable, variable, members_of(any))
        if (set_has(declared, variable))
            set_add(&addressed, variable);
    return addressed;
}

static bool reads_varying(const Variation *variation, const Expression *expression) {
    return sets_meet(reads_of(expression), variation->varying);
}

// Whether an index is `i`, plus or minus what is uniform.
static bool follows_observation(const Variation *variation, const Expression *index) {
    if (!is_operator(index, OP_SUM))
        return is_variable(index, variation->term->i);
    size_t side = index->op == OP_ADD && !reads_varying(variation, index->operands[0]);
    return follows_observation(variation, index->operands[side]) &&
           !reads_varying(variation, index->operands[1 - side]);
}

// Whether neighbouring observations find an element side by side.
static bool is_contiguous(const Variation *variation, const Expression *place) {
    return !reads_varying(variation, place->operands[0]) &&
           follows_observation(variation, place->operands[1]);
}

// Plain arithmetic on operands that lie apart is quicker an observation at a time.
static bool only_gathers(const Variation *variation, const Statement *loop) {
    bool gathers = false;
    EACH (Statement, statement, all_statements(loop->body))
        EACH (Expression, node, all_nodes(statement->target, statement->value)) {
            if (node->callee)
                return false;
            if (node->kind != EXPRESSION_INDEX || !is_number(node->type))
                continue;
            gathers |= sets_meet(roots_of(node), variation->addressed) ||
                       (sets_meet(address_reads(node), variation->varying) &&
                        !row_field(variation, node) && !is_contiguous(variation, node));
        }
    return gathers;
}

bool varies(const Variation *variation, Statement *statement) {
    Statement head = *statement;
    head.body = head.otherwise = (Block){0};
    return sets_meet(block_mentions(block_of(&head)), variation->varying) ||
           (statement->kind == STATEMENT_LOOP && !variation->is_pack &&
            only_gathers(variation, statement));
}

static Variation analyse(const Derivative *term, Set of_chain) {
    Variation variation = {term,
                           block_declarations(term->body),
                           {0},
                           set_copy(of_chain),
                           set_has(block_uses(term->body), term->seed),
                           map_count(of_chain) > 0};
    variation.addressed = find_addressed(term->body, variation.declared);
    set_join(&variation.varying, variation.addressed);
    set_join(&variation.varying, flow_of(term->grad)->targets);
    set_add(&variation.varying, term->i);
    set_add(&variation.varying, term->seed);
    set_add(&variation.varying, term->value->variable);
    Statement *const *statements = all_statements(term->body);
    for (bool grew = true; grew;) {
        grew = false;
        EACH (Statement, statement, statements)
            if (varies(&variation, statement))
                grew |= set_join(&variation.varying, block_writes(block_of(statement)));
    }
    return variation;
}

// Such a call holds a loop.
static bool takes_array(const Statement *statement) {
    EACH (Expression, node, all_nodes(statement->value, NULL))
        for (size_t i = 0; node->callee && i < node->count; i++)
            if (is_address(node->operands[i]->type) &&
                node->operands[i]->kind != EXPRESSION_ADDRESS)
                return true;
    return false;
}

bool is_straight(const Variation *variation, Statement *statement) {
    EACH (Statement, inner, all_statements(block_of(statement))) {
        if (inner->kind == STATEMENT_LOOP || (variation->is_pack && takes_array(inner)))
            return false;
        if (sets_meet(own_writes(inner), flow_of(variation->term->grad)->targets) &&
            !common_slope(variation, inner))
            return false;
    }
    return true;
}

// Such a loop does no harm where its branch is not taken, if its body does nothing.
static bool only_counts(const Variation *variation, const Statement *statement) {
    if (statement->kind != STATEMENT_LOOP || !statement->start.count || !statement->step.count)
        return false;
    const Variable *counter = statement->start.items[0]->target->variable;
    Statement head = *statement;
    head.body = (Block){0};
    Set uses = block_uses(block_of(&head));
    set_remove(&uses, counter);
    return !set_has(variation->declared, counter) && !members_of(uses)[0];
}

static void guard_each(const Variation *variation, Expression *guard, Block block, Block *out);

// Appends the arms of a branch that is reached where `guard`, which may be NULL, holds.
static void guard_arms(const Variation *variation, Expression *guard, const Statement *branch,
                       Block *out) {
    size_t first = out->count;
    Expression *yes = declare(out, "in_branch", &bool_type);
    assign(out, yes, OP_NONE, guard ? binary(guard, OP_AND, branch->value) : branch->value);
    locate(*out, first, branch->origin);
    guard_each(variation, yes, branch->body, out);
    Expression *no = unary(OP_NOT, yes);
    guard_each(variation, guard ? binary(guard, OP_AND, no) : no, branch->otherwise, out);
}

static void guard_each(const Variation *variation, Expression *guard, Block block, Block *out) {
    EACH (Statement, statement, statements_in(block)) {
        if (statement->variable && statement->value) {
            emit(out, (Statement){STATEMENT_DECLARE, statement->origin,
                                  .variable = statement->variable});
            *statement = (Statement){STATEMENT_ASSIGN, statement->origin, OP_NONE,
                                     .target = statement->target, .value = statement->value};
        }
        if (statement->variable) {
            PUSH(out, statement);
        } else if (only_counts(variation, statement)) {
            Block body = statement->body;
            statement->body = (Block){0};
            guard_each(variation, guard, body, &statement->body);
            PUSH(out, statement);
        } else if (statement->kind == STATEMENT_IF && !is_straight(variation, statement)) {
            guard_arms(variation, guard, statement, out);
        } else {
            emit(out, (Statement){STATEMENT_IF, statement->origin, .value = guard,
                                  .body = block_of(statement)});
        }
    }
}

static void open_branches(const Variation *variation, Block *block) {
    Block out = {0};
    EACH (Statement, statement, statements_in(*block)) {
        if (statement->kind == STATEMENT_IF && reads_varying(variation, statement->value) &&
            !is_straight(variation, statement)) {
            guard_arms(variation, NULL, statement, &out);
            continue;
        }
        open_branches(variation, &statement->body);
        open_branches(variation, &statement->otherwise);
        PUSH(&out, statement);
    }
    *block = out;
}

// The reversal tests a seed only where the forward sweep has read the same place.
static bool tests_seed(const Variation *variation, const Statement *branch) {
    return variation->is_seeded && branch->role == ROLE_SEED_TEST;
}

// A sum that only some lanes store is slow to read back, so the others add zero.
static void lift_sums(const Variation *variation, Block *block) {
    Block out = {0};
    EACH (Statement, statement, statements_in(*block)) {
        lift_sums(variation, &statement->body);
        lift_sums(variation, &statement->otherwise);
        Block arms = {0}, sums = {0};
        if (statement->kind == STATEMENT_IF && reads_varying(variation, statement->value)) {
            emit_all(&arms, statement->body);
            emit_all(&arms, statement->otherwise);
        }
        EACH (Statement, sum, statements_in(arms)) {
            if (!common_slope(variation, sum) ||
                !(sum->target->member || tests_seed(variation, statement)))
                continue;
            Expression *part = declare(&out, "part", sum->target->type);
            part->variable->is_accumulator = true;
            assign(&sums, sum->target, OP_ADD, part)->origin = sum->origin;
            sum->target = part;
        }
        PUSH(&out, statement);
        emit_all(&out, sums);
    }
    *block = out;
}

Variation find_variation(Derivative *term, Set of_chain) {
    declare_each_once(term->body);
    Variation first = analyse(term, of_chain);
    open_branches(&first, &term->body);
    Variation second = analyse(term, of_chain);
    lift_sums(&second, &term->body);
    return analyse(term, of_chain);
}
