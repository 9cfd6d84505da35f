// A missing real is NaN, which spoils what it touches. A missing int is only a very low number.
#include "passes/lints/lints.h"

// The Member of the ints that the node reads, if they may be missing.
static const void *gap_source(const Taint *taint, const Expression *node) {
    if (!node->member || innermost_type(node->type)->kind != TYPE_INTEGER ||
        !data_member(taint->context, node))
        return NULL;
    for (const Expression *part = node; part->member || part->kind == EXPRESSION_INDEX;
         part = part->operands[0])
        if (part->member && find_mark(part->member, "MISSING"))
            return node->member;
    return NULL;
}

static Map tested_fields(const Subject *subject, const Tree *tree) {
    ConversionList conversions = conversions_in(tree);
    Taint taint = {gap_source, .context = subject};
    Map tested = {0};
    spread_taint(&taint, tree, conversions);
    for (const Conversion *each = conversions.items; each != LIST_END(conversions); each++) {
        bool is_test = each->call && is_call_of(each->call, "is_missing");
        Map sources = is_test ? sources_of(&taint, each->value) : (Map){0};
        const void *source;
        for (size_t place = 0; (source = map_next(sources, &place));)
            map_set(&tested, source, source);
    }
    return tested;
}

// Adds the function to the tree, with all of the author's that it reaches.
static void add_reached(Function *function, Map *seen, Tree *tree) {
    if (function->kind != FUNCTION_AUTHOR || map_find(*seen, function))
        return;
    map_set(seen, function, function);
    PUSH(&tree->functions, function);
    EACH (Expression, node, every_node(function->body))
        if (node->callee)
            add_reached((Function *)node->callee, seen, tree);
}

static void lint_hook(const Subject *subject, Function *hook) {
    const Taint reader = {.context = subject};
    Tree reached = {0};
    add_reached(hook, &(Map){0}, &reached);
    ExpressionList reads = {0};
    EACH_ITEM (Function, function, reached.functions)
        EACH (Expression, node, every_node(function->body))
            if (gap_source(&reader, node))
                PUSH(&reads, node);
    Map tested = reads.count ? tested_fields(subject, &reached) : (Map){0};
    EACH_ITEM (Expression, read, reads)
        if (!map_find(tested, read->member))
            give_up(read->origin,
                    "%s is MISSING, but %s never tests it for a gap, which would count as %d; "
                    "test it there with is_missing",
                    quoted(read), hook->name, MISSING_INT);
}

// A test in one hook guards nothing in another: predict meets the rows that the likelihood skips.
void lint_gaps(const Subject *subject) {
    EACH_ITEM (Function, function, subject->tree->functions)
        if (!function->is_called && !function->is_callback)
            lint_hook(subject, function);
}
