# An engine of your own.
# Known: pi = 3.14159265
plugins: [sfc64.so]
rng: {engine: sfc64}
variables:
  x: uniform()
  y: uniform()
estimates:
  pi: 4 * probability(x^2 + y^2 < 1)
