"""What reaches stdout and stderr, and what happens when they are closed."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, cli, in_terminal, write_config

import recbench
from recbench.cli.output import show

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and terminal")

ESCAPE, SPELLED = "\x1b]0;x\x07\x9b2J", r"\x1b]0;x\x07\x9b2J"


def in_shell(words, redirection):
    line = f"{shlex.join([*COMMAND, *map(str, words)])} {redirection}"
    return subprocess.run(["sh", "-c", line], capture_output=True, text=True, timeout=120)


def on_terminal(*words, columns=120):
    return in_terminal([*COMMAND, *words], columns)[1]


@pytest.mark.parametrize("redirection", [">&-", "2>&-", ">&- 2>&-", "1</dev/null"])
def test_a_closed_stream_ends_no_run(workdir, redirection):
    done = in_shell(["run", write_config(workdir)], redirection)
    assert (done.returncode, "Error" in done.stderr) == (0, False)
    assert (workdir / "results/study/metrics.csv").exists()


@pytest.mark.parametrize(
    ("words", "status"),
    [(["--help"], 0), (["schema"], 0), (["run", "study.yaml"], 0), (["run", "absent.yaml"], 2)],
)
def test_pipes_that_nobody_reads_change_no_status(workdir, words, status):
    write_config(workdir)
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([*COMMAND, *words], stdout=writing, stderr=writing).returncode == status
    os.close(writing)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error_for_results_but_not_for_messages(workdir):
    done = in_shell(["data", "list"], ">/dev/full")
    assert done.returncode == 2
    assert done.stderr == "Error: cannot write to stdout (No space left on device).\n"
    assert in_shell(["init"], "2>/dev/full").returncode == 0


@pytest.mark.parametrize("words", [["run", ESCAPE], [ESCAPE], ["init", ESCAPE]])
def test_messages_spell_escapes_out(workdir, words):
    assert SPELLED in in_shell(words, "").stderr


def test_a_terminal_gets_no_escape_from_a_name_or_label(workdir):
    (workdir / "ratings.csv").rename(name := f"{ESCAPE}.csv")
    config = write_config(workdir, ESCAPE, dataset=name)
    run = on_terminal("run", config)
    assert f"\r{SPELLED}: fitting" in run
    assert "\x1b[1m" in run
    write_config(workdir, dataset=name, models={ESCAPE: "baseline"})
    for shown in run, on_terminal("run", "study.yaml"), on_terminal("data", "info", name):
        assert SPELLED in shown
        assert not any(part in shown for part in ("\x1b]", "\x07", "\x9b"))


def test_ids_are_spelled_out_on_a_terminal_and_exact_in_a_pipe(workdir):
    data = recbench.Ratings.from_arrays([1, 2, 2], ["a", "a", f"b{ESCAPE}"], [1, 2, 3])
    recbench.Popularity().fit(data).save("model.npz")
    assert f"b{ESCAPE}" in cli("recommend", "model.npz", "--user", "1").stdout
    assert f"b{SPELLED}" in on_terminal("recommend", "model.npz", "--user", "1")


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([4.123456, 0.5, 0.0], "4.1235 0.5000 0.0000"),
        ([0.00812345, 0.00812645], "0.008123 0.008126"),
        ([1.0, 0.00123456], "1.00000 0.00123"),
        ([3.5, 1e-16, float("nan"), float("inf")], "3.5000 0.0000 inf"),
    ],
)
def test_a_terminal_shows_enough_digits(capsys, monkeypatch, values, shown):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show(recbench.Table.from_rows([{"value": value} for value in values], ["value"]))
    assert capsys.readouterr().out.split()[-len(shown.split()) :] == shown.split()


def test_tables_fit_80_columns_and_long_work_shows_a_bar(workdir, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    titles = "".join(f"{n},{'A very long title ' * 6}\n" for n in range(40))
    (workdir / "films.csv").write_text(f"id,title\n{titles}")
    models = {"Bayesian SVD++": "als", "Item k-NN": "item-knn", "Popularity": "popularity"}
    metrics = ["rmse", "mae", "catalog_ndcg", "catalog_precision", "catalog_share"]
    write_config(workdir, models=models, metrics=metrics)
    commands = {
        "run study.yaml": "ndcg@10",
        "train ratings.csv --item-file films.csv --model als --out m.npz": "training:",
        "recommend m.npz --all -n 1": "listing:",
        "similar m.npz --all -n 1": "listing:",
        "models": "ensemble",
    }
    for words, sign in commands.items():
        shown = re.sub(r"\x1b\[\d*[mA]", "", on_terminal(*words.split(), columns=80))
        assert sign in shown
        assert max(map(len, shown.splitlines())) <= 80, shown
