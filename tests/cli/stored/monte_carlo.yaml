variables:
  x: {target: pdf(exp(-abs(x - 2))), sampler: rejection}
samples: 1e8
estimates: {m: mean(x), middle: median(x)}
