# Photons from a black body, from Planck's law alone; x is a photon's energy over kT.
# The mean is pi^4 / (30 zeta(3)). Sunlight's kT is 0.4974 eV, and silicon's band gap 1.12 eV.
# Known: mean_energy = 2.70117803292
# Known: above_gap = 0.525729673208
variables:
  x: pdf(x^2 / expm1(x), lower=0)
estimates:
  mean_energy: mean(x)
  above_gap: probability(0.4974 * x > 1.12)
