#include "base/source.h"
#include "lang/library.h"
#include "passes/interpreter/nodes.h"

// Fewer terms say little about a sum.
enum { FEWEST_TERMS = 1000 };

static bool run_task(Interpreter *self, Task *task, void *context, Error *err) {
    return workspace_run(self->arena, self->unit->real, task, context, err);
}

bool interpreter_new(Arena *arena, const Subject *subject, bool rounds, Interpreter **interpreter,
                     Error *err) {
    TRY(NEW(arena, *interpreter, 1, err));
    **interpreter = (Interpreter){arena, subject->unit, rounds, .limit = SIZE_MAX};
    return LIST_PUSH(arena, &(*interpreter)->regions, (Region){0}, err);
}

bool interpreter_include(Interpreter *self, const char *header, Error *err) {
    return library_read(self->unit, header, embedded_text(header), err);
}

static const Symbol *find_symbol(const Interpreter *self, const char *name) {
    const Symbol *symbol = unit_symbol(self->unit, name);
    return symbol ? symbol : unit_symbol(self->unit->library, name);
}

typedef struct {
    Interpreter *self;
    Object *object;
    DataImage image;
    bool is_whole;
} Making;

static void make_object(void *context) {
    Making *making = context;
    *making->object = new_object(making->self, making->object->size);
}

bool interpreter_object(Interpreter *self, const char *type, Object *object, Error *err) {
    object->size = wide_size(find_symbol(self, type)->type);
    return run_task(self, make_object, &(Making){self, .object = object}, err);
}

bool interpreter_reals(Interpreter *self, size_t count, Object *object, Error *err) {
    object->size = 2 * count * scalar_size(self->unit->real);
    return run_task(self, make_object, &(Making){self, .object = object}, err);
}

static void make_data(void *context) {
    Making *making = context;
    Object data = new_data(making->self, find_symbol(making->self, "Data")->type, making->image);
    if (making->is_whole)
        memory_at(making->self, data.pointer, data.size);
    *making->object = data;
}

bool interpreter_data(Interpreter *self, DataImage image, bool is_whole, Object *object,
                      Error *err) {
    return run_task(self, make_data, &(Making){self, object, image, is_whole}, err);
}

size_t interpreter_offset(const Interpreter *self, const char *type, const char *member) {
    const Member *found = find_member(find_symbol(self, type)->type, member);
    return found ? found->offset : SIZE_MAX;
}

static Routine *routine_named(Interpreter *self, const char *name) {
    Routine *routine = table_find(&self->entries, name);
    if (routine)
        return routine;
    const Function *function = tree_function(&self->unit->parsed.tree, name);
    function = function ? function : tree_function(&self->unit->library->parsed.tree, name);
    if (!function)
        give_up((Origin){0}, "the interpreter has no function %s", name);
    routine = routine_of(self, function);
    bind_name(&self->entries, function->name, routine);
    return routine;
}

typedef struct {
    Interpreter *self;
    const char *name;
    const Word *arguments;
    size_t count;
    Word result;
} Call;

static void make_call(void *context) {
    Call *call = context;
    Interpreter *self = call->self;
    Routine *routine = routine_named(self, call->name);
    const Function *function = routine->function;
    if (function->parameters.count != call->count)
        give_up(function->origin, "%s takes other arguments than the interpreter has", call->name);
    for (size_t i = 0; i < call->count; i++) {
        const Variable *parameter = function->parameters.items[i];
        char *memory =
            memory_at(self, variable_place(self, parameter)->value, wide_size(parameter->type));
        Word word = call->arguments[i];
        slot_put(slot_of(parameter->type), memory,
                 rounds_type(self, parameter->type) ? (Word){to_single(word.real)} : word);
    }
    call->result = run_routine(self, routine);
    if (is_number(function->result))
        call->result = slot_load(slot_of(function->result),
                                 memory_at(self, call->result, wide_size(function->result)));
    if (rounds_type(self, function->result))
        call->result.real = to_single(call->result.real);
}

bool interpreter_call(Interpreter *self, const char *name, const Word *arguments, size_t count,
                      Word *result, Error *err) {
    Call call = {self, name, arguments, count, {0}};
    TRY(run_task(self, make_call, &call, err));
    if (result)
        *result = call.result;
    return true;
}

size_t interpreter_work(const Interpreter *self) {
    return self->work;
}

void interpreter_allow(Interpreter *self, size_t more_work) {
    self->limit = self->work + more_work;
}

bool interpreter_is_spent(const Interpreter *self) {
    return self->work > self->limit;
}

void interpreter_compensate(Interpreter *self, bool compensates) {
    self->compensates = compensates;
}

LossySum interpreter_lossiest_sum(const Interpreter *self) {
    LossySum worst = {0};
    EACH_ITEM (Sum, sum, self->sums)
        if (sum->terms >= FEWEST_TERMS && sum->lost > worst.share * sum->added)
            worst = (LossySum){sum->lost / sum->added, sum->origin};
    return worst;
}
