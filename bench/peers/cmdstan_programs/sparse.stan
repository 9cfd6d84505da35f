// The posterior of bench/models/sparse.cl.
data {
  int<lower=1> N, K;
  matrix[N, K] X;
  array[N] int<lower=0, upper=1> y;
  real<lower=0> expected_scale;
}
parameters {
  real intercept;
  real<lower=0> global_scale, slab_variance;
  vector<lower=0>[K] local_scale;
  vector[K] z;
}
model {
  vector[K] scale = global_scale * local_scale;
  intercept ~ normal(0, 5);
  slab_variance ~ inv_gamma(4, 8);
  global_scale ~ cauchy(0, expected_scale);
  local_scale ~ cauchy(0, 1);
  z ~ std_normal();
  y ~ bernoulli_logit_glm(X, intercept, z .* scale ./ sqrt(1 + square(scale) / slab_variance));
}
