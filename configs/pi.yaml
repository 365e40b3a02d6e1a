# Pi, from the share of random points in a square that fall in its disc.
# Known: area = 3.14159265359
variables:
  x: uniform(-1, 1)
  y: uniform(-1, 1)
samples: 1e8
estimates:
  area: 4 * probability(x^2 + y^2 < 1)
