constants:
  shape: {file: shapes.csv, column: shape}
  scale: {file: shapes.csv, column: scale}
sweep: {shift: [-1, 0]}
variables:
  x:
    target: pdf(x^3 * exp(-x), lower=0)
    sampler: importance
    proposal: gamma(shape[1], scale=scale[1])
samples: 2e7
estimates: {m: "quantile(x + shift, 0.99999) - shift - 16.665797"}
