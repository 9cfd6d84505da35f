// The posterior's table, and what a chain model adds: its sweeps and its best score.
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "report/rows.h"

typedef struct {
    uint64_t lanes, sweeps, anneal_sweeps, stopped_early;
    double best_score; // NaN without a score, and -INFINITY if none was finite
    uint64_t best_chain, best_sweeps, non_finite_scores;
    uint64_t round_trips;
    double free_energy, free_energy_error; // NaN without tempering
    bool is_tempered;
} ChainRun;

static bool read_run(Reader *reader, ChainRun *run, Error *err) {
    *run = (ChainRun){
        .best_score = NAN, .round_trips = UINT64_MAX, .free_energy = NAN, .free_energy_error = NAN};
    const struct {
        const char *name;
        uint64_t *count;
    } counts[] = {
        {"lanes", &run->lanes},
        {"sweeps", &run->sweeps},
        {"anneal_sweeps", &run->anneal_sweeps},
        {"stopped_early", &run->stopped_early},
        {"best_chain", &run->best_chain},
        {"best_sweeps", &run->best_sweeps},
        {"non_finite_scores", &run->non_finite_scores},
        {"round_trips", &run->round_trips},
    };
    for (size_t i = 0; i < LENGTH(counts); i++)
        TRY(reader_get_count(reader, counts[i].name, counts[i].count, err));
    run->is_tempered = run->round_trips != UINT64_MAX;
    return reader_get_number(reader, "best_score", &run->best_score, err) &&
           reader_get_number(reader, "free_energy", &run->free_energy, err) &&
           reader_get_number(reader, "free_energy_standard_error", &run->free_energy_error, err);
}

static bool warn_of_search(Arena *arena, const ChainRun *run, Digest *digest, Error *err) {
    uint64_t scores = digest->analysis->shape.chains * (run->sweeps + 1);
    if (run->non_finite_scores)
        TRY(digest_warn(digest,
                        arena_printf(arena, err,
                                     "%" PRIu64 " of %" PRIu64 " scores were NaN or infinite, so "
                                     "those states could not be the best; check score",
                                     run->non_finite_scores, scores),
                        err));
    if (run->stopped_early && run->sweeps < run->anneal_sweeps)
        TRY(digest_warn(digest,
                        arena_printf(arena, err,
                                     "patience ran out after %" PRIu64 " of the schedule's %" PRIu64
                                     " sweeps, so more cooling may find a better state; raise "
                                     "patience, or shorten [anneal] sweeps",
                                     run->sweeps, run->anneal_sweeps),
                        err));
    return true;
}

static void write_search(const ChainRun *run, Text *out) {
    if (run->stopped_early)
        text_printf(out,
                    "Stopped at sweep %" PRIu64 ", after %" PRIu64 " without a better score.\n",
                    run->sweeps, run->sweeps - run->best_sweeps);
    if (isfinite(run->best_score))
        text_printf(out,
                    "Best score: %.8g, by chain %" PRIu64 " at sweep %" PRIu64 " of %" PRIu64 ".\n",
                    run->best_score, run->best_chain, run->best_sweeps, run->sweeps);
    else if (!isnan(run->best_score))
        text_printf(out, "Best score: none was finite.\n");
}

// A chain that has made no round trip has had no help from its hottest replica.
static bool add_tempering(Arena *arena, const ChainRun *run, Digest *digest, Error *err) {
    uint64_t chains = digest->analysis->shape.chains;
    text_printf(&digest->footer,
                "Tempering: %" PRIu64 " round trip%s. Free energy, from beta_start: %s +- %.2g.\n",
                run->round_trips, plural(run->round_trips),
                estimate_text(run->free_energy, 30 * run->free_energy_error).chars,
                run->free_energy_error);
    json_t *own = json_pack("{sI so? so?}", "round_trips", (json_int_t)run->round_trips,
                            "free_energy", json_real(run->free_energy),
                            "free_energy_standard_error", json_real(run->free_energy_error));
    TRY(json_object_set_new(digest->head, "tempering", own) == 0 || fail(err, "out of memory"));
    return run->round_trips >= chains ||
           digest_warn(
               digest,
               arena_printf(arena, err,
                            "%" PRIu64 " chains made only %" PRIu64 " round trip%s between the "
                            "hottest and the coldest beta, so they may be stuck, and the free "
                            "energy wrong; raise thin or draws",
                            chains, run->round_trips, plural(run->round_trips)),
               err);
}

static json_t *best_json(const ChainRun *run) {
    if (!isfinite(run->best_score))
        return json_null();
    return json_pack("{sf sI sI}", "score", run->best_score, "chain", (json_int_t)run->best_chain,
                     "sweeps", (json_int_t)run->best_sweeps);
}

static json_t *run_json(const ChainRun *run, const Analysis *analysis) {
    return json_pack("{sI sI sI sI sI sb sI}", "chains", (json_int_t)analysis->shape.chains,
                     "draws", (json_int_t)analysis->shape.draws, "lanes", (json_int_t)run->lanes,
                     "sweeps", (json_int_t)run->sweeps, "anneal_sweeps",
                     (json_int_t)run->anneal_sweeps, "stopped_early", run->stopped_early != 0,
                     "non_finite_scores", (json_int_t)run->non_finite_scores);
}

bool digest_chain(Arena *arena, Reader *reader, size_t max_rows, Digest *digest, Error *err) {
    ChainRun run;
    TRY(read_run(reader, &run, err));
    TRY(digest_draws(arena, reader, max_rows, digest, err));
    write_search(&run, &digest->footer);
    digest->head = draws_head(arena, digest, run_json(&run, digest->analysis), err);
    TRY(!digest->head || json_object_set_new(digest->head, "best", best_json(&run)) == 0 ||
        fail(err, "out of memory"));
    TRY(!run.is_tempered || !digest->head || add_tempering(arena, &run, digest, err));
    return warn_of_search(arena, &run, digest, err);
}
