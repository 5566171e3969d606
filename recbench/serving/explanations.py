"""The parts that add up to one prediction."""

from math import isnan

from recbench.contract.recommender import Recommender, own_name
from recbench.contract.scoring import clipped, score_pairs
from recbench.core.table import Row, Table
from recbench.core.threads import serial_blas
from recbench.data.pairs import Pairs
from recbench.serving.lookup import known_index

ROUNDING = 1e-4


def explanation(model: Recommender, user_id: object, item_id: object) -> Table:
    user = known_index(model.served_history.user_ids, "user", user_id)
    item = known_index(model.train.item_ids, "item", item_id)
    scores, unaided = score_pairs(model, Pairs.of(user, item))
    score, prediction = scores.item(), clipped(model, scores).item()
    if unaided.item():
        with serial_blas:
            rows = list(model.parts(user, item))
    else:
        part = "the model abstains" if isnan(score) else f"fallback: {model.settings.fallback}"
        rows = [{"part": part, "contribution": score}]
    # A subclass may score otherwise than the parts that it inherits.
    rows += _remainder(f"the rest of {own_name(type(model))}", score, rows)
    rows += _remainder("clipping to the scale", prediction, rows)
    rows.append({"part": "prediction", "contribution": prediction})
    return Table.from_rows(rows, dict.fromkeys(["part", "contribution", *(*r for r in rows)]))


def _remainder(part: str, total: float, rows: list[Row]) -> list[Row]:
    """A row for what the others leave of `total`, if anything."""
    rest = total - sum(row["contribution"] for row in rows)
    return [{"part": part, "contribution": rest}] if abs(rest) > ROUNDING else []
