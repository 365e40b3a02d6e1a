method: metropolis
variables: {x: gamma(2), y: "normal(x, 1)"}
samples: 1e7
estimates: {m: mean(y)}
