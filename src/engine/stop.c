#include "engine/stop.h"

#include <math.h>
#include <stdatomic.h>

#include "base/clock.h"

static double started = NAN;
static atomic_int requested;
static atomic_bool saving;

void stop_start_clock(void) {
    started = clock_seconds();
}

double stop_clock_started(void) {
    return started;
}

void stop_request(int signal_number) {
    atomic_compare_exchange_strong(&requested, &(int){0}, signal_number);
}

int stop_requested(void) {
    return requested;
}

void stop_set_saving(bool is_saving) {
    saving = is_saving;
}

bool stop_is_saving(void) {
    return saving;
}
