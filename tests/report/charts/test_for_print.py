"""Figures as a config sets them: sizes, axes, bands, heat maps and panels."""

import numpy as np
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.image import imread
from pytest import approx
from support import made_up

import recbench
from recbench.report.charts.chart import by_ratings
from recbench.report.charts.drawing import DPI, panelled
from recbench.report.charts.selection import panels_of
from recbench.report.charts.styles import Palette

SWEEP = {"model": "item-knn", "k": [2, 4, 8]}


def run(models, figure=None, out=None, **keys):
    figures = None if figure is None else {"f": {"x": "k", "y": "rmse"} | figure}
    config = {"dataset": made_up(), "split": "random", "models": models, "figures": figures}
    return recbench.run(config | keys, out=out)


def drawn(results, name="f"):
    return panelled(panels_of(results)[name], Palette(results.manifest.config.models))


def test_size_labels_limits_and_log_axes(tmp_path):
    look = {
        "size": [3.5, 2.5],
        "x_label": "K",
        "y_label": "E",
        "y_limits": [0.5, 2],
        "x_log": True,
        "y_log": True,
    }
    [axes] = drawn(run({"M": SWEEP}, look, tmp_path)).axes
    assert imread(tmp_path / "experiment/f.png").shape[:2] == (2.5 * DPI, 3.5 * DPI)
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_ylim()) == ("K", "E", (0.5, 2))
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")


@pytest.mark.parametrize(
    ("lines", "bands", "expected"),
    [(3, None, (3, 3)), (7, None, (0, 7)), (7, True, (7, 7)), (3, False, (0, 0))],
)
def test_many_lines_get_bars_for_bands(lines, bands, expected):
    models = {f"M{n}": SWEEP | {"shrinkage": n} for n in range(lines)}
    marks = drawn(run(models, {"bands": bands})).axes[0].collections
    assert (sum(isinstance(mark, PolyCollection) for mark in marks), len(marks)) == expected


def test_two_swept_settings_give_a_heat_map():
    models = {"B": "baseline", "M": SWEEP | {"shrinkage": [9, 0]}}
    asked = run(models, {"y": "shrinkage", "color": "rmse"})
    values = {(r["k"], r["shrinkage"]): r["value"] for r in asked.summary if r["metric"] == "rmse"}
    expected = np.array([[values[k, shrinkage] for k in (2, 4, 8)] for shrinkage in (0, 9)])
    for page in (drawn(asked), drawn(run(models), "rmse_of_model_2")):
        assert page.axes[0].images[0].get_array().data == approx(expected)
    with pytest.raises(recbench.InputError, match="one model that sweeps just these two"):
        run(models | {"N": models["M"]}, {"y": "shrinkage", "color": "rmse"})


def test_each_dataset_has_a_panel_in_which_a_model_keeps_its_color():
    datasets = {"one": made_up(1), "two": made_up(2)}
    results = run({"M": SWEEP, "B": "baseline"}, {}, dataset=None, datasets=datasets)
    one, two = (page := drawn(results)).axes
    assert [axes.get_title() for axes in page.axes] == ["one", "two"]
    assert [line.get_color() for line in one.lines] == [line.get_color() for line in two.lines]
    assert [text.get_text() for text in page.legends[0].texts] == ["M", "B"]


def test_cold_start_errors_have_intervals_over_users():
    ratings = made_up(users=200, density=0.3)
    alike = ratings.select((abs(ratings.user_counts - 15) < 5)[ratings.users])
    results = run(
        {"B": "baseline"}, dataset=alike, split={"kind": "per-user", "n": 3}, metrics="mae"
    )
    [band], whole = [row for row in results.breakdown if row["by"] == "user"], results.summary[0]
    assert (band["mae_low"], band["mae_high"]) == approx((whole["low"], whole["high"]))
    assert by_ratings(results, "user").curves[0].ys[0].high == band["mae_high"]


def test_a_small_log_axis_has_ticks_and_a_title_stays_text(tmp_path):
    models = {"M": {"model": "als", "regularization": [0.1, 1, 10]}}
    look = {"x": "regularization", "size": [3.3, 2.4], "title": "a $b^$"}
    keys = {"dataset": None, "datasets": {"a": made_up(), "b": made_up(1)}}
    page = drawn(run(models, look, tmp_path, **keys))
    assert page.get_suptitle() == "a $b^$"
    assert {0.1, 1, 10} <= set(page.axes[0].get_xticks())
    [axes] = drawn(run(models, {"x": "regularization", "x_limits": [0, 10]})).axes
    assert (axes.get_xscale(), axes.get_xlim()) == ("linear", (0, 10))
