// An option on one asset, for any model of its price. A model moves x, the log of the price over
// the spot, and shows every step to `observe`.

typedef struct {
    real strike LOWER(0);
    real maturity LOWER(0); // years
    bool put DEFAULT(0);
    bool digital DEFAULT(0);   // pays 1 if it ends in the money
    bool asian DEFAULT(0);     // settles on the average of the prices at the steps' ends
    bool geometric DEFAULT(0); // that average is geometric

    // Barriers, watched continuously. Touching one ends the option or, with knock_in, starts it.
    real lower LOWER(0) DEFAULT(0);
    real upper LOWER(0) DEFAULT(INFINITY);
    bool knock_in DEFAULT(0);
} Option;

typedef struct {
    real price;
} Outcome;

typedef struct {
    real lower, upper; // the barriers' x
    real untouched;    // the chance that no barrier has been touched, given the steps' ends
    real total;        // for the average
} Path;

bool has_barrier(Option option) {
    return option.lower > 0 || option.upper < INFINITY;
}

bool depends_on_path(Option option) {
    return option.asian || has_barrier(option);
}

Path start_path(Option option, real spot) {
    return (Path){log(option.lower / spot), log(option.upper / spot), .untouched = 1};
}

// A Brownian bridge whose ends lie a and b short of a barrier touches it with this chance.
real chance_to_touch(real a, real b, real variance) {
    return exp(-2 * a * b / variance);
}

// The chance that it stays between both barriers, by the method of images. A path that touches both
// is taken away twice, so the reflections beyond each barrier put that right, until they are below
// exp(-40).
real chance_to_miss(Path path, real from, real to, real variance) {
    real width = path.upper - path.lower, rise = to - from;
    real above = from - path.lower, below = path.upper - from;
    if (fmin(from, to) <= path.lower || fmax(from, to) >= path.upper ||
        variance > 10 * width * width)
        return 0;
    real chance = 1 - chance_to_touch(above, to - path.lower, variance) -
                  chance_to_touch(below, path.upper - to, variance);
    for (real far = width; far * (far - fabs(rise)) < 20 * variance; far += width)
        chance += chance_to_touch(far, far + rise, variance) +
                  chance_to_touch(far, far - rise, variance) -
                  chance_to_touch(far + above, far + above + rise, variance) -
                  chance_to_touch(far + below, far + below - rise, variance);
    return fmax(chance, 0);
}

// `variance` is that of this step.
void observe(Path *path, Option option, real from, real to, real variance) {
    if (has_barrier(option))
        path->untouched *= chance_to_miss(*path, from, to, variance);
    if (option.asian)
        path->total += option.geometric ? to : exp(to);
}

// The expected payment at maturity, given the steps' ends.
real payoff(Option option, Path path, real spot, real x, int steps) {
    real average = option.geometric ? exp(path.total / steps) : path.total / steps;
    real price = spot * (option.asian ? average : exp(x));
    real gain = option.put ? option.strike - price : price - option.strike;
    real payment = gain <= 0 ? 0 : option.digital ? 1 : gain;
    return payment * (option.knock_in ? 1 - path.untouched : path.untouched);
}
