// The summary for programs to read.
#include "report/rows.h"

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

json_t *subset_json(const Analysis *analysis) {
    DrawRange subset = analysis->subset;
    if (uses_all_draws(analysis))
        return json_null();
    return json_pack("{sI sI sI sI}", "chains", (json_int_t)subset.chains, "chain_stride",
                     (json_int_t)subset.chain_stride, "first_draw", (json_int_t)subset.first_draw,
                     "draws", (json_int_t)subset.draws);
}

bool print_json(const Summary *summary, FILE *out, Error *err) {
    json_t *head = json_pack("{so so}", "run", run_json(summary->analysis), "subset",
                             subset_json(summary->analysis));
    return sheet_print_json(&summary->sheet, head, &summary->warnings, out, err);
}
