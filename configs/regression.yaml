# A straight line through 40 made-up yearly readings in a CSV file. The intercept and the slope
# differ in scale by a factor of 2000 and have a correlation of -0.99998; warm-up learns both. With
# these priors the posterior is known: the line's mean is that of least squares, and the mean of
# sigma^2 is the residual sum of squares over n - 4.
# Known: trend = 0.02784990619
# Known: noise_variance = 0.1165222201
# Known: forecast = 12.67857223
constants:
  year: {file: regression.csv, column: year}
  level: {file: regression.csv, column: level}
method: metropolis
variables:
  intercept: log_pdf(0)
  slope: log_pdf(0)
  sigma: pdf(1 / sigma, lower=0)
  y:
    target: normal(intercept + slope * year, sigma)
    observed: level
  level_2030: normal(intercept + slope * 2030, sigma)
estimates:
  trend: mean(slope)
  noise_variance: mean(sigma^2)
  forecast: mean(level_2030)
  forecast_interval: interval(level_2030, 0.95)
