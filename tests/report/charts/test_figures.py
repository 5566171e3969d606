from math import isnan

import matplotlib
import pytest
from matplotlib.text import Text
from support import tamper

from recbench import InputError
from recbench.report.charts.chart import Chart, Curve, against
from recbench.report.charts.drawing import figure
from recbench.report.charts.selection import charts_of
from recbench.report.charts.styles import Palette
from recbench.report.publish import write_report
from recbench.report.summaries import Estimate, summaries_of
from recbench.results.manifest import StoredFigure


def curves(results, x, y):
    return {curve.name: curve for curve in against(results, summaries_of(results), x, y).curves}


def drawn(chart):
    return figure(chart, Palette(curve.label for curve in chart.curves), "data").axes[0]


def test_other_swept_settings_give_curves_and_other_models_levels(mixed):
    found = curves(mixed.results, "k", "rmse")
    stored = {
        row["k"]: Estimate(row["value"], row["low"], row["high"])
        for row in mixed.results.summary
        if (row["similarity"], row["metric"]) == ("msd", "rmse")
    }
    assert found["Near (similarity=msd)"].xs == [2, 5, 10]
    assert found["Near (similarity=msd)"].ys == [stored[2], stored[5], stored[10]]
    assert not found["Near (similarity=pearson)"].level
    assert found["Biases"].level
    assert "Popular" not in found


def test_a_failed_fit_leaves_a_gap(mixed):
    wild = curves(mixed.results, "learning_rate", "rmse")["Wild"]
    assert [isnan(y.value) for y in wild.ys] == [False, True]


def test_text_values_are_categories(mixed):
    axes = drawn(against(mixed.results, summaries_of(mixed.results), "similarity", "rmse"))
    assert [label.get_text() for label in axes.get_xticklabels()] == ["msd", "pearson"]


def test_two_metrics_are_traced_along_the_list_length(mixed):
    by_length = curves(mixed.results, "top_n", "catalog_ndcg")["Popular"]
    assert by_length.xs == [3, 9, 20]
    traced = curves(mixed.results, "catalog_ndcg", "fit_seconds")["Popular"]
    assert traced.xs == [y.value for y in by_length.ys]


@pytest.mark.parametrize(
    ("xs", "scale"),
    [
        (list(range(50, 1501, 50)), "linear"),
        ([0.02, 0.05, 0.1, 0.15, 0.2], "linear"),
        ([5, 10, 20, 40, 80, 160], "log"),
        ([0, 0.001, 0.01, 0.1, 1], "symlog"),
    ],
)
def test_the_axis_is_logarithmic_if_values_would_crowd(xs, scale):
    axes = drawn(Chart("x", "y", [Curve("A", "A", xs, [Estimate(1.0)] * len(xs))]))
    assert axes.get_xscale() == scale
    assert not any("$" in label.get_text() for label in axes.get_xticklabels())


def test_the_legend_names_every_curve_and_covers_no_data(mixed):
    chart = against(mixed.results, summaries_of(mixed.results), "k", "rmse")
    legend = (axes := drawn(chart)).get_legend()
    assert len(legend.get_texts()) == len(chart.curves)
    assert "(no value)" in legend.get_texts()[-1].get_text().replace("\n", " ")
    assert legend.get_window_extent().x0 >= axes.get_window_extent().x1


def test_a_method_looks_the_same_whatever_else_is_in_the_config():
    def styles(*labels):
        return dict(zip(labels, Palette(labels).styles(labels), strict=True))

    errors = styles("COS", "CORR", "MSD", "JMSD", "SING", "SVD", "SVD SF", "Mine")
    times = styles("Mine", "SVD SF", "SVD", "SVD, singular stop")
    assert len({style["color"] for style in errors.values()}) == len(errors)
    assert (times["SVD"], times["SVD SF"]) == (errors["SVD"], errors["SVD SF"])
    assert times["SVD, singular stop"]["color"] == times["SVD"]["color"]
    assert times["SVD, singular stop"]["linestyle"] != times["SVD"]["linestyle"]


def test_no_two_curves_look_alike():
    labels = [*map(str, range(40)), *["A"] * 12]
    assert len(set(map(str, Palette(labels).styles(labels)))) == len(labels)


def test_figures_are_chosen_where_the_config_names_none(run, mixed):
    tamper(mixed.results.manifest.config, figures=None)
    assert {"rmse_by_k", "catalog_ndcg_by_top_n", "against_time"} < set(charts_of(mixed.results))
    pair = run(models={"A": "baseline", "B": "user-knn"}).results
    tamper(pair.manifest.config, figures=None)
    assert set(charts_of(pair)) == {
        "rmse",
        "against_time",
        "by_user_activity",
        "by_item_popularity",
    }


def test_a_run_in_which_everything_failed_still_gets_its_report(run):
    made = run(
        models={"Wild": {"model": "funk-svd", "learning_rate": [500, 1000]}},
        figures={"a": {"x": "learning_rate", "y": "rmse"}, "b": {"x": "fit_seconds", "y": "mae"}},
    )
    assert {"a.png", "b.pdf", "report.html"} < set(made.results.manifest.files)
    tamper(made.results.manifest.config, figures=None)
    assert charts_of(made.results) == {}


def test_text_is_drawn_as_written_and_synthetic_data_is_named(awkward, tmp_path, monkeypatch):
    texts, draw = {}, Text.draw

    def spy(text, renderer):
        texts[text.get_text()] = text.get_parse_math() or text.get_usetex()
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", spy)
    monkeypatch.setitem(vars(awkward.results.manifest.data), "synthetic", True)
    with matplotlib.rc_context({"text.usetex": True}):
        write_report(awkward.results, tmp_path)
    assert {*awkward.labels, awkward.title} < set(texts)
    assert not any(texts.values())
    assert any("(synthetic data)" in text for text in texts)
    for name in ("report.html", "ranking.md", "ranking.tex"):
        assert "(synthetic data)" in (tmp_path / name).read_text(encoding="utf-8")


def test_pdfs_embed_truetype_and_carry_no_date(awkward):
    pdf = (awkward.folder / "errors.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert b"Date" not in pdf


def test_no_label_becomes_a_path(awkward):
    written = {path.stem for path in awkward.folder.parent.rglob("*") if path.suffix != ".csv"}
    assert written - {".experiment"} == {"experiment", "run", "errors", "ranking", "report"}


@pytest.mark.parametrize("name", ["../x", "..\\x"])
def test_an_edited_record_cannot_send_a_figure_elsewhere(mixed, tmp_path, name):
    wanted = StoredFigure(x="k", y="rmse", title="", models=None)
    tamper(mixed.results.manifest.config, figures={name: wanted})
    with pytest.raises(InputError, match="cannot name a file"):
        write_report(mixed.results, tmp_path)
