constants:
  seen: {file: data.csv, column: y}
method: metropolis
variables:
  mu: normal(0, 10)
  phi: uniform(0, 1)
  sigma: exponential()
  series:
    start: {level: 0}
    step: {level: "normal(phi * level, sigma)"}
    steps: 300
  y: {target: "normal(0, exp((mu + history(series.level)) / 2))", observed: seen}
