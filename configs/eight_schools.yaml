# Coaching effects in eight schools (Rubin 1981), each measured with a known error and drawn from a
# common normal law. Writing the effects as mu + tau * z keeps small values of tau easy to reach.
# The answers are by quadrature over tau, with the rest integrated exactly.
# Known: mean_effect = 4.396820714
# Known: spread = 3.597705484
# Known: first_school = 6.211884204
constants:
  measured: [28, 8, -3, 7, -1, 1, 18, 12]
  errors: [15, 10, 16, 11, 9, 11, 10, 18]
method: metropolis
variables:
  mu: normal(0, 5)
  tau: truncated(cauchy(0, 5), lower=0)
  z: {target: "normal(0, 1)", size: 8}
  theta: mu + tau * z
  y:
    target: normal(theta, errors)
    observed: measured
estimates:
  mean_effect: mean(mu)
  spread: mean(tau)
  first_school: mean(theta[1])
