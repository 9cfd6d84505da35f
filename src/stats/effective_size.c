#include "stats/effective_size.h"

#include <math.h>

// The transform costs about as much as this many lags taken one by one.
enum { DIRECT_LAGS = 200 };

typedef struct {
    Series series;
    Spectrum *spectrum;
    const double *products; // at every lag, once the transform has been needed
    double count;           // values in all
    double within, total;   // variances
} Correlogram;

static double autocorrelation(Correlogram *correlogram, size_t lag) {
    Series series = correlogram->series;
    if (!correlogram->products && lag >= DIRECT_LAGS && series.length > 2 * DIRECT_LAGS)
        correlogram->products = all_lagged_products(series, correlogram->spectrum);
    double products =
        correlogram->products ? correlogram->products[lag] : lagged_products(series, lag);
    return 1 - (correlogram->within - products / correlogram->count) / correlogram->total;
}

// Geyer's initial monotone sequence: autocorrelations are summed in pairs while the pairs stay
// positive, each capped by the one before. The even lag that follows counts once.
static double autocorrelation_time(Correlogram *correlogram) {
    double even = 1, pair = even + autocorrelation(correlogram, 1);
    double sum = 0, cap = INFINITY;
    for (size_t lag = 2; lag + 2 < correlogram->series.length && pair > 0; lag += 2) {
        cap = fmin(cap, pair);
        sum += cap;
        even = autocorrelation(correlogram, lag);
        pair = even + autocorrelation(correlogram, lag + 1);
    }
    return 2 * sum - 1 + (even > 0 || pair >= 0 ? even : 0);
}

double rhat_from_variances(double within, double between, size_t length) {
    return sqrt(between / within + 1 - 1 / (double)length);
}

static Mixing mixing_of(Correlogram correlogram, double squares, double between) {
    double length = (double)correlogram.series.length;
    double count = correlogram.count = length * (double)correlogram.series.chains;
    correlogram.within = squares / count * length / (length - 1);
    correlogram.total = squares / count + between;
    if (correlogram.total == 0)
        return (Mixing){count, NAN};
    return (Mixing){
        .ess = count / fmax(autocorrelation_time(&correlogram), 1 / log10(count)),
        .rhat = rhat_from_variances(correlogram.within, between, correlogram.series.length),
    };
}

Mixing series_mixing(Series series, Spectrum *spectrum) {
    double between = series_centre(series);
    return mixing_of((Correlogram){.series = series, .spectrum = spectrum},
                     lagged_products(series, 0), between);
}

double ess_of_products(const double *products, size_t chains, size_t length, double between) {
    Correlogram correlogram = {.series = {NULL, chains, length}, .products = products};
    return mixing_of(correlogram, products[0], between).ess;
}
