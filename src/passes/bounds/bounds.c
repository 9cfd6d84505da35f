// Runs the prover, and copies the functions with the checks that are left.
#include "passes/bounds/bounds.h"

#include "passes/bounds/draws.h"
#include "passes/bounds/rewriter.h"
#include "passes/lints/lints.h"
#include "passes/meetings.h"

// A longer chain of copies makes every pointer fat at once.
enum { MOST_ROUNDS = 12 };

Expression *check_call(Rewriter *rewriter, const char *name, const Type *result, Check check,
                       ExpressionList arguments) {
    ExpressionList all = {0};
    PUSH(&rewriter->subject->checks, check);
    EACH_ITEM (Expression, argument, arguments)
        PUSH(&all, argument);
    PUSH(&all, integer((double)rewriter->subject->checks.count));
    return device_call(name, result, all.count, all.items);
}

static Variable *copy_variable(Rewriter *rewriter, const Variable *original, bool stays_thin) {
    Variable *copy = new_variable(original->name, NULL);
    size_t number = copy->number;
    *copy = *original;
    copy->number = number;
    copy->type = original->is_addressed && !stays_thin
                     ? stored_type(rewriter, original->type)
                     : held_type(rewriter, stays_thin ? NULL : original, original->type);
    copy->is_assigned |= copy->type->is_fat_pointer;
    map_set(&rewriter->copies, original, copy);
    return copy;
}

static Block with_way_out(Block body) {
    Block all = {0};
    Expression *is_hopeless = device_call("simrun_is_hopeless", &bool_type, 0, NULL);
    emit(&emit(&all, (Statement){STATEMENT_IF, .value = is_hopeless})->body,
         (Statement){.kind = STATEMENT_BREAK});
    emit_all(&all, body);
    return all;
}

static void rewrite_statement(Rewriter *rewriter, const Statement *original, Block *out) {
    Statement made = *original;
    Block *outer = rewriter->temporaries;
    made.start = made.step = (Block){0};
    rewriter->temporaries = outer ? outer : out;
    EACH_ITEM (Statement, inner, original->start)
        rewrite_statement(rewriter, inner, &made.start);
    if (made.variable)
        made.variable = copy_variable(rewriter, made.variable, false);
    if (made.value && made.variable)
        made.value = rewrite_initializer(rewriter, made.variable->type, made.value);
    else if (made.variable && made.variable->type->is_fat_pointer)
        made.value = null_list(rewriter);
    else if (made.variable && map_find(rewriter->unproved->cleared, original->variable))
        made.value = new_expression(EXPRESSION_LIST, &void_type, 1, (Expression *[]){integer(0)});
    else if (made.value)
        made.value = rewrite_as(rewriter, made.value,
                                rewriter->function && made.kind == STATEMENT_RETURN
                                    ? rewriter->function->result
                                    : &void_type);
    EACH_ITEM (Statement, inner, original->step)
        rewrite_statement(rewriter, inner, &made.step);
    rewriter->temporaries = NULL;
    made.body = rewrite_statements(rewriter, made.body);
    if (rewriter->cuts_loops && may_be_cut_short(rewriter->subject, original))
        made.body = with_way_out(made.body);
    made.otherwise = rewrite_statements(rewriter, made.otherwise);
    rewriter->temporaries = outer;
    made.function = made.function ? map_find(rewriter->copies, made.function) : NULL;
    emit(out, made);
}

Block rewrite_statements(Rewriter *rewriter, Block block) {
    Block out = {0};
    EACH_ITEM (Statement, statement, block)
        rewrite_statement(rewriter, statement, &out);
    return out;
}

// The engine gives a hook thin pointers, each to one object.
static void copy_head(Rewriter *rewriter, const Function *original) {
    Function *copy = allocate(1, sizeof *copy);
    *copy = *original;
    copy->result = held_type(rewriter, original, original->result);
    copy->parameters = (VariableList){0};
    copy->body = (Block){0};
    EACH_ITEM (Variable, parameter, original->parameters) {
        bool is_engines = map_find(rewriter->hooks, parameter);
        Variable *passed = copy_variable(rewriter, parameter, is_engines);
        PUSH(&copy->parameters, passed);
        if (!is_engines || !(parameter->is_assigned || parameter->is_addressed) ||
            !is_address(parameter->type))
            continue;
        Variable *own = copy_variable(rewriter, parameter, false);
        Parts parts = {use(passed), integer(0), integer(1)};
        emit(&copy->body,
             (Statement){STATEMENT_DECLARE, .variable = own,
                         .value = own->type->is_fat_pointer ? joined_parts(own->type, parts)
                                                            : parts.start});
    }
    map_set(&rewriter->copies, original, copy);
    PUSH(&rewriter->tree->functions, copy);
}

static void rewrite_once(Rewriter *rewriter, const Tree *original) {
    rewriter->tree = allocate(1, sizeof(Tree));
    rewriter->copies = (Map){0};
    rewriter->fat_types.count = rewriter->subject->checks.count = 0;
    rewriter->needs_another_round = false;
    rewriter->function = NULL;
    rewriter->cuts_loops = false;
    EACH_ITEM (const Type, type, original->structs)
        PUSH(&rewriter->tree->structs, type);
    EACH_ITEM (Function, function, original->functions)
        copy_head(rewriter, function);
    rewriter->tree->items = rewrite_statements(rewriter, original->items);
    EACH_ITEM (Function, function, original->functions) {
        Function *copy = map_find(rewriter->copies, function);
        rewriter->function = copy;
        rewriter->meets_lanes = meeting_of(function);
        rewriter->cuts_loops = makes_draws(function, &rewriter->tested_draws);
        emit_all(&copy->body, rewrite_statements(rewriter, function->body));
    }
}

static void choose_draws(Rewriter *rewriter) {
    Subject *subject = rewriter->subject;
    for (Draw *draw = subject->draws.items; draw != LIST_END(subject->draws); draw++) {
        draw->is_tested =
            rewriter->unproved->gave_up || map_find(rewriter->unproved->draws, draw->call);
        map_set(&rewriter->tested_draws, draw->call, draw->is_tested ? draw : NULL);
    }
    const Function *advance = tree_function(subject->tree, "advance");
    subject->advance_tests_draws = advance && makes_draws(advance, &rewriter->tested_draws);
}

static void rewrite_all(void *context) {
    Rewriter *rewriter = context;
    choose_draws(rewriter);
    for (int round = 1; round == 1 || rewriter->needs_another_round; round++) {
        rewriter->is_all_fat = round >= MOST_ROUNDS;
        rewrite_once(rewriter, rewriter->subject->tree);
    }
    rewriter->subject->tree = rewriter->tree;
}

typedef struct {
    Subject *subject;
    StringList hooks;
    const void *data;
} Request;

static void prove_all(void *context) {
    prove_hooks(context);
}

static void prove_and_rewrite(void *context) {
    const Request *request = context;
    Subject *subject = request->subject;
    Prover prover = {subject, request->data, .counts = run_lints(subject)};
    EACH_ITEM (const char, name, request->hooks) {
        const Function *hook = tree_function(subject->tree, name);
        map_set(&prover.hooks, hook, hook);
        EACH_ITEM (Variable, parameter, hook->parameters)
            map_set(&prover.hooks, parameter, hook);
    }
    const Unproved *unproved = &prover.unproved;
    list_draws(subject);
    REQUIRE(attempt(prove_all, &prover) || unproved->gave_up);
    if (unproved->gave_up)
        subject->is_prepared = NULL;
    if (unproved->gave_up || map_count(unproved->subscripts) || map_count(unproved->arguments) ||
        map_count(unproved->fractions) || map_count(unproved->draws) ||
        map_count(unproved->cleared) || table_find(&subject->unit->parsed.borrowed, SOLVE_OUTCOME))
        REQUIRE(unit_run(subject->unit, true, rewrite_all,
                         &(Rewriter){subject, unproved, prover.hooks, .counts = prover.counts},
                         workspace_error()));
}

bool add_checks(Subject *subject, StringList hooks, const void *data, Error *err) {
    return NEW(subject->unit->arena, subject->is_prepared, subject->data->members.count + 1, err) &&
           unit_run(subject->unit, false, prove_and_rewrite, &(Request){subject, hooks, data}, err);
}
