# Rejection from a density that is known only up to a constant, with k found by the sampler; and a
# count whose rate depends on it. The answers are by quadrature.
# Known: spread = 0.8273419551
# Known: tail = 0.01250571551
variables:
  x:
    target: pdf(exp(-x^2 / 2) * (sin(6 * x)^2 + 3 * cos(x)^2 * sin(4 * x)^2 + 1))
    sampler: rejection
    proposal: normal(0, 1)
  count: poisson(4 + x^2)
estimates:
  spread: mean(x^2)
  tail: probability(count > 12)
