"""The ranking of a run's models, as text cells that any format can set."""

from dataclasses import dataclass

from recbench.experiment.results import Results


@dataclass(frozen=True)
class RankingTable:
    header: list[str]
    rows: list[list[str]]
    caption: str


def ranking(results: Results) -> RankingTable:
    rows = [[results.name(r), r["metric"], str(r["value"])] for r in results.summary]
    return RankingTable(["Model", "Metric", "Value"], rows, "")
