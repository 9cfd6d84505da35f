#include "model/gradient/strips/strips.h"

#include <string.h>

#include "base/numbers.h"
#include "model/gradient/print.h"
#include "model/gradient/strips/expand.h"
#include "model/gradient/strips/widen.h"

enum {
    WIDEST = 64,
    MOST_LANE_LOOPS = 40,   // each adds to the time of a build
    CACHE_BYTES = 32 << 10, // what a strip's variables should fit in
    MOST_BYTES = 512 << 10,
};

typedef struct {
    const Model *model;
    bool with_gradient;
    Strips *strips;
    Source *source;
} Request;

// Lanes take turns at the gradient, which only sums do not notice.
static void check_only_adds(const Derivative *term) {
    bool only_adds = !sets_meet(block_reads(term->body), term->grad->targets);
    EACH (Statement, statement, all_statements(term->body))
        if (sets_meet(own_writes(statement), term->grad->targets))
            only_adds &= statement->kind == STATEMENT_ASSIGN && strchr("+-", statement->text[0]);
    if (!only_adds)
        give_up((Origin){0}, "the gradient is read");
}

static Derivative read_term(const Program *program, bool with_gradient) {
    bool by_hand = with_gradient && model_function(program->model, "log_likelihood_grad");
    Hook hook = {by_hand ? "log_likelihood_grad" : "log_likelihood", true, true, by_hand};
    Derivative term = lower_hook(program, &hook);
    expand_subscripts(program, &term);
    if (with_gradient && !by_hand)
        differentiate(program, &term, use(term.seed));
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

static const Member *row_member(const Variation *variation, const Field *field) {
    EACH (Statement, statement, all_statements(variation->term->body))
        EACH (Expression, node, all_nodes(statement->target, statement->value)) {
            const Member *member = row_field(variation, node);
            if (member && strcmp(member->name, field->name) == 0)
                return member;
        }
    return NULL;
}

static const Type *lay_out_tile(const Model *model, const Variation *variation, Strips *strips) {
    Type *tile = allocate(1, sizeof *tile);
    *tile = (Type){TYPE_STRUCT, "simrun_tile", .alignment = 1};
    const Layout *data = model_struct(model, "Data");
    for (size_t i = 0; i < data->fields.count; i++) {
        const Field *field = &data->fields.items[i];
        const Member *member = row_member(variation, field);
        if (!member)
            continue;
        add_member(tile, member->name, with_lanes_last(member->type->element, strips->width));
        REQUIRE(LIST_PUSH(model->arena, &strips->columns, field, workspace_error()));
    }
    return tile;
}

static void write_tile(const Strips *strips, Source *source) {
    source_printf(source, "typedef struct {\n");
    for (size_t i = 0; i < strips->columns.count; i++) {
        const Field *field = strips->columns.items[i];
        source_printf(source, "    %s %s", scalar_name(field->type), field->name);
        for (int k = 1; k < field->rank; k++)
            source_printf(source, "[%zu]", max_size(field->axes[k].length, 1));
        source_printf(source, "[%zu];\n", strips->width);
    }
    source_printf(source, "%s} simrun_tile;\n", strips->columns.count ? "" : "    char none;\n");
}

static void write_strips(void *context) {
    const Request *request = context;
    const Model *model = request->model;
    Program program = parse_program(model);
    parse_library(&program);
    Derivative term = read_term(&program, request->with_gradient);
    Variation variation = find_variation(&term);
    Strips strips = {.observations = model->observations,
                     .width = choose_width(&variation, model->observations)};
    strips.count = divide_up(strips.observations, strips.width);
    const Type *tile = lay_out_tile(model, &variation, &strips);
    Widened widened = widen(&variation, strips.width, strips.observations, tile);
    if (widened.lane_loops > MOST_LANE_LOOPS ||
        private_bytes(&variation, strips.width) > MOST_BYTES)
        return;

    Source *source = request->source;
    source->origin = (Origin){0};
    source_include(source, "engine/posterior/strips.h");
    write_tile(&strips, source);
    source_printf(source, "SIMRUN_WIDE_INLINE void simrun_observe_strips(shared const Params *p, "
                          "global const Data *d, global const simrun_tile *tiles, "
                          "shared Params *grad, double *totals) {\n");
    Variable *parameters[] = {term.p, term.d, widened.tiles, term.grad, widened.totals};
    print_body(&program, (VariableList){parameters, LENGTH(parameters), 0}, widened.body, NULL,
               source);
    *request->strips = strips;
}

// What this reader cannot follow is left to the compiler, an observation at a time.
static void try_strips(void *context) {
    attempt(write_strips, context);
}

bool strips_write(const Model *model, bool with_gradient, Strips *strips, Source *source,
                  Error *err) {
    *strips = (Strips){0};
    // Strips would lose or reorder what log_likelihood prints, and its guards with that.
    if (model_prints(model) || !model_function(model, "log_likelihood") ||
        model->observations <= VECTOR_LANES)
        return true;
    return workspace_run(try_strips, &(Request){model, with_gradient, strips, source}, err);
}

size_t strips_tile_bytes(const Strips *strips) {
    size_t bytes = 0;
    for (size_t i = 0; i < strips->columns.count; i++)
        bytes += strips->columns.items[i]->axes[0].stride * strips->width;
    return bytes;
}

void strips_fill_tile(const Strips *strips, const void *data, size_t strip, void *tile) {
    char *to = tile;
    size_t first = min_size(strip * strips->width, strips->observations - strips->width);
    for (size_t i = 0; i < strips->columns.count; i++) {
        const Field *field = strips->columns.items[i];
        size_t size = scalar_size(field->type), row_bytes = field->axes[0].stride;
        const char *rows = (const char *)data + field->offset;
        for (size_t at = 0; at < row_bytes; at += size)
            for (size_t row = first; row < first + strips->width; row++) {
                // A model may read a short table for only its first observations.
                if (row < field->axes[0].length)
                    memcpy(to, rows + row * row_bytes + at, size);
                to += size;
            }
    }
}
