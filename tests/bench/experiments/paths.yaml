# A wide vector: an option on the average price over 250 days.
variables:
  returns:
    target: normal(0, 0.01)
    size: 250
estimates:
  payoff: mean(max(average(exp(cumsum(returns))) - 1, 0))
