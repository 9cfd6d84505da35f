#include "passes/lints/lints.h"

#include "lang/print.h"

const Member *data_member(const Subject *subject, const Expression *place) {
    for (; place->member || place->kind == EXPRESSION_INDEX; place = place->operands[0])
        if (place->member && place->operands[0]->type == subject->data)
            return place->member;
    return NULL;
}

const char *quoted(const Expression *expression) {
    enum { LONGEST = 80 };
    const char *text =
        expression->written.count
            ? checked_text(written_text(workspace_arena(), expression, workspace_error()))
            : expression_text(expression);
    return strlen(text) > LONGEST ? FORMAT("%.*s...", LONGEST, text) : text;
}

// The arguments of the marks of reals, as in LOWER(1 / 2).
static void add_marks(const Tree *tree, ConversionList *list) {
    EACH_ITEM (const Type, type, tree->structs)
        for (const Member *member = type->members.items; member != LIST_END(type->members);
             member++)
            for (size_t i = 0; holds(member->type, TYPE_REAL) && i < member->marks.count; i++)
                EACH_ITEM (Expression, argument, member->marks.items[i].arguments) {
                    if (!word_among(member->marks.items[i].name, "LOWER UPPER BETWEEN DEFAULT"))
                        continue;
                    PUSH(list, ((Conversion){argument, .type = real_type()}));
                    add_conversions(argument, list);
                }
}

Map run_lints(const Subject *subject) {
    ConversionList in_code = conversions_in(subject->tree), all = in_code;
    add_marks(subject->tree, &all);
    lint_arithmetic(subject, all);
    lint_gaps(subject);
    if (subject->unordered.count)
        lint_categories(subject, all);
    return find_counts(subject, in_code);
}
