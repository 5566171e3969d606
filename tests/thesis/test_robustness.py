"""The claims on many splits: what the paired tests decide, and what they leave open."""

import pytest
from support import cli, csv_rows, made_up, write_ratings

import recbench
from recbench.thesis.robustness import RULES, UNDECIDED, Check, Gap, Judgment, Splits


@pytest.fixture(scope="module")
def splits():
    models = {
        "Good": "als",
        "Luck": {"model": "als", "seed": 1},
        "Mean": {"model": "baseline", "effects": "none"},
    }
    return Splits(recbench.run({"dataset": made_up(), "models": models, "metrics": "user_mae"}))


@pytest.mark.parametrize(
    ("gap", "answer", "count"),
    [
        (Gap("Good", "Mean", high=0), True, 5),
        (Gap("Mean", "Good", high=0), False, 0),
        (Gap("Mean", "Good", low=0.1, relative=True), True, 5),
        (Gap("Mean", "Good", low=9, relative=True), False, 0),
        (Gap("Good", "Luck", low=-0.05, high=0.05), True, 5),
    ],
)
def test_a_gap_is_judged_by_its_interval_and_counted_by_its_splits(splits, gap, answer, count):
    check = splits.check("", gap)
    assert (check.answer, sum(check.splits)) == (answer, count)


def test_one_doubtful_or_false_gap_decides_a_check(splits):
    sure, doubtful = Gap("Good", "Mean", high=0), Gap("Good", "Luck", high=0)
    assert splits.check("", sure, doubtful).answer is None
    assert splits.check("", sure, doubtful, Gap("Mean", "Luck", high=0)).answer is False


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([True, True], "holds"),
        ([True, None], UNDECIDED),
        ([False, None], "fails"),
        ([True, False], "partly"),
    ],
)
def test_verdicts(answers, verdict):
    checks = [Check("", [True, place == 0, False], a, "") for place, a in enumerate(answers)]
    assert Judgment(checks).summary == f"{verdict} (true in 1 of 3 splits)"


def test_the_shipped_config_gives_every_rule_what_it_needs(workdir):
    cli("init")
    write_ratings(workdir / "few.csv", made_up(users=100))
    changes = [
        "datasets={Few: few.csv}",
        "split.repeats=2",
        "threshold=3",
        "models.*.epochs=20",
        "figures={}",
    ]
    recbench.run("configs/robustness.yaml", overrides=changes, out="results")
    rows = csv_rows(cli("claims").stdout)
    assert {int(row["claim"]) for row in rows if "of 2 splits" in row["Few"]} == RULES.keys()
    assert "On many splits of Few" in (workdir / "results/claims.md").read_text("utf-8")
