#include "model/marks.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "model/drawing.h"
#include "model/evaluate.h"
#include "model/reading.h"

typedef struct {
    const char *name, *example;
    size_t arguments;
    Structure structure;
    int rank; // the least that it needs
} MarkRule;

static const MarkRule rules[] = {
    {"LOWER", "LOWER(0)", 1, STRUCTURE_NONE, 0},
    {"UPPER", "UPPER(1)", 1, STRUCTURE_NONE, 0},
    {"BETWEEN", "BETWEEN(0, 1)", 2, STRUCTURE_NONE, 0},
    {"DEFAULT", "DEFAULT(1)", 1, STRUCTURE_NONE, 0},
    {"CATEGORY",
     "CATEGORY(G), CATEGORY(G, \"low\", \"high\") or CATEGORY(G, SORTED), where G is a size", 1,
     STRUCTURE_NONE, 1},
    {"DERIVED", "DERIVED, without brackets", 0, STRUCTURE_NONE, 0},
    {"MISSING", "MISSING, without brackets", 0, STRUCTURE_NONE, 0},
    {"OBSERVED", "OBSERVED, without brackets", 0, STRUCTURE_NONE, 0},
    {"CONTROL", "CONTROL(d->spot), with the field's known mean", 1, STRUCTURE_NONE, 0},
    {"MEAN_OF", "MEAN_OF(seen), where seen is a field of Agent", 1, STRUCTURE_NONE, 0},
    {"SCALE_OF", "SCALE_OF(seen), where seen is a field of Agent", 1, STRUCTURE_NONE, 0},
    {"ORDERED", "ORDERED, without brackets", 0, STRUCTURE_ORDERED, 1},
    {"POSITIVE_ORDERED", "POSITIVE_ORDERED, without brackets", 0, STRUCTURE_POSITIVE_ORDERED, 1},
    {"SIMPLEX", "SIMPLEX, without brackets", 0, STRUCTURE_SIMPLEX, 1},
    {"CHOLESKY_CORR", "CHOLESKY_CORR, without brackets", 0, STRUCTURE_CHOLESKY_CORR, 2},
    {"CHOLESKY_COV", "CHOLESKY_COV, without brackets", 0, STRUCTURE_CHOLESKY_COV, 2},
    {"SUM_TO_ZERO", "SUM_TO_ZERO, without brackets", 0, STRUCTURE_SUM_TO_ZERO, 1},
    {"UNIT_VECTOR", "UNIT_VECTOR, without brackets", 0, STRUCTURE_UNIT_VECTOR, 1},
    {"DRAW_ARENA", "DRAW_ARENA(width, height)", 2, STRUCTURE_NONE, 0},
    {"DRAW_DISC", "DRAW_DISC(x, y, radius, colour)", 4, STRUCTURE_NONE, 0},
    {"DRAW_BOX", "DRAW_BOX(x, y, heading, length, width, colour)", 6, STRUCTURE_NONE, 0},
    {"DRAW_CAPSULE", "DRAW_CAPSULE(x0, y0, x1, y1, radius, colour)", 6, STRUCTURE_NONE, 0},
    {"DRAW_RAY", "DRAW_RAY(x, y, heading, length, colour)", 5, STRUCTURE_NONE, 0},
    {"DRAW_TRAIL", "DRAW_TRAIL(x, y, colour)", 3, STRUCTURE_NONE, 0},
};

static const MarkRule *find_rule(const char *name) {
    for (size_t i = 0; i < LENGTH(rules); i++)
        if (strcmp(rules[i].name, name) == 0)
            return &rules[i];
    return NULL;
}

static bool is_mark(const char *name) {
    return find_rule(name) != NULL;
}

bool is_drawing_mark(const char *name) {
    return strncmp(name, "DRAW_", 5) == 0 && is_mark(name);
}

size_t mark_argument_count(const char *name) {
    const MarkRule *rule = find_rule(name);
    return rule ? rule->arguments : 0;
}

bool check_not_a_mark(Name name, Error *err) {
    return !is_mark(name.text) || refuse(err, name.origin,
                                         "the mark %s belongs in a struct, after a field's name "
                                         "and lengths, as in: real x[N] LOWER(0);",
                                         name.text);
}

static bool says_sorted(const Mark *mark) {
    return mark->arguments.count == 2 && strcmp(mark->arguments.items[1]->text, "SORTED") == 0;
}

bool mark_check(const Mark *mark, Error *err) {
    const MarkRule *rule = find_rule(mark->name);
    if (!rule) {
        Nearest nearest = {.wanted = mark->name};
        for (size_t i = 0; i < LENGTH(rules); i++)
            nearest_offer(&nearest, rules[i].name);
        return refuse(err, mark->origin, "there is no mark '%s'; did you mean %s?", mark->name,
                      nearest.name);
    }
    bool takes_labels = strcmp(mark->name, "CATEGORY") == 0;
    bool is_right =
        mark->has_brackets == (rule->arguments > 0) && mark->arguments.count >= rule->arguments;
    for (size_t i = 0; i < mark->arguments.count; i++) {
        const Expression *argument = mark->arguments.items[i];
        if (argument->written.count > MAX_EXPRESSION_TERMS)
            return refuse(err, argument->origin, "this expression is past the limit of %d terms",
                          MAX_EXPRESSION_TERMS);
        is_right &=
            i < rule->arguments
                ? is_number(argument->type) || argument->type == &untyped_type
                : takes_labels && (argument->kind == EXPRESSION_STRING || says_sorted(mark));
    }
    return is_right || refuse(err, mark->origin, "write this mark as in %s", rule->example);
}

// Each of these is false if an earlier mark has taken the place.
static bool set_expression(const Expression **place, const Expression *expression) {
    TRY(!*place);
    *place = expression;
    return true;
}

static bool set_flag(bool *flag) {
    TRY(!*flag);
    return *flag = true;
}

static bool set_mark(const Mark *mark, const MarkRule *rule, Marks *marks) {
    const char *name = mark->name;
    Expression *const *arguments = mark->arguments.items;
    if (word_among(name, "BETWEEN"))
        return set_expression(&marks->lower, arguments[0]) &&
               set_expression(&marks->upper, arguments[1]);
    if (word_among(name, "LOWER UPPER"))
        return set_expression(word_among(name, "LOWER") ? &marks->lower : &marks->upper,
                              arguments[0]);
    if (word_among(name, "DEFAULT"))
        return set_expression(&marks->fallback, arguments[0]);
    if (word_among(name, "CONTROL"))
        return set_expression(&marks->control, arguments[0]);
    if (word_among(name, "DERIVED MISSING"))
        return set_flag(word_among(name, "DERIVED") ? &marks->derived : &marks->missing);
    if (word_among(name, "OBSERVED"))
        return set_flag(&marks->observed);
    if (word_among(name, "CATEGORY")) {
        TRY(!marks->category);
        const char *size = written_name(arguments[0]);
        marks->category = size ? size : "";
        marks->is_sorted = says_sorted(mark);
        return true;
    }
    if (word_among(name, "MEAN_OF SCALE_OF")) {
        TRY(!marks->statistic);
        const char *field = written_name(arguments[0]);
        marks->statistic = word_among(name, "MEAN_OF") ? STATISTIC_MEAN : STATISTIC_SCALE;
        marks->statistic_of = field ? field : "";
        return true;
    }
    TRY(!marks->structure);
    marks->structure = rule->structure;
    return true;
}

// Why the marks do not suit the field or each other, or NULL.
static const char *find_conflict(const Field *field, const StructRule *rule) {
    const Marks *marks = &field->marks;
    bool bounded = marks->lower || marks->upper;
    if (marks->structure && bounded)
        return "marks of a whole array, such as ORDERED and SIMPLEX, take no bounds beside them";
    if (marks->statistic && bounded)
        return "MEAN_OF and SCALE_OF take no bounds beside them";
    if (marks->derived && rule->sampled && (bounded || marks->structure))
        return "a DERIVED field is computed, not sampled, so it takes no constraint";
    if (marks->derived && (marks->fallback || marks->missing || marks->category))
        return "a DERIVED field is computed, not read, so it takes no DEFAULT, MISSING or CATEGORY";
    bool is_int_of_data = field->type == SCALAR_INT && strcmp(rule->name, "Data") == 0;
    if (marks->missing && !scalar_is_real(field->type) && !is_int_of_data)
        return "only a real can hold a gap, or an int of Data";
    if (marks->missing && marks->control)
        return "a CONTROL needs a value in every trial, so it cannot be MISSING";
    if (marks->category && field->type != SCALAR_INT)
        return "CATEGORY needs an array of int";
    if (marks->category && marks->fallback)
        return "CATEGORY takes its labels from the data, so it takes no DEFAULT";
    return NULL;
}

typedef struct {
    const Mark *mark;
    StringList *labels;
} Listing;

static void list_labels(void *context) {
    const Listing *listing = context;
    NameTable seen = {0};
    EACH_ITEM (Expression, argument, listing->mark->arguments) {
        if (argument->kind != EXPRESSION_STRING)
            continue;
        const char *label = string_value(argument);
        if (!*label || table_find(&seen, label))
            give_up(argument->origin, "this label is %s", *label ? "listed twice" : "empty");
        note_name(&seen, label);
        PUSH(listing->labels, label);
    }
}

bool mark_apply(const Model *model, const Mark *mark, const StructRule *rule, int own_rank,
                Field *field, Error *err) {
    const char *name = mark->name;
    const MarkRule *mark_rule = find_rule(name);
    Origin origin = mark->origin;
    if (is_drawing_mark(name))
        return word_among(rule->name, "World Agent Data") ||
               refuse(err, origin, "%s belongs in a world model's World, Agent or Data, not in %s",
                      name, rule->name);
    if (word_among(name, "OBSERVED") && model->kind != KIND_POSTERIOR)
        return refuse(err, origin, "OBSERVED belongs in the Data of a posterior model");
    if (!rule->marks)
        return refuse(err, origin, "the fields of %s take no marks", rule->name);
    if (!word_among(name, rule->marks))
        return refuse(err, origin, "%s has no meaning in %s, whose marks are %s%s", name,
                      rule->name, rule->marks,
                      word_among(rule->name, "World Agent") ? " and those that draw it" : "");
    if ((mark_rule->structure ? own_rank : field->rank) < mark_rule->rank)
        return refuse(err, origin, "%s needs %s of numbers, which '%s' is not", name,
                      mark_rule->rank == 1 ? "an array" : "a square matrix", field->name);
    if (!set_mark(mark, mark_rule, &field->marks))
        return refuse(err, origin, "%s repeats or contradicts another mark of '%s'", name,
                      field->name);
    TRY(unit_run(unit_of(model), true, list_labels, &(Listing){mark, &field->marks.order}, err));
    const char *conflict = find_conflict(field, rule);
    return !conflict || refuse(err, origin, "'%s' cannot be %s: %s", field->name, name, conflict);
}

// The field whose marks are being checked.
typedef struct {
    const Model *model;
    const Layout *layout;
    const StructRule *rule;
    Field *field;
    Error *err;
    bool *varies; // of the bound in hand, or NULL for another mark
    bool reads_parameters;
} Marked;

static bool check_indices(const Marked *marked, const Reference *reference) {
    for (int k = 0; unit_of(marked->model)->is_final && k < reference->field->rank; k++) {
        Error ignored;
        double index;
        if (model_evaluate(marked->model, reference->indices[k], NULL, &index, &ignored))
            TRY(reference_check_index(reference, k, index, marked->err));
    }
    return true;
}

static bool check_same_shape(const Marked *marked, const Reference *reference) {
    const Field *read = reference->field, *field = marked->field;
    bool is_same = read->rank == field->rank;
    for (int k = 0; is_same && k < read->rank; k++)
        is_same = read->axes[k].length == field->axes[k].length;
    return is_same ||
           refuse(marked->err, reference->origin,
                  "'%s' can bound each element of '%s' only if they have the same shape; otherwise "
                  "give it its indices",
                  read->name, field->name);
}

static bool check_reference(Marked *marked, const Layout *layout, const Expression *place) {
    bool is_of_data = strcmp(layout->name, "Data") == 0;
    Reference reference = {.may_be_whole = marked->varies && is_of_data};
    marked->reads_parameters |= !is_of_data;
    TRY(reference_read(layout, place, &reference, marked->err));
    const Field *read = reference.field, *field = marked->field;
    if (layout == marked->layout && marked->rule->sampled && (read >= field || read->marks.derived))
        return refuse(marked->err, reference.origin,
                      "a bound of '%s' can read only sampled fields declared before it, which '%s' "
                      "is not",
                      field->name, read->name);
    if (layout == marked->layout && read->marks.derived && !field->marks.derived)
        return refuse(marked->err, reference.origin,
                      "the marks of '%s' apply before '%s' is derived, so they cannot read it",
                      field->name, read->name);
    if (!marked->varies || !reference.is_whole)
        return check_indices(marked, &reference);
    *marked->varies = true;
    return check_same_shape(marked, &reference);
}

static bool check_part(void *context, const Expression *part) {
    Marked *marked = context;
    const char *root = reference_root(part), *own = marked->rule->pointer;
    if (!root)
        return true;
    if (!own)
        return refuse(marked->err, part->origin,
                      "a mark in %s cannot read '%s'; it may use numbers and sizes",
                      marked->rule->name, root);
    if (strcmp(root, "d") != 0 && strcmp(root, own) != 0)
        return refuse(
            marked->err, part->origin,
            "a mark cannot read '%s'; it may use numbers, sizes and fields, as in d->NAME%s", root,
            marked->rule->sampled ? " or p->NAME" : "");
    return check_reference(
        marked, strcmp(root, "d") == 0 ? model_struct(marked->model, "Data") : marked->layout,
        part);
}

static bool check_argument(Marked marked, const Expression *argument, bool *varies) {
    marked.varies = varies;
    TRY(!argument || visit_parts(argument, check_part, &marked));
    return !varies || !*varies || !marked.reads_parameters ||
           refuse(marked.err, argument->origin,
                  "a bound for each element of '%s' may read only data; sample the distance from "
                  "it, and add the two in derive",
                  marked.field->name);
}

static bool is_known_now(void *context, const Expression *part) {
    return !is_place(part) && check_evaluable(part, context);
}

// Leaves `value` alone for a bound that only the data or the device can give.
static bool evaluate_bound(const Marked *marked, const Expression *bound, double *value) {
    Error ignored;
    return !bound || model_evaluate(marked->model, bound, NULL, value, marked->err) ||
           (marked->rule->pointer && !visit_parts(bound, is_known_now, &ignored));
}

static bool check_values(const Marked *marked) {
    const Field *field = marked->field;
    double lower = -INFINITY, upper = INFINITY;
    TRY(evaluate_bound(marked, field->marks.lower, &lower));
    TRY(evaluate_bound(marked, field->marks.upper, &upper));
    if (!(marked->rule->sampled ? lower < upper : lower <= upper))
        return refuse(marked->err, field->origin, "the bounds of '%s', %g and %g, leave it no room",
                      field->name, lower, upper);
    return true;
}

static bool check_shape(const Marked *marked) {
    const Field *field = marked->field;
    if (field->marks.structure == STRUCTURE_UNIT_VECTOR && field->axes[field->rank - 1].length < 2)
        return refuse(marked->err, field->origin,
                      "a UNIT_VECTOR needs at least 2 elements along the last axis of '%s'",
                      field->name);
    if (field->marks.structure == STRUCTURE_SIMPLEX && field->axes[field->rank - 1].length == 0)
        return refuse(marked->err, field->origin,
                      "a SIMPLEX sums to 1, so the last axis of '%s' cannot be empty", field->name);
    if (!is_cholesky_factor(field->marks.structure))
        return true;
    size_t rows = field->axes[field->rank - 2].length,
           columns = field->axes[field->rank - 1].length;
    if (field->marks.structure == STRUCTURE_CHOLESKY_COV)
        return rows >= columns ||
               refuse(marked->err, field->origin,
                      "CHOLESKY_COV needs at least as many rows as columns, but '%s' is %zu by %zu",
                      field->name, rows, columns);
    return rows == columns || refuse(marked->err, field->origin,
                                     "CHOLESKY_CORR needs a square matrix, but '%s' is %zu by %zu",
                                     field->name, rows, columns);
}

static bool check_field(const Marked *marked) {
    Field *field = marked->field;
    Marks *marks = &field->marks;
    if (marked->rule->sampled && !marks->derived && !scalar_is_real(field->type))
        return refuse(marked->err, field->origin,
                      "'%s' is %s, but only real fields can be sampled; make it real or DERIVED",
                      field->name, scalar_name(field->type));
    if (marks->category && !model_size(marked->model, marks->category))
        return refuse(marked->err, field->origin,
                      "CATEGORY needs the name of a size, which starts with a capital letter, as "
                      "in CATEGORY(G)");
    TRY(check_argument(*marked, marks->lower, &marks->lower_varies) &&
        check_argument(*marked, marks->upper, &marks->upper_varies) &&
        check_argument(*marked, marks->fallback, NULL) &&
        check_argument(*marked, marks->control, NULL));
    return !unit_of(marked->model)->is_final || (check_values(marked) && check_shape(marked));
}

bool marks_check(const Model *model, Layout *layout, Error *err) {
    Marked marked = {model, layout, kind_struct(model->kind, layout->name), .err = err};
    for (size_t i = 0; i < layout->fields.count; i++) {
        marked.field = &layout->fields.items[i];
        TRY(check_field(&marked));
    }
    return !unit_of(model)->is_final || drawing_check(model, layout, err);
}
