# The capital that covers a year's claims in 199 years of 200, and the mean loss in the worst year of
# a hundred. Claims come 25 times a year, and reinsurance pays what one costs beyond 500. The known
# values come from a fast Fourier transform of the law of a claim.
# Known: expected = 545.85
# Known: value_at_risk = 1464.20
# Known: expected_shortfall = 1512.38
# Known: capital = 918.35
samples: 1e6
variables:
  loss: compound(poisson(25), censored(lognormal(2, 1.5), upper=500))
estimates:
  expected: mean(loss)
  value_at_risk: quantile(loss, 0.995)
  expected_shortfall: shortfall(loss, 0.99)
  capital: value_at_risk - expected
