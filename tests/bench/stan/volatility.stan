data {
  int N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0, upper=1> phi;
  real<lower=0> sigma;
  vector[N] z;
}
model {
  vector[N] level = sigma * z;
  for (t in 2:N)
    level[t] += phi * level[t - 1];
  mu ~ normal(0, 10);
  sigma ~ exponential(1);
  z ~ std_normal();
  y ~ normal(0, exp((mu + level) / 2));
}
