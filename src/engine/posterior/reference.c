#include "engine/posterior/reference.h"

#include <math.h>

#include "engine/posterior/start.h"
#include "engine/posterior/tuner.h"

static size_t component_reals(const Metric *metric) {
    return SIMRUN_COMPONENT_CENTRE + metric->dimension +
           metric_entries(metric->dimension, metric->dense);
}

// The mixture shares the metric's buffer, so a larger one replaces that.
static bool make_room(Tuner *tuner, size_t count, Error *err) {
    Chains *chains = tuner->chains;
    Job *job = chains->job;
    size_t reals = count * component_reals(&tuner->metric);
    chains->launch.components = (unsigned)count;
    if (count <= tuner->reference.room)
        return true;
    tuner->reference.room = count;
    size_t bytes = (plan_metric_reals(&chains->plan) + reals) * scalar_size(job->model.real);
    BufferRequest request = {&chains->metric, (double)bytes, "the reference distribution"};
    return NEW(job->arena, tuner->reference.reals, reals, err) &&
           device_allocate(job->device, &request, 1, chains_origin(chains), err) &&
           tuner_send_metric(tuner, err);
}

static bool send(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    ScalarType real = chains->job->model.real;
    size_t count = chains->launch.components * component_reals(&tuner->metric);
    size_t size = scalar_size(real), offset = plan_metric_reals(&chains->plan) * size;
    Arena scratch = {0};
    char *buffer;
    TRY(NEW(&scratch, buffer, count * size, err));
    for (size_t i = 0; i < count; i++)
        scalar_store(real, buffer + i * size, tuner->reference.reals[i]);
    bool sent = buffer_write(chains->metric, offset, count * size, buffer, err);
    arena_free(&scratch);
    return sent;
}

static void write_component(const Metric *shape, double share, double *reals) {
    double dimension = (double)shape->dimension, freedom = SIMRUN_FREEDOM(dimension);
    reals[SIMRUN_COMPONENT_SHARE] = share;
    reals[SIMRUN_COMPONENT_LOG_PEAK] = log(share) + lgamma((freedom + dimension) / 2) -
                                       lgamma(freedom / 2) - dimension / 2 * log(freedom * M_PI) -
                                       metric_log_volume(shape);
    for (size_t k = 0; k < shape->dimension; k++)
        reals[SIMRUN_COMPONENT_CENTRE + k] = shape->centre[k];
    metric_invert(shape, reals + SIMRUN_COMPONENT_CENTRE + shape->dimension);
}

bool reference_set(Tuner *tuner, const Component *components, size_t count, Error *err) {
    double total = 0;
    TRY(make_room(tuner, count, err));
    for (size_t i = 0; i < count; i++)
        total += components[i].weight;
    for (size_t i = 0; i < count; i++)
        write_component(&components[i].shape, components[i].weight / total,
                        tuner->reference.reals + i * component_reals(&tuner->metric));
    return send(tuner, err);
}

bool reference_draw(Tuner *tuner, Error *err) {
    return chains_launch(tuner->chains, tuner->reference.draw, NULL, err) &&
           refresh_chains(tuner->chains, err);
}

bool reference_keep(Tuner *tuner, Snapshot *snapshot, Error *err) {
    simrun_launch *launch = &tuner->chains->launch;
    TRY(KEEP(snapshot, "components", launch->components, err));
    if (!launch->components)
        return true;
    size_t bytes = launch->components * component_reals(&tuner->metric) * sizeof(double);
    return make_room(tuner, launch->components, err) &&
           KEEP(snapshot, "model_power", launch->model_power, err) &&
           keep_bytes(snapshot, "reference", tuner->reference.reals, bytes, err) &&
           (!snapshot->is_loading || send(tuner, err));
}
