#include "engine/world/trajectory.h"

#include "base/numbers.h"
#include "model/drawing.h"
#include "model/glue/fields.h"

enum { EMIT_GROUP = 32 };

bool trajectory_check(const Job *job, size_t trials, Error *err) {
    const Config *config = &job->config;
    const Layout *world = model_struct(&job->model, "World");
    if (config->world.record > trials)
        return refuse(err, config_origin(config, "world.record"),
                      "record is %zu, but the best genome runs only %zu trial%s",
                      config->world.record, trials, trials == 1 ? "" : "s");
    return recorder_check_saved(config, &world, 1, err);
}

bool trajectory_plan(Job *job, Trajectory *trajectory, Source *source, Error *err) {
    Recorder *recorder = &trajectory->recorder;
    const Config *config = &job->config;
    const Layout *world = model_struct(&job->model, "World");
    if (config->world.record == 0)
        return true;
    size_t *offsets;
    TRY(recorder_add_struct(job, recorder, "trajectory", world, &offsets, err));
    glue_write_emit(world, "global", offsets, glue_open_loops, source);
    source_include(source, "engine/world/emit.cl");
    LeadingAxes axes = {2, {"trial", "step"}, {config->world.record, config->world.steps}, 0};
    recorder_plan(recorder, axes, (Share){.count = config->world.record}, 0);
    return true;
}

bool trajectory_open(Job *job, Trajectory *trajectory, double bytes, Error *err) {
    Recorder *recorder = &trajectory->recorder;
    if (job->config.world.record == 0)
        return job_create_result(job, bytes, err);
    BufferRequest batch = {&recorder->batch, (double)recorder->item_bytes * (double)recorder->room,
                           "one step of the recorded trials"};
    TRY(device_allocate(job->device, &batch, 1, config_origin(&job->config, "world.record"), err));
    job->needs.disk_bytes += bytes;
    return recorder_open(job, recorder, err);
}

static bool fill_batch(Rollouts *rollouts, const Recorder *recorder, Kernel *emit, uint32_t length,
                       Error *err) {
    uint32_t worlds = rollouts->wave.worlds, room = (uint32_t)recorder->room;
    for (uint32_t at = 0; at < length; at++) {
        const Argument arguments[] = {
            BUFFER_ARGUMENT(rollouts->worlds),
            BUFFER_ARGUMENT(recorder->batch),
            VALUE_ARGUMENT(worlds),
            VALUE_ARGUMENT(room),
            VALUE_ARGUMENT(length),
            VALUE_ARGUMENT(at),
        };
        TRY(rollouts_advance(rollouts, 1, err));
        TRY(kernel_launch(emit, kernel_grid(emit, worlds, EMIT_GROUP), arguments, LENGTH(arguments),
                          err));
    }
    return true;
}

static bool record_steps(Trajectory *trajectory, Rollouts *rollouts, Error *err) {
    Recorder *recorder = &trajectory->recorder;
    Kernel *emit;
    TRY(program_kernel(rollouts->program, "simrun_emit", &emit, err));
    Progress progress = progress_start("Recording", "steps", rollouts->wave.steps);
    progress_continue(&progress, (double)trajectory->steps, NULL);
    while (trajectory->steps < rollouts->wave.steps) {
        size_t count = recorder_batch_from(recorder, trajectory->steps);
        TRY(fill_batch(rollouts, recorder, emit, (uint32_t)count, err));
        TRY(recorder_take_batch(recorder, trajectory->steps, count, count, err));
        trajectory->steps += count;
        progress_show(&progress, (double)trajectory->steps);
        TRY(job_pause(rollouts->job, NULL, err));
    }
    progress_finish(&progress);
    return true;
}

bool trajectory_record(Trajectory *trajectory, Rollouts *rollouts, Contest contest, Error *err) {
    size_t worlds = rollouts->job->config.world.record;
    if (worlds == 0)
        return true;
    TRY(rollouts_begin(rollouts, contest, worlds, trajectory->steps, err));
    bool recorded = record_steps(trajectory, rollouts, err);
    return recorder_wait(&trajectory->recorder, err) && recorded;
}

static bool save_steps_run(Rollouts *rollouts, Error *err) {
    Job *job = rollouts->job;
    size_t worlds = rollouts->wave.worlds;
    int32_t *steps_run;
    TRY(NEW(job->arena, steps_run, worlds, err) && rollouts_fetch_episodes(rollouts, err));
    for (size_t i = 0; i < worlds; i++)
        steps_run[i] = rollouts->fetched_episodes[i].steps_run;
    Field field = {.name = "steps_run",
                   .type = SCALAR_INT,
                   .rank = 1,
                   .axes = {{.name = "trial", .length = worlds}}};
    Variable *variable;
    return result_add(job->result, "trajectory", NULL, &field, &variable, err) &&
           result_write(variable, 0, 1, steps_run, err);
}

bool trajectory_describe(Rollouts *rollouts, Error *err) {
    Job *job = rollouts->job;
    if (job->config.world.record == 0)
        return true;
    const char *drawing = drawing_describe(&job->model, err);
    TRY(drawing && result_set_text(job->result, "drawing", drawing, err));
    if (job->model.robot) {
        const char *outline = robot_outline(job->arena, job->model.robot, err);
        TRY(outline && result_set_text(job->result, "robot", outline, err));
    }
    return save_steps_run(rollouts, err);
}

bool trajectory_keep(Trajectory *trajectory, Rollouts *rollouts, Snapshot *snapshot, Error *err) {
    size_t worlds = rollouts->job->config.world.record;
    TRY(KEEP(snapshot, "recorded_steps", trajectory->steps, err));
    return trajectory->steps == 0 || (keep_buffer(snapshot, "recorded_worlds", rollouts->worlds,
                                                  worlds * rollouts->plan.world_bytes, err) &&
                                      keep_buffer(snapshot, "recorded_courses", rollouts->episodes,
                                                  worlds * sizeof(simrun_episode), err));
}
