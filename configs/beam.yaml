# A beam under an axial force fails when its stress passes its strength. By quadrature:
# Known: failure = 0.02919819462
variables:
  strength: lognormal(mean=300, sd=30)
  force: normal(75000, 5000)
  margin: strength - force / (100 * pi)
samples: 1e7
estimates:
  failure: probability(margin < 0)
  likely_margin: interval(margin, 0.95)
