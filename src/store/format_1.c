// The numbers in this file are those of formats 1 and 2. They do not follow the engine's.
#include "store/format_1.h"

#include <string.h>

#include "base/numbers.h"
#include "stats/tally.h"
#include "store/committed.h"
#include "store/reading.h"

typedef struct {
    Checkpoint *checkpoint;
    const Model *model;
    const Config *config;
    Error *err;
} Migration;

#define GET(migration, name, value) \
    checkpoint_get((migration)->checkpoint, name, &(value), sizeof(value), (migration)->err)
#define PUT(migration, name, value) put(migration, name, &(value), sizeof(value))

static bool put(const Migration *migration, const char *name, const void *bytes, size_t count) {
    void *entry = checkpoint_make(migration->checkpoint, name, count, migration->err);
    return entry && (count == 0 || memcpy(entry, bytes, count));
}

static bool take(const Migration *migration, const char *name, size_t least, Blob *blob) {
    TRY(checkpoint_take(migration->checkpoint, name, blob, migration->err));
    return (blob->bytes && blob->count >= least) ||
           fail(migration->err,
                "the checkpoint's '%s' does not fit this run; resume with the simrun that wrote it",
                name);
}

// Makes an entry of `count` items, which lie `stride` bytes apart.
static bool put_spaced(const Migration *migration, const char *name, const char *items,
                       size_t count, size_t item_bytes, size_t stride) {
    char *entry = checkpoint_make(migration->checkpoint, name, count * item_bytes, migration->err);
    for (size_t i = 0; entry && i < count; i++)
        memcpy(entry + i * item_bytes, items + i * stride, item_bytes);
    return entry;
}

// Posteriors.

// The chains were padded to whole groups, and the states of a group were interleaved. Their forces
// are left out, since another release works them out again.
static bool migrate_chains(const Migration *migration) {
    static const char *const tuning_rows[] = {
        "own_step", "lagging", NULL, NULL, NULL, "window_log_density", "window_acceptance"};
    static const char *const tally_names[] = {"evaluations", "divergences", "non_finite",
                                              "at_limit"};
    enum { FIRST_TUNING_ROW = 4, TALLY = sizeof(uint64_t) };
    size_t chains = migration->config->mcmc.chains, real = scalar_size(migration->model->real),
           side;
    Blob centre, states, status, tallies;
    TRY(GET(migration, "group_chains", side) && take(migration, "centre", 0, &centre));
    size_t dimension = centre.count / sizeof(double), padded = round_up(chains, side);
    TRY(take(migration, "states", padded * 2 * dimension * real, &states));
    TRY(take(migration, "status", (FIRST_TUNING_ROW + LENGTH(tuning_rows)) * padded * real,
             &status));
    TRY(take(migration, "tallies", chains * LENGTH(tally_names) * TALLY, &tallies));

    char *positions = checkpoint_make(migration->checkpoint, "positions", chains * dimension * real,
                                      migration->err);
    TRY(positions);
    for (size_t chain = 0; chain < chains; chain++)
        for (size_t k = 0; k < dimension; k++)
            memcpy(positions + (chain * dimension + k) * real,
                   states.bytes + ((chain / side * 2 * dimension + k) * side + chain % side) * real,
                   real);
    for (size_t row = 0; row < LENGTH(tuning_rows); row++)
        TRY(!tuning_rows[row] ||
            put(migration, tuning_rows[row],
                status.bytes + (FIRST_TUNING_ROW + row) * padded * real, chains * real));
    for (size_t k = 0; k < LENGTH(tally_names); k++)
        TRY(put_spaced(migration, tally_names[k], tallies.bytes + k * TALLY, chains, TALLY,
                       LENGTH(tally_names) * TALLY));
    return checkpoint_make(migration->checkpoint, "diverged_since_draw", chains * TALLY,
                           migration->err);
}

// One count of transitions ran through warm-up, the stages of smc and sampling.
static bool migrate_posterior(const Migration *migration) {
    enum { SAMPLING = 2 };
    size_t transitions, before_sampling;
    uint32_t phase;
    TRY(GET(migration, "transitions", transitions) && GET(migration, "phase", phase) &&
        GET(migration, "warmup_transitions", before_sampling));
    if (phase != SAMPLING)
        before_sampling = transitions;
    size_t warmed = min_size(before_sampling, migration->config->mcmc.warmup);
    size_t moves = before_sampling - warmed, sampled = transitions - before_sampling;
    bool is_redone = false;
    return PUT(migration, "warmed", warmed) && PUT(migration, "moves", moves) &&
           PUT(migration, "sampled", sampled) && PUT(migration, "is_redone", is_redone) &&
           migrate_chains(migration);
}

// Chains.

// Each State was padded to a slot.
static bool migrate_slots(const Migration *migration, const char *name) {
    size_t chains = migration->config->mcmc.chains;
    size_t bytes = model_struct(migration->model, "State")->bytes;
    Blob slots;
    return !checkpoint_has(migration->checkpoint, name) ||
           (take(migration, name, chains * bytes, &slots) &&
            put_spaced(migration, name, slots.bytes, chains, bytes, slots.count / chains));
}

// Worlds.

// A wave filled the start of one rank's buffers. That of several ranks is run again.
static bool migrate_wave(const Migration *migration, size_t worlds, size_t scored,
                         size_t *running) {
    size_t division[2], step, bytes = model_struct(migration->model, "World")->bytes;
    size_t slot = round_up(bytes, scalar_size(migration->model->real));
    enum { COURSE = 2 * sizeof(int32_t) };
    Blob slots, courses;
    *running = 0;
    if (!checkpoint_has(migration->checkpoint, "wave_worlds"))
        return true;
    TRY(GET(migration, "division", division));
    if (division[0] > 1)
        return true;
    *running = min_size(divide_up(worlds, divide_up(worlds, division[1])), worlds - scored);
    TRY(GET(migration, "wave_step", step) &&
        take(migration, "wave_worlds", *running * slot, &slots) &&
        take(migration, "wave_courses", *running * COURSE, &courses));
    return put_spaced(migration, "world_steps", (char *)&(uint32_t){(uint32_t)step}, *running,
                      sizeof(uint32_t), 0) &&
           put_spaced(migration, "worlds", slots.bytes, *running, bytes, slot) &&
           put(migration, "world_courses", courses.bytes, *running * COURSE);
}

static bool migrate_contest(const Migration *migration) {
    struct {
        size_t first, count, trials, trial_set;
    } contest;
    size_t scored, running, steps;
    TRY(GET(migration, "contest", contest) && GET(migration, "contest_scored", scored) &&
        GET(migration, "contest_steps", steps));
    if (!checkpoint_has(migration->checkpoint, "contest_scores"))
        scored = steps = 0;
    TRY(migrate_wave(migration, contest.count * contest.trials, scored, &running));
    size_t backlog[] = {contest.trials, contest.trial_set, contest.first * contest.trials,
                        scored,         running,           steps};
    return PUT(migration, "backlog", backlog);
}

// The winners were those of equal stages of the whole run. Each now stands for the new, shorter
// stages that lie where its own did.
static bool migrate_winners(const Migration *migration) {
    enum { STAGES = 64 };
    size_t generation, count, length = 1;
    size_t bytes = round_up(model_struct(migration->model, "Genome")->bytes,
                            scalar_size(migration->model->real));
    Blob genomes, fitness;
    TRY(GET(migration, "generation", generation) && GET(migration, "finalists", count));
    TRY(take(migration, "finalist_genomes", count * bytes, &genomes) &&
        take(migration, "finalist_fitness", count * sizeof(double), &fitness));
    while (generation > STAGES * length)
        length *= 2;
    size_t stages = divide_up(generation, length), old_stages = min_size(count, stages);
    char *winners =
        checkpoint_make(migration->checkpoint, "winner_genomes", stages * bytes, migration->err);
    char *scores = checkpoint_make(migration->checkpoint, "winner_fitness", stages * sizeof(double),
                                   migration->err);
    TRY(winners && scores);
    for (size_t stage = 0; stage < stages; stage++) {
        size_t old = stage * old_stages / stages;
        memcpy(winners + stage * bytes, genomes.bytes + old * bytes, bytes);
        memcpy(scores + stage * sizeof(double), fitness.bytes + old * sizeof(double),
               sizeof(double));
    }
    return true;
}

// Both entries have room for every finalist that is to come.
bool format_1_take_winners(Checkpoint *checkpoint, Blob *genomes, Blob *fitness, Error *err) {
    size_t count;
    TRY(checkpoint_take(checkpoint, "finalist_genomes", genomes, err) &&
        checkpoint_take(checkpoint, "finalist_fitness", fitness, err));
    size_t room = fitness->count / sizeof(double);
    if (room == 0)
        return true;
    TRY(checkpoint_get(checkpoint, "finalists", &count, sizeof count, err));
    genomes->count = genomes->count / room * min_size(count, room);
    fitness->count = sizeof(double) * min_size(count, room);
    return true;
}

static bool migrate_world(const Migration *migration) {
    uint64_t counts[3];
    TRY(GET(migration, "trials_scored", counts[0]) && GET(migration, "non_finite", counts[1]) &&
        GET(migration, "steps_run", counts[2]));
    TRY(PUT(migration, "counts", counts) && migrate_contest(migration));
    return !checkpoint_has(migration->checkpoint, "generation") ||
           (PUT(migration, "counts_of_generations", counts) && migrate_winners(migration));
}

// Trials.

// Histograms and quantiles cannot be carried over, so the run repeats its trials for those alone.
static bool migrate_trials(const Migration *migration) {
    struct {
        size_t count;
        long double sum, squares, pair_squares;
        double minimum, maximum;
    } old;
    uint64_t trials;
    Blob tallies, running;
    TRY(GET(migration, "trials", trials) && take(migration, "tallies", sizeof old, &tallies));
    size_t numbers = tallies.count / sizeof old, points = 0;
    PackedTally *moments = checkpoint_make(migration->checkpoint, "moments",
                                           numbers * sizeof *moments, migration->err);
    TRY(moments);
    for (size_t i = 0; i < numbers; i++) {
        memcpy(&old, (const char *)tallies.bytes + i * sizeof old, sizeof old);
        Tally tally = tally_with_unit_ratios((Tally){.count = old.count,
                                                     .sum = old.sum,
                                                     .squares = old.squares,
                                                     .pair_squares = old.pair_squares,
                                                     .minimum = old.minimum,
                                                     .maximum = old.maximum});
        moments[i] = tally_pack(&tally);
    }
    while (trials >> points >= 16)
        points++;
    size_t bytes = points * numbers * 2 * sizeof(double);
    return PUT(migration, "moments_trials", trials) &&
           (!bytes || (take(migration, "running", bytes, &running) &&
                       put(migration, "running_estimates", running.bytes, bytes)));
}

bool format_1_migrate(Checkpoint *checkpoint, const Model *model, const Config *config,
                      Error *err) {
    const Migration migration = {checkpoint, model, config, err};
    switch (model->kind) {
    case KIND_POSTERIOR:
        return migrate_posterior(&migration);
    case KIND_CHAIN:
        return migrate_slots(&migration, "states") && migrate_slots(&migration, "best_states");
    case KIND_WORLD:
        return migrate_world(&migration);
    default:
        return migrate_trials(&migration);
    }
}

// The result.

typedef struct {
    const char *groups, *axis;
    uint64_t count, recorded_steps;
} Committed;

static bool read_committed(Arena *arena, const char *path, Committed *committed, Error *err) {
    Reader *reader = NULL;
    Checkpoint *checkpoint = NULL;
    *committed = (Committed){.groups = "", .axis = ""};
    bool read = reader_open(arena, path, &reader, err) &&
                reader_get_text(reader, "committed_groups", &committed->groups, err) &&
                reader_get_text(reader, "committed_axis", &committed->axis, err) &&
                reader_get_count(reader, "committed", &committed->count, err);
    reader_close(reader);
    read = read && checkpoint_open(arena, path, &checkpoint, err) &&
           (!checkpoint_has(checkpoint, "recorded_steps") ||
            checkpoint_get(checkpoint, "recorded_steps", &committed->recorded_steps,
                           sizeof committed->recorded_steps, err));
    checkpoint_close(checkpoint);
    return read;
}

// What was never written is 0, so it adds nothing to a checksum. Whole numbers may well be 0, but
// hardly every real of the last draw.
static bool measure_group(Reader *reader, const char *group, int axis, size_t count,
                          ChecksumList *checksums, const char **damaged, Error *err) {
    StoredArrayList arrays;
    size_t first = checksums->count;
    bool has_reals = false, is_written = false;
    TRY(reader_list_arrays(reader, group, 0, &arrays, err));
    for (size_t i = 0; i < arrays.count && count > 0; i++) {
        Checksum all, but_last;
        const Field *field = &arrays.items[i].field;
        if (field->rank <= axis)
            continue;
        size_t length = min_size(count, field->axes[axis].length);
        TRY(committed_measure(reader, group, field->name, axis, length, &all, err));
        TRY(committed_measure(reader, group, field->name, axis, length - 1, &but_last, err));
        TRY(LIST_PUSH(reader->arena, checksums, all, err));
        has_reals |= scalar_is_real(field->type);
        is_written |= all.sum != but_last.sum;
    }
    if (has_reals && !is_written)
        *damaged = checksums->items[first].path;
    return true;
}

static bool measure(Reader *reader, Committed committed, ChecksumList *checksums,
                    const char **damaged, Error *err) {
    char *rest = arena_printf(reader->arena, err, "%s", committed.groups);
    TRY(rest);
    for (const char *group; (group = strsep(&rest, " "));)
        TRY(measure_group(reader, group, strcmp(committed.axis, "draw") == 0, committed.count,
                          checksums, damaged, err));
    return measure_group(reader, "trajectory", 1, committed.recorded_steps, checksums, damaged,
                         err);
}

bool format_1_take_checksums(Arena *arena, const char *checkpoint, const char *result,
                             ChecksumList *checksums, const char **damaged, Error *err) {
    Committed committed;
    Reader *reader = NULL;
    Error ignored;
    *checksums = (ChecksumList){0};
    *damaged = NULL;
    TRY(read_committed(arena, checkpoint, &committed, err));
    if (committed.count > 0 && !(reader_open(arena, result, &reader, &ignored) &&
                                 measure(reader, committed, checksums, damaged, &ignored)))
        *damaged = ""; // the file as a whole
    reader_close(reader);
    return true;
}
