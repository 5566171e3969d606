"""Where data came from."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Origin:
    """What was skipped or merged on the way, and what it takes to read more of the kind."""

    name: str = "ratings"
    synthetic: bool = False
    duplicates: int = 0
    notes: tuple[str, ...] = ()
    min_rating: float | None = None
    """The lowest rating that was taken for a like."""
    counts_rows: bool = False
    """The source had no weights, and the values say how often it had each pair."""
    ratings_dropped: bool = False
    """These were ratings, which a model's file had no need to keep."""
    integer_ids: tuple[str, ...] = ()
    """The sides, "user" or "item", whose ids were given as integers in Python."""

    def noting(self, *notes: str) -> Origin:
        return replace(self, notes=self.notes + notes)
