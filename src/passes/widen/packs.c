#include "passes/widen/packs.h"

#include "base/numbers.h"
#include "passes/compensate.h"
#include "passes/derivative/activity.h"
#include "passes/derivative/parts.h"
#include "passes/output.h"
#include "passes/stack.h"
#include "passes/tidy.h"
#include "passes/trips.h"
#include "passes/widen/jam.h"
#include "passes/widen/widen.h"

enum {
    MOST_LANE_LOOPS = 150, // each adds to the time of a build
    MOST_BYTES = 6 << 20,  // on the stack
};

typedef struct {
    const Subject *subject;
    Pack *pack;
    Source *source;
} Request;

// One chain's whole evaluation. The fields are local variables, which widening can lay out anew.
typedef struct {
    const Type *params;
    Variable *p, *grad, *totals, *beta;
    Variable **values, **adjoints; // for each member of Params, or NULL
    const Part *part;              // the one in hand
    Block declarations;
} Evaluation;

static Expression *local_field(Evaluation *evaluation, const Member *member, bool is_adjoint) {
    size_t number = (size_t)(member - evaluation->params->members.items);
    Variable **local = &(is_adjoint ? evaluation->adjoints : evaluation->values)[number];
    if (!*local) {
        const char *name = FORMAT("%s%s", is_adjoint ? "d_" : "", member->name);
        *local = declare(&evaluation->declarations, name, member->type)->variable;
        (*local)->is_accumulator = is_adjoint || find_mark(member, "DERIVED");
    }
    return use(*local);
}

static Expression *use_local_field(Expression *node, void *context) {
    Evaluation *evaluation = context;
    const Part *part = evaluation->part;
    if (field_at(node, part->code.p))
        return local_field(evaluation, node->member, false);
    if (!node->variable || !set_has(part->fields, node->variable))
        return node;
    const Member *member = activity_of(node->variable)->field;
    return member ? local_field(evaluation, member, node->variable->is_accumulator) : node;
}

static Block localized(Evaluation *evaluation, const Part *part) {
    Block body = part->code.body;
    evaluation->part = part;
    rewrite_block(body, use_local_field, evaluation);
    EACH (Variable, variable, members_of(block_declarations(body)))
        flow_of(variable)->targets = (Set){0};
    Set uses = block_uses(body);
    if (set_has(uses, part->code.p) || set_has(uses, part->code.grad))
        cannot_derive((Origin){0}, "the parameters are used as a whole");
    return body;
}

static bool has_parts(const Type *type) {
    return type->kind == TYPE_ARRAY || is_record(type);
}

static bool copy(const void *context, Expression *to, Expression *from, Block *out) {
    (void)context;
    if (has_parts(to->type))
        return false;
    assign(out, to, OP_NONE, from);
    return true;
}

// At a power of 0 the likelihood's adjoints may be anything.
static bool temper(const void *evaluation, Expression *to, Expression *from, Block *out) {
    if (has_parts(to->type))
        return false;
    Expression *beta = use(((const Evaluation *)evaluation)->beta);
    assign(out, to, OP_NONE,
           conditional(binary(beta, OP_GREATER, integer(0)), product(beta, from), integer(0)));
    return true;
}

static void temper_adjoints(const Evaluation *evaluation, Block *out) {
    Expression *is_tempered = binary(use(evaluation->beta), OP_NOT_EQUAL, integer(1));
    Block *body = &emit(out, (Statement){STATEMENT_IF, .value = is_tempered})->body;
    for (size_t i = 0; i < evaluation->params->members.count; i++)
        if (evaluation->adjoints[i])
            spell_out(temper, evaluation, use(evaluation->adjoints[i]),
                      use(evaluation->adjoints[i]), body);
}

static void exchange_fields(const Evaluation *evaluation, bool are_adjoints, Block *out) {
    for (size_t i = 0; i < evaluation->params->members.count; i++) {
        const Member *member = &evaluation->params->members.items[i];
        Variable *local = (are_adjoints ? evaluation->adjoints : evaluation->values)[i];
        if (!local || find_mark(member, "DERIVED"))
            continue;
        Expression *own =
            member_of(dereference(use(are_adjoints ? evaluation->grad : evaluation->p)), member);
        spell_out(copy, NULL, are_adjoints ? own : use(local), are_adjoints ? use(local) : own,
                  out);
    }
}

static void add_part(const Subject *subject, Evaluation *evaluation, PartName name, Block *out) {
    Part part = lower_part(subject, name);
    if (name == PART_PRIOR)
        compensate_sums(&part.code.body);
    Block body = localized(evaluation, &part);
    if (name == PART_LIKELIHOOD) {
        Statement *observations = body.items[--body.count];
        emit_all(&body, jam_iterations(observations));
        temper_adjoints(evaluation, &body);
    }
    emit_all(out, body);
    if (!part.total)
        return;
    part.total->type = &double_type;
    emit(&evaluation->declarations, (Statement){STATEMENT_DECLARE, .variable = part.total});
    assign(out, element(use(evaluation->totals), integer(name == PART_LIKELIHOOD)), OP_NONE,
           use(part.total));
}

// An array that is used as a whole could not have its lanes last. The blocks are compensate_sums'.
static void open_out(Block *block) {
    Block out = {0};
    EACH_ITEM (Statement, statement, *block) {
        Block own = block_of(statement);
        Expression *target = statement->target;
        if (statement->kind == STATEMENT_DECLARE && statement->value) {
            assign(&own, use(statement->variable), OP_NONE, statement->value);
            statement->value = NULL;
        } else if (statement->kind == STATEMENT_BLOCK ||
                   (statement->kind != STATEMENT_CALL && target &&
                    target->type->kind == TYPE_ARRAY)) {
            own = target ? array_as_loop(statement, target) : statement->body;
            open_out(&own);
        } else {
            open_out(&statement->body);
            open_out(&statement->otherwise);
        }
        emit_all(&out, own);
    }
    *block = out;
}

static bool only_adds(Block body) {
    Set inner = block_declarations(body);
    EACH (Statement, statement, all_statements(body)) {
        TRY(statement->kind != STATEMENT_CALL && statement->kind != STATEMENT_CLEAR);
        TRY(statement->kind != STATEMENT_IF || statement->role == ROLE_SEED_TEST);
        TRY(statement->kind != STATEMENT_LOOP);
        TRY(statement->kind != STATEMENT_ASSIGN || set_has(inner, statement->target->variable) ||
            (statement->op && statement->target->type->kind == TYPE_REAL));
    }
    return true;
}

// A seed is tested only where the forward sweep has read the same places. So every lane can work
// out a term, and add it or 0, which is far quicker than storing under a mask.
static void select_terms(Block block, Expression *guard, Set inner, Block *out) {
    EACH_ITEM (Statement, statement, block) {
        if (statement->role == ROLE_SEED_TEST && (guard || only_adds(statement->body))) {
            Expression *test = guard ? binary(guard, OP_AND, statement->value) : statement->value;
            select_terms(statement->body, keep_value(out, "has_seed", cast(&bool_type, test)),
                         guard ? inner : block_declarations(statement->body), out);
            continue;
        }
        Block body = statement->body, otherwise = statement->otherwise;
        statement->body = statement->otherwise = (Block){0};
        select_terms(body, NULL, inner, &statement->body);
        select_terms(otherwise, NULL, inner, &statement->otherwise);
        if (guard && statement->kind == STATEMENT_ASSIGN &&
            !set_has(inner, statement->target->variable))
            statement->value =
                conditional(guard, keep_value(out, "term", statement->value), integer(0));
        PUSH(out, statement);
    }
}

// Such a loop ends early once a check has failed, which in a pack may be another chain's.
static bool has_hopeless_loop(Block body, Map *seen) {
    EACH (Expression, node, every_node(body))
        if (node->callee && !map_find(*seen, node->callee)) {
            map_set(seen, node->callee, node);
            if (is_call_of(node, "simrun_is_hopeless") ||
                (node->callee->kind == FUNCTION_AUTHOR &&
                 has_hopeless_loop(node->callee->body, seen)))
                return true;
        }
    return false;
}

// The author's functions name the address space of what they are given.
static void check_calls(const Evaluation *evaluation, Block body) {
    Set fields = block_declarations(evaluation->declarations);
    if (has_hopeless_loop(body, &(Map){0}))
        cannot_derive((Origin){0}, "a loop heeds failed checks");
    EACH (Expression, node, every_node(body))
        for (size_t i = 0; node->callee && node->callee->kind == FUNCTION_AUTHOR && i < node->count;
             i++)
            if (is_address(node->operands[i]->type) &&
                sets_meet(targets_of(node->operands[i]), fields))
                cannot_derive((Origin){0}, "a field is passed on");
}

static Block whole_evaluation(const Subject *subject, Evaluation *evaluation) {
    Block parts = {0}, body = {0}, selected = {0};
    for (PartName name = 0; name < PARTS; name++)
        if (tree_function(subject->tree, hook_of_part(name)))
            add_part(subject, evaluation, name, &parts);
    for (size_t i = 0; i < evaluation->params->members.count; i++) // so that none is left unset
        if (!find_mark(&evaluation->params->members.items[i], "DERIVED"))
            local_field(evaluation, &evaluation->params->members.items[i], true);
    emit_all(&body, evaluation->declarations);
    exchange_fields(evaluation, false, &body);
    emit_all(&body, parts);
    exchange_fields(evaluation, true, &body);
    open_out(&body);
    hoist_declarations(&body);
    find_targets(body);
    check_calls(evaluation, body);
    tidy(&body);
    select_terms(body, NULL, (Set){0}, &selected);
    return selected;
}

// Declares that a variable differs by chain, and returns the parameter that holds it for each.
static Variable *for_each_chain(Variable **own, const char *name, const Type *type, Map *wide) {
    Variable *all = new_variable(name, array_of(type, PACK_CHAINS));
    *own = new_variable(name, type);
    map_set(wide, *own, all);
    return all;
}

static void count_work(Block block, double times, Pack *pack) {
    EACH_ITEM (Statement, statement, block) {
        if (statement->role == ROLE_IN_VECTOR)
            pack->in_vectors += times * work_in(statement->body);
        else if (statement->role == ROLE_IN_TURN)
            pack->in_turn += times * work_in(statement->body);
        else
            count_work(statement->body,
                       statement->kind == STATEMENT_LOOP ? times * trips_in(statement) : times,
                       pack);
        count_work(statement->otherwise, times, pack);
    }
}

static void write_pack(void *context) {
    const Request *request = context;
    const Subject *subject = request->subject;
    size_t members = subject->params->members.count;
    Evaluation evaluation = {subject->params, .beta = new_variable("simrun_beta", real_type()),
                             .values = allocate(members, sizeof(Variable *)),
                             .adjoints = allocate(members, sizeof(Variable *))};
    const Type *params = pointer_to(subject->params, (Qualifiers){.memory = IN_SHARED});
    Map wide = {0};
    Variable *parameters[] = {
        for_each_chain(&evaluation.p, "p", params, &wide),
        for_each_chain(&evaluation.grad, "grad", params, &wide),
        for_each_chain(&evaluation.totals, "simrun_totals", array_of(&double_type, 2), &wide),
        new_variable("d", &void_type),
    };
    Variable *unused = new_variable("", &void_type);
    Derivative term = {unused,
                       unused,
                       unused,
                       unused,
                       unused,
                       whole_evaluation(subject, &evaluation),
                       .value = use(unused)};
    Set of_chain = block_declarations(evaluation.declarations);
    set_add(&of_chain, evaluation.p);
    set_add(&of_chain, evaluation.grad);
    set_add(&of_chain, evaluation.totals);
    Variation variation = find_variation(&term, of_chain);
    Widened widened = widen_pack(&variation, PACK_CHAINS, wide);
    if (widened.lane_loops > MOST_LANE_LOOPS ||
        inlined_bytes(MAKE(Function, .body = widened.body)) > MOST_BYTES)
        return;

    Source *source = request->source;
    source->origin = (Origin){0};
    source_include(source, "engine/posterior/likelihood/lanes.h");
    source_printf(source, "SIMRUN_INLINE void simrun_evaluate_lanes(shared Params *const *p, "
                          "shared Params *const *grad, double (*simrun_totals)[8], "
                          "global const Data *d, real simrun_beta, " FAULT_PARAMETER ") {\n");
    write_lowered(subject, (VariableList){parameters, LENGTH(parameters), 0}, widened.body, NULL,
                  source);
    source_printf(source, "#define SIMRUN_PACK_LOOPS %zu\n", widened.lane_loops);
    request->pack->loops = widened.lane_loops;
    count_work(widened.body, 1, request->pack);
}

static void try_pack(void *context) {
    attempt(write_pack, context);
}

bool pack_write(const Subject *subject, Pack *pack, Source *source, Error *err) {
    *pack = (Pack){0};
    return unit_run(subject->unit, false, try_pack, &(Request){subject, pack, source}, err);
}
