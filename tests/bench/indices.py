"""Jobs of sensitivity analysis: the time until every index has an error of 0.001."""
import json
import re
import sys

from commands import EXPERIMENTS, run, timed
from jobs import Group, Job
from measure import Timing, ask, output_of


def to_goal(name: str) -> Job:
    text = (EXPERIMENTS / f"{name}.yaml").read_text()
    truths = ", ".join(re.findall(r"# Known: \w+ = (.+)", text)).split(", ")
    [goal] = re.findall(r"absolute_error: ([^}]+)", text)

    def variate(isa: str) -> Timing:
        indices = json.loads(output_of([*run(name), "--json"], isa))["estimates"].values()
        if any(abs(index["value"] - float(truth)) > 4 * float(goal)
               for index, truth in zip(indices, truths, strict=True)):
            sys.exit(f"bench: Variate is wrong in {name}")
        return timed(run(name), isa)

    return Job(f"indices_{name}", 3, variate, lambda: ask("OpenTURNS", name, goal, *truths))


GROUPS = [Group("Sensitivity indices on Sobol points, to an error of 0.001",
                [to_goal("ishigami"), to_goal("sobol_g")])]
