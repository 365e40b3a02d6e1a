"""What a run of the benchmarks found, as it is saved and as it is written for people."""
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

STANDARD = "The standard workloads"
UNITS = {"ns": ["ns", "µs", "ms", "s"], "B": ["B", "kB", "MB", "GB"]}
HEADINGS = ["job", "Variate", "with AVX2", "fastest peer", "its cost", "ratio", "with AVX2", "aim"]


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:.{1 if value >= 9.995 else 2}f}"


def with_unit(value: float, unit: str) -> str:
    step = sum(value >= 1000 ** power for power in (1, 2, 3))
    return f"{figure(value / 1000 ** step)} {UNITS[unit][step]}"


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    unit: str
    target: float
    widest: float
    avx2: float
    peer: str  # empty if there is none
    peer_cost: float
    avx2_peer_cost: float  # the same, unless the peer is Variate itself
    remark: str

    @property
    def ratios(self) -> tuple[float, float]:
        return self.peer_cost / self.widest, self.avx2_peer_cost / self.avx2

    @property
    def falls_short(self) -> bool:
        """With AVX2 alone, the aim is never more than to match the peer."""
        widest, avx2 = self.ratios
        return bool(self.peer) and (widest < self.target or avx2 < min(self.target, 1))

    def cells(self) -> list[str]:
        own = [self.name, with_unit(self.widest, self.unit), with_unit(self.avx2, self.unit)]
        if not self.peer:
            return own + ["none", "", "", "", ""]
        return own + [self.peer, with_unit(self.peer_cost, self.unit), *map(figure, self.ratios),
                      f"{self.target:.2g}" + (", missed" if self.falls_short else "")]


@dataclass(frozen=True)
class Results:
    machine: str
    rows: list[Row]

    @property
    def standard(self) -> list[Row]:
        return [row for row in self.rows if row.group == STANDARD and row.peer]

    def headline(self) -> str:
        widest, avx2 = (geometric_mean(row.ratios[i] for row in self.standard) for i in (0, 1))
        return (f"Over {len(self.standard)} standard workloads, Variate is {widest:.1f} times as "
                f"fast as the fastest peer of each, in the geometric mean; with AVX2, {avx2:.1f}.")

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))


def load(path: Path) -> Results:
    saved = json.loads(path.read_text())
    return Results(saved["machine"], [Row(**row) for row in saved["rows"]])
