// A running mean and variance, by Welford's updates. Zeroed, it is empty.
#pragma once

typedef struct {
    double count, mean;
    double squares; // of deviations from the mean
} Spread;

static inline void spread_add(Spread *spread, double value) {
    double deviation = value - spread->mean;
    spread->mean += deviation / ++spread->count;
    spread->squares += deviation * (value - spread->mean);
}

// Unbiased; 0 for fewer than two values.
static inline double spread_variance(Spread spread) {
    return spread.count > 1 ? spread.squares / (spread.count - 1) : 0;
}

static inline double spread_mean_square(Spread spread) {
    return spread.mean * spread.mean + spread.squares / spread.count;
}
