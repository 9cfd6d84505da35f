// Evolution: an optimizer proposes each generation, and the device scores it on new trials.
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "engine/world/finalists.h"
#include "engine/world/observations.h"
#include "engine/world/optimizers/optimizer.h"
#include "engine/world/study.h"
#include "engine/world/tallies.h"
#include "stats/spread.h"

enum {
    USUAL_POPULATION = 128,
    USUAL_TRIALS = 8,
    FEWEST_TEST_TRIALS = 100,
    MOST_FINALISTS = 32,     // of the stages, and again of the last generation
    TRAINING_PER_FINAL = 10, // how many times more trials training takes than choosing
    BATCH_BYTES = 1 << 20,
};

typedef struct {
    Study *study;
    Search search;
    Finalists winners, finalists;
    size_t final_winners;  // that become finalists
    RolloutCounts evolved; // as the last generation left them
    char *genomes;         // [population]
    double *fitness;       // [population]
    double *tally;         // of the observed field, over the generations so far
    enum { EVOLVING, CHOOSING, TESTING, TESTED } phase;
    struct {
        double fitness, error;
    } test; // of the champion

    // A batch of generations, on its way to /evolution/fitness.
    double *history;
    size_t batch_length, written;
    Variable *stored;
} Evolution;

static void settle_population(Config *config) {
    if (config->evolve.population == 0)
        config->evolve.population =
            config->world.population ? config->world.population : USUAL_POPULATION;
    if (config->world.population && config->world.population != config->evolve.population) {
        log_warning(config_origin(config, "world.population"),
                    "[world] population is ignored, since [evolve] population gives each "
                    "generation %zu genomes; set that key instead",
                    config->evolve.population);
        config->world.population = 0;
    }
}

bool study_settle_evolution(Study *study, Error *err) {
    Config *config = &study->job->config;
    if (study->genes.searched == 0)
        return refuse(err, (Origin){.file = config->model.file},
                      "the model has no Genome to evolve; declare one, or remove [evolve]");
    if (config->world.trial_set != TRIALS_FOR_TESTING)
        return refuse(err, config_origin(config, "world.trial_set"),
                      "evolution takes new trials for each generation; remove trial_set, or "
                      "evaluate with [evolve] optimizer = none");
    settle_population(config);
    if (config->world.trials == 0)
        config->world.trials = USUAL_TRIALS;
    if (config->evolve.trials_shared_by == SHARED_BY_PAIRS &&
        divide_up(config->evolve.population, 2) > SIMRUN_MOST_TRIALS / config->world.trials)
        return refuse(err, config_origin(config, "evolve.trials_shared_by"),
                      "the pairs of a generation would need over %d different trials; lower "
                      "the population or the trials",
                      SIMRUN_MOST_TRIALS);
    // A multiple keeps the balance of a model that varies its task by c->trial.
    if (config->evolve.test_trials == 0)
        config->evolve.test_trials = min_size(
            round_up(max_size(FEWEST_TEST_TRIALS, config->world.record), config->world.trials),
            SIMRUN_MOST_TRIALS);
    if (study->given.count > config->evolve.population)
        return refuse(err, config_origin(config, "world.genomes"),
                      "%zu genomes do not fit a population of %zu; raise [evolve] population",
                      study->given.count, config->evolve.population);
    TRY(trajectory_check(study->job, config->evolve.test_trials, err));
    return optimizer_settle(config, study->genes.searched, err);
}

static Contest training_of(const Evolution *evolution, size_t generation) {
    const Config *config = &evolution->study->job->config;
    size_t steps = config->evolve.steps ? config->evolve.steps : SIZE_MAX;
    return (Contest){.genomes = evolution->genomes,
                     .count = config->evolve.population,
                     .trials = config->world.trials,
                     .trial_set = TRIALS_OF_GENERATIONS + generation,
                     .steps = min_size(steps, config->world.steps),
                     .pairs_differ = config->evolve.trials_shared_by == SHARED_BY_PAIRS};
}

static bool start_search(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    Genes *genes = &study->genes;
    const Config *config = &study->job->config;
    if (study->given.count)
        genes_take_statistics(genes, study->given.bytes);
    Problem problem = {.genes = genes->searched, .lower = genes->lower, .upper = genes->upper};
    problem.start_count = study->given.count;
    double *starts;
    TRY(NEW(study->job->arena, starts, problem.start_count * genes->searched, err));
    for (size_t i = 0; i < problem.start_count; i++)
        genes_from_genome(genes, study->given.bytes + i * genes->bytes,
                          starts + i * genes->searched);
    problem.starts = starts;
    return search_start(study->job->arena, config, problem, &evolution->search, err);
}

bool study_first_member(Study *study, size_t number, void *genome, Error *err) {
    Evolution evolution = {.study = study};
    TRY(start_search(&evolution, err));
    genes_to_genome(&study->genes, search_member(&evolution.search, number), genome);
    return true;
}

static bool open_finalists(Evolution *evolution, Error *err) {
    const Study *study = evolution->study;
    const Config *config = &study->job->config;
    size_t population = config->evolve.population, generations = config->evolve.generations;
    double training = (double)generations * (double)population * (double)config->world.trials;
    double affordable = training / TRAINING_PER_FINAL / (double)config->evolve.test_trials;
    size_t each = (size_t)fmin(fmax(affordable / 2, 2), MOST_FINALISTS);
    evolution->final_winners = min_size(each, generations);
    return finalists_open(study->job->arena, study->genes.bytes, min_size(generations, MOST_STAGES),
                          &evolution->winners, err) &&
           finalists_open(study->job->arena, study->genes.bytes,
                          evolution->final_winners + min_size(each, population),
                          &evolution->finalists, err);
}

static bool open_evolution(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    Job *job = study->job;
    const Config *config = &job->config;
    size_t population = config->evolve.population, generations = config->evolve.generations;
    size_t test_trials = config->evolve.test_trials;
    TRY(open_finalists(evolution, err));
    size_t finalists = evolution->finalists.room;
    Demand demand = {max_size(population, finalists),
                     max_size(population * config->world.trials, finalists * test_trials),
                     (double)generations * (double)population * sizeof(double)};
    TRY(study_open(study, demand, err));

    evolution->batch_length = clamp_size(BATCH_BYTES / sizeof(double) / population, 1, generations);
    TRY(NEW(job->arena, evolution->history, evolution->batch_length * population, err));
    TRY(NEW(job->arena, evolution->genomes, population * study->genes.bytes, err));
    TRY(NEW(job->arena, evolution->fitness, population, err));
    TRY(NEW(job->arena, evolution->tally, tally_length(study->rollouts.plan.observed), err));
    LeadingAxes axes = {1, {"generation"}, {generations}, evolution->batch_length};
    Field field = {.name = "fitness",
                   .type = SCALAR_DOUBLE,
                   .rank = 1,
                   .axes = {{.name = "genome", .length = population}}};
    TRY(result_add(job->result, "evolution", &axes, &field, &evolution->stored, err));
    return start_search(evolution, err);
}

static char *genome_of_rank(const Evolution *evolution, size_t rank) {
    return evolution->genomes +
           evolution->search.ranking[rank].index * evolution->study->genes.bytes;
}

static void show_fitness(const Search *search, Progress *progress) {
    Spread finite = {0};
    for (size_t i = 0; i < search->size && isfinite(search->ranking[i].score); i++)
        spread_add(&finite, search->ranking[i].score);
    snprintf(progress->remark, sizeof progress->remark, "best %.4g, mean %.4g",
             search->ranking[0].score, finite.count ? finite.mean : NAN);
}

// The last generation's fittest, and the optimizer's centre, join the winners of the stages.
static void complete_finalists(Evolution *evolution) {
    Finalists *finalists = &evolution->finalists;
    const double *centre = search_centre(&evolution->search);
    finalists_add_winners(finalists, &evolution->winners, evolution->final_winners);
    for (size_t rank = finalists->room - finalists->count - (centre != NULL); rank-- > 0;)
        finalists_add(finalists, genome_of_rank(evolution, rank));
    if (centre) {
        genes_to_genome(&evolution->study->genes, centre, evolution->genomes);
        finalists_add(finalists, evolution->genomes);
    }
}

static bool write_history(Evolution *evolution, Error *err) {
    size_t first = evolution->written;
    evolution->written = evolution->search.generation;
    return result_write(evolution->stored, first, evolution->written - first, evolution->history,
                        err);
}

// Given genomes were fitted to their own statistics, so those stay. Nor could a search whose steps
// are shrinking follow a drift in them.
static void learn_from_observations(Evolution *evolution) {
    Study *study = evolution->study;
    if (!study->rollouts.plan.observed || study->given.count ||
        search_cooling(&evolution->search) < 1)
        return;
    tallies_add_up(&study->rollouts, evolution->tally);
    genes_take_tally(&study->genes, evolution->tally);
}

static bool express_member(void *context, size_t thread, size_t member, Error *err) {
    (void)thread, (void)err;
    const Evolution *evolution = context;
    const Genes *genes = &evolution->study->genes;
    genes_to_genome(genes, search_member(&evolution->search, member),
                    evolution->genomes + member * genes->bytes);
    return true;
}

static bool run_generation(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    const Config *config = &study->job->config;
    Search *search = &evolution->search;
    size_t generation = search->generation;

    TRY(parallel_for(threads_for_pass(search->size * study->genes.count), search->size,
                     express_member, evolution, err));
    TRY(rollouts_score(&study->rollouts, training_of(evolution, generation), evolution->fitness,
                       err));
    // Only now is the row known, since a checkpoint within the contest empties the history.
    memcpy(evolution->history + (generation - evolution->written) * search->size,
           evolution->fitness, search->size * sizeof *evolution->fitness);
    TRY(search_advance(search, evolution->fitness, err));
    if (generation == 0 && !isfinite(search->ranking[0].score))
        return fail(
            err,
            "%s: none of the first generation's %zu genomes has a finite fitness, so there "
            "is nothing to select. Look for a division by zero, an unstable step or an "
            "index out of range; [evolve] optimizer = none with [world] record shows a trial",
            config->model.file, search->size);

    learn_from_observations(evolution);
    evolution->evolved = study->rollouts.counts;
    winners_offer(&evolution->winners, generation, genome_of_rank(evolution, 0),
                  search->ranking[0].score);
    show_fitness(search, &study->rollouts.progress);
    if (search->generation < config->evolve.generations)
        return search->generation % evolution->batch_length != 0 || write_history(evolution, err);
    complete_finalists(evolution);
    evolution->phase = CHOOSING;
    return write_history(evolution, err);
}

static Contest test_of(const Study *study, const void *genomes, size_t count, size_t trial_set) {
    const Config *config = &study->job->config;
    return (Contest){
        genomes, 0, count, config->evolve.test_trials, trial_set, .steps = config->world.steps};
}

static bool choose_champion(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    Finalists *finalists = &evolution->finalists;
    Contest final = test_of(study, finalists->genomes, finalists->count, TRIALS_FOR_CHOOSING);
    TRY(rollouts_score(&study->rollouts, final, finalists->fitness, err));
    evolution->phase = TESTING;
    return true;
}

static Contest champion_of(const Evolution *evolution) {
    const Finalists *finalists = &evolution->finalists;
    const char *genome = finalists->genomes + finalists_best(finalists) * finalists->bytes;
    return test_of(evolution->study, genome, 1, TRIALS_FOR_TESTING);
}

static bool test_champion(Evolution *evolution, Error *err) {
    Rollouts *rollouts = &evolution->study->rollouts;
    ScalarType real = rollouts->job->model.real;
    Contest champion = champion_of(evolution);
    TRY(rollouts_score(rollouts, champion, &evolution->test.fitness, err));
    Spread spread = {0};
    for (size_t trial = 0; trial < champion.trials; trial++)
        spread_add(&spread, scalar_load(real, rollouts->all_scores + trial * scalar_size(real)));
    evolution->test.error =
        champion.trials > 1 ? sqrt(spread_variance(spread) / spread.count) : NAN;
    evolution->phase = TESTED;
    return true;
}

static double all_trials(const Evolution *evolution) {
    const Config *config = &evolution->study->job->config;
    return (double)config->evolve.generations * (double)config->evolve.population *
               (double)config->world.trials +
           (double)(evolution->finalists.room + 1) * (double)config->evolve.test_trials;
}

static bool flush(void *run, size_t *committed, Error *err) {
    Evolution *evolution = run;
    *committed = evolution->search.generation;
    return study_flush(evolution->study, err) && write_history(evolution, err);
}

static bool keep_search(Evolution *evolution, Snapshot *snapshot, Error *err) {
    Search *search = &evolution->search;
    Finalists *winners = &evolution->winners;
    TRY(KEEP(snapshot, "generation", search->generation, err));
    evolution->written = search->generation;
    winners->count = winners_after(search->generation);
    return keep_bytes(snapshot, "members", search->members,
                      search->size * search->problem.genes * sizeof(double), err) &&
           keep_bytes(snapshot, "optimizer", search->state, search->state_count * sizeof(double),
                      err) &&
           keep_bytes(snapshot, "winner_genomes", winners->genomes, winners->count * winners->bytes,
                      err) &&
           keep_bytes(snapshot, "winner_fitness", winners->fitness, winners->count * sizeof(double),
                      err) &&
           KEEP(snapshot, "counts_of_generations", evolution->evolved, err);
}

static bool keep_tally(Evolution *evolution, Snapshot *snapshot, Error *err) {
    size_t length = tally_length(evolution->study->rollouts.plan.observed);
    TRY(!length || keep_bytes(snapshot, "tally", evolution->tally, length * sizeof(double), err));
    genes_take_tally(&evolution->study->genes, evolution->tally);
    return true;
}

static bool keep_final(Evolution *evolution, Snapshot *snapshot, Error *err) {
    Finalists *finalists = &evolution->finalists;
    finalists->count = finalists->room;
    return keep_bytes(snapshot, "finalist_genomes", finalists->genomes,
                      finalists->room * finalists->bytes, err) &&
           keep_bytes(snapshot, "finalist_fitness", finalists->fitness,
                      finalists->room * sizeof(double), err) &&
           KEEP(snapshot, "test", evolution->test, err);
}

// A longer run drops all that came after the stored one's last generation.
static bool keep(void *run, Snapshot *snapshot, Error *err) {
    Evolution *evolution = run;
    Study *study = evolution->study;
    TRY(keep_search(evolution, snapshot, err) && KEEP(snapshot, "phase", evolution->phase, err) &&
        keep_tally(evolution, snapshot, err) && study_keep(study, snapshot, err));
    if (evolution->search.generation == study->job->config.evolve.generations)
        return keep_final(evolution, snapshot, err);
    if (evolution->phase != EVOLVING)
        study_rewind(study, evolution->evolved);
    evolution->phase = EVOLVING;
    return true;
}

static bool describe_run(void *run, Error *err) {
    const Study *study = ((Evolution *)run)->study;
    Job *job = study->job;
    return result_set_text(job->result, "optimizer", job->config.evolve.optimizer, err) &&
           study_describe(study, err);
}

static bool conclude(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    const Finalists *finalists = &evolution->finalists;
    Contest champion = champion_of(evolution);
    TRY(study_conclude(study, champion, err));
    TRY(study_save_score(study, "fitness", finalists->fitness[finalists_best(finalists)], err));
    TRY(study_save_score(study, "test_fitness", evolution->test.fitness, err));
    TRY(study_save_score(study, "test_standard_error", evolution->test.error, err));
    TRY(result_set_count(study->job->result, "test_trials", champion.trials, err));
    return describe_run(evolution, err);
}

bool study_evolve(Study *study, Error *err) {
    static bool (*const contests[])(Evolution * evolution, Error * err) = {
        [EVOLVING] = run_generation, [CHOOSING] = choose_champion, [TESTING] = test_champion};
    Job *job = study->job;
    const Config *config = &job->config;
    Evolution evolution = {.study = study};
    TRY(open_evolution(&evolution, err));
    TRY(job_begin(job, (Keeper){&evolution, flush, "evolution", "generation", keep, describe_run},
                  err));
    log_note("Optimizer: %s; agents: %zu; genes: %zu; population: %zu; trials: %zu; generations: "
             "%zu",
             config->evolve.optimizer, job->model.agents, study->genes.searched,
             config->evolve.population, config->world.trials, config->evolve.generations);

    study_start_progress(study, "Evolving", all_trials(&evolution));
    while (evolution.phase != TESTED)
        TRY(contests[evolution.phase](&evolution, err) && job_pause(job, NULL, err));
    progress_finish(&study->rollouts.progress);
    return conclude(&evolution, err);
}
