"""The verdict on a run, the lists that the report shows, and the checks for CI."""

import shlex

import numpy as np
import pytest
from support import cli, csv_rows, made_up, write_config, write_ratings

import recbench
from recbench.report.checks import Checks
from recbench.report.verdict import verdict_on

MODELS = {"Popular": "popularity", "Means": "baseline", "EASE": "ease", "My ALS": "als"}
METRICS = ["rmse", "catalog_ndcg", "catalog_share"]


def two_camps(users=200, seed=0):
    """Even users choose and like even items, and odd users odd ones."""
    rng = np.random.default_rng(seed)
    kin = np.arange(users)[:, None] % 2 == np.arange(60) % 2
    who, what = np.nonzero(rng.random(kin.shape) < np.where(kin, 0.5, 0.15))
    values = rng.integers(1, 3, len(who)) + 3 * kin[who, what]
    names = [f"person{user}" for user in who]
    return recbench.Ratings.from_arrays(names, what, values, np.arange(len(who)) + 1e9)


def run(data, models=MODELS, **keys):
    return recbench.run({"dataset": data, "models": models, "metrics": METRICS} | keys)


def test_each_goal_has_its_winner_and_its_gain():
    results = run(
        two_camps(),
        {label: MODELS[label] for label in ("Popular", "Means", "EASE")}
        | {"Neighbors": {"model": "user-knn", "k": 3}},
    )
    ratings, lists = verdict_on(results).choices
    ndcg = {row["label"]: row["value"] for row in results.summary if row["metric"] == METRICS[1]}
    assert (ratings.label, lists.label) == ("Neighbors", max(ndcg, key=ndcg.get))
    assert f"{ndcg[lists.label] / ndcg['Popular']:.2f} times" in lists.reasons


def test_a_lead_that_may_be_chance_is_no_win():
    rng = np.random.default_rng(0)
    who, what = np.nonzero(rng.random((100, 60)) < 0.2)
    noise = recbench.Ratings.from_arrays(who, what, rng.integers(1, 6, len(who)))
    ratings, lists = verdict_on(run(noise)).choices
    assert (ratings.label, lists.label) == ("Means", "Popular")
    assert lists.headline == "For lists, nothing beats popularity."


def test_the_best_of_a_sweep_gets_no_verdict():
    models = {"Popular": "popularity", "EASE": {"model": "ease", "regularization": [50, 500]}}
    assert verdict_on(run(two_camps(), models, metrics="catalog_ndcg")).choices == []


def test_the_printed_command_trains_the_winner_and_the_report_names_nobody(workdir):
    write_ratings(workdir / "my data.csv", two_camps())
    with (workdir / "my data.csv").open("a") as file:
        file.write("1.23457E+11,3,4,1000000000\n")
    (workdir / "films.csv").write_text(
        "id,title\n" + "".join(f"{n},<b>Film {n}\n" for n in range(60))
    )
    ages = "".join(f"person{n},{n or 'person1@example.org'}\n" for n in range(200))
    (workdir / "people.csv").write_text(f"user,age\n{ages}")
    dataset = {
        "path": "my data.csv",
        "user_file": "people.csv",
        "item_file": "films.csv",
        "scale": [1, 5],
    }
    models = {label: MODELS[label] for label in ("Popular", "Means", "EASE")}
    config = write_config(workdir, dataset=dataset, split="kfold", models=models, metrics=METRICS)
    program, *words = shlex.split(cli("run", config).stderr.splitlines()[-1])
    assert program == "recbench"
    cli(*words)
    model = recbench.load_model("model.npz")
    assert (model.name, model.similar_items(0).title[0][:7]) == ("ease", "<b>Film")

    examples = recbench.Results.read("results/study").examples
    assert {row["label"] for row in examples} == {"EASE"}
    assert all(int(row["of"]) % 2 == int(row["item"]) % 2 for row in examples)
    page = (workdir / "results/study/report.html").read_text("utf-8")
    order = [
        "For lists, EASE is best",
        f"&lt;b&gt;Film {examples[0]['item']}<",
        "<table",
        "<details",
    ]
    assert [page.index(text) for text in order] == sorted(page.index(text) for text in order)
    for file in (workdir / "results/study").iterdir():
        assert not any(name in file.read_bytes() for name in (b"person1", b"1.23457")), file


def test_items_that_few_have_chosen_are_in_no_example():
    assert run(made_up(users=9), {"EASE": "ease"}).examples == []


def test_checks_hold_while_the_data_grows():
    whole = two_camps()
    for night in range(6):
        results = run(
            whole.select(np.random.default_rng(0).random(len(whole)) < 0.99 + night / 1000)
        )
        lists, ratings = Checks(results, "EASE", None), Checks(results, "My ALS", "rmse")
        rows = [
            lists.beats("Popular"),
            lists.reaches(0.2),
            ratings.matches("Means"),
            ratings.reaches(1),
        ]
        assert all(row["passed"] for row in rows)
        worse = Checks(results, "Popular", "catalog_ndcg@10")
        rows = [
            worse.beats("EASE"),
            worse.matches("EASE"),
            lists.reaches(0.9),
            ratings.reaches(0.1),
        ]
        assert not any(row["passed"] for row in rows)


def test_the_check_command(workdir):
    broken = {"model": "biased-mf", "learning_rate": 9}
    models = {"A": "als", "Twin": "als", "Mean": {"model": "baseline", "effects": "none"}}
    cli("run", write_config(workdir, split="kfold", models=models | {"Broken": broken}), status=1)

    def check(*words, status):
        return cli("check", "results/study", "--label", *words, status=status)

    rows = csv_rows(check("A", "--beats", "Mean", "--matches", "Twin", status=0).stdout)
    assert [(row["must"], row["passed"]) for row in rows] == [
        ("beat Mean", "true"),
        ("match Twin", "true"),
    ]
    check("A", "--beats", "Twin", status=1)
    rows = csv_rows(check("Broken", "--matches", "A", "--reaches", 9, status=1).stdout)
    assert [row["passed"] for row in rows] == ["false", "false"]
    assert "Did you mean 'rmse'" in check("A", "--metric", "rsme", "--reaches", 1, status=2).stderr


@pytest.mark.parametrize("name", ["Nobody", "EASE"])
def test_checks_refuse_what_the_run_cannot_tell(name):
    with pytest.raises(recbench.InputError, match=r"no model|no paired test"):
        Checks(run(made_up()), "Means", "rmse").beats(name)


def test_other_models_in_the_run_change_no_check_and_hide_no_proven_winner():
    results = run(
        two_camps(), {"Popular": "popularity", "A": "ease", "B": "list-knn"}, metrics=METRICS[1]
    )
    [top] = verdict_on(results).choices
    for test in results.comparisons:
        if top.label in (test["first"], test["second"]):
            test["p_holm"] = 0.7
    assert verdict_on(results).choices[0].label == ({"A", "B"} - {top.label}).pop()
    assert not Checks(results, "Popular", None).matches(top.label)["passed"]
    with pytest.raises(recbench.InputError, match="should be a number"):
        Checks(results, "A", None).reaches(float("nan"))
