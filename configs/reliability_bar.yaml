# A bar fails when its load passes its strength. Both are lognormal, so the answer is known:
# Phi(-log(500/200) / sqrt(0.1^2 + 0.15^2)). Importance sampling draws both near where they meet,
# and `stop` ends the run at an error of 0.5%; plain draws would need 2e11.
# Known: failure = 1.86086424301e-7
variables:
  strength:
    target: lognormal(log(500), 0.1)
    sampler: importance
    proposal: lognormal(log(377), 0.1)
  load:
    target: lognormal(log(200), 0.15)
    sampler: importance
    proposal: lognormal(log(377), 0.15)
stop: {relative_error: 0.005}
estimates:
  failure: probability(load > strength)
