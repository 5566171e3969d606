"""The commands, as processes."""

import json
import os
import subprocess
import sys

import pytest
import yaml
from pytest import approx
from support import COMMAND, cli, csv_rows, write_config

import recbench
from recbench.models.built_in import BUILT_IN


@pytest.fixture
def trained(workdir):
    (workdir / "items.csv").write_text(
        "item,title\n" + "".join(f"{i},=Film {i}\n" for i in range(40))
    )
    cli("train", "ratings.csv", "--item-file", "items.csv", "--model", "als", "--out", "m.npz")
    return recbench.load_model("m.npz")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "recbench", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "recommend" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "pydantic", "yaml"))


def test_run_prints_csv_in_a_pipe_and_keeps_quiet_if_asked(workdir):
    done = cli("run", write_config(workdir), write_config(workdir, "second", seed=1), "--quiet")
    assert [row["config"] for row in csv_rows(done.stdout)] == ["study"] * 4 + ["second"] * 4
    assert done.stderr == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_run_shows_a_table_and_progress_on_a_terminal(workdir):
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    subprocess.run(
        [*COMMAND, "run", write_config(workdir)], stdout=theirs, stderr=theirs, check=True
    )
    shown = os.read(ours, 100_000).decode()
    assert "study: fitting" in shown
    assert "±" in shown


def test_a_failed_fit_exits_1_and_says_why_even_when_quiet(workdir):
    models = {"Wild": {"model": "biased-mf", "learning_rate": 9}, "Tame": "baseline"}
    done = cli("run", write_config(workdir, models=models), "--quiet", status=1)
    assert "Wild failed on the test part of split 0" in done.stderr
    assert {row["name"] for row in csv_rows(done.stdout) if row["value"]} == {"Tame"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rnu", "Did you mean 'run'"),
        ("run absent.yaml", "absent.yaml: cannot read"),
        ("run study.yaml --set models.Baseline.efects=user", "Did you mean 'effects'"),
        ("run study.yaml --jobs 0", "jobs: should be from 1"),
        ("run study.yaml --plugin absent.py", "absent.py: cannot read"),
        ("run study.yaml --plugin study.yaml", "study.yaml"),
        ("run study.yaml --out ratings.csv", "cannot write the results"),
        ("run study.yaml study.yaml", "two of these configs"),
        ("models svd", "unknown model 'svd'"),
        ("data info ml-1000k", "Did you mean 'ml-100k'"),
        ("train ratings.csv --out m", "Give either --model"),
        ("train ratings.csv --model als --set k=3 --out m", "k: unknown key"),
        ("train ratings.csv --model als --out ratings.csv", "is not a model file"),
        ("recommend ratings.csv --all", "not a model file"),
    ],
)
def test_bad_input_exits_2_before_any_fit(workdir, private_cache, words, message):
    write_config(workdir)
    assert message in cli(*words.split(), status=2).stderr
    assert not private_cache.exists()


def test_predict_keeps_the_order_and_names_unknown_ids(trained, workdir):
    (workdir / "pairs.csv").write_text("item;user\n3;7\n2;nobody\n3;7\n")
    done = cli("predict", "m.npz", "pairs.csv")
    rows = csv_rows(done.stdout)
    assert [row["user"] for row in rows] == ["7", "nobody", "7"]
    expected = trained.predict([7, "nobody", 7], [3, 2, 3])
    assert [float(row["prediction"]) for row in rows] == approx(expected)
    assert "unknown user: 'nobody'" in done.stderr


def test_recommend(trained, workdir):
    rows = csv_rows(cli("recommend", "m.npz", "--user", 7, "-n", 3).stdout)
    assert list(rows[0]) == ["user", "rank", "item", "score", "prediction", "title"]
    assert [row["item"] for row in rows] == list(trained.recommend(7, n=3).item)
    assert rows[0]["title"].startswith("'=Film")
    everyone = csv_rows(cli("recommend", "m.npz", "--all", "--min-score", 3.3).stdout)
    assert len(everyone) == (trained.recommend().prediction >= 3.3).sum() > 0
    (workdir / "new.csv").write_text("item,rating\n1,5\n2,1\nnothing,3\n")
    done = cli("recommend", "m.npz", "--ratings", "new.csv", "-n", 99)
    assert (len(csv_rows(done.stdout)), "nothing" in done.stderr) == (38, True)
    assert "unknown user '07'" in cli("recommend", "m.npz", "--user", "07", status=2).stderr


def test_similar_and_explain(trained):
    rows = csv_rows(cli("similar", "m.npz", "--item", 3, "-n", 2).stdout)
    assert [row["item"] for row in rows] == list(trained.similar_items(3, n=2).item)
    *parts, last = csv_rows(cli("explain", "m.npz", "--user", 7, "--item", 3).stdout)
    assert [row["part"] for row in parts[:3]] == ["mean", "user bias", "item bias"]
    assert parts[13]["part"] == "36 smaller ones"
    assert float(last["contribution"]) == approx(trained.predict(7, 3)[0])


def test_compare_then_edit_its_config_then_train_the_winner(workdir):
    rows = csv_rows(cli("compare", "ratings.csv", "--scale", "1,5").stdout)
    assert {row["value"] for row in rows if row["metric"] == "test_coverage"} == {"1"}
    assert "Popularity" in {row["name"] for row in rows if row["metric"] == "catalog_ndcg"}
    folder, config = workdir / "results/compare-ratings", workdir / "results/compare-ratings.yaml"
    assert (folder / "report.html").exists()

    cli("train", "ratings.csv", "--from", folder, "--label", "Biased MF", "--out", "m.npz")
    tuning = recbench.Results.read(folder).tuning
    winners = [r["regularization"] for r in tuning if r["label"] == "Biased MF" and r["chosen"]]
    assert recbench.load_model("m.npz").settings.regularization in winners

    edited = yaml.safe_load(config.read_text()) | {
        "models": {"Baseline": "baseline"},
        "figures": {},
    }
    config.write_text(yaml.safe_dump(edited))
    assert {row["name"] for row in csv_rows(cli("run", config).stdout)} == {"Baseline"}
    assert "has been edited" in cli("compare", "ratings.csv", "--scale", "1,5", status=2).stderr
    assert yaml.safe_load(config.read_text()) == edited


def test_init_never_overwrites(workdir):
    cli("init", "here")
    (workdir / "here/configs/mae.yaml").write_text("mine")
    assert "Kept your" in cli("init", "here").stderr
    assert (workdir / "here/configs/mae.yaml").read_text() == "mine"
    assert len(list((workdir / "here/configs").iterdir())) == 10


def test_the_reference_commands(workdir):
    assert [row["model"] for row in csv_rows(cli("models").stdout)] == list(BUILT_IN)
    settings = {row["setting"]: row for row in csv_rows(cli("models", "item-knn").stdout)}
    assert "jmsd" in settings["similarity"]["meaning"]
    assert "synthetic-25m" in cli("data", "list").stdout
    facts = json.loads(cli("data", "info", "ratings.csv", "--json").stdout)
    assert (facts["users"], facts["items"], facts["scale"], facts["duplicates"]) == (
        60,
        40,
        [1, 5],
        0,
    )


def test_a_closed_pipe_loses_no_work(workdir):
    words = [*COMMAND, "run", write_config(workdir), write_config(workdir, "second")]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert (workdir / "results/second/metrics.csv").exists()


def test_ids_that_look_like_formulas_survive_a_round_trip(workdir):
    (workdir / "odd.csv").write_text("user,item,rating\n@ann,-x,5\n@ann,=y,1\nbob,-x,2\nbob,+z,4\n")
    cli("train", "odd.csv", "--model", "baseline", "--out", "m.npz")
    (workdir / "lists.csv").write_text(lists := cli("recommend", "m.npz", "--all").stdout)
    assert "\n@ann,1,+z," in lists
    assert "\nbob,1,'=y," in lists
    assert cli("predict", "m.npz", "lists.csv").stderr == ""


def test_a_side_file_may_have_its_own_encoding(workdir):
    (workdir / "items.csv").write_bytes("item,title\n1,Käse\n".encode("cp1252"))
    words = ["train", "ratings.csv", "--item-file", "items.csv", "--model", "als", "--out", "m"]
    assert "--side-encoding" in cli(*words, status=2).stderr
    cli(*words, "--side-encoding", "cp1252")
    assert "Käse" in recbench.load_model("m").train.item_info.titles


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("def fit(self, train): pass", 2, "needs `learn`"),
        ("def learn(s, t, r): pass\n def __init__(s): pass", 2, "not an __init__"),
        ("class Settings: pass", 2, "Settings(recbench.Settings)"),
        ("def learn(s, t, r): pass", 1, "needs a method `estimate"),
        ("def learn(s, t, r): pass\n def estimate(s, u, i): return 3", 1, "gave the shape ()"),
        ("def learn(s, t, r): t.nothing", 1, "AttributeError in mine.py, line 4"),
    ],
)
def test_mistakes_in_a_plugin(workdir, body, status, message):
    (workdir / "mine.py").write_text(
        f"import recbench\nclass M(recbench.Model):\n name = 'm'\n {body}"
    )
    config = write_config(workdir, models={"M": "m"})
    assert message in cli("run", config, "--plugin", "mine.py", status=status).stderr


def test_clusters_names_its_own_limit_and_not_memory(workdir):
    (workdir / "many.csv").write_text("".join(f"{n},{n % 9},{1 + n % 5}\n" for n in range(200_000)))
    said = cli("train", "many.csv", "--model", "clusters", "--out", "m.npz", status=2).stderr
    assert "at most 20,000 users" in said
