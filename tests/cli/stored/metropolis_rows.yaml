method: {name: metropolis, chains: 8}
variables: {x: gamma(2), n: poisson(x)}
samples: 4e5
estimates: {m: mean(n)}
output: {file: draws.csv, columns: [n]}
