data {
  int N, K;
  matrix[N, K] X;
  array[N] int y;
}
parameters {
  real a;
  vector[K] b;
}
model {
  a ~ normal(0, 10);
  b ~ std_normal();
  y ~ bernoulli_logit_glm(X, a, b);
}
