#include "engine/trial/ranges.h"

#include <float.h>

#include "base/parse.h"
#include "config/value.h"
#include "stats/span.h"

static double rounded_to_real(const Job *job, double value) {
    return job->model.real == SCALAR_DOUBLE ? value : (float)value;
}

static bool read_span(const Job *job, const Entry *entry, Span *span, Error *err) {
    double largest = job->model.real == SCALAR_DOUBLE ? DBL_MAX : FLT_MAX;
    StringList ends = {0};
    TRY(value_split(job->arena, entry->value, entry->origin, &ends, err));
    if (ends.count != 2 || !parse_number(ends.items[0], &span->low) ||
        !parse_number(ends.items[1], &span->high) || !(span->low < span->high) ||
        fmax(-span->low, span->high) > largest)
        return refuse(
            err, entry->origin,
            "a histogram needs its lower and then its upper end, both finite, as in %s = 0, 10",
            entry->name);
    if (rounded_to_real(job, span->low) < rounded_to_real(job, span->high))
        return true;
    refuse(err, entry->origin, "single precision cannot tell the ends of this histogram apart");
    return error_blame_single(err, "single cannot tell the ends of the histogram of %s apart",
                              entry->name);
}

static void fill_edges(const Job *job, Span span, double *edges) {
    size_t bins = job->config.trial.bins;
    for (size_t k = 0; k <= bins; k++)
        edges[k] = rounded_to_real(
            job, (double)(span.low + ((long double)span.high - span.low) * k / bins));
}

bool ranges_read(const Job *job, const TrialPlan *plan, double **edges, Error *err) {
    const Layout *outcome = plan->outcome;
    size_t each = job->config.trial.bins + 1;
    TRY(NEW(job->arena, *edges, outcome->fields.count * each, err));
    for (size_t i = 0; i < job->config.histogram.count; i++) {
        const Entry *entry = &job->config.histogram.items[i];
        const char *name = entry->name;
        Span span;
        TRY(plan_check_name(plan, name, entry->origin, err) && read_span(job, entry, &span, err));
        for (size_t field = 0; field < outcome->fields.count; field++)
            if (field_is_chosen(&(StringList){&name, 1, 1}, &outcome->fields.items[field]))
                fill_edges(job, span, *edges + field * each);
    }
    return true;
}
