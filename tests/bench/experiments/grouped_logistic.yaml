constants:
  group: {file: data.csv, column: group}
  x: {file: data.csv, column: x}
  seen: {file: data.csv, column: y}
method: metropolis
variables:
  mu: normal(0, 10)
  tau: exponential()
  b: normal(0, 10)
  a: {target: "normal(mu, tau)", size: 120}
  y: {target: "bernoulli(inv_logit(a[group] + b * x))", observed: seen}
