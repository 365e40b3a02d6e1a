# Known: square = 0.82734196
plugins: [wiggle.so, broad.so]
variables:
  x:
    target: wiggle(freq=6)
    sampler: rejection
    proposal: broad(0.9)
estimates:
  square: mean(x^2)
