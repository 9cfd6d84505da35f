#include "engine/world/rollouts.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "engine/faults.h"
#include "engine/spaced.h"
#include "engine/world/tallies.h"

// A wave is many times what the device runs at once, yet one step of it is short.
enum { GPU_AGENTS_PER_UNIT = 8192, CPU_AGENTS_PER_UNIT = 2048 };
enum { AMPLE_AGENTS = 1 << 17, SEED_FOR_CHOOSING = 1 };
static const size_t WAVE_BYTES = 256 << 20, DEVICE_BYTES = 4000000000;

size_t rollouts_largest_wave(const Job *job, const WorldPlan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t agents = device->units * (device->is_gpu ? GPU_AGENTS_PER_UNIT : CPU_AGENTS_PER_UNIT);
    size_t scratch = plan->spill_bytes + plan->workspace_bytes; // which the host never holds
    size_t bytes = plan->world_bytes + (plan->figures - 1) * scalar_size(job->model.real);
    size_t fitting = min_size(WAVE_BYTES / bytes,
                              min_size(DEVICE_BYTES, device->max_buffer / 2) / (bytes + scratch));
    size_t busy = max_size(agents / job->model.agents, 2 * device->units);
    return max_size(min_size(busy, fitting), 1);
}

static size_t score_bytes(const Rollouts *rollouts) {
    return rollouts->plan.figures * scalar_size(rollouts->job->model.real);
}

static bool launch(Rollouts *rollouts, Kernel *kernel, Error *err) {
    const WorldPlan *plan = &rollouts->plan;
    const Argument arguments[] = {
        VALUE_ARGUMENT(rollouts->wave),        BUFFER_ARGUMENT(rollouts->job->data_buffer),
        BUFFER_ARGUMENT(rollouts->genomes),    BUFFER_ARGUMENT(rollouts->worlds),
        BUFFER_ARGUMENT(rollouts->episodes),   BUFFER_ARGUMENT(rollouts->scores),
        BUFFER_ARGUMENT(rollouts->news),       BUFFER_ARGUMENT(rollouts->spill),
        BUFFER_ARGUMENT(rollouts->workspaces),
    };
    Grid grid = {max_size(rollouts->wave.worlds, 1) * plan->lanes,
                 plan->group_worlds * plan->lanes};
    return kernel_launch(kernel, grid, arguments, LENGTH(arguments), err);
}

static bool allocate(Rollouts *rollouts, Demand demand, Error *err) {
    Job *job = rollouts->job;
    const WorldPlan *plan = &rollouts->plan;
    double padded = (double)round_up(rollouts->room, plan->group_worlds);
    const BufferRequest requests[] = {
        {&rollouts->genomes, (double)demand.genomes * (double)plan->genome_bytes, "the genomes"},
        {&rollouts->worlds, padded * (double)plan->world_bytes, "the worlds"},
        {&rollouts->spill, padded * (double)plan->spill_bytes, "the agents' copies"},
        {&rollouts->workspaces, padded * (double)plan->workspace_bytes, "the contacts"},
        {&rollouts->episodes, padded * sizeof(simrun_episode), "counting steps"},
        {&rollouts->scores, padded * (double)score_bytes(rollouts), "the scores"},
        {&rollouts->news, sizeof(simrun_news), "the model's message"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests), (Origin){.file = job->config.path},
                        err));
    return NEW(job->arena, rollouts->fetched_episodes, rollouts->room, err) &&
           NEW(job->arena, rollouts->tallies, tallies_bytes(rollouts), err) &&
           NEW(job->arena, rollouts->last.is_void, demand.trials, err) &&
           NEW(job->arena, rollouts->all_scores, demand.worlds * score_bytes(rollouts), err);
}

// Drivers finish a kernel's build at its first launch, which would mislead the pace.
static bool load_kernel(Rollouts *rollouts, const char *name, Kernel **kernel, Error *err) {
    double start = clock_seconds();
    TRY(program_kernel(rollouts->program, name, kernel, err));
    TRY(launch(rollouts, *kernel, err) && device_finish(rollouts->job->device, err));
    rollouts->job->seconds.build += clock_seconds() - start;
    return true;
}

bool rollouts_open(Rollouts *rollouts, Source *source, Demand demand, Error *err) {
    Job *job = rollouts->job;
    size_t worlds =
        min_size(demand.worlds, max_size(demand.usual_worlds, AMPLE_AGENTS / job->model.agents));
    size_t wave =
        min_size(divide_up(worlds, cluster_size()), rollouts_largest_wave(job, &rollouts->plan));
    rollouts->room = max_size(wave, job->config.world.record);
    rollouts->backlog =
        (Backlog){.score_bytes = score_bytes(rollouts), .world_bytes = rollouts->plan.state_bytes};
    rollouts->wave = (simrun_wave){
        .seed = job->config.run.seed, .trials = 1, .steps = (unsigned)job->config.world.steps};
    TRY(allocate(rollouts, demand, err));
    TRY(job_build(job, source, rollouts->plan.shared, &rollouts->program, err));
    return load_kernel(rollouts, "simrun_begin", &rollouts->begin, err) &&
           load_kernel(rollouts, "simrun_advance", &rollouts->advance, err) &&
           load_kernel(rollouts, "simrun_score", &rollouts->score, err);
}

static bool enter(Rollouts *rollouts, Contest contest, Error *err) {
    rollouts->wave.seed = contest.trial_set == TRIALS_FOR_CHOOSING ? SEED_FOR_CHOOSING
                                                                   : rollouts->job->config.run.seed;
    rollouts->wave.first_genome = contest.first;
    rollouts->wave.trials = (unsigned)contest.trials;
    rollouts->wave.trial_set = (unsigned)contest.trial_set;
    rollouts->wave.pairs_differ = contest.pairs_differ;
    rollouts->wave.steps = (unsigned)contest.steps;
    return !contest.genomes ||
           buffer_write(rollouts->genomes, 0, contest.count * rollouts->plan.genome_bytes,
                        contest.genomes, err);
}

static void place_wave(Rollouts *rollouts, size_t first, size_t worlds) {
    rollouts->wave.first = first;
    rollouts->wave.worlds = (unsigned)worlds;
}

static bool reset_worlds(Rollouts *rollouts, Error *err) {
    size_t worlds = rollouts->wave.worlds;
    rollouts->reached = rollouts->wave.first_step = rollouts->wave.end_step = 0;
    if (worlds == 0)
        return true;
    TRY(buffer_clear(rollouts->worlds, 0, worlds * rollouts->plan.world_bytes, err));
    TRY(buffer_clear(rollouts->news, 0, sizeof(simrun_news), err));
    return launch(rollouts, rollouts->begin, err) && launch(rollouts, rollouts->score, err);
}

bool rollouts_begin(Rollouts *rollouts, Contest contest, size_t worlds, size_t step, Error *err) {
    place_wave(rollouts, 0, worlds);
    rollouts->wave.end_step = (unsigned)step;
    return enter(rollouts, contest, err) && (step > 0 || reset_worlds(rollouts, err));
}

bool rollouts_advance(Rollouts *rollouts, size_t steps, Error *err) {
    rollouts->wave.first_step = rollouts->wave.end_step;
    rollouts->wave.end_step += (unsigned)steps;
    return launch(rollouts, rollouts->advance, err);
}

bool rollouts_fetch_episodes(Rollouts *rollouts, Error *err) {
    return buffer_read(rollouts->episodes, 0, rollouts->wave.worlds * sizeof(simrun_episode),
                       rollouts->fetched_episodes, err);
}

static bool await_launch(Rollouts *rollouts, Error *err) {
    simrun_news news;
    TRY(buffer_read(rollouts->news, 0, sizeof news, &news, err));
    rollouts->reached = news.reached;
    if (news.fault.check)
        return report_fault(rollouts->job, news.fault, err,
                            "in world %zu, which is trial %u of its genome, at step %u",
                            (size_t)news.world_high << 32 | news.world_low, news.trial, news.step);
    return !news.has_failed ||
           fail(err, "%s: trial %u failed at step %u: %s", rollouts->job->config.model.file,
                news.trial, news.step, news.message);
}

static void show_progress(Rollouts *rollouts, size_t worlds) {
    const simrun_wave *wave = &rollouts->wave;
    progress_show(&rollouts->progress, (double)(rollouts->counts.trials + rollouts->scored) +
                                           (double)worlds * wave->end_step / wave->steps);
}

static bool has_steps_left(const Rollouts *rollouts) {
    const simrun_wave *wave = &rollouts->wave;
    return wave->worlds > 0 && rollouts->reached == wave->end_step && wave->end_step < wave->steps;
}

// Launches get cheaper as worlds finish, so the next wave goes by this one's first alone. A launch
// that no world outlived says nothing of how long a longer one would take.
static bool run_steps(Rollouts *rollouts, Pace *pace, Error *err) {
    const simrun_wave *wave = &rollouts->wave;
    double start = clock_seconds();
    size_t length = pace_begin(pace, wave->steps - wave->end_step);
    TRY(rollouts_advance(rollouts, length, err) && await_launch(rollouts, err));
    pace_end(pace, length);
    if (wave->first_step == 0 && (rollouts->reached > 0 || pace->length < rollouts->opening.length))
        rollouts->opening = *pace;
    rollouts->job->seconds.sampling += clock_seconds() - start;
    return true;
}

// The root sends from the backlog itself, and the others receive into `own`.
static bool receive_worlds(Rollouts *rollouts, Backlog *own, Error *err) {
    Share share = rollouts->share;
    TRY(cluster_scatter(share, own->world_bytes, own->worlds, err) &&
        cluster_scatter(share, sizeof *own->episodes, own->episodes, err));
    return share.count == 0 ||
           (buffer_write_spaced(rollouts->worlds, share.count, own->world_bytes,
                                rollouts->plan.world_bytes, own->worlds, err) &&
            buffer_write(rollouts->episodes, 0, share.count * sizeof *own->episodes, own->episodes,
                         err) &&
            buffer_clear(rollouts->news, 0, sizeof(simrun_news), err));
}

// A rank other than the root has room only for its own worlds.
static bool make_own_room(Arena *arena, const Rollouts *rollouts, Backlog *backlog, Error *err) {
    size_t count = rollouts->share.count;
    return cluster_is_root() || (NEW(arena, backlog->worlds, count * backlog->world_bytes, err) &&
                                 NEW(arena, backlog->episodes, count, err));
}

static bool take_up_worlds(Rollouts *rollouts, Error *err) {
    Arena scratch = {0};
    Backlog own = rollouts->backlog;
    rollouts->reached = rollouts->wave.end_step = own.steps[0];
    bool taken =
        make_own_room(&scratch, rollouts, &own, err) && receive_worlds(rollouts, &own, err);
    arena_free(&scratch);
    backlog_drop_worlds(&rollouts->backlog, rollouts->share.all);
    return taken;
}

static bool run_wave(Rollouts *rollouts, Share share, Error *err) {
    place_wave(rollouts, rollouts->scored + share.first, share.count);
    rollouts->share = share;
    TRY(rollouts->backlog.extent.running ? take_up_worlds(rollouts, err)
                                         : reset_worlds(rollouts, err));
    if (share.count > rollouts->paced_worlds) {
        rollouts->opening = pace_new(rollouts->job->config.run.launch_length);
        rollouts->paced_worlds = share.count;
    }
    Pace pace = rollouts->opening;
    do {
        TRY(!has_steps_left(rollouts) || run_steps(rollouts, &pace, err));
        show_progress(rollouts, share.all);
        rollouts->is_running = has_steps_left(rollouts);
        TRY(job_pause_midway(rollouts->job, &rollouts->is_running, err));
    } while (rollouts->is_running);
    return true;
}

// The ranks' worlds follow each other, so the first is that of the lowest rank with any.
static bool find_first_nan(Rollouts *rollouts, Share share, Error *err) {
    const simrun_episode *first = rollouts->fetched_episodes, *end = first + share.count;
    while (first < end && first->is_done <= SIMRUN_LOST)
        first++;
    double own = first < end ? -(double)cluster_rank() : -INFINITY, lowest = own;
    TRY(cluster_maximum(&lowest, 1, err));
    uint64_t found[2] = {0};
    if (first < end && own == lowest) {
        found[0] = (uint64_t)first->is_done - SIMRUN_LOST;
        found[1] = (uint64_t)first->steps_run;
    }
    TRY(cluster_sum(found, LENGTH(found), err));
    rollouts->first_nan = (FirstNan){found[0], found[1], rollouts->wave.trial_set};
    return true;
}

static bool score_wave(Rollouts *rollouts, Share share, Error *err) {
    size_t size = score_bytes(rollouts);
    char *scores = rollouts->all_scores + rollouts->scored * size;
    enum { STEPS, NANS };
    uint64_t sums[2] = {0};
    if (share.count > 0) {
        double start = clock_seconds();
        TRY(launch(rollouts, rollouts->score, err) && await_launch(rollouts, err));
        rollouts->job->seconds.sampling += clock_seconds() - start;
        TRY(rollouts_fetch_episodes(rollouts, err));
        TRY(buffer_read(rollouts->scores, 0, share.count * size, scores + share.first * size, err));
    }
    for (size_t i = 0; i < share.count; i++) {
        sums[STEPS] += (uint64_t)rollouts->fetched_episodes[i].steps_run;
        sums[NANS] += rollouts->fetched_episodes[i].is_done > SIMRUN_LOST;
    }
    TRY(cluster_gather_everywhere(share, size, scores, err) &&
        cluster_sum(sums, LENGTH(sums), err));
    TRY(!sums[NANS] || rollouts->first_nan.field || find_first_nan(rollouts, share, err));
    TRY(tallies_collect(rollouts, share, err));
    rollouts->contest_steps += sums[STEPS];
    rollouts->scored += share.all;
    return true;
}

static void close_contest(Rollouts *rollouts, Contest contest, double *means) {
    Scores *last = &rollouts->last;
    *last = (Scores){rollouts->all_scores, rollouts->job->model.real, contest.count,
                     contest.trials,       rollouts->plan.figures,    .is_void = last->is_void};
    scores_find_voids(last, contest.skips_voids);
    scores_average(last, means);
    rollouts->counts.non_finite += scores_count_failures(last);
    rollouts->counts.trials += rollouts->scored;
    rollouts->counts.steps += rollouts->contest_steps;
    rollouts->scored = rollouts->contest_steps = 0;
}

// A backlog is of no use for other trials than its own.
static void open_contest(Rollouts *rollouts, Contest contest) {
    BacklogExtent *extent = &rollouts->backlog.extent;
    if (extent->trials != contest.trials || extent->trial_set != contest.trial_set ||
        extent->first != contest.first * contest.trials)
        *extent = (BacklogExtent){0};
    rollouts->contest = contest;
    rollouts->scored = backlog_take_scores(&rollouts->backlog, contest.count * contest.trials,
                                           rollouts->all_scores);
    rollouts->contest_steps = extent->steps_run;
    extent->steps_run = 0;
}

bool rollouts_score(Rollouts *rollouts, Contest contest, double *means, Error *err) {
    open_contest(rollouts, contest);
    TRY(enter(rollouts, contest, err));
    size_t all = contest.count * contest.trials;
    size_t length = divide_up(all, divide_up(all, rollouts->room * cluster_size()));
    while (rollouts->scored < all) {
        size_t most = min_size(length, all - rollouts->scored);
        size_t begun = backlog_next_wave(&rollouts->backlog, most);
        Share share = cluster_share(begun ? begun : most, 1);
        TRY(run_wave(rollouts, share, err) && score_wave(rollouts, share, err));
        TRY(rollouts->scored == all || job_pause(rollouts->job, NULL, err));
    }
    close_contest(rollouts, contest, means);
    return true;
}

bool rollouts_score_one(Rollouts *rollouts, Contest contest, size_t trial, double *fitness,
                        Error *err) {
    Share share = cluster_share(1, 1);
    rollouts->scored = trial;
    TRY(enter(rollouts, contest, err) && run_wave(rollouts, share, err) &&
        score_wave(rollouts, share, err));
    *fitness = scalar_load(rollouts->job->model.real,
                           rollouts->all_scores + trial * score_bytes(rollouts));
    return true;
}

static bool gather_wave(Arena *scratch, Rollouts *rollouts, Backlog *all, Error *err) {
    Share share = rollouts->share;
    for (size_t i = 0; i < share.count; i++)
        all->steps[share.first + i] = rollouts->wave.end_step;
    TRY(make_own_room(scratch, rollouts, all, err));
    TRY(share.count == 0 || (buffer_read_spaced(rollouts->worlds, share.count, all->world_bytes,
                                                rollouts->plan.world_bytes, all->worlds, err) &&
                             buffer_read(rollouts->episodes, 0, share.count * sizeof *all->episodes,
                                         all->episodes, err)));
    return cluster_gather_everywhere(share, sizeof *all->steps, all->steps, err) &&
           cluster_gather(share, all->world_bytes, all->worlds, err) &&
           cluster_gather(share, sizeof *all->episodes, all->episodes, err);
}

// The contest so far, and after it what is left of the backlog.
static bool gather_backlog(Arena *scratch, Rollouts *rollouts, Backlog *all, Error *err) {
    const Contest *contest = &rollouts->contest;
    BacklogExtent rest = rollouts->backlog.extent;
    *all = rollouts->backlog;
    if (rollouts->scored == 0 && !rollouts->is_running)
        return true;
    all->extent =
        (BacklogExtent){.trials = contest->trials,
                        .trial_set = contest->trial_set,
                        .first = contest->first * contest->trials,
                        .scored = rollouts->scored + rest.scored,
                        .running = (rollouts->is_running ? rollouts->share.all : 0) + rest.running,
                        .steps_run = rollouts->contest_steps};
    TRY(backlog_allocate(scratch, all, err));
    memcpy(all->scores, rollouts->all_scores, rollouts->scored * all->score_bytes);
    backlog_end_with(all, &rollouts->backlog);
    return !rollouts->is_running || gather_wave(scratch, rollouts, all, err);
}

bool rollouts_keep(Rollouts *rollouts, Snapshot *snapshot, Error *err) {
    bool knows_nan;
    TRY(KEEP(snapshot, "counts", rollouts->counts, err));
    TRY(snapshot_has(snapshot, "first_nan", &knows_nan, err));
    TRY(!knows_nan || KEEP(snapshot, "first_nan", rollouts->first_nan, err));
    TRY(!rollouts->plan.observed ||
        keep_bytes(snapshot, "tallies", rollouts->tallies, tallies_bytes(rollouts), err));
    if (snapshot->is_loading)
        return backlog_keep(rollouts->job->arena, &rollouts->backlog, snapshot, err);
    Arena scratch = {0};
    Backlog all;
    bool kept = gather_backlog(&scratch, rollouts, &all, err) &&
                backlog_keep(&scratch, &all, snapshot, err);
    arena_free(&scratch);
    return kept;
}
