"""Runs random experiments, each of which must be right within its errors or be refused by name.

usage: judge.py COUNT [FIRST_SEED]

False alarms: an estimate fails if the truth lies over 4 times as far off as the end of its 95%
interval. With 16 replicates, the fewest of any method, that has a chance of 4e-7. The bounds on
the shares of misses and of flagged runs each add 1e-4. So 650 experiments, with their 1,900
estimates, fail by chance about once in 1,000."""

import json
import os
import re
import sys
import tempfile
import warnings
from collections import Counter

from scipy import stats

import variate
from experiments import Experiment, fold
from refusals import is_documented

FARTHEST = 4  # in lengths of the interval's side
ORACLE_ERROR = 1e-4
MISSES = 0.05
FLAGGED = 0.02  # of runs
FALSE_ALARM = 1e-4


class Wrong(Exception):
    pass


class Interruption(Exception):
    pass


def run(experiment, function=fold, **options):
    functions = {"fold": function} if "function" in experiment.features else {}
    results = variate.run(experiment.document, functions=functions, **options)
    return results if "sweep" in experiment.features else [results]


def run_in_two_parts(experiment, calls, saved):
    """Stops after some calls of the function, or else at the first news of progress."""

    def interrupt(_):
        raise Interruption

    def failing(*arguments):
        nonlocal calls
        calls -= 1
        return fold(*arguments) if calls >= 0 else interrupt(None)

    try:
        progress = None if "function" in experiment.features else interrupt
        return run(experiment, failing, checkpoint=saved, progress=progress, threads=2), False
    except Interruption:
        is_saved = os.path.exists(saved)
        return run(experiment, checkpoint=saved, threads=1), is_saved


def run_and_resume(experiment, tally):
    calls = []
    results = run(experiment, lambda *arguments: calls.append(1) or fold(*arguments), threads=1)
    if "checkpoint" in experiment.features:
        with tempfile.TemporaryDirectory() as folder:
            last_call = experiment.random.randint(0, len(calls))
            again, resumed = run_in_two_parts(experiment, last_call, f"{folder}/saved")
        tally["resumed"] += resumed
        whole, parts = (
            [re.sub(r'"seconds": ?[^,]*', "", result.json) for result in each]
            for each in (results, again)
        )
        if whole != parts:
            raise Wrong(f"unbroken, it gave\n{whole}\nand with a checkpoint\n{parts}")
    return results


def distance(estimate, truth):
    """How far off the truth is, where the end of the interval is 1."""
    gap = abs(truth - estimate.value) - ORACLE_ERROR * (1 + abs(truth))
    side = abs(estimate.interval[int(truth > estimate.value)] - estimate.value)
    return max(gap, 0) / max(side, 1e-300)


def distances(experiment, result, slip):
    goal = experiment.document.get("stop") if result.reliable else None
    for name, truths in experiment.answers(result.settings.get("b", 1.25) + slip):
        for i, truth in enumerate(truths):
            estimate = result.estimates[f"{name}[{i + 1}]" if len(truths) > 1 else name]
            if estimate.reason:
                continue
            if not distance(estimate, truth) < FARTHEST:
                raise Wrong(f"{estimate}\nshould be {truth}")
            if goal and estimate.error > goal["absolute_error"] * max(1, abs(estimate.value)):
                raise Wrong(f"{estimate}\nfalls short of the goal")
            yield distance(estimate, truth)


def judge(experiment, slip=0):
    """Counts what happened. With a slip, the oracle's parameter is off by that much."""
    if not experiment.is_worth_running():
        return Counter(skipped=1)
    tally = Counter()
    try:
        results = run_and_resume(experiment, tally)
    except variate.Error as error:
        if not is_documented(error.message, experiment.features):
            raise Wrong(f"it was refused: {error}") from None
        return Counter(refused=1)
    found = [each for result in results for each in distances(experiment, result, slip)]
    doubts = [e.reason for result in results for e in result.estimates.values() if e.reason]
    if doubts:
        print(f"seed {experiment.seed}, under {experiment.method}, was flagged: {doubts[0]}")
    tally.update(ran=1, estimates=len(found), flagged=bool(doubts))
    if found:  # One from each run, so that misses are independent.
        tally.update(sampled=1, missed=experiment.random.choice(found) > 1)
    return tally


def sees_a_slip(seeds):
    """A parameter that is off by 2% must fail some of these, which pass without that."""
    for seed in seeds:
        try:
            judge(Experiment(seed), slip=0.025)
        except Wrong:
            return True
    return False


def main(count, first=0):
    warnings.simplefilter("ignore", variate.UnreliableWarning)
    seeds = range(first, first + count)
    tally = Counter()
    for seed in seeds:
        experiment = Experiment(seed)
        try:
            tally += judge(experiment)
        except Wrong as wrong:
            print(f"seed {seed}: {json.dumps(experiment.document)}\n{wrong}", flush=True)
            tally["wrong"] += 1
    print(", ".join(f"{number} {name}" for name, number in tally.items()))
    if tally["wrong"]:
        sys.exit("some experiments went wrong")
    if tally["missed"] > stats.binom.isf(FALSE_ALARM, tally["sampled"], MISSES):
        sys.exit("too many intervals miss the truth")
    if tally["flagged"] > stats.binom.isf(FALSE_ALARM, tally["ran"], FLAGGED):
        sys.exit("too many sound runs were flagged")
    if not sees_a_slip(seeds):
        sys.exit("a wrong parameter went unseen")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
