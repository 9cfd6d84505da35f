// C drops the fraction of a real that becomes an int.
#include "passes/lints/lints.h"

static bool narrows(const Conversion *conversion) {
    return conversion->value->type->kind == TYPE_REAL && conversion->type->kind == TYPE_INTEGER &&
           conversion->type != &bool_type;
}

static const void *narrowed_source(const Taint *taint, const Expression *node) {
    return map_find(*(const Map *)taint->context, node) ? node : NULL;
}

static bool is_distribution(const Function *function) {
    const char *ending = strrchr(function->name, '_');
    return function->kind == FUNCTION_LIBRARY && ending &&
           (word_among(ending, "_lpmf _lcdf _lccdf") || strncmp(function->name, "rng_", 4) == 0);
}

static void refuse_parameter(const Subject *subject, const Conversion *argument) {
    const Expression *place = argument->value;
    while (place->kind == EXPRESSION_INDEX)
        place = place->operands[0];
    if (place->member && place->operands[0]->type == subject->params &&
        !find_mark(place->member, "DERIVED"))
        give_up(argument->value->origin,
                "%s takes a whole number as argument %zu, but %s is a real parameter; check the "
                "arguments' order, or write (int) to drop its fraction",
                argument->call->text, argument->position, place->text);
}

// Assigning to an int is how C rounds down, so that is suspect only on the way to a distribution.
Map find_counts(const Subject *subject, ConversionList conversions) {
    Map narrowed = {0}, counts = {0};
    for (Conversion *each = conversions.items; each != LIST_END(conversions); each++) {
        if (narrows(each))
            map_set(each->call ? &counts : &narrowed, each->value, each);
        if (narrows(each) && each->call)
            refuse_parameter(subject, each);
    }
    Taint taint = {narrowed_source, .context = &narrowed};
    if (map_count(narrowed))
        spread_taint(&taint, subject->tree, conversions);
    for (Conversion *each = conversions.items; each != LIST_END(conversions); each++) {
        if (!each->call || each->type->kind != TYPE_INTEGER || !is_distribution(each->call->callee))
            continue;
        Map sources = sources_of(&taint, each->value);
        const Expression *source;
        for (size_t place = 0; (source = map_next(sources, &place));)
            if (!map_find(counts, source))
                map_set(&counts, source, each);
    }
    return counts;
}
