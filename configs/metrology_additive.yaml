# The additive model of JCGM 101:2008, 9.2.3: four rectangular inputs, each of standard
# uncertainty 1. Their sum is not normal, so its 95% interval is narrower than 1.96 u = 3.92.
# The ends are +-2 sqrt(3) (2 - (3/5)^(1/4)).
# Known: u = 2
# Known: coverage[1] = -3.87940674135
# Known: coverage[2] = 3.87940674135
variables:
  inputs:
    target: uniform(-sqrt(3), sqrt(3))
    size: 4
  y: sum(inputs)
estimates:
  u: sd(y)
  coverage: interval(y, 0.95)
