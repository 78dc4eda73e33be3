// A logistic dose-response curve, and the dose at which half of the subjects respond.
data {
  int<lower=1> N;
  vector[N] log_dose;
  array[N] int<lower=0> subjects, responders;
}
parameters {
  real intercept, slope;
}
model {
  intercept ~ normal(0, 5);
  slope ~ normal(0, 5);
  responders ~ binomial_logit(subjects, intercept + slope * log_dose);
}
generated quantities {
  real median_dose = exp(-intercept / slope);
}
