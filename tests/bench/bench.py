"""Times Variate beside its peers. Run it with `make bench`, in the build folder."""
import argparse
import os
import re
import sys
from fnmatch import fnmatch
from importlib import metadata, util
from pathlib import Path
from shutil import which

import adaptive
import commands
import indices
import laws
import library
import posteriors
from jobs import Job
from measure import AVX2, WIDEST, Timing, absent, output_of
from results import HEADINGS, Results, Row, with_unit

LAYOUT = "{:<27}{:>10}{:>11}  {:<42}{:>9}{:>7}{:>11}  {}"


def find_absent_peers(has_mkl: bool, has_cuba: bool) -> None:
    has_scipy = all(util.find_spec(name) for name in ("numpy", "scipy"))
    present = {"oneMKL": has_mkl, "NumPy": has_scipy, "SciPy": has_scipy, "JAGS": which("jags"),
               "Cuba": has_cuba, "OpenTURNS": util.find_spec("openturns"),
               "Stan": os.environ.get("CMDSTAN")}
    absent.update(peer for peer, there in present.items() if not there)
    if absent:
        print(f"Not timed, for want of them: {', '.join(sorted(absent))}.")


def describe_machine() -> str:
    facts = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    processor = f"{facts.get('model name')} (family {facts.get('cpu family')})"
    widest = "with" if "avx512bw" in facts.get("flags", "") else "without"
    peers = [f"GSL {output_of(['gsl-config', '--version']).strip()}", "UNU.RAN"]
    peers += [f"{name} {metadata.version(name)}" for name in ("NumPy", "SciPy", "OpenTURNS")
              if name not in absent]
    peers += [name for name in ("oneMKL", "JAGS", "Stan", "Cuba") if name not in absent]
    load = f"{os.cpu_count()} cores and a load average of {os.getloadavg()[0]:.0f}"
    return f"{processor}, {widest} AVX-512, {load}. Peers: {', '.join(peers)}."


def fastest(timings: list[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.cost, default=Timing("", 0))


def measure(group: str, job: Job) -> Row:
    widest, avx2 = job.variate(WIDEST), job.variate(AVX2)
    offered = [job.itself(WIDEST)] if job.itself else job.peers()
    peer = fastest([timing for timing in offered if not re.search("approximate|wrong", timing.who)])
    if peer.disagrees_with(widest):
        sys.exit(f"bench: {peer.who} and Variate draw from different laws in {job.name}")
    inexact = fastest(offered)
    beaten = inexact.who != peer.who
    remark = f"{inexact.who} takes {with_unit(inexact.cost, job.unit)}" if beaten else ""
    return Row(group, job.name, job.unit, job.target, widest.cost, avx2.cost, peer.who, peer.cost,
               (job.itself(AVX2) if job.itself else peer).cost, remark)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mkl", action="store_true", help="oneMKL's timer has been built")
    parser.add_argument("--cuba", action="store_true", help="Cuba's timer has been built")
    parser.add_argument("patterns", nargs="*", help="the rows to run, such as 'varying_*'")
    arguments = parser.parse_args()
    find_absent_peers(arguments.mkl, arguments.cuba)

    results = Results(describe_machine(), [])
    print(results.machine)
    modules = (laws, library, commands, posteriors, adaptive, indices)
    for group in (group for module in modules for group in module.GROUPS):
        jobs = [job for job in group.jobs
                if any(fnmatch(job.name, pattern) for pattern in arguments.patterns or ["*"])]
        if jobs:
            print(f"\n{group.title}\n{LAYOUT.format(*HEADINGS)}")
        for job in jobs:
            row = measure(group.title, job)
            print(LAYOUT.format(*row.cells()), row.remark and f"({row.remark})", flush=True)
            results.rows.append(row)
    if not results.rows:
        sys.exit("bench: no row has such a name")
    if results.standard:
        print(f"\n{results.headline()}")
    if not arguments.patterns:
        results.save(Path("bench.json"))


if __name__ == "__main__":
    main()
