// Finds the subscripts that the sizes and the bound data show to be outside their arrays.
#include <math.h>

#include "base/log.h"
#include "model/evaluate.h"
#include "model/reading.h"

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"

typedef struct {
    const Model *model;
    const Layout *data_layout;
    const void *data;
    bool *is_excused;     // for each field of Data: the model tests it, or may change it
    bool *may_be_skipped; // for each function: some call of it follows a branch
    Error *err;
} Checker;

// One function, as far as it has been read.
typedef struct {
    TokenRange tokens;
    size_t body;             // the index of its '{'
    NameTable pointers;      // its parameters that point to the kind's structs: Layout
    const char *observation; // the name of log_likelihood's index, or NULL
    bool after_branch;       // so that what follows may not run, or not for every element
} Walk;

// A field as the code reaches it, with all of its subscripts or only the first few.
typedef struct {
    Reference reference;
    const Layout *layout;
    size_t end;
    bool is_one_number;
} Use;

static bool is_word(TokenRange tokens, size_t index, const char *words) {
    return index < tokens.count && word_among(tokens.items[index].text, words);
}

// Also true if a local variable takes the name.
static bool is_assigned(const Walk *walk, const char *name) {
    TokenRange tokens = walk->tokens;
    for (size_t i = walk->body + 1; i < tokens.count; i++)
        if (token_is(&tokens.items[i], name) && !is_word(tokens, i - 1, ". ->") &&
            (is_word(tokens, i + 1, ASSIGNMENTS) || is_word(tokens, i - 1, "++ --")))
            return true;
    return false;
}

static bool start_walk(const Checker *checker, const Function *function, Walk *walk) {
    const Model *model = checker->model;
    TokenRange tokens = function->tokens;
    *walk = (Walk){.tokens = tokens, .body = tokens_find(tokens, 0, "{")};
    const Layout *layout = NULL;
    for (size_t i = 1; i < walk->body; i++) {
        const char *before = tokens.items[i - 1].text;
        layout = layout ? layout : model_struct(model, before);
        if (!is_word(tokens, i, ", )"))
            continue;
        if (layout && !is_assigned(walk, before))
            TRY(table_set(model->arena, &walk->pointers, before, (void *)layout, checker->err));
        if (model->kind == KIND_POSTERIOR && word_among(function->name, "log_likelihood") &&
            is_word(tokens, i, ")"))
            walk->observation = is_assigned(walk, before) ? NULL : before;
        layout = NULL;
    }
    return true;
}

// Whether a field is used at `first`.
static bool find_use(const Walk *walk, TokenRange tokens, size_t first, Use *use) {
    TRY(is_word(tokens, first + 1, "->") && !is_word(tokens, first - 1, ". ->"));
    *use = (Use){.layout = table_find(&walk->pointers, tokens.items[first].text), .end = first + 1};
    Error ignored;
    use->is_one_number =
        use->layout && reference_read(use->layout, tokens, &use->end, &use->reference, &ignored);
    return use->reference.field != NULL;
}

// Whether the expression is made of numbers and sizes alone.
static bool find_constant(const Model *model, TokenRange expression, double *value) {
    for (size_t i = 0; i < expression.count; i++)
        TRY(expression.items[i].kind != TOKEN_NAME || model_size(model, expression.items[i].text));
    Error ignored;
    return expression.count && model_evaluate(model, expression, NULL, value, &ignored);
}

// What may guard a subscript

// The condition of the statement or the `?` at `at`; empty at any other token.
static TokenRange condition_at(TokenRange tokens, size_t at) {
    if (is_word(tokens, at, "if while for switch"))
        return tokens_between(tokens, at + 2, tokens_closing(tokens, at + 1));
    if (!is_word(tokens, at, "?"))
        return (TokenRange){0};
    size_t first = at;
    for (int depth = 0; first > 0; first--) {
        depth -= token_depth_change(&tokens.items[first - 1]);
        if (depth < 0 || (depth == 0 && is_word(tokens, first - 1, "; , ? : = return")))
            break;
    }
    return tokens_between(tokens, first, at);
}

static void excuse(const Checker *checker, const Use *use) {
    if (use->layout == checker->data_layout)
        checker->is_excused[use->reference.field - use->layout->fields.items] = true;
}

static void find_excuses(const Checker *checker, const Walk *walk) {
    TokenRange tokens = walk->tokens;
    Use use;
    for (size_t i = walk->body + 1; i < tokens.count; i++) {
        TokenRange condition = condition_at(tokens, i);
        for (size_t k = 0; k < condition.count; k++)
            if (find_use(walk, condition, k, &use))
                excuse(checker, &use);
        if (find_use(walk, tokens, i, &use) &&
            (!use.is_one_number || is_word(tokens, use.end, ASSIGNMENTS) ||
             is_word(tokens, i - 1, "++ -- &")))
            excuse(checker, &use);
    }
}

// `for (int k = 0; k < K; k++)` leaves nothing out, so it is not a branch.
static bool is_branch(const Model *model, TokenRange tokens, size_t at) {
    if (!is_word(tokens, at, "for"))
        return is_word(tokens, at, "if while switch goto ? && ||");
    TokenRange header = condition_at(tokens, at);
    size_t start = tokens_find(header, 0, ";");
    double bound;
    return !(is_word(header, start - 2, "=") && is_word(header, start - 1, "0") &&
             is_word(header, start + 2, "<") && is_word(header, start + 4, ";") &&
             is_word(header, start + 6, "++") &&
             find_constant(model, tokens_between(header, start + 3, start + 4), &bound) &&
             bound > 0);
}

// The three kinds of subscript

typedef struct {
    const Field *field;
    const Axis *axis;
    TokenRange tokens;
    Origin origin;
} Subscript;

static bool is_inside(const Subscript *subscript, double value) {
    return value >= 0 && value < (double)subscript->axis->length;
}

// Continues a message that has given the subscript's value.
static void append_range(const Subscript *subscript, Error *err) {
    if (subscript->axis->length == 0)
        error_append(err, ", but %s is empty", subscript->field->name);
    else
        error_append(err,
                     ", but that axis of %s has length %zu, so its subscripts run from 0 to %zu",
                     subscript->field->name, subscript->axis->length, subscript->axis->length - 1);
}

// A branch may be testing a size, as in `if (K > 2)`.
static bool check_constant(const Checker *checker, const Walk *walk, const Subscript *subscript) {
    double value;
    if (walk->after_branch || !find_constant(checker->model, subscript->tokens, &value) ||
        is_inside(subscript, value))
        return true;
    refuse(checker->err, subscript->origin, "a subscript of %s is %.0f", subscript->field->name,
           value);
    append_range(subscript, checker->err);
    return false;
}

static bool is_observation(const Walk *walk, TokenRange index) {
    return walk->observation && index.count == 1 && token_is(index.items, walk->observation);
}

static bool check_observation(const Checker *checker, const Walk *walk,
                              const Subscript *subscript) {
    size_t count = checker->model->observations;
    if (walk->after_branch || !is_observation(walk, subscript->tokens) ||
        count <= subscript->axis->length)
        return true;
    refuse(checker->err, subscript->origin, "OBSERVATIONS is %zu, so %s reaches %zu", count,
           walk->observation, count - 1);
    append_range(subscript, checker->err);
    error_append(checker->err, "; define OBSERVATIONS as that length");
    return false;
}

// Whether the subscript is one whole number of Data, plus or minus a literal `shift`.
static bool find_source(const Checker *checker, const Walk *walk, TokenRange tokens, Use *source,
                        double *shift) {
    TRY(find_use(walk, tokens, 0, source) && source->is_one_number &&
        source->layout == checker->data_layout);
    const Field *field = source->reference.field;
    TRY(!scalar_is_real(field->type) && !field->marks.derived &&
        !checker->is_excused[field - source->layout->fields.items]);
    *shift = 0;
    return source->end == tokens.count ||
           (source->end + 2 == tokens.count && is_word(tokens, source->end, "+ -") &&
            find_constant(checker->model, tokens_between(tokens, source->end, tokens.count),
                          shift));
}

// The elements of a field that a use can reach: from `first` up to `end` along each axis.
typedef struct {
    double first[MAX_RANK], end[MAX_RANK];
    bool is_exact; // or else it may reach fewer
} Reach;

static Reach find_reach(const Model *model, const Walk *walk, const Reference *reference) {
    Reach reach = {.is_exact = !walk->after_branch};
    for (int k = 0; k < reference->field->rank; k++) {
        TokenRange index = reference->indices[k];
        double constant;
        reach.end[k] = is_observation(walk, index) ? (double)model->observations : INFINITY;
        if (find_constant(model, index, &constant)) {
            reach.first[k] = constant;
            reach.end[k] = constant + 1;
        } else {
            reach.is_exact &= index.count == 1;
        }
    }
    return reach;
}

static bool is_reached(const Reach *reach, const Field *field, size_t element) {
    for (int k = field->rank - 1; k >= 0; k--) {
        double index = (double)(element % field->axes[k].length);
        TRY(index >= reach->first[k] && index < reach->end[k]);
        element /= field->axes[k].length;
    }
    return true;
}

// Where something else may keep the code from the element, such as a count beside a padded
// array, this only warns.
static bool report_element(const Checker *checker, const Subscript *subscript, const Field *field,
                           size_t element, double value, bool is_certain) {
    Arena *arena = checker->model->arena;
    Error *err = checker->err;
    const char *text = tokens_text(arena, subscript->tokens, err);
    const char *name = text ? field_element_name(arena, field, element, err) : NULL;
    TRY(name);
    refuse(err, is_certain ? subscript->origin : (Origin){0}, "the subscript %s is %.0f at %s",
           text, value, name);
    append_range(subscript, err);
    error_append(err,
                 "; subtract 1 from codes that count from 1, or mark %s CATEGORY(SIZE) to turn any "
                 "labels into codes from 0",
                 field->name);
    if (!is_certain)
        log_warning(subscript->origin, "%s; or, if that element is never used, test %s in an if",
                    err->message, field->name);
    return !is_certain;
}

static bool check_from_data(const Checker *checker, const Walk *walk, const Subscript *subscript) {
    Use source;
    double shift;
    if (!find_source(checker, walk, subscript->tokens, &source, &shift))
        return true;
    const Field *field = source.reference.field;
    Reach reach = find_reach(checker->model, walk, &source.reference);
    for (size_t i = 0; i < field->count; i++) {
        double value =
            shift + scalar_load(field->type, (const char *)checker->data + field_offset(field, i));
        if (is_inside(subscript, value) || !is_reached(&reach, field, i))
            continue;
        excuse(checker, &source); // one message for each field
        return report_element(checker, subscript, field, i, value, reach.is_exact);
    }
    return true;
}

static bool check_use(const Checker *checker, const Walk *walk, const Reference *reference) {
    const Field *field = reference->field;
    for (int k = 0; k < field->rank && reference->indices[k].count; k++) {
        Subscript subscript = {field, &field->axes[k], reference->indices[k], reference->origin};
        TRY(check_constant(checker, walk, &subscript) &&
            check_observation(checker, walk, &subscript) &&
            check_from_data(checker, walk, &subscript));
    }
    return true;
}

// An address may point just past its array, so `&` is passed over.
static bool check_function(const Checker *checker, Walk *walk) {
    const Model *model = checker->model;
    TokenRange tokens = walk->tokens;
    for (size_t i = walk->body + 1; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        walk->after_branch = walk->after_branch || is_branch(model, tokens, i);
        const Function *callee = token_is_own(token) ? model_function(model, token->text) : NULL;
        if (callee)
            checker->may_be_skipped[callee - model->functions.items] |= walk->after_branch;
        Use use;
        if (find_use(walk, tokens, i, &use) && !is_word(tokens, i - 1, "&"))
            TRY(check_use(checker, walk, &use.reference));
    }
    return true;
}

bool model_check_subscripts(const Model *model, const void *data, Error *err) {
    Checker checker = {model, model_struct(model, "Data"), data, .err = err};
    Walk *walks;
    size_t count = model->functions.count;
    TRY(NEW(model->arena, checker.is_excused, checker.data_layout->fields.count, err) &&
        NEW(model->arena, checker.may_be_skipped, count, err) &&
        NEW(model->arena, walks, count, err));
    for (size_t i = 0; i < count; i++) {
        TRY(start_walk(&checker, &model->functions.items[i], &walks[i]));
        find_excuses(&checker, &walks[i]);
    }
    // Backwards, so that callers come before what they call.
    for (size_t i = count; i-- > 0;) {
        const char *name = model->functions.items[i].name;
        const Symbol *symbol = table_find(&model->reading->syntax.symbols, name);
        walks[i].after_branch = checker.may_be_skipped[i] ||
                                (word_among(name, "log_likelihood") &&
                                 model->kind == KIND_POSTERIOR && model->observations == 0);
        if (symbol->called || kind_hook(model->kind, name))
            TRY(check_function(&checker, &walks[i]));
    }
    return true;
}
