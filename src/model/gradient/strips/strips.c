#include "model/gradient/strips/strips.h"

#include <string.h>

#include "model/gradient/print.h"
#include "model/gradient/strips/expand.h"
#include "model/gradient/strips/widen.h"

enum {
    VECTOR = 16, // lanes; a width is a multiple of it
    WIDEST = 64,
    FEWEST_OBSERVATIONS = 2 * VECTOR,
    MOST_LANE_LOOPS = 40,   // each adds to the time of a build
    CACHE_BYTES = 16 << 10, // what a strip's variables should fit in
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
            only_adds &= statement->kind == STATEMENT_ASSIGN && statement->text[0] != '=';
    if (!only_adds)
        give_up((Origin){0}, "the gradient is read");
}

static Derivative read_term(const Program *program, bool with_gradient) {
    bool by_hand = with_gradient && model_function(program->model, "log_likelihood_grad");
    Hook hook = {by_hand ? "log_likelihood_grad" : "log_likelihood", true, true, by_hand};
    Derivative term = lower_hook(program, &hook);
    expand_subscripts(program, &term);
    if (with_gradient && !by_hand)
        differentiate(program, &term, real_one());
    else
        leave_as_written(&term);
    if (by_hand)
        check_only_adds(&term);
    return term;
}

static size_t bytes_per_lane(const Variation *variation) {
    size_t bytes = 0;
    EACH (Variable, variable, members_of(variation->declared))
        bytes += set_has(variation->varying, variable) ? variable->type->bytes : 0;
    const Type *params = variation->term->grad->type->element;
    for (size_t i = 0; i < params->members.count; i++) {
        bool is_common = false;
        EACH (Statement, statement, all_statements(variation->term->body))
            is_common |= common_slope(variation, statement) == &params->members.items[i];
        bytes += is_common ? params->members.items[i].type->bytes : 0;
    }
    return bytes;
}

// An observation that is left over costs about as much as a vector of them, and so does each strip.
static size_t choose_width(size_t observations, size_t lane_bytes) {
    size_t best = VECTOR;
    for (size_t width = best; width <= WIDEST && width * lane_bytes <= CACHE_BYTES; width += VECTOR)
        if (observations / width + observations % width < observations / best + observations % best)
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
            source_printf(source, "[%zu]", field->axes[k].length);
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
    size_t lane_bytes = bytes_per_lane(&variation);
    Strips strips = {.width = choose_width(model->observations, lane_bytes)};
    strips.count = model->observations / strips.width;
    const Type *tile = lay_out_tile(model, &variation, &strips);
    Widened widened = widen(&variation, strips.width, strips.count, tile);
    if (widened.lane_loops > MOST_LANE_LOOPS || strips.width * lane_bytes > MOST_BYTES)
        return;

    Source *source = request->source;
    source->origin = (Origin){0};
    source_printf(source, "#define SIMRUN_STRIPS %zu\n#define SIMRUN_STRIP_WIDTH %zu\n",
                  strips.count, strips.width);
    source_include(source, "engine/posterior/strips.h");
    write_tile(&strips, source);
    source_printf(source, "SIMRUN_INLINE void simrun_observe_strips(shared const Params *p, "
                          "global const Data *d, global const simrun_tile *tiles, "
                          "shared Params *grad, double *totals) {\n");
    Variable *parameters[] = {term.p, term.d, widened.tiles, term.grad, widened.totals};
    print_body(&program, (VariableList){parameters, sizeof parameters / sizeof(Variable *), 0},
               widened.body, NULL, source);
    *request->strips = strips;
}

// What this reader cannot follow is left to the compiler, an observation at a time.
static void try_strips(void *context) {
    attempt(write_strips, context);
}

bool strips_write(const Model *model, bool with_gradient, Strips *strips, Source *source,
                  Error *err) {
    *strips = (Strips){0};
    if (!model_function(model, "log_likelihood") || model->observations < FEWEST_OBSERVATIONS)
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
    for (size_t i = 0; i < strips->columns.count; i++) {
        const Field *field = strips->columns.items[i];
        size_t size = scalar_size(field->type), row_bytes = field->axes[0].stride;
        const char *rows = (const char *)data + field->offset;
        for (size_t at = 0; at < row_bytes; at += size)
            for (size_t row = strip * strips->width; row < (strip + 1) * strips->width; row++) {
                // A model may read a short table for only its first observations.
                if (row < field->axes[0].length)
                    memcpy(to, rows + row * row_bytes + at, size);
                to += size;
            }
    }
}
