method: gibbs
variables: {x: "log_pdf(-(x - y)^2 / 2 - (x - 2)^2 / 2)", y: "normal(x, 1)"}
samples: 1e7
estimates: {m: mean(y)}
