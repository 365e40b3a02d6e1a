# Known: first = 0.716192, 0.179048, 0.023676, 0.007162, 0.000072, 0.000072, 0.000072, 0.000072
# Known: total = 0.787144, 0.242198, 0.034317, 0.010460, 0.000105, 0.000105, 0.000105, 0.000105
method: sobol
constants:
  a: [0, 1, 4.5, 9, 99, 99, 99, 99]
variables:
  x: {target: "uniform(0, 1)", size: 8}
  y: prod((abs(4 * x - 2) + a) / (1 + a))
stop: {absolute_error: 0.001}
estimates:
  first: sensitivity(y)
  total: total_sensitivity(y)
