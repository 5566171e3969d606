"""The stored results, and the tables that people read."""

from collections.abc import Sequence

from benchmarks.common import Row, markdown_table, read_csv, write_csv
from benchmarks.peers.jobs import DATASETS, JOBS, MAIN_DATASET, RMSE_ALLOWANCE


def store(row: Row) -> None:
    """Add `row` to `peers.csv`, in place of any earlier one for its dataset and job."""
    rows = {(each["dataset"], each["job"]): each for each in [*read_csv("peers"), row]}
    order = [(dataset, job) for dataset in DATASETS for job in JOBS]
    write_csv("peers", [rows[key] for key in order if key in rows])


def by_dataset(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups = {name: [row for row in rows if row["dataset"] == name] for name in DATASETS}
    return {name: group for name, group in groups.items() if group}


def table(rows: Sequence[Row]) -> str:
    return markdown_table([_cells(row) for row in rows], text_columns=2)


def speedup(row: Row) -> str:
    ratio = float(row["ratio"])
    return f"{ratio:.1f}×" if ratio < 100 else f"{ratio:.0f}×"


def _cells(row: Row) -> Row:
    return {
        "Job": JOBS[row["job"]].title,
        "Peer": f"{row['peer']} {row['peer_version']}",
        "Peer (s)": _seconds(row["peer_seconds"]),
        "recbench (s)": _seconds(row["recbench_seconds"]),
        "Speedup": f"**{speedup(row)}**",
        "Target": f"{row['target']}×, {_verdict(row)}",
        "Peer RMSE": row["peer_rmse"],
        "recbench RMSE": row["recbench_rmse"],
        "Runs (peer, recbench)": f"{row['peer_runs']}, {row['recbench_runs']}",
    }


def _seconds(text: str) -> str:
    seconds = float(text)
    return f"{seconds:.0f}" if seconds >= 99.95 else f"{seconds:#.3g}"


def _verdict(row: Row) -> str:
    if float(row["ratio"]) < float(row["target"]):
        return "missed"
    if row["recbench_rmse"]:
        limit = round(float(row["peer_rmse"]) + RMSE_ALLOWANCE, 4)
        if row["dataset"] == MAIN_DATASET and (goal := JOBS[row["job"]].rmse_goal):
            limit = min(limit, goal)
        if float(row["recbench_rmse"]) > limit:
            return "RMSE too high"
    return "met"
