functions {
  vector kinetics(real t, vector amount, real absorption, real clearance, real saturation,
                  real volume) {
    real absorbed = absorption * amount[1], concentration = amount[2] / volume;
    real limit = clearance * (saturation + 5);
    return [-absorbed, absorbed - limit * concentration / (saturation + concentration)]';
  }
}
data {
  int N;
  array[N] real hour, dose, concentration; // a concentration of 0 is missing
}
parameters {
  real<lower=0> absorption, clearance, saturation, volume, sigma;
}
model {
  vector[2] amount = [0, 0]';
  absorption ~ lognormal(0, 0.4);
  clearance ~ lognormal(1, 0.7);
  saturation ~ lognormal(1.5, 0.5);
  volume ~ lognormal(3.5, 0.5);
  sigma ~ lognormal(-2.3, 0.2);
  for (n in 1:N) {
    if (n > 1)
      amount = ode_rk45(kinetics, amount, hour[n - 1], {hour[n]}, absorption, clearance,
                        saturation, volume)[1];
    if (concentration[n] > 0)
      concentration[n] ~ lognormal(log(amount[2] / volume), sigma);
    amount[1] += dose[n];
  }
}
