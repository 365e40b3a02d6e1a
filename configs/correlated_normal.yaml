# A normal law in 50 dimensions with correlations 0.9^|i - j|, given only as a density. Warm-up
# learns its covariance, after which most moves are nearly independent draws.
# Known: first_variance = 1
# Known: neighbours = 0.9
# Known: ten_apart = 0.3486784401
constants:
  rho: 0.9
method: metropolis
variables:
  x:
    target: log_pdf(-x[1]^2 / 2 - sum((x[2:50] - rho * x[1:49])^2) / (2 * (1 - rho^2)))
    size: 50
estimates:
  first_variance: variance(x[1])
  neighbours: correlation(x[25], x[26])
  ten_apart: correlation(x[20], x[30])
