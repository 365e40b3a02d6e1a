"""Takes times: from the timers (see timer.h), and of whole processes."""
import math
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
WIDEST, AVX2 = "", "avx2"

TIMERS = {
    "Variate": ["tests/bench/variate_timer"],
    "GSL": ["tests/bench/gsl_timer"],
    "UNU.RAN": ["tests/bench/unuran_timer"],
    "oneMKL": ["tests/bench/mkl_timer"],
    "Cuba": ["tests/bench/cuba_timer"],
    "OpenTURNS": [sys.executable, "-B", str(HERE / "openturns_timer.py")],
    "Variate in Python": [sys.executable, "-B", str(HERE / "python_timer.py")],
    "NumPy": [sys.executable, "-B", str(HERE / "numpy_timer.py"), "numpy"],
    "SciPy": [sys.executable, "-B", str(HERE / "numpy_timer.py"), "scipy"],
}

# The peers that this machine lacks.
absent: set[str] = set()


@dataclass(frozen=True)
class Timing:
    who: str
    cost: float  # nanoseconds, unless the job says otherwise
    mean: float = math.nan
    error: float = math.nan

    def disagrees_with(self, other: "Timing") -> bool:
        return abs(self.mean - other.mean) > 6 * math.hypot(self.error, other.error)


def environment(isa: str) -> dict[str, str]:
    return {
        **os.environ,
        "VARIATE_ISA": isa,
        "VARIATE_PLUGIN_PATH": str(Path("variate-plugins").resolve()),
        "PYTHONPATH": str(Path("python").resolve()),
        "LC_ALL": "C",
        "MKL_THREADING_LAYER": "SEQUENTIAL",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


@cache
def timer(library: str, isa: str) -> "subprocess.Popen[str]":
    # Otherwise glibc hands NumPy's temporaries back to the kernel after every block.
    tuning = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}
    settings = environment(isa) | ({} if library == "Variate" else tuning)
    return subprocess.Popen(TIMERS[library], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            text=True, env=settings)


def ask(library: str, *fields: str, isa: str = WIDEST) -> list[Timing]:
    """One timing for each way that the library has to do the job."""
    if library in absent:
        return []
    process = timer(library, isa)
    assert process.stdin and process.stdout
    print(*fields, sep="\t", file=process.stdin, flush=True)
    timings: list[Timing] = []
    for line in process.stdout:
        if line == "\n":
            return timings
        method, *numbers = line.split("\t")
        timings.append(Timing(f"{library} {method}", *map(float, numbers)))
    sys.exit(f"bench: the timer of {library} failed on {fields[0]}")


def wall_time(command: list[str], isa: str = WIDEST) -> float:
    """The least nanoseconds from start to exit, in at least 3 runs and a third of a second."""
    settings = environment(isa)
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    times: list[int] = []
    while len(times) < 3 or sum(times) < 3e8:
        start = time.perf_counter_ns()
        _, status = os.waitpid(os.posix_spawnp(command[0], command, settings,
                                               file_actions=silence), 0)
        times.append(time.perf_counter_ns() - start)
        if status != 0:
            sys.exit(f"bench: {' '.join(command)} failed")
    return min(times)


def output_of(command: list[str], isa: str = WIDEST) -> str:
    return subprocess.check_output(command, env=environment(isa), text=True)


def peak_bytes(command: list[str], isa: str) -> float:
    """Read from /proc, because the peak that wait4 reports includes this interpreter's."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment(isa)) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    peak = 1024 * int(line.split()[1])
            time.sleep(0.05)
    if process.returncode != 0:
        sys.exit(f"bench: {' '.join(command)} failed")
    return peak
