#include "engine/posterior/start.h"

#include <math.h>

#include "base/log.h"
#include "engine/posterior/failed_solves.h"
#include "engine/posterior/inspector.h"
#include "engine/precision/posteriors.h"
#include "engine/precision/precision.h"

enum { ATTEMPTS = 100, CHAINS_RETRIED = 4 };

static bool check_given_values(const FreeSpace *space, const double *position, Error *err) {
    for (size_t k = 0; k < space->dimension; k++) {
        const Coordinates *own = free_space_owner(space, k);
        if (!own->given || isfinite(position[k]))
            continue;
        refuse(err, own->given->origin,
               "the starting value of %s must lie strictly inside the constraint at %s:%d",
               own->field->name, own->field->origin.file, own->field->origin.line);
        return isinf(position[k]) &&
               error_blame_single(err, "single puts the starting value of %s on its bound",
                                  own->field->name);
    }
    return true;
}

// Looks at where the last attempt has left a few chains.
static bool check_last_attempt(Chains *chains, Error *err) {
    const FreeSpace *space = &chains->plan.space;
    Job *job = chains->job;
    double *position;
    bool is_cured = false;
    TRY(NEW(job->arena, position, space->dimension, err) && chains_copy_states(chains, err));
    for (size_t i = 0; i < CHAINS_RETRIED && !is_cured; i++) {
        TRY(chains_read_rows(chains, chains->old_states, 2 * space->dimension,
                             i * chains->plan.chains / CHAINS_RETRIED, space->dimension, position,
                             err));
        TRY(check_given_values(space, position, err));
        TRY(!job->precision.may_change ||
            is_finite_in_double(job, space, position, &is_cured, err));
    }
    return !is_cured || precision_demand(job, err, "no chain finds a starting point in single");
}

static bool append_cause(Chains *chains, const Finding *finding, Error *err) {
    const FreeSpace *space = &chains->plan.space;
    if (!isfinite(finding->log_prior)) {
        error_append(err, "log_prior is %g", isnan(finding->log_prior) ? NAN : finding->log_prior);
        return true;
    }
    if (finding->bad_observation >= 0) {
        error_append(err, "log_likelihood is %g for observation %d",
                     isnan(finding->bad_term) ? NAN : finding->bad_term, finding->bad_observation);
        if (chains->job->config.model.each)
            error_append(err, " among the rows of this %s", chains->job->config.model.each);
        return true;
    }
    for (size_t k = 0; finding->gradient && k < space->dimension; k++) {
        if (isfinite(finding->log_density) && !isfinite(finding->gradient[k])) {
            const char *name = free_space_name(chains->job->arena, space, k, err);
            TRY(name);
            error_append(err, "the gradient for %s is not finite", name);
            return true;
        }
    }
    error_append(err, "the log density is %g (is a lower bound above its upper bound?)",
                 finding->log_density);
    return true;
}

static bool explain_failure(Chains *chains, Error *err) {
    Finding finding;
    TRY(check_last_attempt(chains, err));
    TRY(inspect_chain(chains, 0, &finding, err));
    error_set(err, STATUS_FAILED, (Origin){.file = chains->job->config.model.file},
              "no chain found a starting point in %d attempts. At the last, ", ATTEMPTS);
    TRY(append_cause(chains, &finding, err));
    error_append(err, ", with\n    ");
    describe_params(&chains->job->model, finding.params, err);
    TRY(failed_solves_append(chains, err));
    error_append(err, "\n%s ranges with LOWER, UPPER or BETWEEN, or give starting values in [init]",
                 finding.bad_observation >= 0
                     ? "Check that observation's data, counting from 0, for a missing or "
                       "impossible value. Otherwise mark the parameters'"
                     : "Mark the parameters'");
    return false;
}

bool start_chains(Chains *chains, Error *err) {
    size_t count = chains->plan.chains, started = 0;
    double *densities;
    bool *sound;
    TRY(NEW(chains->job->arena, densities, count, err));
    TRY(NEW(chains->job->arena, sound, count, err));
    for (unsigned attempt = 0; attempt < ATTEMPTS && started < count; attempt++) {
        chains->launch.first = attempt;
        TRY(chains_launch(chains, chains->start, chains->given, err));
        TRY(refresh_chains(chains, err));
        TRY(chains_launch(chains, chains->check_start, NULL, err));
        TRY(chains_read_status(chains, SIMRUN_LOG_DENSITY, densities, err));
        started = 0;
        for (size_t chain = 0; chain < count; chain++) {
            sound[chain] = isfinite(densities[chain]);
            started += sound[chain];
        }
    }
    if (started == count)
        return true;
    if (started == 0)
        return explain_failure(chains, err);
    log_warning((Origin){0},
                "%zu of %zu chains found no point with a finite density in %d attempts, and start "
                "where others do",
                count - started, count, ATTEMPTS);
    return chains_replace(chains, sound, err);
}

bool refresh_chains(Chains *chains, Error *err) {
    const simrun_launch usual = chains->launch;
    chains->launch.phase = SIMRUN_REFRESHING;
    chains->launch.count = chains->launch.limit = 1;
    bool ok = chains_launch(chains, chains->refresh, NULL, err);
    chains->launch = usual;
    return ok;
}
