#include "data/rounding.h"

#include <math.h>

#include "base/log.h"

static const double TOLERATED_SHARE = 0.01;

// Values this close, relative to their mean, are one number with the noise of double arithmetic.
static const double DOUBLE_NOISE = 1e-14;

void rounding_add(Rounding *rounding, double exact) {
    double deviation = exact - rounding->mean, error = exact - (float)exact;
    rounding->count++;
    rounding->mean += deviation / rounding->count;
    rounding->squared_deviations += deviation * (exact - rounding->mean);
    rounding->squared_errors += error * error;
}

void rounding_warn(const Rounding *rounding, const Field *field) {
    if (rounding->count < 2)
        return;
    double spread = sqrt(rounding->squared_deviations / rounding->count);
    double error = sqrt(rounding->squared_errors / rounding->count);
    if (spread > DOUBLE_NOISE * fabs(rounding->mean) && error > TOLERATED_SHARE * spread)
        log_warning(field->origin,
                    "single precision rounds the values of %s by about %.2g, and their standard "
                    "deviation is only %.2g; centre them in the data, or set precision = double "
                    "under [device]",
                    field->name, error, spread);
}
