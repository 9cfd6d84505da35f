#include "engine/posterior/tuning.h"

#include <math.h>

bool tuning_send(const simrun_tuning *tuning, Chains *chains, Error *err) {
    return buffer_write(chains->tunings, 0, sizeof *tuning, tuning, err);
}

bool tuning_fetch(simrun_tuning *tuning, Chains *chains, Error *err) {
    return buffer_read(chains->tunings, 0, sizeof *tuning, tuning, err);
}

// It shrinks as these powers of the dimension.
float tuning_normal_step(const Plan *plan) {
    double root = sqrt((double)plan->space.dimension);
    return (float)(plan->move->uses_gradient ? 1 / sqrt(root) : 2.38 / root);
}

void tuning_unsettle(simrun_tuning *tuning) {
    tuning->settling.log_step = tuning->settling.log_length = 0;
    tuning->settling.count = 0;
}

void tuning_freeze(simrun_tuning *tuning) {
    if (tuning->settling.count > 0) {
        tuning->step_size = (float)exp((double)tuning->settling.log_step);
        tuning->trajectory_length = (float)exp((double)tuning->settling.log_length);
    }
    tuning_unsettle(tuning);
}

// As a checkpoint has it. The doubles have digits to spare, so each float comes back exactly.
typedef struct {
    double target_rejection, log_step, log_length;
    double slope_power; // the square of its size
    size_t updates;
    struct {
        double log_step, log_length, count;
    } settling; // sums
} StoredTuning;

static StoredTuning store(const simrun_tuning *tuning) {
    double count = tuning->settling.count;
    return (StoredTuning){
        tuning->target_rejection,
        log((double)tuning->step_size),
        log((double)tuning->trajectory_length),
        (double)tuning->slope_size * tuning->slope_size,
        tuning->updates,
        {count * tuning->settling.log_step, count * tuning->settling.log_length, count}};
}

static simrun_tuning restore(const StoredTuning *stored) {
    double count = stored->settling.count;
    return (simrun_tuning){.step_size = (float)exp(stored->log_step),
                           .trajectory_length = (float)exp(stored->log_length),
                           .target_rejection = (float)stored->target_rejection,
                           .slope_size = (float)sqrt(stored->slope_power),
                           .updates = (unsigned)stored->updates,
                           .settling = {(float)(stored->settling.log_step / fmax(count, 1)),
                                        (float)(stored->settling.log_length / fmax(count, 1)),
                                        (unsigned)count}};
}

bool tuning_keep(simrun_tuning *tuning, Snapshot *snapshot, Error *err) {
    StoredTuning stored = store(tuning);
    TRY(KEEP(snapshot, "target_rejection", stored.target_rejection, err) &&
        KEEP(snapshot, "log_step", stored.log_step, err) &&
        KEEP(snapshot, "log_length", stored.log_length, err) &&
        KEEP(snapshot, "slope_power", stored.slope_power, err) &&
        KEEP(snapshot, "updates", stored.updates, err) &&
        KEEP(snapshot, "settling", stored.settling, err));
    if (snapshot->is_loading)
        *tuning = restore(&stored);
    return true;
}
