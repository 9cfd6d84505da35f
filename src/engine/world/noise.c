#include "engine/world/noise.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/ranking.h"

enum {
    MOST_GENOMES = 64,
    TYPICAL_OF = 7,       // trials, whose median is a genome's typical score
    FEWEST_COMPARED = 24, // trials; fewer normal ones may look skewed
    QUIET_TRIALS = 800,   // without any variation, after which there is taken to be none
};

static const double TOLERANCE = 0.01, MEMORY = 31.0 / 32;

// The squared skewness of an event with a chance of 15%.
static const double RARE = 4;

static double typical_score(const Scores *scores, size_t genome) {
    double sorted[TYPICAL_OF];
    size_t count = 0;
    for (size_t trial = 0; trial < scores->trials && count < TYPICAL_OF; trial++) {
        if (scores->is_void[trial])
            continue;
        double score = scores_fitness(scores, genome, trial);
        size_t place = count++;
        for (; place > 0 && ranks_above(sorted[place - 1], score); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = score;
    }
    return count ? sorted[count / 2] : NAN;
}

typedef struct {
    double size, second, third, largest;
} Cumulants;

// By Fisher's k-statistics. Deviations are taken from one of the scores first, so that equal scores
// give exactly 0.
static Cumulants cumulants_of(const Scores *scores, size_t genome, double typical) {
    double n = (double)(scores->trials - scores->voids), shift = 0;
    Cumulants sums = {0};
    for (size_t trial = 0; trial < scores->trials; trial++)
        shift += scores->is_void[trial] ? 0 : scores_fitness(scores, genome, trial) - typical;
    shift /= n;
    for (size_t trial = 0; trial < scores->trials; trial++) {
        if (scores->is_void[trial])
            continue;
        double score = scores_fitness(scores, genome, trial), deviation = score - typical - shift;
        sums.size += fabs(score);
        sums.second += deviation * deviation;
        sums.third += deviation * deviation * deviation;
        sums.largest = fabs(deviation) > sums.largest ? fabs(deviation) : sums.largest;
    }
    return (Cumulants){sums.size / n, n > 1 ? sums.second / (n - 1) : 0,
                       n > 2 ? n * sums.third / ((n - 1) * (n - 2)) : 0, sums.largest};
}

// Evenly spaced genomes, ranked by their typical scores.
static size_t rank_sample(Noise *noise, const Scores *scores, Ranked *sample) {
    size_t count = min_size(scores->genomes, MOST_GENOMES);
    for (size_t i = 0; i < count; i++) {
        size_t genome = i * scores->genomes / count;
        double typical = typical_score(scores, genome);
        sample[i] = (Ranked){typical, genome};
        if (!isfinite(typical))
            continue;
        noise->lowest = noise->has_range ? fmin(noise->lowest, typical) : typical;
        noise->highest = noise->has_range ? fmax(noise->highest, typical) : typical;
        noise->has_range = true;
    }
    ranking_sort(sample, count);
    return count;
}

// Only the half that usually wins counts, since selection does not follow the others.
void noise_observe(Noise *noise, const Scores *scores) {
    Ranked sample[MOST_GENOMES];
    size_t count = rank_sample(noise, scores, sample), trials = scores->trials - scores->voids;
    Cumulants sums = {0};
    double genomes = 0;
    for (size_t i = 0; i < count; i++) {
        Cumulants own = cumulants_of(scores, sample[i].index, sample[i].score);
        noise->has_varied |= own.largest > 0;
        if (2 * i >= count || !isfinite(own.third + own.second + own.size))
            continue;
        sums = (Cumulants){sums.size + own.size, sums.second + own.second, sums.third + own.third,
                           fmax(sums.largest, own.largest)};
        genomes++;
    }
    noise->largest = fmax(noise->largest, sums.largest);
    noise->compared += trials > 1 ? trials : 0;
    double own_size = sums.size / genomes;
    double size = noise->last_size > 0 ? fmin(own_size, noise->last_size) : own_size;
    double second = sums.second / genomes / size / size;
    double third = sums.third / genomes / size / size / size;
    if (trials < 3 || !isfinite(second + third))
        return;
    noise->last_size = own_size;
    noise->size = size;
    noise->weight = MEMORY * noise->weight + (double)trials;
    noise->second = MEMORY * noise->second + (double)trials * second;
    noise->third = MEMORY * noise->third + (double)trials * third;
}

// A share of the fitness's own size, or of its range if that is less, as it is when all scores are
// near 1,000.
double noise_tolerance(const Noise *noise, double size) {
    double range = noise->highest - noise->lowest;
    return TOLERANCE * (range > 0 ? fmin(range, size) : size);
}

static double variance_of(const Noise *noise) {
    return noise->second / noise->weight * noise->size * noise->size;
}

double noise_rare_event(const Noise *noise) {
    if (noise->compared < FEWEST_COMPARED || noise->second == 0)
        return 0;
    double event = fabs(noise->third) / noise->second * noise->size;
    return event * event >= RARE * variance_of(noise) ? event : 0;
}

// Where all genomes usually tie, as under a sparse reward, ranks have only the mean to follow.
double noise_trials_needed(const Noise *noise) {
    double event = noise_rare_event(noise), tolerance = noise_tolerance(noise, noise->size);
    bool matters = event > 0 && variance_of(noise) / event > tolerance;
    return matters && noise->highest > noise->lowest ? event / (6 * tolerance) : 0;
}

bool noise_is_unknown(const Noise *noise) {
    return !noise->has_varied && noise->compared < QUIET_TRIALS;
}
