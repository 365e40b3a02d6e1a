# Known: square = 0.82734196
plugins: [wiggle.so]
variables:
  x: wiggle(freq=6)
estimates:
  square: mean(x^2)
