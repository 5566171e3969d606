"""What a claim is, and how its checks become a verdict."""

from collections.abc import Callable
from dataclasses import dataclass, field

from recbench.report.wording import Sheet
from recbench.thesis.runs import NotMeasuredError, Thesis

# What the thesis's loose words are taken to mean.
CLOSE = 0.02
SAME_MAE = 0.003
NO_GAIN = 0.001
MUCH_FASTER = 2


@dataclass(frozen=True)
class Finding:
    checks: dict[str, bool] = field(default_factory=dict)
    """Each thing that the claim implies, with the numbers, and whether it is so."""
    numbers: Sheet | None = None
    remark: str = ""

    @property
    def verdict(self) -> str:
        passed = self.checks.values()
        if not passed:
            return "not measured"
        return "holds" if all(passed) else "partly" if any(passed) else "fails"


@dataclass(frozen=True)
class Claim:
    number: int
    statement: str
    rule: str
    configs: tuple[str, ...]
    measure: Callable[[Thesis], Finding]

    def judge(self, thesis: Thesis) -> Finding:
        try:
            return self.measure(thesis)
        except NotMeasuredError as gap:
            return Finding(remark=str(gap))


def claim(
    number: int, statement: str, rule: str, *configs: str
) -> Callable[[Callable[[Thesis], Finding]], Claim]:
    """Makes a claim of the function that measures it. `configs` are where its figures are."""
    return lambda measure: Claim(number, statement, rule, configs, measure)
