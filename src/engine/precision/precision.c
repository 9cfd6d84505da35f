#include "engine/precision/precision.h"

#include <stdarg.h>
#include <string.h>

#include "base/log.h"
#include "engine/precision/pilot.h"
#include "engine/stored_runs.h"

static bool is_single(const Job *job) {
    return job->model.real == SCALAR_FLOAT;
}

static void announce(const Job *job) {
    if (is_single(job))
        log_note("Precision: single, since %s", job->precision.reason);
    else
        log_fact("Precision: double, since %s", job->precision.reason);
}

void precision_confirm(Job *job, const char *reason) {
    job->precision.reason = reason;
    if (!is_single(job) || !job->precision.has_said_single)
        announce(job);
    job->precision.has_said_single = is_single(job);
}

bool precision_demand(const Job *job, Error *err, const char *format, ...) {
    char reason[sizeof err->against_single];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    refuse(err, (Origin){.file = job->config.model.file},
           "this model needs double precision, since %s", reason);
    return error_blame_single(err, "%s", reason);
}

bool precision_can_cure(const Job *job, Error *err) {
    if (!err->against_single[0] || !is_single(job) || err->status == STATUS_STOPPED)
        return false;
    const DeviceInfo *device = job->device_info;
    if (device && !device->has_double) {
        error_append(err, "\n%s has no double precision; `simrun devices` shows which do",
                     device->name);
        err->against_single[0] = '\0';
        return false;
    }
    if (!job->precision.may_change && !job->before_build.call)
        error_append(err, "\nSingle precision may be the cause; with [device] precision = auto, a "
                          "new run changes to double where it has to");
    return job->precision.may_change;
}

static bool load_in_double(Job *job, Error *err) {
    job->config.device.precision = PRECISION_DOUBLE;
    job->precision.may_change = false;
    return job_reload(job, err);
}

bool precision_change(Job *job, Error *err) {
    const char *reason = arena_printf(job->arena, err, "%s", err->against_single);
    TRY(reason && load_in_double(job, err));
    precision_confirm(job, reason);
    return true;
}

static bool test_ahead(Job *job, Error *err) {
    if (job->precision.data_loss)
        return precision_demand(job, err, "%s", job->precision.data_loss);
    const char *strain = job->model.robot ? robot_strain_on_single(job->model.robot) : NULL;
    if (strain)
        return precision_demand(job, err, "%s", strain);
    if (job->model.robot && job->model.kind == KIND_POSTERIOR)
        return precision_demand(job, err, "the host cannot test single on a robot's density");
    job->precision.reason = "it holds the data";
    return job->model.kind == KIND_POSTERIOR || pilot_compare(job, err);
}

// A run with no stored reason had its precision typed, or is older than "auto", and keeps it.
static bool follow_stored_run(Job *job, const char *reason, Error *err) {
    if (is_single(job) && job->config.device.precision == PRECISION_DOUBLE)
        TRY(load_in_double(job, err));
    job->precision.reason = *reason ? reason : NULL;
    job->precision.may_change = *reason && is_single(job);
    log_note("Precision: %s, as in the stored run", is_single(job) ? "single" : "double");
    return true;
}

bool precision_choose(Job *job, Error *err) {
    if (!job->precision.is_auto)
        return true;
    if (job->config.device.precision != PRECISION_AUTO) {
        const char *reason = job->stored.runs ? job->stored.runs->precision_reason : "";
        return job_share_text(job, &reason, err) && follow_stored_run(job, reason, err);
    }
    job->config.device.precision = is_single(job) ? PRECISION_SINGLE : PRECISION_DOUBLE;
    job->precision.may_change = is_single(job);
    if (!is_single(job)) {
        precision_confirm(job, job->precision.data_loss);
        return true;
    }
    return test_ahead(job, err) || (precision_can_cure(job, err) && precision_change(job, err));
}

bool precision_matches(const Job *job, const char *request, const char *identity,
                       bool is_of_this_release, bool *matches, Error *err) {
    *matches = !job->precision.is_auto || !is_of_this_release ||
               strstr(request, "\ndevice.precision\tauto\n");
    if (!*matches || !is_single(job) || !strstr(identity, "\ndevice.precision\tdouble\n"))
        return true;
    Arena scratch = {0};
    Job wide = {
        .arena = &scratch, .config = job->config, .fit = job->fit, .prior_path = job->prior_path};
    bool loaded = load_in_double(&wide, err);
    *matches = loaded && strncmp(identity, wide.inputs, strlen(wide.inputs)) == 0;
    arena_free(&scratch);
    return loaded;
}
