// A run's settings, from an INI file and the command line. One table of keys fills this struct.
#pragma once

#include <stdio.h>

#include "base/arena.h"

// What "auto" leaves in a count for which 0 is a value.
#define COUNT_AUTO SIZE_MAX

typedef enum { PRECISION_AUTO, PRECISION_SINGLE, PRECISION_DOUBLE } Precision;
typedef enum { SPACE_AUTO, SPACE_PRIVATE, SPACE_LOCAL, SPACE_GLOBAL } AddressSpace;
typedef enum { METRIC_AUTO, METRIC_DENSE, METRIC_DIAGONAL, METRIC_LOW_RANK } MetricKind;
typedef enum { TENSOR_AUTO, TENSOR_YES, TENSOR_NO } TensorCores;
typedef enum { POINTWISE_OBSERVED, POINTWISE_ALL } Pointwise;
typedef enum {
    CHAIN_LAYOUT_AUTO,
    CHAIN_LAYOUT_WORK_ITEM,
    CHAIN_LAYOUT_WORK_GROUP,
    CHAIN_LAYOUT_PACK
} ChainLayout;
typedef enum { LAYOUT_AUTO, LAYOUT_AGENTS, LAYOUT_WORLDS, LAYOUT_JOINTS } WorldLayout;
typedef enum { COVARIANCE_AUTO, COVARIANCE_FULL, COVARIANCE_SEPARABLE } CovarianceKind;
typedef enum { SHARED_BY_ALL, SHARED_BY_PAIRS } TrialSharing;
typedef enum { BREEDING_AUTO, BREEDING_HOST, BREEDING_DEVICE } Breeding;
typedef enum { SEQUENCE_RANDOM, SEQUENCE_SOBOL } Sequence;
typedef enum { STORE_AUTO, STORE_YES, STORE_NO } StoringCovariances;
typedef enum { SCHEDULE_AUTO, SCHEDULE_GEOMETRIC, SCHEDULE_LINEAR } AnnealSchedule;

// A line of a section whose keys are the model's own names. The value is not empty, and has lost
// its comments and any quotes around the whole. A continued list keeps its line breaks.
typedef struct {
    const char *name, *value;
    Origin origin;
    const char *relative_to; // for path_beside: the INI file, or NULL on the command line
} Entry;

typedef LIST(Entry) EntryList;
typedef LIST(double) NumberList;

// A count of 0 that the key table does not allow stands for "auto". So does NaN in a member
// of type KEY_NUMBER, where 0 may have a meaning.
typedef struct {
    const char *path;
    struct {
        const char *file, *robot, *each;
        StringList data;
    } model;
    struct {
        const char *platform, *device; // a number, part of a name, or NULL
        Precision precision;
        AddressSpace shared;
    } device;
    EntryList sizes, data, init, histogram;
    struct {
        uint64_t seed;
        size_t launch_length;                // steps per launch; never changes the numbers
        double time_limit, checkpoint_every; // seconds
    } run;
    struct {
        const char *sampler; // in lower case; the engine's table knows the names
        size_t chains, warmup, draws, thin;
        size_t target_ess, simulations;
        bool prior_only;
        double target_accept;
        MetricKind metric;
        size_t max_depth; // of a NUTS tree
        size_t max_steps; // of a ChEES trajectory
        ChainLayout layout;
        size_t slices;       // work-items that share one chain's observations
        size_t slice_groups; // work-groups that do, each with that many
        TensorCores tensor_cores;
    } mcmc;
    struct {
        AnnealSchedule schedule;
        double beta_start, beta_end;
        size_t sweeps;
        size_t patience; // 0: never stop early
    } anneal;
    struct {
        size_t steps, trials, trial_set, record, population;
        const char *genomes; // a path, or NULL for random ones
        const char *select;  // a group of that result, or NULL
        WorldLayout layout;
    } world;
    struct {
        const char *optimizer; // in lower case; the engine's table knows the names
        size_t population, generations, test_trials;
        size_t steps; // of a trial in training; 0 for [world] steps
        TrialSharing trials_shared_by;
        double sigma, learning_rate, momentum;
        size_t elites, islands, migrate_every;
        double mutation, crossover;
        CovarianceKind covariance;
        Breeding breeding;
        double line_sigma;
        StringList descriptors, cells, objectives;
    } evolve;
    struct {
        size_t trials;
        double target_error;
        StringList target_fields; // empty: every field
        bool antithetic;
        Sequence sequence;
        StoringCovariances covariance;
        StringList derivatives;
        size_t save, bins;
        const char *weight, *importance;
        NumberList quantiles;
    } trial;
    struct {
        const char *file;
        StringList save; // empty: every field
        bool log_likelihood, resumable;
        Pointwise pointwise;
    } output;
    EntryList sweep; // the lines of [sweep] as written, named "section.key"; none in a task
    struct {
        size_t number;
        EntryList settings; // its values of the swept keys
        EntryList lines;    // of the [sweep] that it belongs to
    } task;
    EntryList given; // every other key that the user set, named "section.key"
} Config;

// Each override reads "section.key=value" and wins over the file.
MUST_USE bool config_read(Arena *arena, const char *path, const StringList *overrides,
                          Config *config, Error *err);

// The base without its sweep, and with other values for some keys, named "section.key".
MUST_USE bool config_vary(Arena *arena, const Config *base, const EntryList *settings,
                          Config *config, Error *err);

// Refuses a value that the key cannot take.
MUST_USE bool config_check_setting(const Entry *setting, Error *err);

// Where "section.key" was set, or else the file as a whole.
Origin config_origin(const Config *config, const char *key);

// Whether "section.key" was set on the command line or by a sweep.
bool config_is_overridden(const Config *config, const char *key);

// Whether the user set "section.key", or any key of "section". The text that a result stores sets
// every key of its sections, so a choice that rests on one key must be written back.
bool config_has(const Config *config, const char *name);

// Refuses a key that the user set and that this kind of model has no use for.
MUST_USE bool config_check_kind(const Config *config, const char *kind, Error *err);

// The kind's settings as they now stand, as INI text that makes the same run again.
MUST_USE const char *config_text(Arena *arena, const Config *config, const char *kind, Error *err);

// Every key with its values, default and meaning, as Markdown tables.
void config_write_reference(FILE *file);
