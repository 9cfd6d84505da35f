#include "engine/world/observations.h"

#include <math.h>

// A number whose standard deviation is under this has not varied, and is scaled by 0.
static const double LEAST_DEVIATION = 1e-4;

static bool check_marked(const Model *model, const Field *marked, const Field **observed,
                         Error *err) {
    const char *name = marked->marks.statistic_of;
    const Field *field = layout_field(model_struct(model, "Agent"), name);
    if (!field || !scalar_is_real(field->type) || !field_is_dense(field))
        return refuse(err, marked->origin,
                      "the mark of '%s' must name a real, or an array of reals, in Agent",
                      marked->name);
    if (*observed && field != *observed)
        return refuse(err, marked->origin,
                      "only one field can be observed; put '%s' and '%s' into one array",
                      (*observed)->name, name);
    if (!scalar_is_real(marked->type) || marked->count != field->count)
        return refuse(err, marked->origin, "'%s' must have %zu reals, as '%s' has", marked->name,
                      field->count, name);
    *observed = field;
    return true;
}

bool observed_field(const Model *model, const Field **field, Error *err) {
    const Layout *genome = model_struct(model, "Genome");
    *field = NULL;
    for (const Field *next = genome->fields.items; next != LIST_END(genome->fields); next++)
        TRY(!next->marks.statistic || check_marked(model, next, field, err));
    return true;
}

// As Chan, Golub and LeVeque pool variances.
void tally_add(double *tally, const Field *observed, ScalarType real, const char *more) {
    size_t size = scalar_size(real), n = observed->count;
    for (size_t i = 0; i < tally_length(observed); i++)
        if (!isfinite(scalar_load(real, more + i * size)))
            return;
    double before = tally[0], added = scalar_load(real, more);
    if (added == 0)
        return;
    tally[0] += added;
    for (size_t i = 1; i <= n; i++) {
        double shift = scalar_load(real, more + i * size) - tally[i];
        tally[i] += shift * added / tally[0];
        tally[n + i] +=
            scalar_load(real, more + (n + i) * size) + shift * shift * before * added / tally[0];
    }
}

void genes_take_tally(Genes *genes, const double *tally) {
    for (Gene *gene = genes->items; gene < genes->items + genes->count; gene++) {
        Statistic statistic = gene->field->marks.statistic;
        if (!statistic || tally[0] == 0)
            continue;
        double deviation = sqrt(tally[1 + gene->field->count + gene->element] / tally[0]);
        gene->origin = statistic == STATISTIC_MEAN   ? tally[1 + gene->element]
                       : deviation < LEAST_DEVIATION ? 0
                                                     : 1 / deviation;
    }
}

void genes_take_statistics(Genes *genes, const char *genome) {
    for (Gene *gene = genes->items; gene < genes->items + genes->count; gene++)
        if (gene->field->marks.statistic)
            gene->origin = scalar_load(gene->field->type, genome + gene->offset);
}
