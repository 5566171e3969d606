"""What `recbench.run` and `recbench.plot` make of their arguments."""

from pathlib import Path

import pytest
from support import made_up, write_config

import recbench
from recbench import InputError

CONFIG = {"dataset": made_up(), "split": "random", "models": {"B": "baseline"}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"job": 2}, "job: unknown key. Did you mean 'jobs'"),
        ({"jobs": 1.5}, "jobs: should be a valid integer"),
        ({"jobs": "all"}, "jobs: should be a valid integer"),
        ({"out": 5}, "out: "),
        ({"overrides": {"seed": 1}}, "overrides: should be a valid list"),
        ({"plugins": [recbench.Baseline]}, "plugins.0: "),
        ({"data_dir": 5}, "data_dir"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        recbench.run(CONFIG, **options)


@pytest.mark.parametrize("config", [None, ["a.yaml"], made_up()])
def test_run_takes_a_path_or_a_dict(config):
    with pytest.raises(InputError, match="takes a config's path or a dict"):
        recbench.run(config)


@pytest.mark.parametrize(
    "models", [{(1, 2): "baseline"}, {"K": {"model": "item-knn", "k": (k for k in (1, 2))}}]
)
def test_a_dict_with_odd_contents_is_refused(models):
    with pytest.raises(InputError):
        recbench.run(CONFIG | {"models": models})


def test_plot_takes_a_folder():
    with pytest.raises(InputError, match=r"results folder, not Results.*out="):
        recbench.plot(recbench.run(CONFIG))


@pytest.mark.parametrize("kind", [str, Path])
def test_one_override_or_plugin_needs_no_list(workdir, kind):
    Path("mine.py").write_text("import recbench\nclass M(recbench.Baseline): name = 'mine'\n")
    results = recbench.run(CONFIG, overrides="models.B=mine", plugins=kind("mine.py"))
    assert {row["model"] for row in results.summary} == {"mine"}


def test_a_tilde_is_the_home_folder(workdir, monkeypatch):
    (home := workdir / "home").mkdir()
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("RECBENCH_CACHE", "~/cache")
    (home / "mine.py").write_text("import recbench\nclass M(recbench.Baseline): name = 'mine'\n")
    write_config(home, dataset="../ratings.csv")
    recbench.run("~/study.yaml", out="~/out", plugins=["~/mine.py"])
    recbench.plot("~/out/study")
    assert {"out", "cache"} < {path.name for path in home.iterdir()}
    assert not (workdir / "~").exists()


def test_a_tilde_that_names_no_user_is_part_of_a_name(workdir):
    write_config(workdir, "~draft", dataset=str(workdir / "ratings.csv"))
    recbench.run("~draft.yaml", out="~no-such-user")
    assert (workdir / "~no-such-user/~draft/metrics.csv").exists()


def test_predictions_are_the_same_with_a_folder_and_without(workdir):
    models = {"K": {"model": "user-knn", "k": [2, 5]}}
    config = CONFIG | {"models": models, "metrics": "mae", "predictions": True}
    results = recbench.run(config)
    rows = [row for row in results.predictions if row["k"] == 5]
    errors = [abs(row["rating"] - row["prediction"]) for row in rows]
    [mae] = [row for row in results.metrics if (row["k"], row["metric"]) == (5, "mae")]
    assert (mae["count"], mae["value"]) == (len(rows), pytest.approx(sum(errors) / len(rows)))
    assert recbench.run(config, out="o").predictions == results.predictions
    [folder] = (workdir / "o").glob("[!.]*")
    assert recbench.Results.read(folder).predictions == results.predictions
    assert recbench.run(CONFIG).predictions == []


def test_a_tilde_is_the_home_folder_for_stored_files_too(workdir, monkeypatch):
    monkeypatch.setenv("HOME", str(workdir / "home"))
    (workdir / "home").mkdir()
    recbench.Baseline().fit(made_up()).save("~/model.npz")
    assert (workdir / "home/model.npz").exists()
    assert isinstance(recbench.load_model("~/model.npz"), recbench.Baseline)
    results = recbench.run(write_config(workdir), out="~")
    assert recbench.Results.read("~/study") == results


def test_a_file_split_works_with_ratings_in_memory(workdir):
    train = recbench.Ratings.from_arrays(list("uuvvw"), list("abacb"), [5, 1, 4, 2, 3])
    (workdir / "train.csv").write_text("user,item,rating\nu,a,5\nu,b,1\nv,a,4\nv,c,2\nw,b,3\n")
    (workdir / "test.csv").write_text("user,item,rating\nu,c,2\nw,a,4\n")
    config = CONFIG | {"split": {"kind": "file", "path": "test.csv"}}
    held, read = (recbench.run(config | {"dataset": data}) for data in (train, "train.csv"))
    assert held.metrics == read.metrics
    assert held.metrics[0]["count"] == 2
