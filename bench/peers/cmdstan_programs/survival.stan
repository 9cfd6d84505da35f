data {
  int N;
  vector[N] entry, exit, treated;
  array[N] int died;
}
parameters {
  real<lower=0> shape;
  real log_scale, effect;
}
model {
  vector[N] scale = exp(log_scale + effect * treated);
  shape ~ lognormal(0, 1);
  log_scale ~ normal(1, 2);
  effect ~ normal(0, 1);
  for (i in 1:N)
    target += died[i] ? weibull_lpdf(exit[i] | shape, scale[i])
                      : weibull_lccdf(exit[i] | shape, scale[i]);
  target += -weibull_lccdf(entry | shape, scale);
}
