method: {name: sobol, replicates: 8}
sweep: {shift: [-1, 0]}
variables: {x: "normal(2 + shift, 1)"}
samples: 2^26
estimates: {m: mean(x) - shift}
