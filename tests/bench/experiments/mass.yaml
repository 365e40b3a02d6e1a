# The mass calibration of JCGM 101:2008, 9.3, in mg and kg/m^3.
variables:
  reference: normal(100000, 0.050)
  difference: normal(1.234, 0.020)
  air: uniform(1.1, 1.3)
  weight_density: uniform(7000, 9000)
  reference_density: uniform(7950, 8050)
  buoyancy: (air - 1.2) * (1/weight_density - 1/reference_density)
  mass: (reference + difference) * (1 + buoyancy) - 100000
samples: 1e7
estimates:
  mass: mean(mass)
  uncertainty: sd(mass)
  coverage: shortest_interval(mass, 0.95)
