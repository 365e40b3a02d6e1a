# The classroom route to normal draws: a linear congruential generator, then Box and Muller.
# Known: average = 10
# Known: spread = 2
# Known: within_one_sd = 0.682689492137
rng: {engine: lcg, a: 48271, c: 0, m: 2147483647}
variables:
  z: box_muller(10, 2)
samples: 100_000
estimates:
  average: mean(z)
  spread: sd(z)
  within_one_sd: probability(8 < z < 12)
