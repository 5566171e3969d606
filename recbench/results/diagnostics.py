"""What a reader of a run's results could easily miss."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isnan
from statistics import fmean

from recbench.config.schema import Config
from recbench.core.phrases import counted, listed
from recbench.core.table import Row
from recbench.evaluation.answers import Holdout
from recbench.evaluation.folds import TRAIN_SHARE
from recbench.evaluation.metrics import METRICS
from recbench.experiment.run import Run
from recbench.results.grid_edges import edge_advice


def diagnostics(run: Run, summary: list[Row]) -> list[str]:
    config = run.experiment.config
    return [
        *_blanks(run, summary),
        *_unseen(run.holdouts),
        *_late_repeats(run.holdouts[0]),
        *(note for variant in run.experiment.variants for note in edge_advice(run, variant)),
        *_discarded(run),
        *_short_lists(config, run.holdouts[0]),
        *_popularity(config, summary, run.experiment.data.feedback),
    ]


def _blanks(run: Run, summary: list[Row]) -> Iterator[str]:
    """Why a metric has no value, where no failed fit explains it."""
    nothing_relevant = not all(holdout.relevant.any() for holdout in run.holdouts)
    blank: dict[str, dict[str, None]] = defaultdict(dict)
    for row in summary:
        if row["splits"] == len(run.holdouts) and isnan(row["value"]):
            blank[row["metric"]][row["label"]] = None
    for name, labels in blank.items():
        if METRICS[name].takes_top_n and not METRICS[name].descriptive and nothing_relevant:
            cause = f"no test rating reaches the threshold, {run.experiment.threshold:g}"
        elif name == "coverage":
            cause = "the test users have no unseen item"
        else:
            cause = "nothing was listed" if METRICS[name].needs_lists else "nothing was predicted"
        yield f"{name} is blank for {listed(list(labels))}: on some split, {cause}."


def _discarded(run: Run) -> Iterator[str]:
    errors = defaultdict(list)
    for fit in run.plan.fits:
        if fit in run.errors and (row := run.describe(fit))["status"] == "discarded":
            errors[row["label"]].append(run.errors[fit])
    for label, causes in errors.items():
        count = counted(len(causes), "candidate")
        yield f"The search for {label} discarded {count} that failed. The first: {causes[0]}"


def _unseen(holdouts: Sequence[Holdout]) -> Iterator[str]:
    shares = {
        "users": fmean((h.user_counts[h.users] == 0).mean() for h in holdouts),
        "items": fmean((h.item_counts[h.test.item_counts > 0] == 0).mean() for h in holdouts),
    }
    ratings = {
        "users": fmean((h.user_counts[h.test.users] == 0).mean() for h in holdouts),
        "items": fmean((h.item_counts[h.test.items] == 0).mean() for h in holdouts),
    }
    noun = holdouts[0].test.noun
    for side, share in shares.items():
        if max(share, ratings[side]) > 0.5:
            yield (
                f"{share:.0%} of the test {side} are unseen: they have no training {noun}. They "
                f"hold {ratings[side]:.0%} of the test {noun}s, which measure only a cold start."
            )


def _late_repeats(holdout: Holdout) -> Iterator[str]:
    if holdout.late_repeats:
        yield (
            f"Left out {counted(holdout.late_repeats, 'repeat')} of training pairs from after the "
            "cut in time. They are neither trained on nor tested."
        )


def _short_lists(config: Config, holdout: Holdout) -> Iterator[str]:
    if any(metric.kind == "rated" for metric in config.measured):
        share = (holdout.test.user_counts[holdout.users] <= max(config.top_n)).mean()
        if share > 0.5:
            yield (
                f"{share:.0%} of the test users have at most {max(config.top_n)} test ratings. "
                "For them, a rated_ list of that length holds every prediction, whatever the model."
            )


def _popularity(config: Config, summary: list[Row], feedback: str) -> Iterator[str]:
    """A ranking by error puts a model that only ranks last, even if its lists are the best."""
    judged = [m.name for m in config.measured if m.kind == "catalog" and not m.descriptive]
    rivals = [
        row
        for row in summary
        if row["metric"] in judged[:1]
        and row["top_n"] == config.top_n[0]
        and row["value"] >= 0
        and row.get(TRAIN_SHARE, 1) == max(config.split.train_share or [1])
    ]
    values = [(row["value"], row["model"] != "popularity") for row in rivals]
    if len(rivals) > 1 and not max(values)[1]:
        if feedback == "implicit":
            yield f"Listing the most popular items beats every model on {judged[0]}."
            return
        yield (
            f"Listing the most rated items beats every model on {judged[0]}. That metric "
            "rewards guessing what people go on to rate, which a model of ratings does not learn."
        )
