// What is believed about the mean and covariance of a normal distribution in D dimensions:
// covariance ~ InverseWishart(degrees, scatter), and mean ~ Normal(centre, covariance / weight).
// Only the lower triangle of `scatter` is used.
#pragma once

typedef struct {
    real weight, degrees, centre[D], scatter[D][D];
} Belief;

Belief prior_belief(real weight, real degrees, real scale) {
    Belief belief = {weight, degrees};
    for (int i = 0; i < D; i++)
        belief.scatter[i][i] = scale;
    return belief;
}

// A `sign` of 1 adds the observation, and -1 takes it out again.
Belief updated_belief(Belief belief, global const real *y, int sign) {
    real offset[D], weight = belief.weight + sign;
    for (int i = 0; i < D; i++) {
        offset[i] = y[i] - belief.centre[i];
        belief.centre[i] += sign * offset[i] / weight;
    }
    rank_k_update(belief.scatter, sign * belief.weight / weight, offset, D, 1);
    belief.weight = weight;
    belief.degrees += sign;
    return belief;
}

// The next observation follows a multivariate t distribution.
real predictive_lpdf(global const real *y, Belief belief) {
    real offset[D], shrinkage = belief.weight / (belief.weight + 1), power = belief.degrees + 1;
    real lp = lgamma(power / 2) - lgamma((power - D) / 2) + D * log(shrinkage / M_PI) / 2;
    cholesky_decompose(belief.scatter, D);
    for (int i = 0; i < D; i++) {
        offset[i] = y[i] - belief.centre[i];
        lp -= log(belief.scatter[i][i]);
    }
    mdivide_left_tri_low(belief.scatter, offset, D);
    return lp - power / 2 * log1p(shrinkage * dot_product(offset, offset, D));
}

// Draws a mean, and the Cholesky factor of a covariance, by Bartlett's decomposition.
void draw_normal(Rng *rng, shared real *mean, shared real (*factor)[D], Belief belief) {
    real bartlett[D][D], noise[D];
    cholesky_decompose(belief.scatter, D);
    for (int i = 0; i < D; i++) {
        for (int j = 0; j < i; j++)
            bartlett[i][j] = rng_normal(rng);
        bartlett[i][i] = sqrt(rng_gamma(rng, (belief.degrees - D + 1 + i) / 2, 0.5));
        noise[i] = rng_normal(rng) / sqrt(belief.weight);
    }
    for (int i = 0; i < D; i++) {
        for (int j = 0; j < D; j++)
            factor[i][j] = j <= i ? belief.scatter[i][j] : 0;
        mdivide_right_tri_low(factor[i], bartlett, D);
        mean[i] = belief.centre[i] + dot_product(factor[i], noise, D);
    }
}
