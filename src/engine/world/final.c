#include "engine/world/final.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/random.h"
#include "stats/spread.h"

enum {
    FEWEST_TRIALS = 100,
    GROWTH = 4, // of the trials from round to round
    WITNESSES = 4,
    ROUND_FIGURES = 1 << 22,   // bounds a round's memory
    LEAST_ALLOWANCE = 1 << 16, // steps of one agent
};

static const double SHARE_OF_TRAINING = 0.25, SURE_ERRORS = 2.5;

// A multiple keeps the balance of a model that varies its task by c->trial.
size_t final_first_trials(const Study *study) {
    const Config *config = &study->job->config;
    size_t least = max_size(FEWEST_TRIALS, config->world.record);
    return config->evolve.test_trials
               ? config->evolve.test_trials
               : min_size(round_up(least, study_first_trials(study)), SIMRUN_MOST_TRIALS);
}

static bool may_grow(const Final *final) {
    return final->study->job->config.evolve.test_trials == 0;
}

bool final_open(Study *study, size_t count, Final *final, Demand *demand, Error *err) {
    Arena *arena = study->job->arena;
    size_t room = count + WITNESSES, figures = study->rollouts.plan.figures;
    size_t trials = final_first_trials(study);
    *final = (Final){.study = study};
    final->most_worlds = max_size(room * trials, may_grow(final) ? ROUND_FIGURES / figures : 0);
    demand->genomes = max_size(demand->genomes, room);
    demand->worlds = max_size(demand->worlds, final->most_worlds);
    demand->usual_worlds = max_size(demand->usual_worlds, count * trials);
    demand->trials = max_size(demand->trials, may_grow(final) ? final->most_worlds : trials);
    return finalists_open(arena, study->genes.bytes, room, &final->finalists, err) &&
           NEW(arena, final->by_round, room * MOST_ROUNDS, err) &&
           NEW(arena, final->means, room * figures, err) && NEW(arena, final->ranking, room, err) &&
           NEW(arena, final->positions, study->genes.count, err);
}

static void begin_stage(Final *final, FinalStage stage) {
    final->course.stage = stage;
    final->course.trials = final_first_trials(final->study);
    final->course.steps_left = final->course.allowance;
}

void final_begin(Final *final, const Noise *noise, RolloutCounts training) {
    double least = LEAST_ALLOWANCE / (double) final->study->job->model.agents;
    final->course = (FinalCourse){
        .allowance = fmax(SHARE_OF_TRAINING * (double)training.steps, least), .noise = *noise};
    begin_stage(final, FINAL_CHOOSING);
}

static size_t witnesses(const Final *final) {
    return final->course.has_witnesses ? WITNESSES : 0;
}

static Contest contest_of(const Final *final, size_t genomes) {
    bool chooses = final->course.stage == FINAL_CHOOSING;
    return (Contest){.genomes = final->finalists.genomes,
                     .count = genomes,
                     .trials = final->course.trials,
                     .trial_set = chooses ? TRIALS_FOR_CHOOSING : TRIALS_FOR_TESTING,
                     .steps = final->study->job->config.world.steps,
                     .skips_voids = true};
}

Contest final_champion(const Final *final) {
    return contest_of(final, 1);
}

// Precision

static bool may_hide_noise(const Final *final) {
    return model_draws_random_numbers(&final->study->job->model) &&
           noise_is_unknown(&final->course.noise);
}

// Of a finalist's scores, less its rival's if it has one.
static Spread spread_of(const Scores *scores, size_t genome, const size_t *rival) {
    Spread spread = {0};
    for (size_t trial = 0; trial < scores->trials; trial++)
        if (!scores->is_void[trial])
            spread_add(&spread, scores_fitness(scores, genome, trial) -
                                    (rival ? scores_fitness(scores, *rival, trial) : 0));
    return spread;
}

// A sample may have missed a rare event, so the error allows for one more than it had.
static double error_of(Spread spread, double event) {
    return spread.count > 1
               ? hypot(sqrt(spread_variance(spread) / spread.count), event / spread.count)
               : NAN;
}

// Equal scores on a task that has shown noise may be luck.
static double error_of_score(const Final *final, const Scores *scores, size_t genome) {
    const Noise *noise = &final->course.noise;
    Spread spread = spread_of(scores, genome, NULL);
    return error_of(spread, spread.squares > 0 ? noise_rare_event(noise) : noise->largest);
}

static double tolerance_of(const Final *final, const Scores *scores, size_t genome) {
    Spread size = {0};
    for (size_t trial = 0; trial < scores->trials; trial++)
        if (!scores->is_void[trial])
            spread_add(&size, fabs(scores_fitness(scores, genome, trial)));
    return noise_tolerance(&final->course.noise, size.mean);
}

// The trials in all that the next round may have.
static size_t affordable_worlds(const Final *final, double steps_of_trial) {
    double worlds = fmax(final->course.steps_left, 0) / fmax(steps_of_trial, 1);
    return may_grow(final) ? (size_t)fmin(worlds, (double) final->most_worlds) : 0;
}

// Choosing

// The leader, then those that may yet be better by more than the tolerance, best first.
static size_t rank_contenders(Final *final, const Scores *scores, size_t leader) {
    const Finalists *finalists = &final->finalists;
    double tolerance = tolerance_of(final, scores, leader);
    double event = noise_rare_event(&final->course.noise);
    bool is_open = may_hide_noise(final);
    size_t count = 1;
    final->ranking[0] = (Ranked){finalists->fitness[leader], leader};
    for (size_t i = 0; i < finalists->count; i++) {
        if (i == leader || !isfinite(finalists->fitness[i]))
            continue;
        Spread gain = spread_of(scores, i, &leader);
        if (is_open || gain.mean + SURE_ERRORS * error_of(gain, event) > tolerance)
            final->ranking[count++] = (Ranked){finalists->fitness[i], i};
    }
    ranking_sort(final->ranking + 1, count - 1);
    return count;
}

// The first `count` of the ranking stay, in their order of entry.
static void eliminate(Final *final, size_t count) {
    Finalists *finalists = &final->finalists;
    for (size_t i = 0; i < count; i++)
        final->ranking[i].score = 0;
    ranking_sort(final->ranking, count);
    finalists->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t from = final->ranking[i].index;
        memmove(final->by_round + i * MOST_ROUNDS, final->by_round + from * MOST_ROUNDS,
                MOST_ROUNDS * sizeof(double));
        finalists_add(finalists, finalists->genomes + from * finalists->bytes);
    }
}

// The leader's own score must be precise too, since a merge compares it with other seeds'.
static void judge_choice(Final *final, const Scores *scores, double steps_of_trial) {
    FinalCourse *course = &final->course;
    Finalists *finalists = &final->finalists;
    for (size_t i = 0; i < finalists->count; i++)
        final->by_round[i * MOST_ROUNDS + course->rounds] = finalists->fitness[i] =
            final->means[i * scores->figures];
    course->rounds++;
    size_t leader = finalists_best(finalists), contenders = rank_contenders(final, scores, leader);
    bool is_open = contenders > 1 ||
                   error_of_score(final, scores, leader) > tolerance_of(final, scores, leader);
    size_t places = affordable_worlds(final, steps_of_trial) / (GROWTH * course->trials);
    places -= min_size(places, witnesses(final));
    if (is_open && places > 0 && course->rounds < MOST_ROUNDS) {
        // Half of what is left is kept for later rounds.
        eliminate(final, min_size(contenders, min_size(places, max_size(places / 2, 2))));
        course->trials *= GROWTH;
        return;
    }
    course->was_cut = is_open && may_grow(final);
    eliminate(final, 1);
    begin_stage(final, FINAL_TESTING);
}

// Testing

static void judge_test(Final *final, const Scores *scores, double steps_of_trial) {
    FinalCourse *course = &final->course;
    course->error = error_of_score(final, scores, 0);
    course->voids = scores->voids;
    double excess = course->error / tolerance_of(final, scores, 0);
    size_t most = affordable_worlds(final, steps_of_trial) / (1 + witnesses(final));
    size_t growth = (size_t)fmin(fmax(ceil(1.2 * excess * excess), 2), GROWTH * GROWTH);
    growth = min_size(may_hide_noise(final) ? GROWTH : growth, most / course->trials);
    if ((excess > 1 || may_hide_noise(final)) && growth > 1) {
        course->trials *= growth;
        return;
    }
    course->was_cut |= excess > 1 && may_grow(final);
    course->stage = FINAL_OVER;
}

// Rounds

static void enter_witnesses(Final *final) {
    const Genes *genes = &final->study->genes;
    for (size_t i = 0; i < witnesses(final); i++) {
        random_genome(final->study->job->config.run.seed, i, final->positions, genes->count);
        genes_to_genome(genes, final->positions,
                        final->finalists.genomes + (final->finalists.count + i) * genes->bytes);
    }
}

// Finalists are much alike, so a trial that fails for them all is run again with witnesses.
bool final_run_round(Final *final, Error *err) {
    Rollouts *rollouts = &final->study->rollouts;
    FinalCourse *course = &final->course;
    Contest round = contest_of(final, final->finalists.count + witnesses(final));
    uint64_t steps_before = rollouts->counts.steps;
    enter_witnesses(final);
    study_expect_trials(final->study, (double)(round.count * round.trials));
    TRY(rollouts_score(rollouts, round, final->means, err));
    if (rollouts->last.voids > 0 && !course->has_witnesses)
        return (course->has_witnesses = true);

    Scores scores = rollouts->last;
    scores.genomes = final->finalists.count;
    double steps = (double)(rollouts->counts.steps - steps_before);
    course->steps_left -= steps;
    noise_observe(&course->noise, &scores);
    (course->stage == FINAL_CHOOSING ? judge_choice : judge_test)(
        final, &scores, steps / (double)(round.count * round.trials));
    return true;
}

bool final_keep(Final *final, Snapshot *snapshot, Error *err) {
    Finalists *finalists = &final->finalists;
    TRY(KEEP(snapshot, "final", final->course, err) &&
        KEEP(snapshot, "contenders", finalists->count, err));
    if (finalists->count + WITNESSES > finalists->room)
        return refuse(err, config_origin(&final->study->job->config, "world.genomes"),
                      "the stopped run was given more genomes; give it the same ones again");
    return keep_bytes(snapshot, "contender_genomes", finalists->genomes,
                      finalists->count * finalists->bytes, err) &&
           keep_bytes(snapshot, "contender_fitness", final->by_round,
                      finalists->count * MOST_ROUNDS * sizeof(double), err) &&
           keep_bytes(snapshot, "test_means", final->means, final->study->figures.bytes, err);
}

static bool save_rounds(const Final *final, Error *err) {
    Result *result = final->study->job->result;
    uint32_t trials[MOST_ROUNDS] = {(uint32_t)final_first_trials(final->study)};
    for (size_t round = 1; round < final->course.rounds; round++)
        trials[round] = GROWTH * trials[round - 1];
    Field fitness = {.name = "fitness",
                     .type = SCALAR_DOUBLE,
                     .rank = 1,
                     .axes = {{.name = "round", .length = final->course.rounds}}};
    Field counts = fitness;
    counts.name = "trials";
    counts.type = SCALAR_UINT;
    Variable *variable;
    return result_add(result, "final", NULL, &fitness, &variable, err) &&
           result_write(variable, 0, 1, final->by_round, err) &&
           result_add(result, "final", NULL, &counts, &variable, err) &&
           result_write(variable, 0, 1, trials, err);
}

// The metrics are those of the test.
bool final_describe(const Final *final, Error *err) {
    Study *study = final->study;
    const FinalCourse *course = &final->course;
    double *figures;
    TRY(NEW(study->job->arena, figures, study->rollouts.plan.figures, err));
    memcpy(figures, final->means, study->figures.bytes);
    figures[0] = final->by_round[course->rounds - 1];
    return study_save_figures(study, figures, err) &&
           study_save_score(study, "test_fitness", final->means[0], err) &&
           study_save_score(study, "test_standard_error", course->error, err) &&
           result_set_count(study->job->result, "test_trials", course->trials, err) &&
           result_set_count(study->job->result, "test_void_trials", course->voids, err) &&
           result_set_count(study->job->result, "final_was_cut", course->was_cut, err) &&
           save_rounds(final, err);
}
