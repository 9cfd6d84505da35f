#include "engine/world/rollouts.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"

// A wave is many times what the device runs at once, yet one step of it is short.
enum { GPU_AGENTS_PER_UNIT = 8192, CPU_AGENTS_PER_UNIT = 2048, WAVE_BYTES = 256 << 20 };

size_t rollouts_largest_wave(const Job *job, const WorldPlan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t agents = device->units * (device->is_gpu ? GPU_AGENTS_PER_UNIT : CPU_AGENTS_PER_UNIT);
    size_t fitting =
        min_size(WAVE_BYTES, device->max_buffer / 2) / (plan->world_bytes + plan->spill_bytes);
    size_t busy = max_size(agents / job->model.agents, 2 * device->units);
    return max_size(min_size(busy, fitting), 1);
}

static size_t real_size(const Rollouts *rollouts) {
    return scalar_size(rollouts->job->model.real);
}

static bool launch(Rollouts *rollouts, Kernel *kernel, Error *err) {
    const WorldPlan *plan = &rollouts->plan;
    const Argument arguments[] = {
        VALUE_ARGUMENT(rollouts->wave),     BUFFER_ARGUMENT(rollouts->job->data_buffer),
        BUFFER_ARGUMENT(rollouts->genomes), BUFFER_ARGUMENT(rollouts->worlds),
        BUFFER_ARGUMENT(rollouts->courses), BUFFER_ARGUMENT(rollouts->scores),
        BUFFER_ARGUMENT(rollouts->news),    BUFFER_ARGUMENT(rollouts->spill),
    };
    Grid grid = {max_size(rollouts->wave.worlds, 1) * plan->lanes,
                 plan->group_worlds * plan->lanes};
    return kernel_launch(kernel, grid, arguments, LENGTH(arguments), err);
}

static bool allocate(Rollouts *rollouts, size_t genomes, Error *err) {
    Job *job = rollouts->job;
    const WorldPlan *plan = &rollouts->plan;
    double padded = (double)round_up(rollouts->room, plan->group_worlds);
    const BufferRequest requests[] = {
        {&rollouts->genomes, (double)genomes * (double)plan->genome_bytes, "the genomes"},
        {&rollouts->worlds, padded * (double)plan->world_bytes, "the worlds"},
        {&rollouts->spill, padded * (double)plan->spill_bytes, "the agents' copies"},
        {&rollouts->courses, padded * sizeof(simrun_course), "counting steps"},
        {&rollouts->scores, padded * (double)real_size(rollouts), "the scores"},
        {&rollouts->news, sizeof(simrun_news), "the model's message"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests), (Origin){job->config.path, 0},
                        err));
    return NEW(job->arena, rollouts->fetched_courses, rollouts->room, err) &&
           NEW(job->arena, rollouts->fetched_scores, rollouts->room * real_size(rollouts), err);
}

// Drivers finish a kernel's build at its first launch, which would mislead the pace.
static bool load_kernel(Rollouts *rollouts, const char *name, Kernel **kernel, Error *err) {
    double start = clock_seconds();
    TRY(program_kernel(rollouts->program, name, kernel, err));
    TRY(launch(rollouts, *kernel, err) && device_finish(rollouts->job->device, err));
    rollouts->job->seconds.build += clock_seconds() - start;
    return true;
}

bool rollouts_open(Rollouts *rollouts, Source *source, size_t genomes, size_t worlds, Error *err) {
    Job *job = rollouts->job;
    rollouts->room = worlds;
    rollouts->wave = (simrun_wave){
        .seed = job->config.run.seed, .trials = 1, .steps = (unsigned)job->config.world.steps};
    TRY(allocate(rollouts, genomes, err));
    TRY(job_build(job, source, rollouts->plan.shared, &rollouts->program, err));
    return load_kernel(rollouts, "simrun_begin", &rollouts->begin, err) &&
           load_kernel(rollouts, "simrun_advance", &rollouts->advance, err) &&
           load_kernel(rollouts, "simrun_score", &rollouts->score, err);
}

static bool enter(Rollouts *rollouts, Contest contest, Error *err) {
    rollouts->wave.first_genome = contest.first;
    rollouts->wave.trials = (unsigned)contest.trials;
    rollouts->wave.trial_set = (unsigned)contest.trial_set;
    return buffer_write(rollouts->genomes, 0, contest.count * rollouts->plan.genome_bytes,
                        contest.genomes, err);
}

static bool begin_wave(Rollouts *rollouts, size_t first, size_t worlds, Error *err) {
    rollouts->wave.first = first;
    rollouts->wave.worlds = (unsigned)worlds;
    rollouts->wave.first_step = rollouts->wave.end_step = 0;
    TRY(buffer_clear(rollouts->worlds, 0, worlds * rollouts->plan.world_bytes, err));
    TRY(buffer_clear(rollouts->news, 0, sizeof(simrun_news), err));
    return launch(rollouts, rollouts->begin, err);
}

bool rollouts_begin(Rollouts *rollouts, Contest contest, size_t worlds, Error *err) {
    return enter(rollouts, contest, err) && begin_wave(rollouts, 0, worlds, err);
}

bool rollouts_advance(Rollouts *rollouts, size_t steps, Error *err) {
    rollouts->wave.first_step = rollouts->wave.end_step;
    rollouts->wave.end_step += (unsigned)steps;
    return launch(rollouts, rollouts->advance, err);
}

bool rollouts_fetch_courses(Rollouts *rollouts, Error *err) {
    return buffer_read(rollouts->courses, 0, rollouts->wave.worlds * sizeof(simrun_course),
                       rollouts->fetched_courses, err);
}

static bool await_launch(Rollouts *rollouts, uint32_t *reached, Error *err) {
    simrun_news news;
    TRY(buffer_read(rollouts->news, 0, sizeof news, &news, err));
    *reached = news.reached;
    return !news.has_failed ||
           fail(err, "%s: trial %u failed at step %u: %s", rollouts->job->config.model.file,
                news.trial, news.step, news.message);
}

static void show_progress(Rollouts *rollouts) {
    const simrun_wave *wave = &rollouts->wave;
    if (rollouts->progress.stage)
        progress_show(&rollouts->progress, (double)rollouts->trials_scored +
                                               (double)wave->worlds * wave->end_step / wave->steps);
}

// Launches get cheaper as worlds finish, so the next wave goes by this one's first alone. A launch
// that no world outlived says nothing of how long a longer one would take.
static bool run_steps(Rollouts *rollouts, Error *err) {
    const simrun_wave *wave = &rollouts->wave;
    if (wave->worlds > rollouts->paced_worlds) {
        rollouts->opening = pace_new(rollouts->job->config.run.launch_length);
        rollouts->paced_worlds = wave->worlds;
    }
    Pace pace = rollouts->opening;
    for (uint32_t reached = 0; reached == wave->end_step && reached < wave->steps;) {
        size_t length = pace_begin(&pace, wave->steps - reached);
        TRY(rollouts_advance(rollouts, length, err));
        TRY(await_launch(rollouts, &reached, err));
        pace_end(&pace, length);
        if (wave->first_step == 0 && (reached > 0 || pace.length < rollouts->opening.length))
            rollouts->opening = pace;
        show_progress(rollouts);
    }
    return true;
}

static bool run_wave(Rollouts *rollouts, size_t first, size_t worlds, Error *err) {
    double start = clock_seconds();
    TRY(begin_wave(rollouts, first, worlds, err));
    TRY(run_steps(rollouts, err));
    uint32_t reached;
    TRY(launch(rollouts, rollouts->score, err) && await_launch(rollouts, &reached, err));
    rollouts->seconds += clock_seconds() - start;
    TRY(rollouts_fetch_courses(rollouts, err));
    return buffer_read(rollouts->scores, 0, worlds * real_size(rollouts), rollouts->fetched_scores,
                       err);
}

// Adds in the order of the trials, wherever the waves divide them.
static void add_scores(Rollouts *rollouts, double *totals) {
    const simrun_wave *wave = &rollouts->wave;
    for (size_t i = 0; i < wave->worlds; i++) {
        double score = scalar_load(rollouts->job->model.real,
                                   rollouts->fetched_scores + i * real_size(rollouts));
        totals[(wave->first + i) / wave->trials] += score;
        rollouts->non_finite += !isfinite(score);
        rollouts->steps_run += (uint64_t)rollouts->fetched_courses[i].steps_run;
    }
    rollouts->trials_scored += wave->worlds;
}

bool rollouts_score(Rollouts *rollouts, Contest contest, double *fitness, void *scores,
                    Error *err) {
    TRY(enter(rollouts, contest, err));
    memset(fitness, 0, contest.count * sizeof *fitness);
    size_t all = contest.count * contest.trials, size = real_size(rollouts);
    size_t share = divide_up(all, divide_up(all, rollouts->room));
    for (size_t first = 0; first < all; first += share) {
        size_t worlds = min_size(share, all - first);
        TRY(run_wave(rollouts, first, worlds, err));
        add_scores(rollouts, fitness);
        if (scores)
            memcpy((char *)scores + first * size, rollouts->fetched_scores, worlds * size);
    }
    for (size_t i = 0; i < contest.count; i++)
        fitness[i] /= (double)contest.trials;
    return true;
}
