# A European call at three strikes, on Sobol points. Black and Scholes give the prices.
# Known: price = 16.6994484084, 10.4505835722, 6.04008812972
constants: {spot: 100, rate: 0.05, volatility: 0.2, years: 1}
sweep:
  strike: [90, 100, 110]
method: sobol
variables:
  final: lognormal(log(spot) + (rate - volatility^2/2) * years, volatility * sqrt(years))
estimates:
  price: mean(exp(-rate * years) * max(final - strike, 0))
