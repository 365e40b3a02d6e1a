# Two lifetimes that share a cause. Their correlation is theta / 4.
# Known: together = 0.2
plugins: [fgm_copula.so]
variables:
  pump: exponential(scale=5)
  valve: exponential(scale=8)
correlations:
  - {between: [pump, valve], copula: fgm_copula(0.8)}
estimates:
  together: correlation(pump, valve)
