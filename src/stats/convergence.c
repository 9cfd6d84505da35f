#include "stats/convergence.h"

#include <math.h>

#include "stats/normal.h"

// With fewer, variances across chains are too noisy for the tests that compare them.
enum { MANY_CHAINS = 64 };

// A discrete quantity may well change in no chain over fewer draws than this.
enum { LONG_STANDSTILL = 50 };

enum { TINY_ESS = 100, SMALL_ESS = 400 };

// For many chains, which other tests judge too: when they are long, when they are short, and when
// their bulk mixes well.
static const double LONG_RHAT_LIMIT = 1.02, SHORT_RHAT_LIMIT = 1.1, MIXED_RHAT_LIMIT = 1.05;
static const double HIGHEST_RHAT = 1.2; // whatever the allowance for chance

// In transitions. A longer autocorrelation time is no excuse for a high R-hat.
static const double USUAL_MEMORY = 25;

// The chance allowed to a test of faulting one quantity of a run that has converged.
static double false_alarms(Evidence evidence) {
    return 1e-4 / (double)evidence.quantities;
}

static double critical_score(Evidence evidence) {
    return -normal_quantile(false_alarms(evidence));
}

// How many standard errors out the worst of the quantities typically lies, by chance alone.
static double score_of_worst(Evidence evidence) {
    return -normal_quantile(0.5 / (double)evidence.quantities);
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

// The chains of a positive parameter soon meet the largest double, and mix well below it.
double test_runaway(Evidence evidence) {
    double sd = sd_of(evidence), far = fmax(-evidence.figures->q5, evidence.figures->q95);
    if (far > 1e250 && isfinite(far))
        return log10(far);
    return sd > 1e6 && evidence.figures->rhat > 1.5 ? log10(sd) : 0;
}

// At stationarity R-hat^2 is about 1 + the autocorrelation time over the length of half a chain.
// A large R-hat beside a large bulk ESS comes from chains that differ in scale.
static double rhat_limit(Evidence evidence) {
    RunShape shape = evidence.shape;
    if (!is_judged_by_superchains(shape))
        return RHAT_LIMIT;
    double ess_per_chain =
        fmin(evidence.figures->ess_bulk / (double)shape.chains, (double)shape.draws);
    double usual = sqrt(1 + 2 * USUAL_MEMORY / (double)evidence.transitions);
    return fmin(fmax(usual, LONG_RHAT_LIMIT),
                ess_per_chain >= 100 ? MIXED_RHAT_LIMIT : SHORT_RHAT_LIMIT);
}

// R-hat^2 is 1 - 1/n plus a variance between half chains, which varies as a chi-squared. The limit
// rises to what the worst quantity would show if all were at it, by Wilson and Hilferty's formula.
double test_rhat(Evidence evidence) {
    double rhat = evidence.figures->rhat, limit = rhat_limit(evidence);
    double base = 1 - 2 / (double)evidence.shape.draws;
    double a = 2 / (9 * (2 * (double)evidence.shape.chains - 1));
    double chance = pow(fmax(1 - a + score_of_worst(evidence) * sqrt(a), 1), 3);
    return rhat > fmin(sqrt(base + (limit * limit - base) * chance), HIGHEST_RHAT) ? rhat : 0;
}

double test_regions(Evidence evidence) {
    return evidence.figures->rhat > HIGHEST_RHAT ? evidence.figures->rhat : 0;
}

// An estimated ESS has a relative variance of about 12 / ESS.
static double test_ess(Evidence evidence, double limit) {
    double ess = fmin(evidence.figures->ess_bulk, evidence.figures->ess_tail);
    return ess < limit * exp(-score_of_worst(evidence) * sqrt(12 / limit)) ? ess : 0;
}

double test_tiny_ess(Evidence evidence) {
    return test_ess(evidence, TINY_ESS);
}

double test_small_ess(Evidence evidence) {
    return test_ess(evidence, SMALL_ESS);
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

// A chain has settled if its quarters agree far better than its draws do. If most have, and a few
// jump, the squared steps between quarters vary far more than the chi-squared of steady mixing.
double test_separate_regions(Evidence evidence) {
    const Moments *moments = evidence.moments;
    double draws = (double)(evidence.shape.chains * evidence.shape.draws);
    double within = moments->within_squares / draws, steps = moments->steps.mean;
    double between = moments->chain_means.squares / moments->chain_means.count;
    bool all_stay = steps < 0.2 * within && between > 10 * steps;
    bool few_jump = spread_variance(moments->steps) > 3 * steps * steps && between > within;
    return evidence.shape.draws >= LONG_STANDSTILL && (all_stay || few_jump)
               ? test_regions(evidence)
               : 0;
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
    return chains * pow(staying, steps / 4) < false_alarms(evidence) ? frozen : 0;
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
