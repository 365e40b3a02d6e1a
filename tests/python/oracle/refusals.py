"""The combinations that the manual says are refused, and the words that must name each."""

import re

CHAINS = "metropolis|gibbs"
CUBES = "sobol|latin_hypercube"
SAMPLERS = "inversion|rejection|importance"
# Each of these can make a law that has none.
NO_DENSITY = "compound|censored|mixture|shifted"

# The message, and then the features that it takes: one from each group.
REFUSALS = [
    # Samplers
    ("metropolis moves by steps and uses no sampler", "metropolis", SAMPLERS),
    ("gibbs draws from each law itself", "gibbs", SAMPLERS),
    ("chains carry no importance weights", CHAINS, "importance"),
    ("drawn by rejection, which has no inverse CDF", CUBES, "rejection"),
    ("so k cannot be found", "rejection", "drawn|compound"),
    # Laws
    ("no density to weigh candidates by", SAMPLERS, NO_DENSITY),
    ("metropolis needs the density of", "metropolis", NO_DENSITY),
    ("has no inverse CDF", f"{CUBES}|inversion", "compound"),
    ("observed data need chains on the joint density", "observed"),
    # Dependence
    ("x is a formula, and only a variable with a law", "dependent", "vector|process"),
    ("x cannot be correlated, since .* has no quantile", "dependent", "compound"),
    ("linear correlation cannot be set, since x has a law with drawn", "linear", "drawn"),
    ("no room for 'correlations'", "gibbs", "dependent"),
    ("a correlated variable is one number that comes from its copula", "dependent", SAMPLERS),
    # Processes
    ("the rows of a process carry no importance weights", "process", "importance"),
    ("drawn afresh in each step, so it takes no 'proposal'", "process", CHAINS, SAMPLERS),
    ("metropolis can follow a process only if", "metropolis", "until|random_steps"),
    ("adaptive must aim every draw in loop", "adaptive", "until|random_steps"),
    # Sensitivity
    ("sensitivity draws each input again", "indices", f"adaptive|{CHAINS}"),
    ("sensitivity needs draws with no weights", "indices", "importance"),
    ("sensitivity needs independent inputs", "indices", "where"),
    ("an index only as a whole group", "indices", "dependent"),
]


def is_documented(message, features):
    return any(
        re.search(words, message) and all(features & set(group.split("|")) for group in groups)
        for words, *groups in REFUSALS
    )
