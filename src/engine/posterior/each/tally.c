#include "engine/posterior/each/tally.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/posterior/each/sets.h"

// On one line. A note that was cut short, or that names a file, need not be UTF-8.
static json_t *note_json(const char *note) {
    char line[NOTE_BYTES], *end = line;
    for (; *note; note++)
        if ((unsigned char)*note > ' ' || (end > line && end[-1] != ' '))
            *end++ = (char)((unsigned char)*note > ' ' ? *note : ' ');
    *end = '\0';
    json_t *text = json_string(line);
    for (char *at = line; !text && at < end; at++)
        *at = (char)(*at & 0x80 ? '?' : *at);
    return text ? text : json_string(line);
}

static bool add_note(FitTally *tally, const Job *job, size_t number, const FitOutcome *outcome,
                     Error *err) {
    const char *state = outcome->failed      ? "failed"
                        : outcome->converged ? "converged"
                                             : "not converged";
    json_t *label = job->sets->labels ? json_string(job->sets->labels[number])
                                      : json_integer((json_int_t)number);
    json_t *note =
        json_pack("{so ss so}", "fit", label, "state", state, "note", note_json(outcome->note));
    char *text = note ? json_dumps(note, JSON_PRESERVE_ORDER) : NULL;
    json_decref(note);
    if (!text)
        return fail(err, "out of memory");
    text_printf(&tally->notes, ",%s", text);
    free(text);
    return text_finish(&tally->notes, err);
}

bool tally_add_fit(FitTally *tally, const Job *job, size_t number, const FitOutcome *outcome,
                   Error *err) {
    tally->counts.converged += outcome->converged;
    tally->counts.failed += outcome->failed;
    tally->counts.with_invalid_draws += outcome->has_invalid_draws;
    tally->counts.transitions += outcome->transitions;
    tally->counts.restarted_chains += outcome->restarted_chains;
    for (size_t k = 0; k < SIMRUN_TALLIES; k++)
        tally->counts.tallies[k] += outcome->tallies[k];
    return !*outcome->note || add_note(tally, job, number, outcome, err);
}

bool tally_keep_fits(FitTally *tally, Snapshot *snapshot, Error *err) {
    size_t length = tally->notes.length;
    Arena scratch = {0};
    char *notes;
    TRY(KEEP(snapshot, "fit_counts", tally->counts, err) &&
        KEEP(snapshot, "notes_length", length, err) && NEW(&scratch, notes, length + 1, err));
    if (tally->notes.length)
        memcpy(notes, tally->notes.chars, length);
    bool kept = keep_on_root(snapshot, "notes", notes, length + 1, err);
    if (kept && snapshot->is_loading)
        text_append(&tally->notes, notes, length);
    arena_free(&scratch);
    return kept && text_finish(&tally->notes, err);
}

bool tally_describe_fits(const FitTally *tally, const Job *job, const Plan *plan, Error *err) {
    const uint64_t *tallies = tally->counts.tallies;
    const NamedCount counts[] = {
        {"fits", tally->counts.done},
        {"converged_fits", tally->counts.converged},
        {"converged", tally->counts.converged == tally->counts.done},
        {"chains_per_superchain", plan->superchain_length},
        {"restarted_chains", tally->counts.restarted_chains},
        {"sampling_transitions", tally->counts.transitions},
        {"sampling_gradients", plan->move->uses_gradient ? tallies[SIMRUN_EVALUATIONS] : 0},
        {"sampling_divergences", tallies[SIMRUN_DIVERGENCES]},
        {"sampling_non_finite", tallies[SIMRUN_NON_FINITE]},
        {"sampling_at_limit", tallies[SIMRUN_AT_LIMIT]},
    };
    const char *notes =
        arena_printf(job->arena, err, "[%s]", tally->notes.length ? tally->notes.chars + 1 : "");
    return notes && result_set_counts(job->result, counts, LENGTH(counts), err) &&
           result_set_text(job->result, "each", job->sets->name, err) &&
           result_set_text(job->result, "sampler", plan->sampler->name, err) &&
           result_set_text(job->result, "fit_notes", notes, err);
}
