constants:
  X: {file: data.csv, columns: "x1:x60"}
  seen: {file: data.csv, column: y}
method: metropolis
variables:
  a: normal(0, 10)
  b: {target: "normal(0, 1)", size: 60}
  y: {target: "bernoulli(inv_logit(a + dot(X, b)))", observed: seen}
