import copy

import pytest
from support import tamper


@pytest.fixture
def diff(mixed, store, command, tmp_path):
    """Compares the run with a copy that `edit` has changed."""

    def diff(edit, *options):
        edit(changed := copy.deepcopy(mixed.results))
        old, new = store(mixed.results, tmp_path / "old"), store(changed, tmp_path / "new")
        return command("diff", old, new, *options)

    return diff


def first(results, metric):
    return next(r for r in results.metrics if (r["label"], r["metric"]) == ("Biases", metric))


def moving(metric, by):
    return lambda results: (row := first(results, metric)).update(value=row["value"] + by)


def problems(done):
    assert done.status == bool(done.rows)
    return [row["problem"] for row in done.rows]


@pytest.mark.parametrize(
    ("metric", "by", "options", "expected"),
    [
        ("rmse", 0.0019, [], []),
        ("rmse", 0.004, [], ["worse"]),
        ("rmse", -0.004, [], ["better"]),
        ("rmse", -0.004, ["--worse-only"], []),
        ("rmse", 0.008, ["--worse-only"], ["worse"]),
        ("rmse", 0.004, ["--tolerance", 0.005], []),
        ("rmse", 1e-7, ["--tolerance", 0], ["worse"]),
        ("catalog_ndcg", -0.003, [], []),  # less than one of its few users weighs
        ("catalog_ndcg", -0.003, ["--tolerance", 0.002], ["worse"]),
        ("catalog_ndcg", -0.04, ["--worse-only"], ["worse"]),
        ("catalog_ndcg", 0.02, ["--worse-only"], []),
    ],
)
def test_moves(diff, metric, by, options, expected):
    assert problems(diff(moving(metric, by), *options)) == expected


@pytest.mark.parametrize("options", [[], ["--worse-only"]])
@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda r: r.metrics.pop(0), ["missing"]),
        (lambda r: first(r, "rmse").update(value=None), ["now empty"]),
        (lambda r: tamper(r.manifest.fits[0], status="failed", error="no"), ["fit failed"]),
        (lambda r: r.metrics.append(first(r, "rmse") | {"split": 7}), []),
        (lambda r: r.metrics.reverse(), []),
        (lambda r: r.timings[0].update(fit_seconds=1000), []),
    ],
)
def test_losses_fail_and_additions_do_not(diff, edit, expected, options):
    assert problems(diff(edit, *options)) == expected


def test_other_data_or_splits_are_pointed_out(diff):
    def edit(results):
        tamper(results.manifest.data, sha256="0" * 64)
        results.manifest.config.split["folds"] = 3

    said = diff(edit).err
    assert "the data differ" in said
    assert "the split differs" in said


def test_parents_are_paired_by_name(mixed, awkward, store, command, tmp_path):
    for path in ("old/a", "new/a", "old/gone", "new/extra", "old/.draft"):
        store((mixed if path.endswith("/a") else awkward).results, tmp_path / path)
    done = command("diff", tmp_path / "old", tmp_path / "new", "--worse-only")
    assert problems(done) == ["missing folder"]
    assert done.rows[0]["config"] == "gone"
    assert command("diff", tmp_path / "old", tmp_path / "new/a").status == 2


def test_a_label_is_no_formula_in_the_list(awkward, store, command, tmp_path):
    changed = copy.deepcopy(awkward.results)
    changed.metrics[:] = [row for row in changed.metrics if row["label"] != "=1+1"]
    done = command("diff", awkward.folder, store(changed, tmp_path / "new"))
    assert {row["name"] for row in done.rows} == {"'=1+1"}


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (lambda r: None, ["--tolerance", "-1"], "0 or more"),
        (lambda r: None, ["--tolerance", "nan"], "0 or more"),
        (lambda r: r.metrics[0].update(value="high"), [], "line 2: 'high' is not a valid value"),
    ],
)
def test_bad_input(diff, edit, options, message):
    done = diff(edit, *options)
    assert done.status == 2
    assert message in done.err


def test_a_gain_on_the_whole_passes_although_one_split_is_worse(diff):
    def edit(results):
        label = first(results, "rmse")["label"]
        rows = [row for row in results.metrics if (row["label"], row["metric"]) == (label, "rmse")]
        for row in rows:
            row["value"] += 0.01 if row["split"] == 0 else -0.02

    assert problems(diff(edit, "--worse-only")) == []


def test_a_tiny_value_cannot_hide_under_the_tolerance(mixed, store, command, tmp_path):
    for name, value in (("old", 0.0018), ("new", 0.001)):
        first(results := copy.deepcopy(mixed.results), "catalog_ndcg")["value"] = value
        store(results, tmp_path / name)
    assert problems(command("diff", tmp_path / "old", tmp_path / "new")) == ["worse"]
