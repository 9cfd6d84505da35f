// The standard normal's quantile, in double. The host and the device both read this file.
#ifndef SIMRUN_NORMAL_QUANTILE_H
#define SIMRUN_NORMAL_QUANTILE_H

#define SIMRUN_NORMAL_TAIL 0.02425

// Acklam's rational approximations: one for the centre, one for the tails.
static inline double simrun_central_quantile(double p) {
    double q = p - 0.5, r = q * q;
    double above = ((((-39.69683028665376 * r + 220.9460984245205) * r - 275.9285104469687) * r +
                     138.3577518672690) *
                        r -
                    30.66479806614716) *
                       r +
                   2.506628277459239;
    double below = ((((-54.47609879822406 * r + 161.5858368580409) * r - 155.6989798598866) * r +
                     66.80131188771972) *
                        r -
                    13.28068155288572) *
                       r +
                   1;
    return q * above / below;
}

static inline double simrun_lower_tail_quantile(double p) {
    double q = sqrt(-2 * log(p));
    double above =
        ((((-0.007784894002430293 * q - 0.3223964580411365) * q - 2.400758277161838) * q -
          2.549732539343734) *
             q +
         4.374664141464968) *
            q +
        2.938163982698783;
    double below = (((0.007784695709041462 * q + 0.3224671290700398) * q + 2.445134137142996) * q +
                    3.754408661907416) *
                       q +
                   1;
    return above / below;
}

static inline double simrun_normal_quantile(double p) {
    if (p < SIMRUN_NORMAL_TAIL)
        return simrun_lower_tail_quantile(p);
    return p > 1 - SIMRUN_NORMAL_TAIL ? -simrun_lower_tail_quantile(1 - p)
                                      : simrun_central_quantile(p);
}

#endif
