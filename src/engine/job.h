// What a run of any kind has: settings, model, data, device and result.
#pragma once

#include <stdio.h>

#include "cluster/cluster.h"
#include "device/meter.h"
#include "device/program.h"
#include "engine/legs.h"
#include "engine/row_choice.h"
#include "model/model.h"
#include "store/checkpoint.h"
#include "store/destination.h"

// Sees each program before it is compiled, and may change it.
typedef struct {
    bool (*call)(void *context, Source *source, Text *options, Error *err); // or NULL
    bool (*conclude)(void *context, Error *err); // follows the build; or NULL
    void *context;
} BuildHook;

typedef struct {
    double count;
    const char *unit; // "gradients"
} Work;

typedef struct Job {
    Arena *arena;
    Config config;
    bool overwrites;
    bool skips_finished, was_finished; // a result of the same request is not made again
    bool only_measures; // the run ends, having written nothing, once `needs` is known
    struct {
        double device_bytes, disk_bytes;
    } needs;

    Model model;
    void *data;             // the bound Data struct
    const char *unprepared; // the same before `prepare`
    const char *inputs;     // the identity of the model and those data
    const char *identity;   // once "auto" is settled; taken once, since its files may change later
    const char *request;    // the identity before any "auto" is settled, and the swept keys

    struct {
        bool is_auto;          // was asked for
        bool may_change;       // the run is in single, and starts again in double if it must
        bool has_said_single;  // which a second attempt need not say again
        float *residuals;      // what rounding took from each float of `unprepared`
        const char *data_loss; // how single precision fails the data, or NULL
        const char *reason;    // for the choice of "auto", or NULL
    } precision;

    RowChoice observed_rows; // where a posterior's result leaves the missing ones out
    struct {
        const char *path; // NULL unless the job predicts from that result's draws
        bool has_new_data;
    } fit;
    struct DataSets *sets;    // NULL unless several are fitted; `data` then has the longest
    const char *prior_path;   // the draws from which a calibration takes those, or NULL
    const struct Job *leader; // of a job that is one of those fits, and stores nothing; else NULL
    bool is_checked;          // by `simrun check`, which takes `data` alone
    bool needs_retries;       // of a posterior's steps, as an earlier attempt has found

    const DeviceInfo *device_info;
    Leg leg;                   // this process's
    const char *legs;          // of the whole run, once it has begun
    DeviceCache *device_cache; // shared by the tasks of a sweep, or NULL
    struct Opening *ahead;     // NULL unless the device opens while the data are read
    Device *device;
    Buffer *data_buffer;
    struct {
        size_t items, work_bytes; // 0 unless a work-group shares its loops
    } prepare;
    const char *build_options;
    BuildHook before_build;
    size_t lone_world; // that `simrun check --world` runs

    Destination *destination; // this and `result` are the root's alone
    Result *result;
    bool result_grows;         // the run finds its length as it goes
    struct Analysis *analysis; // the root's: the figures of the draws, once they are measured

    struct {
        struct StoredRun *runs; // to go on from, best first
        bool is_set_aside;      // the folder has other work, which is to be kept
    } stored;                   // the root's alone, as is `resumption`
    struct Resumption *resumption;

    struct Keeper *keeper;
    struct {
        uint64_t count; // in this process and those before
        double saved_at, paused_at, owned_at, longest_save;
    } checkpoints;
    uint64_t resumes;

    double started; // by clock_seconds
    struct {
        double startup, derive, build, warmup, sampling, checkpoints, diagnostics;
        double earlier; // of the processes that this one resumes
    } seconds;

    struct {
        bool is_on;
        MeterReadings readings;
        Work work;                  // done while sampling
        double publishing, summary; // seconds
    } profile;
} Job;

static inline bool job_has_many_fits(const Job *job) {
    return job->sets && !job->is_checked && !job->leader;
}

// Reads the model and binds its data, as job->config says, unless that is done. Where the precision
// is "auto", that is in single unless some number of the data is too large for it.
MUST_USE bool job_load(Job *job, Error *err);

// The same again, in silence, for another attempt.
MUST_USE bool job_reload(Job *job, Error *err);

// Says which code each label of a CATEGORY has. `out` may be NULL, for the log.
MUST_USE bool job_show_codes(const Job *job, FILE *out, Error *err);

// Starts to open the device, if reading the data will take long. It may be left out.
void job_open_device_ahead(Job *job);

// Waits for that, and gives the cache that holds the device's context, or NULL.
DeviceCache *job_opened_ahead(Job *job);

// Chooses and opens the device, and says which it is.
MUST_USE bool job_open_device(Job *job, Error *err);

// Compiles source that holds the model.
MUST_USE bool job_compile(Job *job, Source *source, AddressSpace shared, Program **program,
                          Error *err);

// The same, and the first program also puts the data on the device and
// runs `prepare`.
MUST_USE bool job_build(Job *job, Source *source, AddressSpace shared, Program **program,
                        Error *err);

// Creates the working file, or opens that of a stopped run, if the disk has room for `bytes` more
// than the data and needs.disk_bytes.
MUST_USE bool job_create_result(Job *job, double bytes, Error *err);

// Gives this rank its share of the chains, and refuses a job in which some rank would have none.
MUST_USE bool job_share_chains(const Job *job, size_t chains, size_t unit, Share *share,
                               Error *err);

// Gives every rank the root's text.
MUST_USE bool job_share_text(Job *job, const char **text, Error *err);

// Forgets a failed attempt and what it has written, so that the run can start again.
MUST_USE bool job_discard_attempt(Job *job, Error *err);

// Releases whatever the job has taken.
void job_close(Job *job);
