#include "model/drawing.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "model/evaluate.h"
#include "model/reading.h"

static const char index_names[] = "ijk";

// The axis that the name counts along, or MAX_DRAWN_RANK if it is no index.
static int index_axis(const Token *name) {
    return name->text[1] ? MAX_DRAWN_RANK : (int)strcspn(index_names, name->text);
}

static bool read_field(Evaluator *evaluator, const DrawnStruct *drawn, Value *value) {
    Reference reference;
    TRY(reference_read(drawn->layout, evaluator->tokens, &evaluator->next, &reference,
                       evaluator->err));
    const Field *field = reference.field;
    size_t place = 0;
    for (int k = 0; k < field->rank; k++) {
        Value index;
        TRY(expression_evaluate(evaluator, reference.indices[k], &index));
        if (evaluator->skipping)
            continue;
        TRY(reference_check_index(&reference, k, index.real, evaluator->err));
        place = place * field->axes[k].length + (size_t)index.real;
    }
    double number =
        evaluator->skipping ? 0 : drawn->values[field - drawn->layout->fields.items][place];
    *value =
        scalar_is_real(field->type) ? real_value(number) : whole_value(VALUE_LONG, (int64_t)number);
    return true;
}

static bool read_name(Evaluator *evaluator, const Token *name, Value *value) {
    DrawingScope *scope = evaluator->context;
    if (index_axis(name) < MAX_DRAWN_RANK) {
        *value = whole_value(VALUE_INT, (int64_t)scope->indices[index_axis(name)]);
        return true;
    }
    if (!word_among(name->text, "w d"))
        return refuse(evaluator->err, name->origin,
                      "a drawing mark reads fields through me->, w-> or d->, not '%s'", name->text);
    return read_field(evaluator, token_is(name, "w") ? &scope->world : &scope->data, value);
}

static Evaluator evaluator_in(DrawingScope *scope, Error *err) {
    return (Evaluator){.read_name = read_name, .context = scope, .literal = VALUE_INT, .err = err};
}

bool drawing_evaluate(DrawingScope *scope, TokenRange argument, double *value, Error *err) {
    Evaluator evaluator = evaluator_in(scope, err);
    Value result;
    TRY(expression_evaluate(&evaluator, argument, &result));
    *value = result.real;
    return true;
}

// A member of a struct, and how it is reached.
typedef struct {
    const char *name; // as in the output
    const char *me;   // what me-> stands for: "w->agents[i]."
    int rank;
    size_t lengths[MAX_RANK];
} Place;

typedef struct {
    const Model *model;
    json_t *marks;
    Error *err;
} Collector;

// A number that reads back with the same type.
static bool write_constant(const Collector *self, const Token *name, Text *text) {
    Scope scope = {.model = self->model, .with_defaults = true};
    Value value;
    if (!evaluate(&scope, (TokenRange){name, 1}, &value, self->err)) {
        error_append(self->err, ". A drawing mark reads a field as me->NAME, w->NAME or d->NAME");
        return false;
    }
    if (value.type != VALUE_REAL)
        text_printf(text, value.whole < 0 ? "(%" PRId64 ")" : "%" PRId64, value.whole);
    else if (isfinite(value.real))
        text_printf(text, "(real)%s", number_text(value.real).chars);
    else
        text_printf(text, "(%d.0 / 0)", (value.real > 0) - (value.real < 0));
    return true;
}

static bool is_constant(const Place *place, TokenRange tokens, size_t at) {
    const Token *token = &tokens.items[at], *next = token_at(tokens, at + 1);
    return token->kind == TOKEN_NAME && !(at && word_among(token[-1].text, ". ->")) &&
           !token_is(next, "(") && !token_is(next, "->") && index_axis(token) >= place->rank &&
           !word_among(token->text, "int uint long ulong size_t real float double");
}

// Reads the stored form without any values, which finds all but the faults of arithmetic.
static bool check_stored(const Collector *self, const char *stored, Origin origin) {
    const Model *model = self->model;
    TokenList tokens = {0};
    TRY(tokenize(model->arena, stored, origin, &tokens, self->err));
    DrawingScope scope = {.world.layout = model_struct(model, "World"),
                          .data.layout = model_struct(model, "Data")};
    Evaluator evaluator = evaluator_in(&scope, self->err);
    evaluator.skipping = true;
    return expression_evaluate(&evaluator, tokens_all(&tokens), &(Value){0});
}

static const char *stored_argument(const Collector *self, const Place *place, TokenRange tokens) {
    Text text = {.arena = self->model->arena};
    for (size_t at = 0; at < tokens.count; at++) {
        const Token *token = &tokens.items[at];
        if (at && !word_among(token[-1].text, "-> . [ (") &&
            !word_among(token->text, "-> . [ ] ) ,"))
            text_printf(&text, " ");
        if (token_is(token, "me") && token_is(token_at(tokens, at + 1), "->")) {
            text_printf(&text, "%s", place->me);
            at++;
        } else if (token_is_own(token) && token_is(token_at(tokens, at + 1), "(")) {
            refuse(self->err, token->origin,
                   "a drawing mark cannot call the model's own '%s'; keep its result in a field",
                   token->text);
            return NULL;
        } else if (!is_constant(place, tokens, at)) {
            text_printf(&text, "%s", token->text);
        } else if (!write_constant(self, token, &text)) {
            return NULL;
        }
    }
    const char *stored = text_finish(&text, self->err);
    return stored && check_stored(self, stored, tokens.items[0].origin) ? stored : NULL;
}

static bool append(const Collector *self, json_t *list, json_t *item) {
    return json_array_append_new(list, item) == 0 || fail(self->err, "out of memory");
}

static bool collect_mark(const Collector *self, const Place *place, const WrittenMark *mark) {
    const Token *name = mark->name;
    if (self->model->kind != KIND_WORLD)
        return refuse(self->err, name->origin, "%s has a meaning only in a world model",
                      name->text);
    if (place->rank > MAX_DRAWN_RANK)
        return refuse(self->err, name->origin, "'%s' has %d axes, past the limit of %d for %s",
                      place->name, place->rank, MAX_DRAWN_RANK, name->text);
    if (json_array_size(self->marks) == MAX_DRAWING_MARKS)
        return refuse(self->err, name->origin, "this is past the limit of %d drawing marks",
                      MAX_DRAWING_MARKS);
    for (int k = 0; k < place->rank; k++)
        if (place->lengths[k] == 0)
            return true;
    json_t *stored = json_pack("{ss ss s[] s[]}", "mark", name->text, "field", place->name,
                               "lengths", "arguments");
    TRY(append(self, self->marks, stored));
    for (int k = 0; k < place->rank; k++)
        TRY(append(self, json_object_get(stored, "lengths"),
                   json_integer((json_int_t)place->lengths[k])));
    for (size_t i = 0; i < MAX_MARK_ARGUMENTS && mark->arguments[i].count; i++) {
        const char *argument = stored_argument(self, place, mark->arguments[i]);
        TRY(argument && append(self, json_object_get(stored, "arguments"), json_string(argument)));
    }
    return true;
}

static bool collect_struct(const Collector *self, const Type *type, const Place *outer);

// The struct has been laid out, so its ranks and depth are within their limits.
static bool collect_member(const Collector *self, const Member *member, Place place) {
    Arena *arena = self->model->arena;
    const char *name = member->name->text;
    TRY(place.name =
            *place.name ? arena_printf(arena, self->err, "%s_%s", place.name, name) : name);
    Text access = {.arena = arena};
    text_printf(&access, "%s%s", place.me, name);
    const Type *type = member->type;
    for (; type->kind == TYPE_ARRAY; type = type->element, place.rank++) {
        TRY(evaluate_count(self->model, type->length, 0, "the length of", place.name,
                           &place.lengths[place.rank], self->err));
        text_printf(&access, "[%c]", index_names[place.rank % MAX_DRAWN_RANK]);
    }
    text_printf(&access, ".");
    TRY(type->kind != TYPE_STRUCT || (place.me = text_finish(&access, self->err)));
    for (size_t i = 0; i < member->marks.count; i++)
        TRY(!is_drawing_mark(member->marks.items[i].name->text) ||
            collect_mark(self, &place, &member->marks.items[i]));
    return type->kind != TYPE_STRUCT || collect_struct(self, type, &place);
}

static bool collect_struct(const Collector *self, const Type *type, const Place *outer) {
    for (size_t i = 0; i < type->members.count; i++)
        TRY(collect_member(self, &type->members.items[i], *outer));
    return true;
}

// An Agent is drawn as a part of the World.
static bool collect(const Collector *self, const char *name) {
    const Symbol *symbol = table_find(&self->model->reading->syntax.symbols, name);
    Place root = {.name = "", .me = strcmp(name, "Data") == 0 ? "d->" : "w->"};
    return !symbol || !word_among(name, "Data World") || collect_struct(self, symbol->type, &root);
}

bool drawing_check(const Model *model, const Layout *layout, Error *err) {
    Collector self = {model, json_array(), err};
    bool ok = collect(&self, layout->name);
    json_decref(self.marks);
    return ok;
}

const char *drawing_describe(const Model *model, Error *err) {
    Collector self = {model, json_array(), err};
    char *dumped = NULL;
    const char *text = NULL;
    if (collect(&self, "Data") && collect(&self, "World") &&
        ((dumped = json_dumps(self.marks, 0)) || fail(err, "out of memory")))
        text = arena_printf(model->arena, err, "%s", dumped);
    free(dumped);
    json_decref(self.marks);
    return text;
}
