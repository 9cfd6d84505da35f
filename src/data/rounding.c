#include "data/rounding.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"

// The errors' root mean square, as shares of the values' standard deviation.
static const double UNNOTICED_SHARE = 0.001, TOLERATED_SHARE = 0.01;

// Values this close, relative to their mean, are one number with the noise of double arithmetic.
static const double DOUBLE_NOISE = 1e-14;

// A whole number with more digits than a float keeps is a count, a date or a time, in which every
// digit matters. One with fewer, such as 2.1e11, is a measurement.
static bool is_altered(double exact) {
    double size = fabs(exact);
    if (size < FLT_MIN)
        return size > 0;
    if (size < 0x1p24 || size >= 0x1p53 || exact == (float)exact || exact != floor(exact))
        return false;
    char digits[32];
    snprintf(digits, sizeof digits, "%.*g", FLT_DIG, exact);
    return strtod(digits, NULL) != exact;
}

void rounding_add(Rounding *rounding, double exact) {
    double deviation = exact - rounding->mean, error = exact - (float)exact;
    rounding->count++;
    rounding->mean += deviation / rounding->count;
    rounding->squared_deviations += deviation * (exact - rounding->mean);
    rounding->squared_errors += error * error;
    if (rounding->altered == 0 && is_altered(exact))
        rounding->altered = exact;
}

static double spread_of(const Rounding *rounding) {
    return sqrt(rounding->squared_deviations / rounding->count);
}

static double error_of(const Rounding *rounding) {
    return sqrt(rounding->squared_errors / rounding->count);
}

static bool loses(const Rounding *rounding, double share) {
    return rounding->count >= 2 && spread_of(rounding) > DOUBLE_NOISE * fabs(rounding->mean) &&
           error_of(rounding) > share * spread_of(rounding);
}

bool rounding_describe(Arena *arena, const Rounding *rounding, const Field *field,
                       const char **loss, Error *err) {
    if (*loss)
        return true;
    if (rounding->altered != 0)
        return (*loss = arena_printf(arena, err, "single cannot hold %.16g, which is in %s",
                                     rounding->altered, field->name));
    return !loses(rounding, UNNOTICED_SHARE) ||
           (*loss = arena_printf(arena, err,
                                 "single rounds the values of %s by about %.2g, and their standard "
                                 "deviation is only %.2g",
                                 field->name, error_of(rounding), spread_of(rounding)));
}

void rounding_warn(const Rounding *rounding, const Field *field) {
    if (loses(rounding, TOLERATED_SHARE))
        log_warning(field->origin,
                    "single precision rounds the values of %s by about %.2g, and their standard "
                    "deviation is only %.2g; leave [device] precision at auto",
                    field->name, error_of(rounding), spread_of(rounding));
}
