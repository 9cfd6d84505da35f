#include "engine/world/genes.h"

#include <float.h>
#include <math.h>

#include "stats/lanes.h"

// The range of a gene that lacks a bound: -1 to 1, or this far from the bound that it has.
static const double OPEN_WIDTH = 2;

typedef struct {
    double lower, upper;
} Interval;

static Interval type_limits(ScalarType type) {
    static const Interval limits[] = {
        [SCALAR_FLOAT] = {-FLT_MAX, FLT_MAX},
        [SCALAR_DOUBLE] = {-DBL_MAX, DBL_MAX},
        [SCALAR_INT] = {INT32_MIN, INT32_MAX},
        [SCALAR_UINT] = {0, UINT32_MAX},
        [SCALAR_CHAR] = {INT8_MIN, INT8_MAX},
        [SCALAR_UCHAR] = {0, UINT8_MAX},
        [SCALAR_BOOL] = {0, 1},
    };
    return limits[type];
}

// A narrow type's limits are bounds too, and so is the 0 of an unsigned one.
static bool read_bounds(const Model *model, const Field *field, Interval *bounds, Error *err) {
    const Marks *marks = &field->marks;
    *bounds = (Interval){-INFINITY, INFINITY};
    TRY(!marks->lower || model_evaluate(model, marks->lower, NULL, &bounds->lower, err));
    TRY(!marks->upper || model_evaluate(model, marks->upper, NULL, &bounds->upper, err));
    Interval limits = type_limits(field->type);
    if (limits.lower >= INT8_MIN)
        bounds->lower = fmax(bounds->lower, limits.lower);
    if (limits.upper <= UINT8_MAX)
        bounds->upper = fmin(bounds->upper, limits.upper);
    if (!scalar_is_real(field->type))
        *bounds = (Interval){ceil(bounds->lower), floor(bounds->upper)};
    else if (field->type == SCALAR_FLOAT)
        *bounds = (Interval){(float)bounds->lower, (float)bounds->upper};
    return bounds->lower <= bounds->upper ||
           refuse(err, field->origin, "no %s lies within the bounds of %s",
                  scalar_name(field->type), field->name);
}

// Half a unit more at each end gives every whole number an equal share of the range.
static Gene scale_gene(const Field *field, Interval bounds) {
    Interval limits = type_limits(field->type);
    double margin = scalar_is_real(field->type) ? 0 : 0.5;
    double low = isfinite(bounds.lower)   ? bounds.lower
                 : isfinite(bounds.upper) ? bounds.upper - OPEN_WIDTH
                                          : -OPEN_WIDTH / 2;
    double width = isfinite(bounds.upper - bounds.lower) ? bounds.upper - low : OPEN_WIDTH;
    return (Gene){.field = field,
                  .lowest = fmax(bounds.lower, limits.lower),
                  .highest = fmin(bounds.upper, limits.upper),
                  .origin = low - margin,
                  .width = width + 2 * margin};
}

bool genes_describe(const Model *model, size_t genome_bytes, Genes *genes, Error *err) {
    const Layout *layout = model_struct(model, "Genome");
    *genes = (Genes){.layout = layout, .bytes = genome_bytes};
    for (size_t i = 0; i < layout->fields.count; i++)
        genes->count += layout->fields.items[i].count;
    TRY(NEW(model->arena, genes->items, genes->count, err));
    TRY(NEW(model->arena, genes->lower, genes->count, err));
    TRY(NEW(model->arena, genes->upper, genes->count, err));
    for (size_t i = 0, k = 0; i < layout->fields.count; i++) {
        const Field *field = &layout->fields.items[i];
        Interval bounds;
        TRY(read_bounds(model, field, &bounds, err));
        Gene gene = scale_gene(field, bounds);
        if (field->marks.statistic)
            gene.origin = field->marks.statistic == STATISTIC_SCALE;
        for (; gene.element < field->count; gene.element++, k++) {
            gene.offset = field_offset(field, gene.element);
            genes->items[k] = gene;
            if (field->marks.statistic)
                continue;
            genes->lower[genes->searched] = isfinite(bounds.lower) ? 0 : -INFINITY;
            genes->upper[genes->searched++] = isfinite(bounds.upper) ? 1 : INFINITY;
        }
    }
    return true;
}

static inline double value_of(const Gene *gene, double position, bool is_whole) {
    double value = gene->origin + gene->width * position;
    value = is_whole ? round(value) : value;
    value = value > gene->highest ? gene->highest : value;
    return value >= gene->lowest ? value : gene->lowest;
}

// The genes of one field have one range.
IN_OCTETS static void express_floats(Gene first, const double *positions, float *values) {
    for (size_t i = 0; i < first.field->count; i++)
        values[i] = (float)value_of(&first, positions[i], false);
}

void genes_to_genome(const Genes *genes, const double *positions, void *genome) {
    for (const Gene *gene = genes->items; gene < genes->items + genes->count;) {
        const Field *field = gene->field;
        char *value = (char *)genome + gene->offset;
        if (gene->element == 0 && field->type == SCALAR_FLOAT && !field->marks.statistic &&
            field_is_dense(field)) {
            express_floats(*gene, positions, (float *)value);
            positions += field->count;
            gene += field->count;
            continue;
        }
        double position = field->marks.statistic ? 0 : *positions++;
        scalar_store(field->type, value, value_of(gene++, position, !scalar_is_real(field->type)));
    }
}

void genes_from_genome(const Genes *genes, const void *genome, double *positions) {
    for (size_t k = 0; k < genes->count; k++) {
        const Gene *gene = &genes->items[k];
        double value = scalar_load(gene->field->type, (const char *)genome + gene->offset);
        if (!gene->field->marks.statistic)
            *positions++ = gene->width > 0 ? (value - gene->origin) / gene->width : 0.5;
    }
}
