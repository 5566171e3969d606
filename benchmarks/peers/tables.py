"""The stored results, and the tables that people read."""

from collections.abc import Sequence

from benchmarks.common import Row, markdown_table, read_csv, write_csv
from benchmarks.peers.jobs import DATASETS, JOBS, MAIN_DATASET, metric


def store(row: Row) -> None:
    """Add `row` to `peers.csv`, in place of any earlier one for its dataset and job."""
    rows = {(each["dataset"], each["job"]): each for each in [*read_csv("peers"), row]}
    order = [(dataset, job) for dataset in DATASETS for job in JOBS]
    # A row has only its own metric's columns.
    blank = {column: "" for each in rows.values() for column in each}
    write_csv("peers", [blank | rows[key] for key in order if key in rows])


def by_dataset(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups = {name: [row for row in rows if row["dataset"] == name] for name in DATASETS}
    return {name: group for name, group in groups.items() if group}


def table(rows: Sequence[Row]) -> str:
    cells = [_cells(row) for row in rows]
    if any(row.get("other_peers") for row in rows):
        for line, row in zip(cells, rows, strict=True):
            line["Slower peers"] = row["other_peers"]
    return markdown_table(cells, text_columns=2)


def speedup(row: Row) -> str:
    ratio = float(row["ratio"])
    return f"{ratio:.1f}×" if ratio < 100 else f"{ratio:.0f}×"


def _cells(row: Row) -> dict[str, object]:
    measure = metric(row["dataset"])
    return {
        "Job": JOBS[row["job"]].title,
        "Peer": f"{row['peer']} {row['peer_version']}",
        "Peer (s)": _seconds(row["peer_seconds"]),
        "recbench (s)": _seconds(row["recbench_seconds"]),
        "Speedup": f"**{speedup(row)}**",
        "Target": f"{row['target']}×, {_verdict(row)}",
        f"Peer {measure.upper()}": row[f"peer_{measure}"],
        f"recbench {measure.upper()}": row[f"recbench_{measure}"],
        "Runs (peer, recbench)": f"{row['peer_runs']}, {row['recbench_runs']}",
    }


def _seconds(text: str) -> str:
    seconds = float(text)
    return f"{seconds:.0f}" if seconds >= 99.95 else f"{seconds:#.3g}"


def _verdict(row: Row) -> str:
    allowance = JOBS[row["job"]].allowance
    if float(row["ratio"]) < float(row["target"]):
        return "missed"
    if metric(row["dataset"]) == "ndcg":
        if float(row["recbench_ndcg"]) < round(float(row["peer_ndcg"]) - allowance, 4):
            return "NDCG too low"
    elif row["recbench_rmse"]:
        limit = round(float(row["peer_rmse"]) + allowance, 4)
        if row["dataset"] == MAIN_DATASET and (goal := JOBS[row["job"]].rmse_goal):
            limit = min(limit, goal)
        if float(row["recbench_rmse"]) > limit:
            return "RMSE too high"
    return "met"
