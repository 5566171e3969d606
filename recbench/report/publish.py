"""Everything that is drawn or typeset from a run's stored tables."""

from pathlib import Path

from recbench.experiment.results import Results


def write_report(results: Results, folder: Path) -> None:
    """Write the figures, the ranking tables and report.html into `folder`."""
