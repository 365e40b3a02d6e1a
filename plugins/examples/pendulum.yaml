# Known: period = 2.2022599
plugins: [pendulum.so]
variables:
  swing: uniform(0, 2)
estimates:
  period: mean(pendulum(length=1, amplitude=swing))
