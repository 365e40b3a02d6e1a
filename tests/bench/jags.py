"""Times JAGS on the models of configs/, for each effective draw of the worst quantity."""
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, variance
from tempfile import TemporaryDirectory

from measure import Timing, absent, output_of, wall_time

WARMUP, BATCHES, BATCH = 1000, 250, 200


@dataclass(frozen=True)
class Model:
    text: str
    data: dict[str, list[float]]
    watched: list[str]


MODELS = {
    "eight_schools": Model(
        """mu ~ dnorm(0, 1/25)
           tau ~ dt(0, 1/25, 1) T(0,)
           for (j in 1:8) {
               z[j] ~ dnorm(0, 1)
               theta[j] <- mu + tau * z[j]
               y[j] ~ dnorm(theta[j], 1 / s[j]^2)
           }""",
        {"y": [28, 8, -3, 7, -1, 1, 18, 12], "s": [15, 10, 16, 11, 9, 11, 10, 18]},
        ["mu", "tau", "theta[1]"]),
    "pumps": Model(
        """alpha ~ dexp(1)
           beta ~ dgamma(0.1, 1)
           for (j in 1:10) {
               theta[j] ~ dgamma(alpha, beta)
               x[j] ~ dpois(theta[j] * t[j])
           }""",
        {"t": [94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5],
         "x": [5, 1, 5, 14, 3, 19, 1, 1, 4, 22]},
        ["alpha", "beta", "theta[10]"]),
}


def effective_draws(chain: list[float]) -> float:
    """By batch means."""
    means = [fmean(chain[first:first + BATCH]) for first in range(0, len(chain), BATCH)]
    return len(means) * variance(chain) / variance(means)


def run(model: Model, module: str, folder: Path) -> Timing:
    """The timed runs do not write their draws. One more, on the same seed, does."""
    (folder / "model").write_text(f"model {{\n{model.text}\n}}\n")
    (folder / "data").write_text("".join(f"{name} <- c({', '.join(map(str, values))})\n"
                                         for name, values in model.data.items()))
    (folder / "seed").write_text('.RNG.name <- "base::Marsaglia-Multicarry"\n.RNG.seed <- 1\n')
    script = [f'cd "{folder}"', f"load {module}", "model in model", "data in data", "compile",
              "parameters in seed", "initialize", f"update {WARMUP}",
              *(f"monitor {name}" for name in model.watched), f"update {BATCHES * BATCH}"]
    script = [re.sub(r" in (\w+)", r' in "\1"', line) for line in script]
    (folder / "timed").write_text("\n".join([*script, "exit\n"]))
    (folder / "kept").write_text("\n".join([*script, "coda *", "exit\n"]))

    output_of(["jags", str(folder / "kept")])
    draws = [float(word) for word in (folder / "CODAchain1.txt").read_text().split()[1::2]]
    length = BATCHES * BATCH
    least = min(effective_draws(draws[first:first + length])
                for first in range(0, len(draws), length))
    return Timing(f"JAGS, {module} module", wall_time(["jags", str(folder / "timed")]) / least)


def timings(name: str) -> list[Timing]:
    if "JAGS" in absent or name not in MODELS:
        return []
    with TemporaryDirectory() as folder:
        return [run(MODELS[name], module, Path(folder)) for module in ("bugs", "glm")]
