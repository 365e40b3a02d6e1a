plugins: [flight.so]
variables:
  angle: uniform(0, pi / 2)
  throw: flight(20, angle)
estimates:
  range: mean(throw[1])     # 800 / (pi g) = 25.9669
  height: mean(throw[2])    # 100 / g = 10.1972
  duration: mean(throw[3])  # 80 / (pi g) = 2.59669
