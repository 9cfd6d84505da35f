#include "passes/widen/strips.h"

#include <string.h>

#include "base/numbers.h"
#include "passes/output.h"
#include "passes/widen/expand.h"
#include "passes/widen/widen.h"

enum {
    WIDEST = 64,
    MOST_LANE_LOOPS = 40,   // each adds to the time of a build
    CACHE_BYTES = 32 << 10, // what a strip's variables should fit in
    MOST_BYTES = 512 << 10,
};

typedef struct {
    const Subject *subject;
    bool with_gradient;
    Strips *strips;
    Source *source;
} Request;

// Lanes take turns at the gradient, which only sums do not notice.
static void check_only_adds(const Derivative *term) {
    bool only_adds = !sets_meet(block_reads(term->body), flow_of(term->grad)->targets);
    EACH (Statement, statement, all_statements(term->body))
        if (sets_meet(own_writes(statement), flow_of(term->grad)->targets))
            only_adds &= statement->kind == STATEMENT_ASSIGN && statement->op;
    if (!only_adds)
        cannot_derive((Origin){0}, "the gradient is read");
}

static Derivative read_term(const Subject *subject, bool with_gradient) {
    bool by_hand = with_gradient && tree_function(subject->tree, "log_likelihood_grad");
    Derivative term = lower_hook(subject, by_hand ? "log_likelihood_grad" : "log_likelihood");
    expand_subscripts(subject, &term);
    if (with_gradient && !by_hand)
        differentiate(subject, &term, use(term.seed));
    else
        leave_as_written(&term);
    if (by_hand)
        check_only_adds(&term);
    return term;
}

// What a strip of this width keeps on the stack.
static size_t private_bytes(const Variation *variation, size_t width) {
    size_t bytes = 0;
    EACH (Variable, variable, members_of(variation->declared))
        bytes += set_has(variation->varying, variable) ? width * variable->type->bytes : 0;
    const Type *params = variation->term->grad->type->element;
    for (size_t i = 0; i < params->members.count; i++) {
        bool is_common = false;
        EACH (Statement, statement, all_statements(variation->term->body))
            is_common |= common_slope(variation, statement) == &params->members.items[i];
        bytes += is_common ? VECTOR_LANES * params->members.items[i].type->bytes : 0;
    }
    return bytes;
}

// In lanes. Waiting for its results costs a strip about as much as one more vector.
static size_t cost_of(size_t observations, size_t width) {
    return divide_up(observations, width) * (width + VECTOR_LANES);
}

static size_t choose_width(const Variation *variation, size_t observations) {
    size_t best = VECTOR_LANES;
    for (size_t width = best; width <= min_size(WIDEST, observations); width += VECTOR_LANES)
        if (cost_of(observations, width) < cost_of(observations, best) &&
            private_bytes(variation, width) <= CACHE_BYTES)
            best = width;
    return best;
}

static bool is_read_by_rows(const Variation *variation, const Member *field) {
    EACH (Expression, node, every_node(variation->term->body))
        if (row_field(variation, node) == field)
            return true;
    return false;
}

static const Type *lay_out_tile(const Subject *subject, const Variation *variation,
                                Strips *strips) {
    Type *tile = new_struct(TYPE_STRUCT, "simrun_tile");
    for (size_t i = 0; i < subject->data->members.count; i++) {
        const Member *field = &subject->data->members.items[i];
        if (!is_read_by_rows(variation, field))
            continue;
        add_member(tile, (Member){field->name,
                                  .type = with_lanes_last(field->type->element, strips->width)});
        REQUIRE(LIST_PUSH(subject->unit->arena, &strips->columns, field, workspace_error()));
    }
    return tile;
}

static void write_strips(void *context) {
    const Request *request = context;
    const Subject *subject = request->subject;
    Derivative term = read_term(subject, request->with_gradient);
    Variation variation = find_variation(&term, (Set){0});
    Strips strips = {.observations = subject->observations,
                     .width = choose_width(&variation, subject->observations)};
    strips.count = divide_up(strips.observations, strips.width);
    const Type *tile = lay_out_tile(subject, &variation, &strips);
    Widened widened = widen(&variation, strips.width, strips.observations, tile);
    if (widened.lane_loops > MOST_LANE_LOOPS ||
        private_bytes(&variation, strips.width) > MOST_BYTES)
        return;

    strips.takes_turns = widened.takes_turns;
    Source *source = request->source;
    source->origin = (Origin){0};
    source_include(source, "engine/posterior/likelihood/strips.h");
    Tree tiles = {0};
    PUSH(&tiles.structs, tile);
    print_tree(output_for(subject, source), &tiles);
    source_printf(source, "SIMRUN_WIDE_INLINE void simrun_observe_strips(shared const Params *p, "
                          "global const Data *d, global const simrun_tile *tiles, "
                          "shared Params *grad, double *totals, " FAULT_PARAMETER ") {\n");
    Variable *parameters[] = {term.p, term.d, widened.tiles, term.grad, widened.totals};
    write_lowered(subject, (VariableList){parameters, LENGTH(parameters), 0}, widened.body, NULL,
                  source);
    *request->strips = strips;
}

// What this pass cannot follow is left to the compiler, an observation at a time.
static void try_strips(void *context) {
    attempt(write_strips, context);
}

bool strips_write(const Subject *subject, bool with_gradient, Strips *strips, Source *source,
                  Error *err) {
    *strips = (Strips){0};
    // Strips would lose or reorder what log_likelihood prints.
    if (subject->unit->parsed.prints || !tree_function(subject->tree, "log_likelihood") ||
        subject->observations <= VECTOR_LANES)
        return true;
    return unit_run(subject->unit, false, try_strips,
                    &(Request){subject, with_gradient, strips, source}, err);
}

size_t strips_tile_bytes(const Strips *strips) {
    size_t bytes = 0;
    for (size_t i = 0; i < strips->columns.count; i++)
        bytes += strips->columns.items[i]->type->element->bytes * strips->width;
    return bytes;
}

void strips_fill_tile(const Strips *strips, const void *data, size_t strip, void *tile) {
    char *to = tile;
    size_t first = min_size(strip * strips->width, strips->observations - strips->width);
    for (size_t i = 0; i < strips->columns.count; i++) {
        const Member *field = strips->columns.items[i];
        size_t size = innermost_type(field->type)->bytes, row_bytes = field->type->element->bytes;
        const char *rows = (const char *)data + field->offset;
        for (size_t at = 0; at < row_bytes; at += size)
            for (size_t row = first; row < first + strips->width; row++) {
                // A model may read a short table for only its first observations.
                if (row < field->type->length)
                    memcpy(to, rows + row * row_bytes + at, size);
                to += size;
            }
    }
}
