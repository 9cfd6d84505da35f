// What to say of a failure, whether the prover found it or the device.
#include "base/parse.h"
#include "lang/constants.h"
#include "passes/bounds/bounds.h"
#include "passes/bounds/prover.h"
#include "passes/lints/lints.h"
#include "simrun/ode/outcome.h"

// As "g[3]".
static const char *element_at(const Type *type, size_t offset, const char *name) {
    if (type->kind == TYPE_ARRAY)
        return element_at(type->element, offset % type->element->bytes,
                          FORMAT("%s[%zu]", name, offset / type->element->bytes));
    for (size_t i = type->members.count; i-- > 0;) {
        const Member *member = &type->members.items[i];
        if (member->offset <= offset)
            return element_at(member->type, offset - member->offset,
                              FORMAT("%s%s%s", name, *name ? "." : "", member->name));
    }
    return name;
}

static const char *field_name(const Expression *array) {
    while (array->kind == EXPRESSION_INDEX)
        array = array->operands[0];
    return array->member ? array->text : quoted(array);
}

static const char *codes_remedy(const Member *field, bool is_low) {
    const Mark *mark = find_mark(field, "CATEGORY");
    if (is_low && find_mark(field, "MISSING"))
        return "; test for a gap with is_missing first";
    if (!mark && is_low)
        return "; check the data for a negative code, and subtract nothing from codes that count "
               "from 0";
    if (!mark)
        return "; subtract 1 from codes that count from 1, or mark the field CATEGORY(SIZE) to "
               "turn any labels into codes from 0";
    const char *size = written_name(mark->arguments.items[0]);
    return FORMAT("; CATEGORY gives %s codes from 0 to %s - 1, so use them unchanged, on an axis "
                  "of length %s",
                  field->name, size, size);
}

void refuse_subscript(const Prover *prover, const Expression *node, Abstract index) {
    const Expression *array = node->operands[0], *written = node->operands[node->count - 1];
    const char *name = field_name(array);
    size_t length = array->type->length;
    bool is_low = index.range.low < 0,
         is_observation = written->variable && written->variable == prover->observation;
    double value = is_low ? index.range.low : index.range.high;
    Error *err = workspace_error();
    const Member *field = index.contents ? index.contents->field : NULL;
    if (field)
        refuse(err, written->origin, "the subscript %s is %.0f at %s", quoted(written), value,
               element_at(prover->subject->data,
                          is_low ? index.contents->lowest_at : index.contents->highest_at, ""));
    else if (is_observation && !written->variable->is_assigned)
        refuse(err, written->origin, "OBSERVATIONS is %zu, so %s reaches %.0f",
               prover->subject->observations, quoted(written), value);
    else if (is_exact(index.range))
        refuse(err, written->origin, "a subscript of %s is %.0f", name, value);
    else
        refuse(err, written->origin, "the subscript %s reaches %.0f", quoted(written), value);
    if (length == 0)
        error_append(err, ", but %s is empty", name);
    else
        error_append(err,
                     ", but that axis of %s has length %zu, so its subscripts run from 0 to %zu",
                     name, length, length - 1);
    error_append(err, "%s",
                 field            ? codes_remedy(field, is_low)
                 : is_observation ? "; define OBSERVATIONS as that length"
                                  : "");
    abandon();
}

void refuse_length(const Expression *call, size_t position, double needed, double room) {
    const Expression *array = call->operands[position - 1];
    give_up(array->origin,
            "%s needs %.0f element%s in argument %zu, but %s has %.0f; check the lengths that it "
            "is given",
            call->text, needed, needed == 1 ? "" : "s", position, quoted(array), room);
}

void refuse_rows(const Expression *call, size_t position, double columns) {
    const Expression *matrix = call->operands[position - 1];
    give_up(matrix->origin,
            "%s is told that argument %zu has rows of %.0f, but those of %s have %zu; correct "
            "that, or copy the columns that are meant",
            call->text, position, columns, quoted(matrix), matrix->type->element->length);
}

static _Noreturn void refuse_count(const Expression *real, const Expression *call, size_t position,
                                   const char *name, double value) {
    give_up(real->origin,
            "%s takes a whole number as argument %zu, but %s %.7g; correct that, check the "
            "arguments' order, or write (int) to drop the fraction",
            call->text, position, name ? FORMAT("%s is", name) : "is given", value);
}

void refuse_fraction(const Prover *prover, const Expression *real, const Contents *contents) {
    const Conversion *count = map_find(prover->counts, real);
    refuse_count(real, count->call, count->position,
                 contents ? element_at(prover->subject->data, contents->fraction_at, "") : NULL,
                 contents ? contents->fraction : constant_value(real));
}

typedef struct {
    const Check *check;
    int value, limit;
} Fault;

// The device reports a number that no int can hold as the nearest that one can.
static const char *reported(int value) {
    return value == INT32_MAX || value == INT32_MIN ? "a huge number or one made from NaN"
                                                    : FORMAT("%d", value);
}

const char *failed_solve_text(int outcome) {
    _Static_assert(SIMRUN_ODE_MOST_STEPS == 10000, "the text gives the number");
    return outcome == SIMRUN_ODE_TOO_LONG
               ? "ode_solve failed, as it needed over 10,000 steps; divide the interval among "
                 "several calls, or give ode_solve_tol larger tolerances"
               : "ode_solve failed, as no step was short enough; look for a rate that is NaN, or "
                 "a solution that grows without limit";
}

static void explain(void *context) {
    const Fault *fault = context;
    const Check *check = fault->check;
    float fraction;
    memcpy(&fraction, &fault->limit, sizeof fraction);
    if (check->kind == CHECK_SOLVE)
        give_up(check->origin, "%s", failed_solve_text(fault->value));
    if (check->kind == CHECK_WHOLE)
        refuse_count(check->value, check->call, check->position, quoted(check->value),
                     fault->value + (double)fraction);
    if (check->kind == CHECK_ROWS)
        refuse_rows(check->call, check->position, fault->value);
    const char *array = quoted(check->array), *value = reported(fault->value);
    if (check->kind == CHECK_LENGTH && fault->value > 0)
        give_up(check->origin,
                "overrun: %s needs %s elements of the array in argument %zu, %s, but that has %d",
                check->call->text, value, check->position, array, fault->limit);
    const char *range = fault->limit ? FORMAT("run from 0 to %d", fault->limit - 1) : NULL;
    if (check->kind != CHECK_SUBSCRIPT)
        give_up(check->origin, "overrun: %s%s%s reaches element %s of its array, %s %s", array,
                check->value ? " with the subscript " : "",
                check->value ? quoted(check->value) : "", value,
                range ? "whose subscripts" : "which is", range ? range : "empty or missing");
    give_up(check->origin, "overrun: the subscript %s reaches %s, but %s%s %s%s",
            check->value ? quoted(check->value) : "0", value, range ? "those of " : "", array,
            range ? range : "is empty",
            check->field && fault->value == fault->limit ? codes_remedy(check->field, false) : "");
}

void explain_fault(const Subject *subject, int check, int value, int limit, Error *err) {
    if (check < 1 || (size_t)check > subject->checks.count)
        fail(err, "the device reported a failed check that the model does not have");
    else if (!unit_run(subject->unit, false, explain,
                       &(Fault){&subject->checks.items[check - 1], value, limit}, err))
        err->status = STATUS_FAILED;
}
