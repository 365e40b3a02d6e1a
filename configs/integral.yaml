# One integral both ways: that of x exp(-x) from 0 to 5, which is 1 - 6 exp(-5).
# `integral` averages f / p, so draws whose density p follows f give a smaller error.
# Known: plain = 0.959572318005
# Known: shaped = 0.959572318005
variables:
  u: uniform(0, 5)
  x: truncated(gamma(2, scale=1.1), upper=5)
estimates:
  plain: integral(u * exp(-u))
  shaped: integral(x * exp(-x))
