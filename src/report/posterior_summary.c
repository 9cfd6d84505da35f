#include "report/fits_summary.h"
#include "report/rows.h"

json_t *posterior_run_json(const Analysis *analysis) {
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

// A prior's table looks like a fit's, and either can have the configuration's default name.
static bool mark_prior(Arena *arena, Digest *digest, Error *err) {
    const char *verdict = digest->verdict ? digest->verdict : "";
    TRY(digest->verdict = arena_printf(
            arena, err,
            "%s%sThese draws are from the prior, as prior_only left the likelihood out.", verdict,
            *verdict ? "\n" : ""));
    return !digest->head ||
           json_object_set_new(digest->head, "verdict", json_string(digest->verdict)) == 0 ||
           fail(err, "out of memory");
}

static bool digest_one_fit(Arena *arena, Reader *reader, size_t max_rows, Digest *digest,
                           Error *err) {
    TRY(digest_draws(arena, reader, max_rows, digest, err));
    digest->head = draws_head(arena, digest, posterior_run_json(digest->analysis), err);
    return true;
}

bool digest_posterior(Arena *arena, Reader *reader, size_t max_rows, Digest *digest, Error *err) {
    const char *each = NULL;
    TRY(reader_get_text(reader, "each", &each, err));
    TRY((each ? digest_fits : digest_one_fit)(arena, reader, max_rows, digest, err));
    return !reader_holds_prior(reader) || mark_prior(arena, digest, err);
}
