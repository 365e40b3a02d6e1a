# The integral of exp(-|u|^2) over the unit cube in five dimensions.
method: sobol
variables:
  u:
    target: uniform(0, 1)
    size: 5
stop: {relative_error: 1e-6}
estimates:
  volume: integral(exp(-sum(u^2)))
