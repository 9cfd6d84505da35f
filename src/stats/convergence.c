#include "stats/convergence.h"

#include <math.h>

#include "stats/normal.h"

// With fewer, variances across chains are too noisy for the tests that compare them.
enum { MANY_CHAINS = 64 };

// A discrete quantity may well change in no chain over fewer draws than this.
enum { LONG_STANDSTILL = 50 };

// Draws. From here on, a high R-hat means slow mixing and not a choice of short chains.
enum { LONG_CHAIN = 500 };

static double critical_score(Evidence evidence) {
    return -normal_quantile(evidence.false_alarms);
}

static double sd_of(Evidence evidence) {
    return moments_sd(evidence.moments, evidence.shape);
}

static bool has_many_quarters(RunShape shape) {
    return shape.chains >= MANY_CHAINS && shape.draws >= QUARTERS;
}

bool is_judged_by_superchains(RunShape shape) {
    return shape.chains >= MANY_CHAINS && has_superchains(shape);
}

// At stationarity R-hat is about 1 + 1 / (ESS per chain). A large R-hat beside a large bulk ESS
// comes from chains that differ in scale, which no test of their means can see.
double test_rhat(Evidence evidence) {
    const RankFigures *figures = evidence.figures;
    if (!is_judged_by_superchains(evidence.shape))
        return figures->rhat > RHAT_LIMIT ? figures->rhat : 0;
    double ess_per_chain =
        fmin(figures->ess_bulk / (double)evidence.shape.chains, (double)evidence.shape.draws);
    bool is_long = ess_per_chain >= 100 || evidence.shape.draws >= LONG_CHAIN;
    return is_long && figures->rhat > 1.05 ? figures->rhat : 0;
}

// A handful of draws per chain is a choice, and leaves all the judging to nested R-hat.
double test_exploration(Evidence evidence) {
    double rhat = evidence.figures->rhat;
    return is_judged_by_superchains(evidence.shape) && evidence.shape.draws >= 20 && rhat > 2 ? rhat
                                                                                              : 0;
}

// Paulson's normal approximation to a ratio of variances with these degrees of freedom.
static double variance_ratio_score(double ratio, double above, double below) {
    double a = 2 / (9 * above), b = 2 / (9 * below), root = cbrt(ratio);
    return ((1 - b) * root - (1 - a)) / sqrt(a + b * root * root);
}

// A one-way analysis of variance of the chains' means. The excess must be beyond chance, and lift
// nested R-hat by 0.001.
double test_nested_rhat(Evidence evidence) {
    NestedVariances variances = nested_variances(evidence.moments, evidence.shape);
    double superchains = evidence.moments->superchain_means.count;
    double siblings = (double)evidence.shape.chains_per_superchain;
    double score = variance_ratio_score(variances.between / variances.expected, superchains - 1,
                                        superchains * (siblings - 1));
    bool beyond_chance = variances.expected == 0 || score > critical_score(evidence);
    bool matters = variances.between - variances.expected > 0.002 * variances.within;
    return beyond_chance && matters ? nested_rhat(evidence.moments, evidence.shape) : 0;
}

// By how many standard errors the mean span falls short of `factor` times the mean step. The error
// comes from the chains themselves, so one chain's trip into a heavy tail proves nothing.
static double span_shortfall(const Moments *moments, double factor) {
    Spread spans = moments->spans, steps = moments->steps;
    double cross = moments->span_step_products - spans.count * spans.mean * steps.mean;
    double squares = spans.squares - 2 * factor * cross + factor * factor * steps.squares;
    return (factor * steps.mean - spans.mean) * spans.count / sqrt(fmax(squares, 0));
}

// Let r1 and r3 be the correlations across chains of quarter means one and three apart. Chains
// that forget at a steady rate, however slow, have r3 <= r1^3, and so spans at least
// 1 + r1 + r1^2 times their steps. Chains held apart have r3 = r1.
double test_separation(Evidence evidence) {
    if (!has_many_quarters(evidence.shape))
        return 0;
    const Moments *moments = evidence.moments;
    double variance = spread_variance(moments->quarter_means), sd = sd_of(evidence);
    double r1 = 1 - moments->steps.mean / (2 * variance);
    double r3 = 1 - moments->spans.mean / (2 * variance);
    double share = fmin(r3 * variance / (sd * sd), 1);
    // A slow part beside a fast one also bends the decay, so ask for more of a plateau unless the
    // slow part is nearly everything.
    bool lasting = r3 > 0 && r1 - r3 <= (r3 > 0.9 ? 0.75 : 0.25) * (r1 - r1 * r1 * r1);
    bool beyond_chance = moments->steps.mean == 0
                             ? evidence.shape.draws >= LONG_STANDSTILL
                             : span_shortfall(moments, 1 + r1 + r1 * r1) > critical_score(evidence);
    return lasting && beyond_chance && share > RHAT_LIMIT * RHAT_LIMIT - 1 ? share : 0;
}

double test_drift(Evidence evidence) {
    if (!has_many_quarters(evidence.shape))
        return 0;
    Spread drifts = evidence.moments->drifts;
    double drift = fabs(drifts.mean), error = sqrt(spread_variance(drifts) / drifts.count);
    double size = drift / sd_of(evidence);
    return drift > critical_score(evidence) * error && size > 0.05 ? size : 0;
}

// Rejections come in runs, so only one step in four counts as a fresh chance to move.
double test_frozen_chains(Evidence evidence) {
    const Moments *moments = evidence.moments;
    double chains = (double)evidence.shape.chains, steps = (double)(evidence.shape.draws - 1);
    double frozen = (double)moments->frozen_chains;
    if (frozen == 0 || frozen == chains || moments->non_finite)
        return 0;
    double staying = 1 - (double)moments->moves / ((chains - frozen) * steps + 1);
    return chains * pow(staying, steps / 4) < evidence.false_alarms ? frozen : 0;
}

// Only where a quarter is long enough for most chains to average out.
double test_stray_chain(Evidence evidence) {
    if (!has_many_quarters(evidence.shape))
        return 0;
    const Moments *moments = evidence.moments;
    double mean = moments->chain_means.mean, sd = sd_of(evidence);
    double distance = fmax(moments->highest_floor - mean, mean - moments->lowest_ceiling);
    double usual = sqrt(spread_variance(moments->quarter_means));
    return usual < sd / 2 && distance > fmax(sd, 8 * usual) ? distance / sd : 0;
}
