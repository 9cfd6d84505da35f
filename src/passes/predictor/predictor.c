#include "passes/predictor/predictor.h"

#include "base/numbers.h"
#include "lang/library.h"
#include "passes/derivative/activity.h"
#include "passes/derivative/derivative.h"
#include "passes/loops.h"
#include "passes/output.h"
#include "passes/ranges.h"
#include "passes/widen/expand.h"

typedef struct {
    const Subject *subject;
    bool by_group;
    size_t *columns;
    Source *source;
} Request;

// for (counter = first; counter < first + columns; counter++) total += entry * coefficient;
typedef struct {
    Variable *counter;
    double first;
    size_t columns;
    Expression *total, *entry, *coefficient;
} Predictor;

static bool names_only(Expression *expression, const Variable *a, const Variable *b,
                       const Variable *c) {
    EACH (Expression, node, all_nodes(expression, NULL))
        if (node->variable && node->variable != a && node->variable != b && node->variable != c)
            return false;
    return true;
}

// What an assignment adds to its target, or NULL.
static Expression *addend(const Statement *statement) {
    Expression *value = statement->value;
    if (statement->kind != STATEMENT_ASSIGN || statement->op == OP_SUBTRACT)
        return NULL;
    if (statement->op == OP_ADD)
        return value;
    for (size_t side = 0; side < 2 && is_operator(value, OP_ADD); side++)
        if (same_expression(value->operands[side], statement->target))
            return value->operands[1 - side];
    return NULL;
}

static size_t fixed_trips(const Statement *loop, double *first) {
    Expression *last = last_value(loop, loop->value);
    if (!last || loop->loop.stride != 1 || !loop->start.count)
        return 0;
    Range from = range_of(loop->start.items[0]->value), to = range_of(last);
    *first = from.low;
    bool is_fixed = is_exact(from) && is_exact(to) && from.low >= 0 && to.low < INT32_MAX;
    return is_fixed && from.low <= to.low ? (size_t)(to.low - from.low) + 1 : 0;
}

static bool names_a_value(const Statement *statement, Set inner) {
    const Variable *local =
        statement->kind == STATEMENT_ASSIGN ? statement->target->variable : NULL;
    return local && set_has(inner, local) && !statement->op && !local->is_addressed &&
           is_number(local->type);
}

// The loop's one statement that outlasts an iteration, with each local variable written out.
static const Statement *only_work(const Statement *loop) {
    Block body = copy_block(loop->body);
    Set inner = block_declarations(body);
    const Statement *found = NULL;
    for (size_t i = 0; i < body.count; i++) {
        const Statement *statement = body.items[i];
        if (statement->kind == STATEMENT_DECLARE)
            continue;
        if (!names_a_value(statement, inner)) {
            if (found)
                return NULL;
            found = statement;
            continue;
        }
        Expression *local = statement->target, *value = statement->value;
        if (!same_type(local->type, value->type))
            value = cast(local->type, value);
        Block rest = {body.items + i + 1, body.count - i - 1, 0};
        if (set_has(block_writes(rest), local->variable) &&
            set_has(block_reads(rest), local->variable))
            return NULL;
        if (set_has(block_reads(rest), local->variable))
            replace_all(rest, local, value);
    }
    return found;
}

// Without columns, unless the loop is a predictor.
static Predictor read_loop(const Derivative *term, const Statement *loop) {
    const Statement *work = only_work(loop);
    Expression *added = work ? addend(work) : NULL;
    if (!added || !is_operator(added, OP_MULTIPLY) || !same_type(added->type, real_type()))
        return (Predictor){0};
    size_t side = is_active(added->operands[1]);
    Predictor found = {.counter = loop->loop.counter,
                       .total = work->target,
                       .entry = added->operands[1 - side],
                       .coefficient = added->operands[side]};
    if (found.total->variable && same_type(found.total->type, real_type()) &&
        is_place(found.coefficient) && is_active(found.coefficient) &&
        !sets_meet(address_reads(found.coefficient), flow_of(term->p)->targets) &&
        names_only(found.coefficient, term->p, found.counter, NULL) &&
        names_only(found.entry, term->d, term->i, found.counter))
        found.columns = fixed_trips(loop, &found.first);
    return found;
}

// Whether the variable is 0 after the block. A GPU's compiler may not drop an addition to it.
static bool leaves_zero(Block block, const Variable *variable) {
    for (size_t i = block.count; i-- > 0;) {
        Statement *statement = block.items[i];
        if (set_has(block_writes(block_of(statement)), variable))
            return statement->kind == STATEMENT_ASSIGN && statement->op == OP_NONE &&
                   is_variable(statement->target, variable) && is_literal(statement->value, 0);
    }
    return false;
}

// Replaces the longest predictor among the body's outermost loops with `value`.
static Predictor take_out_predictor(Derivative *term, Expression *value) {
    Block studied = copy_block(term->body);
    study_loops(&studied);
    Predictor best = {0};
    size_t best_at = 0, at = 0;
    EACH (Statement, statement, statements_in(studied)) {
        if (statement->kind != STATEMENT_LOOP)
            continue;
        while (term->body.items[at]->kind != STATEMENT_LOOP)
            at++;
        Predictor found = read_loop(term, statement);
        if (found.columns > best.columns) {
            best = found;
            best_at = at;
        }
        at++;
    }
    if (!best.columns)
        return best;

    Block body = {0};
    emit_all(&body, (Block){term->body.items, best_at, 0});
    assign(&body, best.total, leaves_zero(body, best.total->variable) ? OP_NONE : OP_ADD, value);
    assign(&body, use(best.counter), OP_NONE, integer(best.first + (double)best.columns));
    locate(body, best_at, term->body.items[best_at]->origin);
    emit_all(&body, (Block){term->body.items + best_at + 1, term->body.count - best_at - 1, 0});
    term->body = body;
    return best;
}

// A pointer to a private real, like `p`, whose adjoint is added to, like `grad`.
static Variable *active_input(const char *name, const char *adjoint_name) {
    Variable *pointer = new_variable(name, pointer_to(real_type(), (Qualifiers){.is_const = true}));
    Variable *target = new_variable(name, real_type());
    Variable *slope = new_variable(adjoint_name, real_type());
    activity_of(pointer)->is_active = activity_of(target)->is_active = true;
    flow_of(pointer)->is_read_only = flow_of(target)->is_read_only = true;
    activity_of(pointer)->adjoint =
        new_variable(adjoint_name, pointer_to(real_type(), (Qualifiers){0}));
    slope->is_accumulator = true;
    set_add(&flow_of(pointer)->targets, target);
    set_add(&flow_of(activity_of(pointer)->adjoint)->targets, slope);
    return pointer;
}

typedef struct {
    const Predictor *predictor;
    Variable *column;
} Renaming;

static Expression *count_from_zero(Expression *node, void *context) {
    const Renaming *renaming = context;
    const Predictor *predictor = renaming->predictor;
    if (!is_variable(node, predictor->counter))
        return node;
    return cast(predictor->counter->type, plus(use(renaming->column), predictor->first));
}

static void write_factors(const Subject *subject, const Derivative *term,
                          const Predictor *predictor, Source *source) {
    Renaming renaming = {predictor, new_variable("simrun_k", &int_type)};
    Variable *names[] = {term->p, term->d, term->i, term->grad, renaming.column};
    VariableList parameters = {names, LENGTH(names), 0};
    source_printf(source, "SIMRUN_INLINE real simrun_entry(global const Data *d, int i, int "
                          "simrun_k) {\n    SIMRUN_NO_FAULTS;\n");
    write_lowered(subject, parameters, (Block){0},
                  rewrite(predictor->entry, count_from_zero, &renaming), source);
    source_printf(source, "SIMRUN_INLINE shared real *simrun_coefficient(shared Params *p, "
                          "int simrun_k) {\n    SIMRUN_NO_FAULTS;\n");
    write_lowered(subject, parameters, (Block){0},
                  address_of(rewrite(predictor->coefficient, count_from_zero, &renaming)), source);
}

// On tensor cores a work-item serves several chains, so a failed check would have no owner.
static bool may_fail(const Subject *subject, Block term) {
    EACH (Expression, node, every_node(term))
        if (node->callee && subject->checks.count &&
            (node->callee->kind == FUNCTION_AUTHOR ||
             (node->callee->kind == FUNCTION_BUILTIN && is_reserved(node->text))))
            return true;
    return false;
}

// Whether the index is a constant plus or minus the counter.
static bool steps_with(const Expression *index, const Variable *counter) {
    if (is_operator(index, OP_SUBTRACT) && is_exact(range_of(index->operands[0])))
        index = index->operands[1];
    return is_exact(offset_from(index, counter));
}

// A work-group adds to all the coefficients' adjoints at once, so no two may be the same.
static bool has_distinct_coefficients(const Predictor *predictor) {
    for (const Expression *place = predictor->coefficient; place->count; place = place->operands[0])
        if (place->kind == EXPRESSION_INDEX && steps_with(place->operands[1], predictor->counter))
            return true;
    return false;
}

static void write_term(const Subject *subject, Derivative *term, Variable *value, Source *source) {
    source_printf(source,
                  "SIMRUN_INLINE real simrun_term_at(shared const Params *p, "
                  "global const Data *d, int i, shared Params *grad, "
                  "const real *simrun_predictor, real *simrun_slope, " FAULT_PARAMETER ") {\n");
    Variable *parameters[] = {term->p,    term->d, term->i,
                              term->grad, value,   activity_of(value)->adjoint};
    write_lowered(subject, (VariableList){parameters, LENGTH(parameters), 0}, term->body,
                  term->value, source);
    Set used = block_uses(term->body);
    source_printf(source, "#define SIMRUN_ONLY_PREDICTOR %d\n",
                  !set_has(used, term->p) && !set_has(used, term->grad));
}

static void hold_constant(Variable *pointer) {
    activity_of(pointer)->is_active = false;
    EACH (Variable, target, members_of(flow_of(pointer)->targets))
        activity_of(target)->is_active = false;
}

static void write_predictor(void *context) {
    const Request *request = context;
    const Subject *subject = request->subject;
    Derivative term = lower_hook(subject, "log_likelihood");
    if (may_fail(subject, term.body))
        return;
    expand_subscripts(subject, &term);
    Variable *value = active_input("simrun_predictor", "simrun_slope");
    Predictor predictor = take_out_predictor(&term, dereference(use(value)));
    if (!predictor.columns || (request->by_group && !has_distinct_coefficients(&predictor)))
        return;
    activity_of(value)->is_suspect =
        is_suspect(predictor.entry) || is_suspect(predictor.coefficient);
    if (request->by_group) // which finds the other adjoints later
        hold_constant(term.p);
    find_activity(term.body);
    differentiate(subject, &term, real_one());

    request->source->origin = (Origin){0};
    write_factors(subject, &term, &predictor, request->source);
    write_term(subject, &term, value, request->source);
    *request->columns = predictor.columns;
}

// A likelihood that this pass cannot follow has no predictor.
static void try_predictor(void *context) {
    attempt(write_predictor, context);
}

bool predictor_write(const Subject *subject, bool by_group, size_t *columns, Source *source,
                     Error *err) {
    *columns = 0;
    if (subject->unit->parsed.prints || !tree_function(subject->tree, "log_likelihood") ||
        tree_function(subject->tree, "log_likelihood_grad"))
        return true;
    return unit_run(subject->unit, false, try_predictor,
                    &(Request){subject, by_group, columns, source}, err);
}

void predictor_take_as_found(Derivative *term) {
    Expression *row = use(term->i);
    take_out_predictor(term, device_call("SIMRUN_PREDICTOR_AT", real_type(), 1, &row));
    find_activity(term->body);
}
