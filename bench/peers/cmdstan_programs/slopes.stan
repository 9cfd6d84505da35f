// The posterior of bench/models/slopes.cl.
data {
  int<lower=1> N, GROUPS;
  array[N] int<lower=1, upper=GROUPS> group;
  vector[N] x, y;
}
parameters {
  real mean_intercept, mean_slope;
  real<lower=0> sd_intercept, sd_slope, noise;
  vector[GROUPS] z_intercept, z_slope;
}
model {
  vector[GROUPS] intercept = mean_intercept + sd_intercept * z_intercept;
  vector[GROUPS] slope = mean_slope + sd_slope * z_slope;
  [mean_intercept, mean_slope] ~ normal(0, 5);
  [sd_intercept, sd_slope, noise] ~ std_normal();
  z_intercept ~ std_normal();
  z_slope ~ std_normal();
  y ~ normal(intercept[group] + slope[group] .* x, noise);
}
