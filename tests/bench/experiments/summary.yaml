# With no estimates, a run gives the mean, sd, quantiles and histogram of each variable.
variables:
  x: normal(0, 1)
