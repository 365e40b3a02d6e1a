# A machine is working (1), worn (2) or broken (3), and each row gives the chances of tomorrow's
# state. A law that names its own last value is a Markov chain, so the estimates are its stationary
# law, the solution of p = p P: (25, 10, 2) / 37.
# Known: working = 0.675675675676
# Known: broken = 0.0540540540541
constants:
  P:
    - [0.9, 0.1, 0]
    - [0.1, 0.75, 0.15]
    - [0.75, 0, 0.25]
method: gibbs
variables:
  state: categorical(P[state])
estimates:
  working: probability(state == 1)
  broken: probability(state == 3)
