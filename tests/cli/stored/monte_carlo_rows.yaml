method: monte_carlo
variables: {x: gamma(2), n: poisson(x)}
samples: 4e5
estimates: {m: mean(n), middle: median(x)}
output: {file: draws.csv, columns: [n]}
