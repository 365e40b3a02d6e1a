"""What a job is, and the groups in which jobs are shown."""
from collections.abc import Callable
from dataclasses import dataclass

from measure import Timing


@dataclass(frozen=True)
class Job:
    name: str
    target: float  # the least ratio of the fastest peer's cost to Variate's that we aim for
    variate: Callable[[str], Timing]  # on an instruction set
    peers: Callable[[], list[Timing]] = list
    itself: Callable[[str], Timing] | None = None  # in place of peers: Variate, run another way
    unit: str = "ns"


@dataclass(frozen=True)
class Group:
    title: str
    jobs: list[Job]
