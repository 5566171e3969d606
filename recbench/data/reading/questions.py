"""Asking the user, where data may be read in more than one way."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from recbench.core.errors import InputError
from recbench.core.phrases import listed


class DoubtError(InputError):
    """The data is ambiguous. Each answer has the `dataset` keys that settle it in one way."""

    def __init__(self, problem: str, *answers: dict[str, str]) -> None:
        super().__init__(problem)
        self.answers = answers


@contextmanager
def asking(rows: Iterable[list[str]], spell: Callable[[dict[str, str]], str]) -> Iterator[None]:
    """Make a question of a doubt: add the first rows, and each answer in a form to paste."""
    try:
        yield
    except DoubtError as doubt:
        shown = "".join(f"\n  {listed(row, 10)}" for row in islice(filter(any, rows), 4))
        answers = "\nor\n".join(f"  {spell(answer)}" for answer in doubt.answers)
        offer = "Use this only if it is true of them, or correct it first:"
        raise InputError(f"{doubt}\nThe first rows are:{shown}\n{offer}\n{answers}") from None
