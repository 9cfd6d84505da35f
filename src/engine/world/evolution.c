// Evolution: an optimizer proposes each generation, and the device scores it on new trials.
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "engine/world/criteria.h"
#include "engine/world/elites.h"
#include "engine/world/final.h"
#include "engine/world/history.h"
#include "engine/world/observations.h"
#include "engine/world/population.h"
#include "engine/world/tallies.h"
#include "stats/spread.h"

enum {
    USUAL_POPULATION = 128,
    MOST_FINALISTS = 32,     // of the stages, and again of the last generation
    TRAINING_PER_FINAL = 10, // how many times more trials training takes than the first round
    MOST_AUTO_TRIALS = 4096,
    GENERATION_FIGURES = 1 << 22, // bounds the memory of a generation whose trials are "auto"
    BARREN_GENERATIONS = 16,      // without a finite fitness from the start, which end the run
};

// How training has gone. A checkpoint holds it whole.
typedef struct {
    uint64_t trials;        // of the next generation, or of the last
    uint64_t roused_trials; // when the search last began to range widely
    uint64_t voids;
    uint64_t has_scored; // some genome has had a finite fitness
    Noise noise;
} Training;

typedef struct {
    Study *study;
    Search search;
    Training training;
    uint64_t metrics_have_varied; // watched only by optimizers that keep elites
    RolloutCounts evolved;        // as the last generation left them
    Population population;
    double *tally; // of the observed field, over the generations so far
    struct {
        double generations, optimizer; // the part of them outside rollouts
    } seconds;
    History history;
    Finalists winners;
    Final final;
    Elites elites;
} Evolution;

// Settings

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
    if (config->evolve.trials_shared_by == SHARED_BY_PAIRS &&
        divide_up(config->evolve.population, 2) > SIMRUN_MOST_TRIALS / study_first_trials(study))
        return refuse(err, config_origin(config, "evolve.trials_shared_by"),
                      "the pairs of a generation would need over %d different trials; lower "
                      "the population or the trials",
                      SIMRUN_MOST_TRIALS);
    if (study->given.count > config->evolve.population)
        return refuse(err, config_origin(config, "world.genomes"),
                      "%zu genomes do not fit a population of %zu; raise [evolve] population",
                      study->given.count, config->evolve.population);
    TRY(trajectory_check(study->job, final_first_trials(study), err));
    return optimizer_settle(config, study->genes.searched, err);
}

static size_t most_trials(const Study *study) {
    const Config *config = &study->job->config;
    size_t fitting = GENERATION_FIGURES / study->rollouts.plan.figures / config->evolve.population;
    return config->world.trials ? config->world.trials
                                : clamp_size(power_of_two_below(fitting), study_first_trials(study),
                                             MOST_AUTO_TRIALS);
}

// Opening

static bool start_search(Evolution *evolution, bool may_use_device, Error *err) {
    Study *study = evolution->study;
    Genes *genes = &study->genes;
    const Config *config = &study->job->config;
    if (study->given.count)
        genes_take_statistics(genes, study->given.bytes);
    Problem problem = {.genes = genes->searched,
                       .lower = genes->lower,
                       .upper = genes->upper,
                       .start_count = study->given.count,
                       .metrics = study->rollouts.plan.figures - 1};
    double *starts;
    TRY(NEW(study->job->arena, starts, problem.start_count * genes->searched, err));
    for (size_t i = 0; i < problem.start_count; i++)
        genes_from_genome(genes, study->given.bytes + i * genes->bytes,
                          starts + i * genes->searched);
    problem.starts = starts;
    bool is_on_device;
    TRY(criteria_read(&study->job->model, config, &study->figures, &problem, err) &&
        optimizer_breeds_on_device(config, &problem, study->job->device_info, &is_on_device, err));
    problem.device = may_use_device && is_on_device ? study->job->device : NULL;
    return search_start(study->job->arena, config, problem, &evolution->search, err);
}

bool study_first_member(Study *study, size_t number, void *genome, Error *err) {
    Evolution evolution = {.study = study};
    TRY(start_search(&evolution, false, err));
    genes_to_genome(&study->genes, search_member(&evolution.search, number), genome);
    return true;
}

static bool open_evolution(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    Job *job = study->job;
    size_t population = job->config.evolve.population, trials = study_first_trials(study);
    evolution->training = (Training){.trials = trials, .roused_trials = trials};
    Demand demand = {population, population * most_trials(study), population * trials,
                     most_trials(study)};
    TRY(start_search(evolution, true, err));
    TRY(final_open(study, 2 * (size_t)MOST_FINALISTS + study->given.count, &evolution->final,
                   &demand, err));
    TRY(elites_open(study, &evolution->search, &evolution->elites, &demand, err));
    double last_population = (double)population * (double)study->genes.bytes;
    TRY(study_open(study, demand, history_bytes(study) + last_population, err));

    return population_open(study, &evolution->search, &evolution->population, err) &&
           NEW(job->arena, evolution->tally, tally_length(study->rollouts.plan.observed), err) &&
           finalists_open(job->arena, study->genes.bytes, MOST_STAGES, &evolution->winners, err) &&
           history_open(study, &evolution->history, err);
}

// The finalists

static bool is_training(const Evolution *evolution) {
    return evolution->search.generation < evolution->study->job->config.evolve.generations;
}

static char *genome_of_rank(const Evolution *evolution, size_t rank) {
    return population_genome(&evolution->population, evolution->search.ranking[rank].index);
}

// So many come from the stages, and as many from the end.
static size_t finalists_of_each_kind(const Evolution *evolution, uint64_t training_trials) {
    double affordable =
        (double)training_trials / TRAINING_PER_FINAL / (double)final_first_trials(evolution->study);
    return (size_t)fmin(fmax(affordable / 2, 2), MOST_FINALISTS);
}

static bool enter_best_elites(Evolution *evolution, size_t count, Error *err) {
    const Elites *elites = &evolution->elites;
    Finalists *finalists = &evolution->final.finalists;
    Ranked *ranking;
    TRY(NEW(evolution->study->job->arena, ranking, elites->count, err));
    for (size_t i = 0; i < elites->count; i++)
        ranking[i] = (Ranked){elites->means[i * evolution->study->rollouts.plan.figures], i};
    ranking_sort(ranking, elites->count);
    for (size_t rank = min_size(count, elites->count); rank-- > 0;)
        finalists_add(finalists, elites->genomes + ranking[rank].index * finalists->bytes);
    return true;
}

static void enter_last_generation(Evolution *evolution, size_t count) {
    Finalists *finalists = &evolution->final.finalists;
    const double *centre = search_centre(&evolution->search);
    for (size_t rank = count - (centre != NULL); rank-- > 0;)
        finalists_add(finalists, genome_of_rank(evolution, rank));
    if (centre)
        genes_to_genome(&evolution->study->genes, centre,
                        finalists->genomes + finalists->count++ * finalists->bytes);
}

static void begin_final(Evolution *evolution) {
    const Genomes *given = &evolution->study->given;
    Finalists *finalists = &evolution->final.finalists;
    for (size_t i = 0; i < given->count; i++)
        finalists_add(finalists, given->bytes + i * finalists->bytes);
    final_begin(&evolution->final, &evolution->training.noise, evolution->evolved);
}

static bool end_training(Evolution *evolution, Error *err) {
    size_t each = finalists_of_each_kind(evolution, evolution->evolved.trials);
    finalists_add_winners(&evolution->final.finalists, &evolution->winners,
                          min_size(each, evolution->search.generation));
    TRY(population_fetch(&evolution->population, 0, evolution->search.size, err) &&
        elites_begin_test(&evolution->elites, evolution->evolved, err));
    if (evolution->elites.count)
        TRY(enter_best_elites(evolution, each, err));
    else
        enter_last_generation(evolution, min_size(each, evolution->search.size));
    begin_final(evolution);
    return true;
}

// A generation

static Contest next_generation(const Evolution *evolution) {
    const Config *config = &evolution->study->job->config;
    size_t steps = config->evolve.steps ? config->evolve.steps : SIZE_MAX;
    return (Contest){.count = config->evolve.population,
                     .trials = evolution->training.trials,
                     .trial_set = TRIALS_OF_GENERATIONS + evolution->search.generation,
                     .steps = min_size(steps, config->world.steps),
                     .pairs_differ = config->evolve.trials_shared_by == SHARED_BY_PAIRS,
                     .skips_voids = true};
}

// One trial cannot show whether there is noise.
static bool is_noisy(const Evolution *evolution) {
    const Training *training = &evolution->training;
    return training->noise.has_varied || evolution->metrics_have_varied ||
           (training->trials == 1 && model_draws_random_numbers(&evolution->study->job->model));
}

// Given genomes were fitted to their own statistics, so those stay. Nor could a search whose steps
// are shrinking follow a drift in them. Elites are kept with their scores, which a drift would make
// wrong, so their search takes the first generation's statistics and begins again.
static bool learn_from_observations(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    Search *search = &evolution->search;
    if (!study->rollouts.plan.observed || study->given.count || search_cooling(search) < 1 ||
        (search->optimizer->keeping && search->generation > 1))
        return true;
    tallies_add_up(&study->rollouts, evolution->tally);
    genes_take_tally(&study->genes, evolution->tally);
    return !search->optimizer->keeping || search_restart(search, err);
}

// The trials are a power of two, and change only when they are well off. A search that has closed
// in on the wrong place under far too few must range widely again.
static void adapt_trials(Evolution *evolution) {
    enum { LEAST_RISE = 4, ROUSING_RISE = 8, SLACK = 4 };
    Training *training = &evolution->training;
    size_t first = study_first_trials(evolution->study), most = most_trials(evolution->study);
    double needed = noise_trials_needed(&training->noise);
    size_t fitting = power_of_two_below((size_t)fmin(needed, (double)most));
    if (fitting > training->trials && fitting >= min_size(LEAST_RISE * first, most))
        training->trials = fitting;
    else if (training->trials > first && SLACK * fitting <= training->trials)
        training->trials /= 2;
    if (training->trials >= ROUSING_RISE * training->roused_trials) {
        training->roused_trials = training->trials;
        search_rouse(&evolution->search);
    }
}

static bool check_for_scores(Evolution *evolution, Error *err) {
    const Study *study = evolution->study;
    const Search *search = &evolution->search;
    evolution->training.has_scored |= isfinite(search->ranking[0].score) != 0;
    if (evolution->training.has_scored ||
        (search->generation < BARREN_GENERATIONS && is_training(evolution)))
        return true;
    const char *first_nan;
    TRY(study_name_first_nan(study, &first_nan, err));
    return fail(err,
                "%s: no genome of the first %zu generation%s has a finite fitness, so there is "
                "nothing to select. %s%s%sLook for a division by zero, an unstable step or an "
                "index out of range; [evolve] optimizer = none with [world] record shows a trial",
                study->job->config.model.file, search->generation,
                search->generation > 1 ? "s" : "", *first_nan ? "The first NaN was in " : "",
                first_nan, *first_nan ? ". " : "");
}

static void show_fitness(const Search *search, Progress *progress) {
    Spread finite = {0};
    for (size_t i = 0; i < search->size && isfinite(search->ranking[i].score); i++)
        spread_add(&finite, search->ranking[i].score);
    snprintf(progress->remark, sizeof progress->remark, "best %.4g, mean %.4g",
             search->ranking[0].score, finite.count ? finite.mean : NAN);
}

static double trials_to_come(const Evolution *evolution) {
    const Config *config = &evolution->study->job->config;
    return (double)(config->evolve.generations - evolution->search.generation) *
               (double)config->evolve.population * (double)evolution->training.trials +
           (double)final_first_trials(evolution->study);
}

static bool learn(Evolution *evolution, Contest contest, Error *err) {
    Rollouts *rollouts = &evolution->study->rollouts;
    Search *search = &evolution->search;
    noise_observe(&evolution->training.noise, &rollouts->last);
    if (search->optimizer->keeping && !is_noisy(evolution))
        evolution->metrics_have_varied = scores_metrics_vary(&rollouts->last);
    evolution->training.voids += rollouts->last.voids;
    evolution->evolved = rollouts->counts;
    search->is_noisy = is_noisy(evolution);
    TRY(search_advance(search, evolution->population.means, err) &&
        check_for_scores(evolution, err));
    TRY(population_fetch(&evolution->population, search->ranking[0].index, 1, err) &&
        learn_from_observations(evolution, err));
    if (evolution->study->job->config.world.trials == 0)
        adapt_trials(evolution);
    winners_offer(&evolution->winners, search->generation - 1, genome_of_rank(evolution, 0),
                  search->ranking[0].score);
    show_fitness(search, &rollouts->progress);
    contest.genomes = evolution->population.genomes;
    return history_add(&evolution->history, contest, evolution->population.means,
                       search->ranking[0].index, err);
}

static double seconds_beside_checkpoints(const Job *job) {
    return clock_seconds() - job->seconds.checkpoints;
}

static bool run_generation(Evolution *evolution, Error *err) {
    Study *study = evolution->study;
    Contest contest = next_generation(evolution);
    double start = seconds_beside_checkpoints(study->job), sampling = study->job->seconds.sampling;
    study_expect_trials(study, trials_to_come(evolution));
    TRY(population_express(&evolution->population, &contest.genomes, err) &&
        rollouts_score(&study->rollouts, contest, evolution->population.means, err) &&
        learn(evolution, contest, err));
    double seconds = seconds_beside_checkpoints(study->job) - start;
    evolution->seconds.generations += seconds;
    evolution->seconds.optimizer += seconds - (study->job->seconds.sampling - sampling);
    return is_training(evolution) || end_training(evolution, err);
}

// Checkpoints

static bool flush(void *run, size_t *committed, Error *err) {
    Evolution *evolution = run;
    *committed = evolution->search.generation;
    return study_flush(evolution->study, err) && history_flush(&evolution->history, err);
}

static bool keep_search(Evolution *evolution, Snapshot *snapshot, Error *err) {
    Finalists *winners = &evolution->winners;
    TRY(population_keep_search(&evolution->population, snapshot, err));
    winners->count = winners_after(evolution->search.generation);
    return keep_bytes(snapshot, "winner_genomes", winners->genomes, winners->count * winners->bytes,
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

static bool keep_metric_noise(Evolution *evolution, Snapshot *snapshot, Error *err) {
    bool is_kept;
    return snapshot_has(snapshot, "metrics_have_varied", &is_kept, err) &&
           (!is_kept || KEEP(snapshot, "metrics_have_varied", evolution->metrics_have_varied, err));
}

static bool keep_ending(Evolution *evolution, Snapshot *snapshot, Error *err) {
    TRY(!snapshot->is_loading || elites_begin_test(&evolution->elites, evolution->evolved, err));
    return population_keep(&evolution->population, snapshot, err) &&
           final_keep(&evolution->final, snapshot, err) &&
           elites_keep(&evolution->elites, snapshot, err);
}

static bool fetch_next_generation(Evolution *evolution, Error *err) {
    const void *unused;
    return population_express(&evolution->population, &unused, err) &&
           population_fetch(&evolution->population, 0, evolution->search.size, err);
}

// An earlier release kept its finalists but not its last generation, so the optimizer's next stands
// in for that, without scores. The final begins again.
static bool load_earlier_ending(Evolution *evolution, Snapshot *snapshot, Error *err) {
    Finalists *finalists = &evolution->final.finalists;
    const Search *search = &evolution->search;
    size_t each = finalists_of_each_kind(evolution, search->generation * search->size *
                                                        evolution->training.trials);
    finalists->count = min_size(each, search->generation) + min_size(each, search->size);
    TRY(keep_bytes(snapshot, "finalist_genomes", finalists->genomes,
                   finalists->count * finalists->bytes, err));
    TRY(fetch_next_generation(evolution, err));
    for (size_t i = 0; i < search->size; i++)
        evolution->population.means[i] = NAN;
    study_rewind(evolution->study, evolution->evolved);
    begin_final(evolution);
    return true;
}

// A longer run drops all that came after the stored one's last generation.
static bool keep(void *run, Snapshot *snapshot, Error *err) {
    Evolution *evolution = run;
    Study *study = evolution->study;
    bool is_recent, has_ended = !is_training(evolution);
    TRY(keep_search(evolution, snapshot, err) && keep_tally(evolution, snapshot, err) &&
        study_keep(study, snapshot, err) && snapshot_has(snapshot, "training", &is_recent, err));
    TRY(!is_recent || (KEEP(snapshot, "training", evolution->training, err) &&
                       KEEP(snapshot, "seconds_of_generations", evolution->seconds, err)));
    TRY(keep_metric_noise(evolution, snapshot, err));
    uint32_t phase = has_ended; // 0 in training
    TRY(KEEP(snapshot, "phase", phase, err));
    if (snapshot->is_loading) {
        evolution->training.has_scored |= !is_recent && evolution->search.generation > 0;
        evolution->search.is_noisy = is_noisy(evolution);
        TRY(history_resume(&evolution->history, evolution->search.generation,
                           evolution->training.trials, is_recent, err));
    }
    if (!is_training(evolution))
        return (is_recent ? keep_ending : load_earlier_ending)(evolution, snapshot, err);
    if (phase != 0)
        study_rewind(study, evolution->evolved);
    return true;
}

// The result

// In training, the population is the generation under way, which has no scores yet.
static bool describe_run(void *run, Error *err) {
    Evolution *evolution = run;
    const Training *training = &evolution->training;
    Result *result = evolution->study->job->result;
    const NamedCount counts[] = {
        {"trials", study_first_trials(evolution->study)},
        {"trials_needed",
         (uint64_t)fmin(noise_trials_needed(&training->noise), SIMRUN_MOST_TRIALS)},
        {"training_void_trials", training->voids},
    };
    TRY(!is_training(evolution) ||
        (fetch_next_generation(evolution, err) && elites_gather(&evolution->elites, err)));
    return result_set_text(result, "optimizer", evolution->search.optimizer->name, err) &&
           result_set_counts(result, counts, LENGTH(counts), err) &&
           result_set_number(result, "seconds_generations", evolution->seconds.generations, err) &&
           result_set_number(result, "seconds_optimizer", evolution->seconds.optimizer, err) &&
           population_describe(&evolution->population, !is_training(evolution), err) &&
           elites_describe(&evolution->elites, err) && study_describe(evolution->study, err);
}

static bool run_contests(Evolution *evolution, Error *err) {
    Job *job = evolution->study->job;
    while (is_training(evolution))
        TRY(run_generation(evolution, err) && job_pause(job, NULL, err));
    while (evolution->elites.scored < evolution->elites.count)
        TRY(elites_score_batch(&evolution->elites, err) && job_pause(job, NULL, err));
    while (evolution->final.course.stage != FINAL_OVER)
        TRY(final_run_round(&evolution->final, err) && job_pause(job, NULL, err));
    return true;
}

bool study_evolve(Study *study, Error *err) {
    Job *job = study->job;
    const Config *config = &job->config;
    Evolution evolution = {.study = study};
    TRY(open_evolution(&evolution, err));
    TRY(job_begin(
        job, (Keeper){&evolution, flush, HISTORY_GROUPS, "generation", keep, describe_run}, err));
    log_note("Optimizer: %s; agents: %zu; genes: %zu; population: %zu; trials: %zu%s; generations: "
             "%zu",
             config->evolve.optimizer, job->model.agents, study->genes.searched,
             config->evolve.population, study_first_trials(study),
             config->world.trials ? "" : " or more", config->evolve.generations);

    study_start_progress(study, "Evolving",
                         (double)study->rollouts.counts.trials + trials_to_come(&evolution));
    TRY(run_contests(&evolution, err));
    progress_finish(&study->rollouts.progress);
    return study_conclude(study, final_champion(&evolution.final), err) &&
           final_describe(&evolution.final, err) && describe_run(&evolution, err);
}
