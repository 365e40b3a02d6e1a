# The second element has mean bend and variance 1 + 2 bend^2.
# Known: height = 0.5
# Known: spread = 1.5
plugins: [banana.so]
variables:
  v: banana(bend=0.5)
estimates:
  height: mean(v[2])
  spread: variance(v[2])
