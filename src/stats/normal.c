#include "stats/normal.h"

#include <math.h>

// After math.h, which it needs.
#include <common/normal_quantile.h>

#include "stats/lanes.h"

double normal_quantile(double p) {
    return simrun_normal_quantile(p);
}

// The centre's formula is applied to all, in vectors. The few in the tails are listed without a
// branch, since the processor could not predict one.
IN_OCTETS void normal_quantiles(const double *restrict p, double *restrict quantiles,
                                size_t count) {
    enum { STRETCH = 256 };
    for (size_t i = 0; i < count; i++)
        quantiles[i] = simrun_central_quantile(p[i]);
    for (size_t i = 0; i < count;) {
        size_t tails[STRETCH] = {0}, found = 0;
        for (size_t end = count - i > STRETCH ? i + STRETCH : count; i < end; i++) {
            tails[found] = i;
            found += (p[i] < SIMRUN_NORMAL_TAIL) | (p[i] > 1 - SIMRUN_NORMAL_TAIL);
        }
        for (size_t k = 0; k < found; k++) {
            double own = p[tails[k]];
            quantiles[tails[k]] =
                copysign(simrun_lower_tail_quantile(own < 1 - own ? own : 1 - own), own - 0.5);
        }
    }
}

double normal_cdf(double z) {
    return erfc(-z / M_SQRT2) / 2;
}
