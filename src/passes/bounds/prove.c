// Statements, functions and hooks, run on what the prover knows.
#include "lang/constants.h"
#include "passes/bounds/draws.h"

enum {
    MOST_STEPS = 4000000,
    MOST_DEPTH = 1000,      // of the prover's own calls
    MOST_NESTED_TRIALS = 5, // each doubles the work within it
};

void spend(Prover *prover, size_t steps) {
    prover->steps += steps;
    prover->unproved.gave_up = prover->steps > MOST_STEPS || prover->depth > MOST_DEPTH;
    if (prover->unproved.gave_up)
        give_up((Origin){0}, "too much to prove");
}

static void jump(Prover *prover, State *target) {
    prover->jumps++;
    if (target)
        join_state(prover, target, prover->state);
    prover->state.is_live &= prover->is_blind;
    prover->state.is_certain = false;
}

static void run_if(Prover *prover, const Statement *branch) {
    State other = branch_on(prover, branch->value);
    run_block(prover, branch->body);
    State first = prover->state;
    prover->state = other;
    run_block(prover, branch->otherwise);
    join_state(prover, &prover->state, first);
}

static void run_switch(Prover *prover, const Statement *choice) {
    evaluate_abstract(prover, choice->value);
    State entry = copy_state(prover, prover->state), exits = {0};
    State *outer_breaks = prover->breaks, *outer_cases = prover->cases;
    entry.is_certain = false;
    prover->breaks = &exits;
    prover->cases = &entry;
    jump(prover, NULL);
    prover->jumps--;
    run_block(prover, choice->body);
    join_state(prover, &prover->state, exits);
    bool has_default = false;
    EACH_ITEM (Statement, label, choice->body)
        has_default |= label->kind == STATEMENT_CASE && !label->value;
    if (!has_default)
        join_state(prover, &prover->state, entry);
    prover->breaks = outer_breaks;
    prover->cases = outer_cases;
}

// Loops

// How a loop changes a variable that is declared outside it.
typedef struct {
    size_t writes;
    int direction; // 1 or -1 if all of them are ++ or all are --; a signed int cannot wrap that way
} Carried;

typedef struct {
    bool is_known, jumps;
    Map carried;
} LoopNotes;

static int direction_of(const Expression *write) {
    bool is_step =
        write->op & OP_SUM && (write->count == 1 || is_literal(write->operands[1], 1)) &&
        write->type->kind == TYPE_INTEGER && !is_unsigned(write->type) &&
        write->type->bytes >= int_type.bytes &&
        (write->count == 1 || common_type(write->type, write->operands[1]->type) == write->type);
    return !is_step ? 0 : write->op == OP_ADD ? 1 : -1;
}

static const LoopNotes *study(const Statement *loop) {
    static const char pass;
    LoopNotes *notes = notes_on(&pass, loop, sizeof *notes);
    if (notes->is_known)
        return notes;
    Statement rest = *loop;
    rest.start = (Block){0};
    EACH (Expression, node, every_node(block_of(&rest))) {
        bool writes = node->kind == EXPRESSION_ASSIGNMENT || node->kind == EXPRESSION_POSTFIX;
        if (!writes || !node->operands[0]->variable)
            continue;
        Carried *carried = map_entry(&notes->carried, node->operands[0]->variable, sizeof *carried);
        carried->direction =
            carried->writes++ && carried->direction != direction_of(node) ? 0 : direction_of(node);
    }
    EACH (Statement, statement, every_statement(block_of(&rest))) {
        notes->jumps |= statement->kind >= STATEMENT_GOTO;
        if (statement->variable)
            map_set(&notes->carried, statement->variable, NULL);
    }
    notes->is_known = true;
    return notes;
}

const Variable *rising_counter(const Statement *loop) {
    const Expression *test = loop->value,
                     *step = loop->step.count ? loop->step.items[0]->value : NULL;
    if (!step || !is_operator(test, OP_LESS | OP_LESS_EQUAL) || direction_of(step) != 1)
        return NULL;
    const Variable *counter = test->operands[0]->variable;
    const Carried *carried = counter ? map_find(study(loop)->carried, counter) : NULL;
    bool is_plain = carried && carried->writes == 1 && is_variable(step->operands[0], counter);
    return is_plain ? counter : NULL;
}

// That counter, if n is constant.
static const Variable *plain_counter(const Statement *loop) {
    const Variable *counter = rising_counter(loop);
    EACH (Expression, node, all_nodes(counter ? loop->value->operands[1] : NULL, NULL))
        if (node->variable || node->callee)
            return NULL;
    return counter;
}

// That counter, if it takes every value of its range.
static const Variable *sure_counter(const Prover *prover, const Statement *loop) {
    const Variable *counter = plain_counter(loop);
    return counter && !study(loop)->jumps && is_tracked(prover, counter) &&
                   is_exact(value_of(prover, counter).range)
               ? counter
               : NULL;
}

// The first value that fails the loop's test, or infinity.
static double counter_end(const Statement *loop, const Variable *variable) {
    double bound = variable == plain_counter(loop) ? constant_value(loop->value->operands[1]) : NAN;
    return isnan(bound) ? INFINITY : loop->value->op == OP_LESS ? ceil(bound) : floor(bound) + 1;
}

static double most_trips(const Prover *prover, const Statement *loop) {
    const Variable *counter = plain_counter(loop);
    return counter && is_tracked(prover, counter)
               ? fmax(counter_end(loop, counter) - value_of(prover, counter).range.low, 1)
               : INFINITY;
}

static void set_head(Prover *prover, const Variable *variable, Abstract value) {
    Map *writes = prover->writes;
    prover->writes = NULL;
    set_variable(prover, variable, value, UNKNOWN_RANGE);
    prover->writes = writes;
}

// One pass, from a state that holds before every iteration. Leaves the state after the loop.
// `in_body` has a Range for each variable of which more is known once the test has passed.
static void run_iteration(Prover *prover, const Statement *loop, const Variable *counter,
                          Map in_body) {
    State exits = {0}, continued = {0}, *outer_breaks = prover->breaks,
          *outer_continues = prover->continues;
    bool was_certain = prover->state.is_certain;
    prover->breaks = &exits;
    prover->continues = &continued;
    if (loop->kind == STATEMENT_LOOP)
        exits = branch_on(prover, loop->value);
    prover->state.is_certain = was_certain && counter;
    const Variable *tally;
    for (size_t place = 0; (tally = map_next(in_body, &place));)
        set_head(prover, tally,
                 (Abstract){.range = overlap(value_of(prover, tally).range,
                                             *(Range *)map_find(in_body, tally))});
    if (counter && prover->state.is_live)
        map_set(&prover->state.values, counter,
                MAKE(Abstract, value_of(prover, counter).range, .is_tight = true));
    if (prover->cuts_loops && may_be_cut_short(prover->subject, loop))
        join_state(prover, &exits, prover->state);
    run_block(prover, loop->body);
    join_state(prover, &prover->state, continued);
    run_block(prover, loop->step);
    if (loop->kind == STATEMENT_DO)
        join_state(prover, &exits, branch_on(prover, loop->value));
    prover->state = exits;
    prover->breaks = outer_breaks;
    prover->continues = outer_continues;
}

// A first pass, from the little that is known so far, shows what the loop may assign.
static Map try_iteration(Prover *prover, const Statement *loop) {
    Prover outer = *prover;
    Map writes = {0};
    prover->state = copy_state(prover, prover->state);
    prover->is_trial = true;
    prover->writes = &writes;
    prover->repeats = 1;
    prover->returns = NULL;
    run_iteration(prover, loop, NULL, (Map){0});
    outer.steps = prover->steps;
    *prover = outer;
    return writes;
}

static Abstract after_writes(Abstract entry, const Writes *writes, Range assumed) {
    if (!writes)
        return entry;
    Abstract value = either(entry, writes->hull);
    value.range = overlap(assumed, (Range){writes->may_fall ? value.range.low : entry.range.low,
                                           writes->may_rise ? value.range.high : entry.range.high});
    return value;
}

// Of a tally, such as the length of a list that gains at most one element in each iteration.
static Range after_trips(Range first, const Writes *writes, double trips) {
    return (Range){first.low + (writes->added.low < 0 ? trips * writes->added.low : 0),
                   first.high + (writes->added.high > 0 ? trips * writes->added.high : 0)};
}

static Map narrow_heads(Prover *prover, const Statement *loop, VariableList carried, State entry,
                        double trips) {
    Map writes = try_iteration(prover, loop), in_body = {0};
    EACH_ITEM (Variable, variable, carried) {
        const Abstract *first = map_find(entry.values, variable);
        const Writes *written = map_find(writes, variable);
        if (!first || variable->type->kind != TYPE_INTEGER)
            continue;
        Abstract head = after_writes(*first, written, value_of(prover, variable).range);
        Range last = written ? after_trips(first->range, written, trips) : UNKNOWN_RANGE;
        if (is_within(last, variable->type->range) && is_within(last, (Range){-0x1p53, 0x1p53}) &&
            variable != plain_counter(loop)) {
            head.range = overlap(head.range, last);
            if (isfinite(trips))
                *(Range *)map_entry(&in_body, variable, sizeof(Range)) =
                    after_trips(first->range, written, trips - 1);
        }
        set_head(prover, variable, head);
    }
    return in_body;
}

static void run_loop(Prover *prover, const Statement *loop) {
    run_block(prover, loop->start);
    if (!prover->state.is_live)
        return;
    const Variable *counter = sure_counter(prover, loop);
    double trips = most_trips(prover, loop), repeats = prover->repeats;
    VariableList carried = live_cells(prover, prover->state);
    EACH (Variable, variable, members_of(study(loop)->carried))
        PUSH(&carried, variable);
    State entry = copy_state(prover, prover->state);
    bool needs_trial = false;
    EACH_ITEM (Variable, variable, carried) {
        const Carried *change = map_find(study(loop)->carried, variable);
        int direction = change ? change->direction : 0;
        Range first = value_of(prover, variable).range, all = anything(variable->type).range;
        needs_trial |= variable->type->kind == TYPE_INTEGER &&
                       (!direction || (isfinite(trips) && variable != plain_counter(loop))) &&
                       (change || !is_within(all, first));
        all.high = fmin(all.high, fmax(first.high, counter_end(loop, variable)));
        set_head(prover, variable,
                 (Abstract){.range = {direction > 0 ? first.low : all.low,
                                      direction < 0 ? first.high : all.high}});
    }
    Map in_body = needs_trial && prover->trials++ < MOST_NESTED_TRIALS
                      ? narrow_heads(prover, loop, carried, entry, trips)
                      : (Map){0};
    prover->repeats *= trips;
    run_iteration(prover, loop, counter, in_body);
    prover->repeats = repeats;
    prover->trials -= needs_trial;
}

// Statements

static void run_declaration(Prover *prover, const Statement *declaration) {
    const Variable *variable = declaration->variable;
    const Expression *value = declaration->value;
    Abstract first = value
                         ? converted(evaluate_abstract(prover, value), value->type, variable->type)
                         : anything(variable->type);
    if (is_tracked(prover, variable) && !prover->is_blind)
        set_variable(prover, variable,
                     value && value->kind == EXPRESSION_LIST ? anything(variable->type) : first,
                     UNKNOWN_RANGE);
    else
        declare_cells(prover, declaration);
}

static void run_return(Prover *prover, const Statement *statement) {
    const Expression *value = statement->value;
    if (value) {
        Abstract result =
            converted(evaluate_abstract(prover, value), value->type, prover->function->result);
        if (prover->state.is_live)
            prover->result = prover->has_result ? either(prover->result, result) : result;
        prover->has_result |= prover->state.is_live;
    }
    jump(prover, prover->returns);
}

static void run_statement(Prover *prover, const Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_DECLARE:
        run_declaration(prover, statement);
        break;
    case STATEMENT_EVALUATE:
        evaluate_abstract(prover, statement->value);
        break;
    case STATEMENT_IF:
        run_if(prover, statement);
        break;
    case STATEMENT_LOOP:
    case STATEMENT_DO:
        run_loop(prover, statement);
        break;
    case STATEMENT_SWITCH:
        run_switch(prover, statement);
        break;
    case STATEMENT_RETURN:
        run_return(prover, statement);
        break;
    case STATEMENT_GOTO:
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
        jump(prover, statement->kind == STATEMENT_BREAK ? prover->breaks : prover->continues);
        break;
    default:
        run_block(prover, statement->body);
    }
}

void run_block(Prover *prover, Block block) {
    prover->depth++;
    EACH_ITEM (Statement, statement, block) {
        if (statement->kind == STATEMENT_CASE && prover->cases)
            join_state(prover, &prover->state, *prover->cases);
        prover->state.is_live |= prover->is_blind;
        bool was_certain = prover->state.is_certain && !prover->is_blind;
        size_t jumps = prover->jumps;
        spend(prover, 1);
        if (prover->state.is_live)
            run_statement(prover, statement);
        prover->state.is_certain = was_certain && jumps == prover->jumps;
    }
    prover->depth--;
}

// Functions

// A label, or a case inside another statement of its switch, may be reached from anywhere.
static bool has_wild_jumps(const Function *function) {
    static const char pass;
    int *known = notes_on(&pass, function, sizeof *known);
    if (*known)
        return *known > 0;
    int stray = 0;
    EACH (Statement, statement, every_statement(function->body)) {
        stray += statement->kind == STATEMENT_CASE || statement->kind == STATEMENT_LABEL;
        EACH_ITEM (Statement, inner, statement->body)
            stray -= statement->kind == STATEMENT_SWITCH && inner->kind == STATEMENT_CASE;
    }
    *known = stray ? 1 : -1;
    return stray;
}

Abstract run_function(Prover *prover, const Function *function, const Abstract *arguments) {
    Prover caller = *prover;
    prover->function = function;
    prover->cuts_loops = makes_draws(function, NULL);
    prover->is_blind = has_wild_jumps(function);
    prover->state =
        (State){caller.state.is_live, .is_certain = caller.state.is_certain && !prover->is_blind};
    State returns = {0};
    copy_cells(prover, &prover->state, caller.state, function);
    if (prover->is_blind || caller.is_blind)
        forget_cells(prover, NULL);
    prover->breaks = prover->continues = prover->cases = NULL;
    prover->returns = &returns;
    prover->has_result = false;
    for (size_t i = 0; i < function->parameters.count; i++)
        if (is_tracked(prover, function->parameters.items[i]))
            set_variable(prover, function->parameters.items[i], arguments[i], UNKNOWN_RANGE);
    run_block(prover, function->body);
    Abstract result = prover->has_result ? prover->result : anything(function->result);
    result.is_stable = false;
    join_state(prover, &prover->state, returns);
    if (prover->is_blind || caller.is_blind)
        forget_cells(prover, NULL);
    copy_cells(prover, &caller.state, prover->state, function);
    caller.unproved = prover->unproved;
    caller.steps = prover->steps;
    *prover = caller;
    return result;
}

static void prove_hook(Prover *prover, const Function *hook) {
    const Subject *subject = prover->subject;
    Abstract *arguments = allocate(hook->parameters.count, sizeof *arguments);
    prover->is_preparing = strcmp(hook->name, "prepare") == 0;
    prover->reads_reals = !prover->subject->has_moving_reals &&
                          (map_count(prover->counts) || makes_draws(hook, NULL));
    prover->state = (State){true, .is_certain = true};
    for (size_t i = 0; i < hook->parameters.count; i++) {
        const Type *type = hook->parameters.items[i]->type;
        if (type->kind == TYPE_POINTER) {
            arguments[i] =
                (Abstract){.is_tight = true,
                           .is_bounded = true,
                           .after = (double)type->element->bytes,
                           .box = type->element == subject->data ? MAKE(Box, .offset = 0) : NULL,
                           .cell = outside_cell()};
            continue;
        }
        size_t count = subject->bodies ? subject->bodies : subject->observations;
        arguments[i] = (Abstract){{0, (double)count - 1}, .is_tight = true};
        prover->observation = subject->bodies ? NULL : hook->parameters.items[i];
        prover->state.is_live = count > 0;
    }
    run_function(prover, hook, arguments);
}

// Whether the model leaves each Context as the engine made it.
static bool keeps_context(const Subject *subject) {
    const Type *context = unit_symbol(subject->unit->library, "Context")->type;
    EACH_ITEM (Function, function, subject->tree->functions)
        EACH (Expression, node, every_node(function->body)) {
            const Expression *target =
                node->kind >= EXPRESSION_ASSIGNMENT || node->kind == EXPRESSION_ADDRESS
                    ? node->operands[0]
                    : NULL;
            TRY(node->type != context || node->kind == EXPRESSION_DEREFERENCE);
            TRY(!target || !target->member || target->operands[0]->type != context);
        }
    return true;
}

// What prepare leaves alone is known to the other hooks.
void prove_hooks(Prover *prover) {
    const Tree *tree = prover->subject->tree;
    const Function *prepare = tree_function(tree, "prepare");
    prover->trusts_context = keeps_context(prover->subject);
    if (prepare)
        prove_hook(prover, prepare);
    EACH_ITEM (Function, function, tree->functions)
        if (function != prepare && map_find(prover->hooks, function))
            prove_hook(prover, function);
}
