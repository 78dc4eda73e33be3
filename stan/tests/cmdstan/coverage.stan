// Every distribution, constraint and kind of statement, for comparison with CmdStan.
functions {
  real huber(real x, real limit) {
    if (abs(x) < limit) {
      return 0.5 * square(x);
    }
    return limit * (abs(x) - 0.5 * limit);
  }
  int factorial(int n) {
    return n <= 1 ? 1 : n * factorial(n - 1);
  }
  real robust_lpdf(vector y, real centre) {
    real total = 0;
    for (item in y) total -= huber(item - centre, 0.8);
    return total + normal_lupdf(centre | 0, 3);
  }
  void shrink_lp(real x) {
    x ~ logistic(0, 2);
  }
}
data {
  int<lower=1> N;
  vector[N] y;
  matrix[N, 2] X;
  array[N] int<lower=0> counts;
  array[N] int<lower=0, upper=1> bits;
  array[N] int<lower=1, upper=3> group;
}
transformed data {
  vector<lower=0>[N] positive = exp(y / 2);
  vector[N] share = inv_logit(y);
  array[N] int trials;
  for (n in 1:N) trials[n] = counts[n] + n % 3;
}
parameters {
  real mu;
  real<lower=0> sigma, shape;
  real<upper=2> capped;
  real<lower=0, upper=1> p;
  real<lower=-p, upper=sigma> between;
  real<offset=mu, multiplier=sigma> scaled;
  vector[2] beta;
  ordered[3] cut;
  positive_ordered[2] rates;
  simplex[3] theta;
  array[2] simplex[2] pairs;
  array[2] row_vector<lower=-3, upper=3>[3] slopes;
}
transformed parameters {
  vector[N] eta = mu + X * beta;
  matrix[2, 3] B = to_matrix(slopes);
  vector<lower=0>[N] h;
  h[1] = 1;
  for (t in 2:N) h[t] = sigma + p * square(y[t - 1] - mu) + theta[1] * h[t - 1];
}
model {
  y ~ normal(eta, sigma);
  y ~ normal(cut[group], sqrt(h));
  beta ~ std_normal();
  y ~ student_t(shape + 1, mu, sigma);
  capped ~ cauchy(mu, sigma);
  positive ~ lognormal(mu, sigma);
  positive ~ exponential(rates[1]);
  positive ~ gamma(shape, rates[2]);
  positive ~ inv_gamma(shape, sigma);
  positive ~ weibull(shape, sigma);
  share ~ beta(shape, rates[2]);
  between ~ uniform(-1 - p, sigma + 1);
  y ~ logistic(scaled, sigma);
  y ~ double_exponential(between, sigma);
  theta ~ dirichlet([shape, 2, rates[1]]');
  pairs ~ dirichlet(rates);
  bits ~ bernoulli(p);
  bits ~ bernoulli(Phi(eta));
  bits ~ bernoulli_logit(eta);
  counts ~ binomial(trials, theta[2]);
  counts ~ binomial_logit(trials, cut[group]);
  counts ~ poisson(rates[2]);
  counts ~ poisson_log(eta);
  counts ~ neg_binomial_2(exp(eta), shape);
  counts ~ neg_binomial_2_log(mu, shape);
  group ~ categorical(theta);
  group ~ categorical_logit(cut);
  y ~ normal_id_glm(X, mu, beta, sigma);
  bits ~ bernoulli_logit_glm(X, cut[group], beta);
  counts ~ binomial_logit_glm(trials, X, mu, beta);
  counts ~ poisson_log_glm(X, mu, beta);
  counts ~ neg_binomial_2_log_glm(X, mu, beta, shape);
  group ~ categorical_logit_glm(X, cut, B);

  sigma ~ normal(mu, 2) T[0, ];
  capped ~ logistic(mu, sigma) T[ , 2];
  p ~ normal(mu, 1) T[0, 1];
  shape ~ cauchy(0, 2.5) T[0, ];
  positive ~ weibull(shape, 2) T[0.1, 9];
  for (n in 1:N) {
    if (counts[n] == 0) continue;
    counts[n] ~ poisson(rates[1]) T[1, ];
  }
  target += lognormal_lcdf(2 | mu, sigma) + exponential_lccdf(positive | rates[1]);
  target += double_exponential_lcdf(y | mu, sigma) + neg_binomial_2_lccdf(2 | rates[2], shape);

  y ~ robust(mu);
  shrink_lp(scaled);
  for (n in 1:N) {
    real penalty;
    target += log_mix(p, normal_lpdf(y[n] | cut[1], sigma), student_t_lpdf(y[n] | 4, cut[3], 1));
    if (y[n] > mu && beta[1] < 5) penalty = tanh(y[n] - mu);
    else if (y[n] > mu - 1) penalty = pow(sigma, p);
    else penalty = log1p(square(mu));
    target += -penalty + (eta[n] > 0 ? 1 : 0.5) / 2;
  }
  {
    vector[N] error = y;
    for (t in 3:N) error[t] = y[t] - 0.4 * p * error[t - 1] + 0.3 * theta[3] * error[t - 2];
    target += -0.5 * dot_self(error) - log_sum_exp(cut) + sum(log(softmax(cut))) + lgamma(sigma);
  }
}
generated quantities {
  array[12] real masses = {
    normal_lpdf(y | eta, sigma), student_t_lpdf(y | shape, mu, sigma), cauchy_lpdf(y | mu, sigma),
    lognormal_lpdf(positive | mu, sigma), gamma_lpdf(positive | shape, sigma),
    beta_lpdf(share | shape, sigma), weibull_lpdf(positive | shape, sigma),
    double_exponential_lpdf(y | mu, sigma), dirichlet_lpdf(theta | exp(cut)),
    binomial_lpmf(counts | trials, p), poisson_log_lpmf(counts | eta),
    neg_binomial_2_lpmf(counts | sigma, shape)
  };
  array[7] real tails = {
    student_t_lcdf(0.3 | shape, mu, sigma), cauchy_lccdf(0.3 | mu, sigma),
    gamma_cdf(1.5 | shape, sigma), inv_gamma_lcdf(1.5 | shape, sigma), beta_lccdf(0.4 | shape, sigma),
    uniform_lcdf(p | -1, 3), binomial_lcdf(3 | 7, p)
  };
  array[8] int ints = {7 %/% 2, -7 %/% 2, -7 % 3, factorial(5), choose(6, 2), size(B), max(counts), !N || 2 > 1};
  row_vector[9] reals = [-2 ^ 2, 2 ^ -1, 2 ^ 3 ^ 0.5, sd(eta), lchoose(5.5, 2), log_diff_exp(3, p), Phi_approx(mu), inv_Phi(p), log10(sigma)];
  matrix[3, 2] reshaped = to_matrix(to_vector(B), 3, 2) + B' .* rep_matrix(theta, 2);
  matrix[2, 4] joined = append_col(B[ : , 2:], diag_pre_multiply(beta, tcrossprod(B)));
  array[2, 2] real picked = to_array_2d(B[{2, 1}, {3, 1}]);
  vector[8] pieces = append_row(append_row(cumulative_sum(tail(y, 3)), rows_dot_self(B)), reverse(segment(sort_desc(eta), 2, 3)));
}
