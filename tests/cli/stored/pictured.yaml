sweep: {shift: [-1, 0]}
variables:
  x: normal(2 + shift, 1)
  slow: {target: gamma(2), size: 200}
samples: 1e4
estimates: {m: mean(x) - shift}
