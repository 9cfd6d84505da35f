// The summary for programs to read.
#include <csv.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/rows.h"

void print_csv(const Summary *summary, FILE *out) {
    fputs("name", out);
    for (Column column = 0; column < COLUMNS; column++)
        fprintf(out, ",%s", column_names[column]);
    fputc('\n', out);
    for (size_t i = 0; i < summary->row_count; i++) {
        const Row *row = &summary->rows[i];
        csv_fwrite(out, row->name, strlen(row->name));
        for (Column column = 0; column < COLUMNS; column++) {
            fputc(',', out);
            if (!isnan(row->values[column]))
                fprintf(out, "%.17g", row->values[column]);
        }
        fputc('\n', out);
    }
}

// Takes the value, which is NULL if building it failed.
static bool print_value(const char *before, json_t *value, FILE *out, Error *err) {
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    if (!text)
        return fail(err, "cannot write JSON: a label is not UTF-8, or memory ran out");
    fprintf(out, "%s%s", before, text);
    free(text);
    return true;
}

static json_t *run_json(const Analysis *analysis) {
    RunShape shape = analysis->shape;
    SamplerCounts counts = analysis->counts;
    return json_pack("{ss sI sI sI sI sI sI sI sI}", "sampler", analysis->sampler, "chains",
                     (json_int_t)shape.chains, "draws", (json_int_t)shape.draws,
                     "chains_per_superchain", (json_int_t)shape.chains_per_superchain,
                     "transitions", (json_int_t)counts.transitions, "divergences",
                     (json_int_t)counts.divergences, "non_finite", (json_int_t)counts.non_finite,
                     "at_limit", (json_int_t)counts.at_limit, "restarted_chains",
                     (json_int_t)counts.restarted_chains);
}

static json_t *subset_json(const Analysis *analysis) {
    DrawRange subset = analysis->subset;
    if (uses_all_draws(analysis))
        return json_null();
    return json_pack("{sI sI sI sI}", "chains", (json_int_t)subset.chains, "chain_stride",
                     (json_int_t)subset.chain_stride, "first_draw", (json_int_t)subset.first_draw,
                     "draws", (json_int_t)subset.draws);
}

static json_t *row_json(const Row *row) {
    json_t *object = json_pack("{ss}", "name", row->name);
    for (Column column = 0; column < COLUMNS; column++) {
        double value = row->values[column];
        if (json_object_set_new(object, column_names[column],
                                isfinite(value) ? json_real(value) : json_null()) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

// A line at a time, since a tree of 100,000 rows would outweigh the rest of the summary.
bool print_json(const Summary *summary, FILE *out, Error *err) {
    TRY(print_value("{\n  \"run\": ", run_json(summary->analysis), out, err));
    TRY(print_value(",\n  \"subset\": ", subset_json(summary->analysis), out, err));
    fputs(",\n  \"warnings\": [", out);
    for (size_t i = 0; i < summary->warnings.count; i++)
        TRY(print_value(i ? ",\n    " : "\n    ", json_string(summary->warnings.items[i]), out,
                        err));
    fprintf(out, "%s],\n  \"quantities\": [", summary->warnings.count ? "\n  " : "");
    for (size_t i = 0; i < summary->row_count; i++)
        TRY(print_value(i ? ",\n    " : "\n    ", row_json(&summary->rows[i]), out, err));
    fputs("\n  ]\n}\n", out);
    return true;
}
