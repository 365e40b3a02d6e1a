# Known: first = 0.313905, 0.442411, 0
# Known: total = 0.557589, 0.442411, 0.243684
method: sobol
variables:
  x: {target: "uniform(-pi, pi)", size: 3}
  y: sin(x[1]) + 7 * sin(x[2])^2 + 0.1 * x[3]^4 * sin(x[1])
stop: {absolute_error: 0.001}
estimates:
  first: sensitivity(y)
  total: total_sensitivity(y)
