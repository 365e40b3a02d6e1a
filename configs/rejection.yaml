# Acceptance-rejection from a plugin's density: keep a proposal x when u k q(x) < p(x).
# The beta(3, 2) density peaks at 16/9, so that is the least k; 1/k of the proposals are kept.
# Known: average = 0.6
# Known: upper_half = 0.6875
variables:
  x:
    target: beta(3, 2)
    sampler: rejection
    proposal: uniform(0, 1)
    k: 1.8
estimates:
  average: mean(x)
  upper_half: probability(x > 0.5)
