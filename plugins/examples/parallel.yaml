# The conductances are gamma(5, rate=400), so their sum is gamma(15, rate=400).
# Known: resistance = 28.571429
plugins: [parallel.so]
variables:
  r:
    target: inverse_gamma(5, 400)
    size: 3
estimates:
  resistance: mean(parallel(r))
