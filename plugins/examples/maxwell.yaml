# With a draw of its own, a law's parameters may differ from draw to draw.
# Known: energy = 4.5
plugins: [maxwell.so]
variables:
  temperature: uniform(2, 4)
  speed: maxwell(sqrt(temperature))
estimates:
  energy: mean(speed^2 / 2)
