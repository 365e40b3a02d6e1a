# Known: square = 2
plugins: [stride.so]
method: metropolis
variables:
  x:
    target: laplace(0, 1)
    proposal: stride(scale=1.2)
estimates:
  square: mean(x^2)
