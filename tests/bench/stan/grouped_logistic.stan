data {
  int N;
  array[N] int group, y;
  vector[N] x;
}
transformed data {
  matrix[N, 1] X = to_matrix(x);
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[1] b;
  vector[120] z;
}
transformed parameters {
  vector[120] a = mu + tau * z;
}
model {
  mu ~ normal(0, 10);
  tau ~ exponential(1);
  b ~ normal(0, 10);
  z ~ std_normal();
  y ~ bernoulli_logit_glm(X, a[group], b);
}
