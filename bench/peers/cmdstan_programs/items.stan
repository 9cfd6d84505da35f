// The posterior of bench/models/items.cl.
data {
  int<lower=1> PUPILS, ITEMS;
  array[PUPILS, ITEMS] int<lower=0, upper=1> correct;
}
transformed data {
  array[ITEMS, PUPILS] int by_item;
  for (k in 1 : ITEMS) {
    by_item[k] = correct[ : , k];
  }
}
parameters {
  real mean_difficulty;
  real<lower=0> sd_ability, sd_difficulty, sd_discrimination;
  vector[PUPILS] ability;
  vector[ITEMS] difficulty;
  vector<lower=0>[ITEMS] discrimination;
}
model {
  mean_difficulty ~ normal(0, 5);
  [sd_ability, sd_difficulty] ~ normal(0, 2);
  sd_discrimination ~ std_normal();
  ability ~ normal(0, sd_ability);
  difficulty ~ normal(mean_difficulty, sd_difficulty);
  discrimination ~ lognormal(0, sd_discrimination);
  for (k in 1 : ITEMS) {
    by_item[k] ~ bernoulli_logit(discrimination[k] * (ability - difficulty[k]));
  }
}
