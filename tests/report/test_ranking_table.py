import shutil
import subprocess

import pytest

from recbench.report.ranking_table import ranking
from recbench.report.typesetting import latex, markdown, ranking_latex, ranking_markdown
from recbench.report.wording import percent


def rows_by_model(table):
    rows = ([cell.strip() for cell in row] for row in table.rows)
    return {row[0]: dict(zip(table.header, row, strict=True)) for row in rows}


def summary_row(results, label, metric):
    return next(r for r in results.summary if (r["label"], r["metric"]) == (label, metric))


def test_models_come_best_first_then_rankers_then_failures(mixed):
    *scored, ranker, failed = rows_by_model(ranking(mixed.results)).values()
    errors = [float(row["rmse"].split()[0]) for row in scored]
    assert errors == sorted(errors)
    assert (ranker["Model"], ranker["rmse"]) == ("Popular", "")
    assert ranker["catalog_ndcg@9"]
    assert (failed["Model"], failed["rmse"]) == ("Wild (learning_rate=1000)", "failed")


def test_coverages_stand_beside_the_error(mixed):
    table = ranking(mixed.results)
    assert table.header[1:5] == ["rmse", "Covered %", "Unaided %", "catalog_ndcg@9"]
    filled = rows_by_model(table)["Filled"]
    assert float(filled["Unaided %"]) < float(filled["Covered %"]) == 100


def test_nearly_full_coverage_is_not_shown_as_full():
    assert [percent(0.99996), percent(1), percent(0.5)] == ["99.9", "100.0", "50.0"]


def test_a_value_comes_with_half_its_interval(mixed):
    summary_row(mixed.results, "Mean", "rmse").update(value=2.5, low=2.488, high=2.512)
    assert rows_by_model(ranking(mixed.results))["Mean"]["rmse"] == "2.500 ± 0.012"


@pytest.mark.parametrize(("p_holm", "mark"), [(0.049, ""), (0.05, "†"), (None, "‡")])
def test_marks_follow_the_corrected_p_value(mixed, p_holm, mark):
    summary_row(mixed.results, "Biases", "rmse").update(value=0.1, low=0.08, high=0.12)
    for row in mixed.results.comparisons:
        lead = {row["first"]: -1, row["second"]: 1}.get("Biases", row["difference"])
        row.update(difference=lead, p_value=0.0, p_holm=p_holm)
    table = ranking(mixed.results)
    rows = rows_by_model(table)
    assert rows["Biases"]["rmse"] == "0.100 ± 0.020*"
    assert rows["Mean"]["rmse"].lstrip("0123456789. ±") == mark
    assert f"{mark}: " in table.explained()
    assert "| Biases | **0.100 ± 0.020** |" in ranking_markdown(table)
    assert r"Biases & \textbf{0.100}{\scriptsize\,$\pm$0.020} &" in ranking_latex(table, None, "t")


def test_a_long_sweep_shows_its_best_value_and_says_so(run):
    results = run(models={"Near": {"model": "user-knn", "k": {"from": 1, "to": 30}}}).results
    best = min((r for r in results.summary if r["metric"] == "rmse"), key=lambda r: r["value"])
    table = ranking(results)
    assert list(rows_by_model(table)) == [f"Near (k={best['k']})"]
    assert "picked on the test set" in table.explained()


def test_labels_stay_text_in_markdown(awkward):
    text = (awkward.folder / "ranking.md").read_text(encoding="utf-8")
    for escaped in (r"\<b\>x\</b\>", r"\$5 \& 10%", r"\_a\|b \$\\oops\$ \[1\] λé中"):
        assert f"| {escaped} |" in text
    assert markdown("user_mae\n# *a*") == r"user_mae \# \*a\*"


def test_labels_stay_text_in_latex(awkward):
    text = (awkward.folder / "ranking.tex").read_text(encoding="utf-8")
    assert r"\textless{}b\textgreater{}x\textless{}/b\textgreater{} &" in text
    assert r"\$5 \& 10\% &" in text
    assert latex("[1] λé中") == r"{[}1{]} $\lambda$é(U+4E2D)"
    assert latex("k-NN -- a") == "k-NN -{}- a"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles(awkward, mixed, tmp_path, packages):
    tables = [ranking_latex(ranking(made.results), None, "t") for made in (awkward, mixed)]
    body = "\n".join([*tables, latex("".join(map(chr, range(32, 0x400))))])
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}", encoding="utf-8")
    words = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]
