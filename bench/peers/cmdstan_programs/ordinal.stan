data {
  int N, CLINICS, GRADES;
  vector[N] dose;
  array[N] int clinic, relief;
}
parameters {
  real slope;
  sum_to_zero_vector[CLINICS] effect;
  ordered[GRADES - 1] cut;
}
model {
  slope ~ normal(0, 2);
  effect ~ normal(0, 1);
  cut ~ normal(0, 3);
  relief ~ ordered_logistic(slope * dose + effect[clinic], cut);
}
