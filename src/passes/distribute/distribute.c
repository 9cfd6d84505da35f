#include "passes/distribute/distribute.h"

#include "base/numbers.h"
#include "passes/derivative/parts.h"
#include "passes/distribute/hook.h"
#include "passes/output.h"
#include "passes/predictor/predictor.h"

enum { WORK_ALIGNMENT = 16 };

typedef struct {
    const Subject *subject;
    Residence residence;
    Distribution *distribution;
    Source *source;
} Request;

static Memory memory_of(bool is_local) {
    return is_local ? IN_LOCAL : IN_GLOBAL;
}

// Each common array becomes a pointer into the group's working memory, which the hooks use in turn.
Block place_work(GroupHook *hook, Memory memory, const char *macro) {
    Block pointers = {0};
    size_t offset = 0;
    EACH_ITEM (Variable, array, hook->work) {
        array->qualifiers.memory = memory;
        Variable *pointer =
            new_variable(array->name, pointer_to(array->type->element, array->qualifiers));
        set_add(&flow_of(pointer)->targets, array);
        Expression *start =
            device_call(macro, pointer->type, 1, (Expression *[]){integer((double)offset)});
        start = cast(pointer->type, start);
        emit(&pointers, (Statement){STATEMENT_DECLARE, .variable = pointer, .value = start});
        replace_all(hook->code.body, use(array), use(pointer));
        offset += round_up(array->type->bytes, WORK_ALIGNMENT);
    }
    hook->found.work_bytes = max_size(hook->found.work_bytes, offset);
    return pointers;
}

// The total keeps its digits in two reals.
static Expression *widen_total(GroupHook *hook, Block *start) {
    Expression *total = declare(start, "simrun_total", new_struct(TYPE_STRUCT, "simrun_wide"));
    assign(start, total, OP_NONE,
           device_call("simrun_widen", total->type, 1, (Expression *[]){integer(0)}));
    EACH (Statement, statement, all_statements(hook->code.body)) {
        if (!statement->op || !is_variable(statement->target, hook->total))
            continue;
        Expression *term = statement->op == OP_ADD ? statement->value : negated(statement->value);
        statement->op = OP_NONE;
        statement->value =
            device_call("simrun_wide_add", total->type, 2, (Expression *[]){total, term});
    }
    replace_all(hook->code.body, use(hook->total), total);
    return total;
}

static GroupHook start_hook(Part part, Memory adjoints, Distribution found) {
    EACH (Variable, field, members_of(part.fields))
        field->qualifiers.memory = field->is_accumulator ? adjoints : IN_SHARED;
    if (part.total)
        set_add(&part.fields, part.total);
    return (GroupHook){part.code,
                       part.fields,
                       part.only_added,
                       part.total,
                       new_variable("simrun_sums", &void_type),
                       .found = found};
}

static void write_part(const Request *request, PartName part, Distribution *found) {
    static const char *const names[] = {"derive", "log_likelihood", "log_prior", "derive_grad"};
    const Subject *subject = request->subject;
    Memory adjoints = memory_of(request->residence.has_local_adjoints);
    Derivative code = lower_for_part(subject, part);
    if (part == PART_LIKELIHOOD && request->residence.has_predictors)
        predictor_take_as_found(&code);
    GroupHook hook = start_hook(finish_part(subject, part, code), adjoints, *found);
    hook.coarse_room = request->residence.coarse_room;
    Tree tables = {0};
    if (part == PART_LIKELIHOOD) {
        PUSH(&tables.structs, read_from_tables(subject, &hook));
        nest_observations(&hook, subject->observations);
    }
    print_tree(output_for(subject, request->source), &tables);
    schedule(&hook);
    Block body = place_work(&hook, memory_of(request->residence.has_local_work), "SIMRUN_WORK_AT");
    Expression *total = hook.total ? widen_total(&hook, &body) : NULL;
    emit_all(&body, hook.code.body);
    if (part == PART_LIKELIHOOD)
        hook.found.shares_observations = hook.found.serial_loops.count == found->serial_loops.count;
    *found = hook.found;

    request->source->origin = (Origin){0};
    source_printf(request->source,
                  "\nSIMRUN_INLINE %s simrun_group_%s(shared %sParams *p, global const Data *d, "
                  "SIMRUN_ADJOINTS Params *grad, simrun_work_group *simrun_group, " FAULT_PARAMETER
                  ") {\n",
                  total ? "simrun_wide" : "void", names[part], part == PART_DERIVE ? "" : "const ");
    Variable *parameters[] = {hook.code.p, hook.code.d, hook.code.grad};
    write_lowered(subject, (VariableList){parameters, LENGTH(parameters), 0}, body, total,
                  request->source);
}

// A loop is met again in its gradient, and the list must outlast the pass.
static void keep_serial_loops(const Request *request, Distribution found) {
    Distribution *kept = request->distribution;
    Arena *arena = request->subject->unit->arena;
    *kept = found;
    kept->serial_loops.items = NULL;
    kept->serial_loops.count = kept->serial_loops.capacity = 0;
    for (size_t i = 0; i < found.serial_loops.count; i++) {
        SerialLoop loop = found.serial_loops.items[i];
        bool is_known = !loop.origin.file;
        for (size_t k = 0; k < i; k++)
            is_known |= found.serial_loops.items[k].origin.text == loop.origin.text;
        if (is_known)
            continue;
        loop.reason = checked_text(arena_printf(arena, workspace_error(), "%s", loop.reason));
        REQUIRE(LIST_PUSH(arena, &kept->serial_loops, loop, workspace_error()));
    }
}

static void write_parts(void *context) {
    const Request *request = context;
    Distribution found = {.shares_observations = true};
    for (PartName part = 0; part < PARTS; part++)
        if (tree_function(request->subject->tree, hook_of_part(part)))
            write_part(request, part, &found);
    const Function *prepare = tree_function(request->subject->tree, "prepare");
    const Function *predict = tree_function(request->subject->tree, "predict");
    if (prepare)
        found.prepare_bytes = write_filling(request->subject, prepare, &found, request->source);
    if (predict)
        found.predict_bytes = write_filling(request->subject, predict, &found, request->source);
    keep_serial_loops(request, found);
}

bool distribute_write(const Subject *subject, Residence residence, Distribution *distribution,
                      Source *source, Error *err) {
    return unit_run(subject->unit, false, write_parts,
                    &(Request){subject, residence, distribution, source}, err);
}
