"""Prints figures as Markdown, and holds them to their targets."""

from statistics import median


def figure(value):
    """Three significant digits, or all those of a larger whole number."""
    size = abs(value)
    return f"{value:,.{0 if size >= 100 or not size else 1 if size >= 10 else 2}f}"


def spread(values, factor=1, unit=""):
    """The median, then the least and the greatest."""
    low, middle, high = (figure(pick(values) * factor) for pick in (min, median, max))
    return f"{middle}{unit} ({low}–{high})"


def in_turn(rounds, *samplers):
    """A list of samples from each. The order flips every round, so that drift favours none."""
    samples = [[] for _ in samplers]
    order = list(zip(samplers, samples))
    for _ in range(rounds):
        for sampler, taken in order:
            taken.append(sampler())
        order.reverse()
    return samples


def column(samples, key):
    return [sample[key] for sample in samples]


def ratios(numerators, denominators):
    return [above / below for above, below in zip(numerators, denominators)]


class Report:
    def __init__(self, judging):
        self._judging = judging
        self.problems = []

    def target(self, what, value, limit, unit):
        """The table's cell for a value that must stay under its limit."""
        goal = f"< {limit:g}{unit}"
        if not self._judging:
            return f"{goal}: not judged"
        if value < limit:
            return f"{goal}: met"
        self.problems.append(f"{what}: {figure(value)}{unit} misses the target of {goal}")
        return f"{goal}: **missed**"

    def table(self, title, header, rows):
        lines = [header, ["---"] * len(header), *rows]
        text = "\n".join("| " + " | ".join(line) + " |" for line in lines)
        print(f"\n### {title}\n\n{text}", flush=True)
