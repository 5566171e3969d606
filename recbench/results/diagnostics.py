"""What a reader of a run's results could easily miss."""

from collections.abc import Iterator

from recbench.config.schema import Config
from recbench.core.table import Row, as_text
from recbench.evaluation.answers import Holdout
from recbench.experiment.run import Run
from recbench.results.tables import variant_name


def diagnostics(run: Run, summary: list[Row]) -> list[str]:
    config = run.experiment.config
    return [*_edges(run), *_short_lists(config, run.holdouts[0]), *_popularity(config, summary)]


def _edges(run: Run) -> Iterator[str]:
    """Tuned settings whose winner is the largest or smallest that was tried."""
    for variant in run.experiment.variants:
        winners = [trial.tuned for trial in run.winners if trial.variant is variant]
        for name, grid in variant.tune.items():
            if len(grid) < 2 or any(type(value) not in (int, float) for value in grid):
                continue
            for end, value in (("smallest", min(grid)), ("largest", max(grid))):
                wins = sum(tuned[name] == value for tuned in winners)
                if wins and value != 0:
                    yield (
                        f"{variant_name(variant.label, variant.swept)}: {name} = {as_text(value)} "
                        f"won in {wins} of {len(winners)} splits, at the edge of its grid. "
                        f"Try a {end[:-3]}er value."
                    )


def _short_lists(config: Config, holdout: Holdout) -> Iterator[str]:
    if any(metric.kind == "rated" for metric in config.measured):
        share = (holdout.test.user_counts[holdout.users] <= max(config.top_n)).mean()
        if share > 0.5:
            yield (
                f"{share:.0%} of the test users have at most {max(config.top_n)} test ratings. "
                "For them, a rated_ list of that length holds every prediction, whatever the model."
            )


def _popularity(config: Config, summary: list[Row]) -> Iterator[str]:
    """A ranking by error puts a model that only ranks last, even if its lists are the best."""
    judged = [m.name for m in config.measured if m.kind == "catalog" and not m.descriptive]
    rivals = [
        row
        for row in summary
        if row["metric"] in judged[:1] and row["top_n"] == config.top_n[0] and row["value"] >= 0
    ]
    if len(rivals) > 1 and max(rivals, key=lambda row: row["value"])["model"] == "popularity":
        yield (
            f"Listing the most rated items beats every model on {judged[0]}. That metric "
            "rewards guessing what people go on to rate, which a model of ratings does not learn."
        )
