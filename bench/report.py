"""Prints figures as Markdown, and holds them to their targets."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median
from typing import TypeVar

Sample = TypeVar("Sample")


def figure(value: float) -> str:
    """Three significant digits, or all those of a larger whole number."""
    size = abs(value)
    return f"{value:,.{0 if size >= 100 or not size else 1 if size >= 10 else 2}f}"


def spread(values: Sequence[float], factor: float = 1, unit: str = "") -> str:
    """The median, then the least and the greatest."""
    low, middle, high = (figure(v * factor) for v in (min(values), median(values), max(values)))
    return f"{middle}{unit} ({low}–{high})"


def in_turn(rounds: int, *samplers: Callable[[], Sample]) -> list[list[Sample]]:
    """A list of samples from each. The order flips every round, so that drift favours none."""
    samples: list[list[Sample]] = [[] for _ in samplers]
    order = list(zip(samplers, samples))
    for _ in range(rounds):
        for sampler, taken in order:
            taken.append(sampler())
        order.reverse()
    return samples


def column(samples: Iterable[Mapping[str, float]], key: str) -> list[float]:
    return [sample[key] for sample in samples]


def ratios(numerators: Iterable[float], denominators: Iterable[float]) -> list[float]:
    return [above / below for above, below in zip(numerators, denominators)]


class Report:
    def __init__(self, judging: bool) -> None:
        self._judging = judging
        self.problems: list[str] = []

    def target(self, what: str, value: float, limit: float, unit: str) -> str:
        """The table's cell for a value that must stay under its limit."""
        return self._verdict(what, figure(value) + unit, f"< {limit:g}{unit}", value < limit)

    def floor(self, what: str, value: float, least: float, unit: str) -> str:
        return self._verdict(what, figure(value) + unit, f"≥ {least:g}{unit}", value >= least)

    def _verdict(self, what: str, value: str, goal: str, is_met: bool) -> str:
        if not self._judging:
            return f"{goal}: not judged"
        if is_met:
            return f"{goal}: met"
        self.problems.append(f"{what}: {value} misses the target of {goal}")
        return f"{goal}: **missed**"

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        text = "\n".join("| " + " | ".join(line) + " |" for line in lines)
        print(f"\n### {title}\n\n{text}", flush=True)
