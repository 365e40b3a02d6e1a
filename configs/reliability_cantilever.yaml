# Which of a cantilever's inputs cause the spread of its deflection? It is a product of independent
# factors, so its indices follow from their first two moments. By quadrature:
# Known: average = 0.1706907966
# Known: first[modulus] = 0.04490807647
# Known: first[force] = 0.7053416770
# Known: first[span] = 0.08131260450
# Known: first[inertia] = 0.1651727650
# Known: total[modulus] = 0.04551578265
# Known: total[force] = 0.7082590861
# Known: total[span] = 0.08237045845
# Known: total[inertia] = 0.1671231470
method: sobol
variables:
  modulus: 65e9 + 1e10 * beta(0.9, 3.5)
  force: lognormal(mean=300, sd=30)
  span: uniform(2.5, 2.6)
  inertia: 1.3e-7 + 4e-8 * beta(2.5, 4)
  deflection: force * span^3 / (3 * modulus * inertia)
estimates:
  average: mean(deflection)
  first: sensitivity(deflection)
  total: total_sensitivity(deflection)
