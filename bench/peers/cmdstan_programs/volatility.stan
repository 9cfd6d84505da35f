// The posterior of bench/models/volatility.cl.
data {
  int<lower=1> DAYS;
  vector[DAYS] returns;
}
transformed data {
  vector[DAYS] squares = square(returns);
}
parameters {
  real level;
  real<lower=-1, upper=1> persistence;
  real<lower=0> sd_shock;
  vector[DAYS] shock;
}
model {
  vector[DAYS] deviation = sd_shock * shock;
  deviation[1] /= sqrt(1 - square(persistence));
  for (t in 2 : DAYS) {
    deviation[t] += persistence * deviation[t - 1];
  }
  level ~ normal(0, 5);
  sd_shock ~ std_normal();
  shock ~ std_normal();
  target += -0.5 * (DAYS * level + sum(deviation) + exp(-level) * dot_product(squares, exp(-deviation)));
}
