constants:
  X: {file: data.csv, columns: "x1:x10"}
  seen: {file: data.csv, column: y}
method: metropolis
variables:
  a: normal(0, 10)
  b: {target: "normal(0, 10)", size: 10}
  sigma: exponential()
  y: {target: "normal(a + dot(X, b), sigma)", observed: seen}
