# The masses p^k / k sum to -log(1 - p).
# Known: alone = 0.39086503
# Known: average = 3.9086503
plugins: [log_series.so]
variables:
  k: log_series(0.9)
estimates:
  alone: probability(k == 1)
  average: mean(k)
