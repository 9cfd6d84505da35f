// The posterior of bench/models/ratings.cl.
data {
  int<lower=1> N, VIEWERS, FILMS;
  array[N] int<lower=1, upper=VIEWERS> viewer;
  array[N] int<lower=1, upper=FILMS> film;
  vector[N] rating;
}
parameters {
  real average;
  real<lower=0> sd_viewer, sd_film, noise;
  vector[VIEWERS] z_viewer;
  vector[FILMS] z_film;
}
model {
  vector[VIEWERS] generosity = sd_viewer * z_viewer;
  vector[FILMS] quality = average + sd_film * z_film;
  average ~ normal(0, 5);
  [sd_viewer, sd_film, noise] ~ std_normal();
  z_viewer ~ std_normal();
  z_film ~ std_normal();
  rating ~ normal(generosity[viewer] + quality[film], noise);
}
