"""The `dataset` settings: which ratings, and how to read them."""

import io
import re
import shlex
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from recbench.core.errors import InputError, SettingError
from recbench.core.phrases import suggestion
from recbench.core.settings import Schema
from recbench.core.table import as_text
from recbench.data.catalog import DATASETS

type Duplicates = Literal["last", "first", "mean", "error"]
type Feedback = Literal["explicit", "implicit"]
type DatasetLike = "str | PathLike[str] | Mapping[str, Any] | DatasetSpec"

SEPARATORS = {"::": "::", "tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
PATH_KEYS = ("path", "item_file", "user_file")


class Columns(Schema):
    """Where things stand in a file. What is left out is found by its name or place."""

    user: int | str | None = Field(
        default=None, description="The users' column: a name or a number"
    )
    item: int | str | None = Field(default=None, description="The items' column")
    rating: int | str | None = Field(default=None, description="The ratings' column")
    weight: int | str | None = Field(
        default=None, description="The column of amounts, such as plays, or none for no weights"
    )
    time: int | str | None = Field(
        default=None, description="The times' column, or none to ignore times"
    )

    @classmethod
    def long_form(cls, value: Any) -> Any:
        if isinstance(value, str):
            pairs = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", value)]
            columns = {role.strip(): column.strip() for role, _, column in pairs}
            if not all(columns.values()) or len(columns) < len(pairs):
                raise ValueError(f"should be like user=1,item=Movie ID,rating=3, not {value!r}.")
            value = {role: int(at) if at.isdecimal() else at for role, at in columns.items()}
        return value

    @field_validator("weight", "time")
    @classmethod
    def _none_in_any_case(cls, column: int | str | None) -> int | str | None:
        return "none" if str(column).lower() == "none" and column else column

    @field_validator("*")
    @classmethod
    def _counts_from_one(cls, column: int | str | None) -> int | str | None:
        return _counted_from_one(column)


class DatasetSpec(Schema):
    """A named dataset or a file of ratings or interactions."""

    name: str | None = Field(default=None, description="A named dataset, such as ml-1m")
    path: str | None = Field(
        default=None, description="A file of ratings or interactions: text, JSON, Parquet or Excel"
    )
    label: str | None = Field(default=None, description="The name in tables and figures")
    feedback: Feedback | None = Field(
        default=None,
        description="explicit for ratings, implicit for clicks, plays or likes (default: found)",
    )
    columns: Columns | None = Field(
        default=None,
        description="Header names or numbers from 1, as in user=1,item=Movie ID,rating=3",
    )
    separator: str | None = Field(
        default=None, description="What stands between cells: a character, ::, tab or space"
    )
    encoding: str = Field(default="utf-8", description="The encoding of text files, such as cp1252")
    layout: Literal["long", "users-by-items", "items-by-users", "adjacency"] = Field(
        default="long",
        description="A pair a row (long), a matrix, or a user and their items a row (adjacency)",
    )
    date_format: str | None = Field(
        default=None,
        description="How dates are written, such as %d/%m/%Y, where they are ambiguous",
    )
    scale: tuple[float, float] | None = Field(
        default=None,
        description="The lowest and highest possible rating (default: the data's extremes)",
    )
    missing: float | str | None = Field(default=None, description='A value that means "not rated"')
    duplicates: Duplicates | None = Field(
        default=None,
        description="Which row of a repeated pair counts (default: the latest rating, else the "
        "mean; weights add up)",
    )
    min_rating: float | None = Field(default=None, description="Leave out lower ratings")
    min_user_ratings: int = Field(default=1, ge=1, description="Leave out users with fewer ratings")
    min_item_ratings: int = Field(default=1, ge=1, description="Leave out items with fewer ratings")
    item_file: str | None = Field(
        default=None, description="A table of the items' titles and features"
    )
    title_column: int | str | None = Field(
        default=None, description="The column of titles in `item_file`: a name or a number"
    )
    user_file: str | None = Field(default=None, description="A table of the users' features")
    side_encoding: str | None = Field(
        default=None, description="The encoding of those two, if it is not `encoding`"
    )

    @classmethod
    def of(cls, value: DatasetLike, **options: Any) -> Self:
        """From a name, a path or a mapping. Options that are not None override its keys."""
        given = {key: option for key, option in options.items() if option is not None}
        return cls.parse({**cls.long_form(value), **given})

    @classmethod
    def long_form(cls, value: Any) -> Any:
        if isinstance(value, DatasetSpec):
            return value.model_dump(exclude_unset=True)
        return value if isinstance(value, Mapping) else _name_or_path(value)

    @property
    def chosen(self) -> dict[str, int | str]:
        """The `columns` that were given, by role."""
        return self.columns.model_dump(exclude_none=True) if self.columns else {}

    @property
    def kind(self) -> Feedback | None:
        """The feedback, if `feedback` says it or other keys imply it."""
        if self.layout == "adjacency" or self.chosen.get("weight", "none") != "none":
            return "implicit"
        return self.feedback or ("explicit" if self.scale else None)

    def of_kind(self, feedback: Feedback) -> Self:
        return self.model_copy(update={"feedback": feedback})

    def spelled(self, changes: Mapping[str, str]) -> dict[str, str]:
        """The keys that differ from their defaults, with some changes, as flags take them."""
        keys = self.model_dump(exclude_defaults=True, exclude={"name", "path", "label"}) | dict(
            changes
        )
        if columns := self.chosen | Columns.long_form(changes.get("columns", {})):
            keys["columns"] = ",".join(f"{role}={column}" for role, column in columns.items())
        return {key: _as_flag(value) for key, value in keys.items()}

    def flags(self, changes: Mapping[str, str]) -> str:
        """The flags to add to a command, for these changes."""
        return _flags(
            {key: value for key, value in self.spelled(changes).items() if key in changes}
        )

    def command(self, path: Path, changes: Mapping[str, str]) -> str:
        """The command that shows how a file is read with these keys."""
        return (
            f"recbench data info {shlex.quote(_as_argument(path))} {_flags(self.spelled(changes))}"
        )

    def arguments(self) -> list[str]:
        """The words that give this dataset to a command."""
        flags = shlex.split(_flags(self.spelled({})))
        return [self.name or _as_argument(Path(str(self.path))), *flags]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.name is None) == (self.path is None):
            raise ValueError("give either a dataset's name or a file's path.")
        for key in ("columns", "separator", "layout", "date_format", "missing"):
            if self.name and getattr(self, key) != type(self).model_fields[key].default:
                raise SettingError((key,), f"this is for files; {self.name} needs none.")
        if self.title_column is not None and not self.item_file:
            raise SettingError(("title_column",), "this names a column of `item_file`. Give one.")
        if self.feedback == "explicit" != self.kind:
            raise SettingError(("feedback",), "weights and adjacency lists are implicit feedback.")
        if self.layout == "adjacency" and self.columns:
            raise SettingError(("columns",), "an adjacency list has none to name.")
        return self

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        if name is not None and name not in DATASETS:
            raise ValueError(f"there is no dataset '{name}'. {suggestion(name, DATASETS)}")
        return name

    @field_validator(*PATH_KEYS, mode="before")
    @classmethod
    def _path_as_text(cls, path: Any) -> Any:
        return fspath(path) if isinstance(path, PathLike) else path

    @field_validator("title_column")
    @classmethod
    def _number_or_name(cls, column: int | str | None) -> int | str | None:
        at = int(column) if isinstance(column, str) and column.isdecimal() else column
        return _counted_from_one(at)

    @field_validator("separator")
    @classmethod
    def _spelled_out(cls, word: str | None) -> str | None:
        if word is None:
            return None
        separator = {**SEPARATORS, "\\t": "\t"}.get(word.lower(), word)
        if not 1 <= len(separator.encode()) <= 4 or re.search(r'["\w\r\n\0]', separator):
            raise ValueError(f"should be a sign or one of {', '.join(SEPARATORS)}, not {word!r}.")
        return separator

    @field_validator("date_format")
    @classmethod
    def _is_a_format(cls, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(
            r"([^%]|%-?[aAbBcdfGgHIjMmnpSUuVWwXxYyZz%])+", text
        ):
            raise ValueError(f"'{text}' is not a format like %d/%m/%Y.")
        return text

    @field_validator("encoding", "side_encoding")
    @classmethod
    def _is_an_encoding(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f"'{encoding}' is unknown. Try utf-8, cp1252 or utf-16.") from None
        return encoding

    @field_validator("scale", mode="before")
    @classmethod
    def _two_ends(cls, scale: Any) -> Any:
        ends = scale.strip("[]() ").split(",") if isinstance(scale, str) else scale
        if ends is not None and (not hasattr(ends, "__len__") or len(ends) != 2):
            raise ValueError(f"should be the lowest and highest rating, like 1,5, not {scale!r}.")
        return ends

    @field_validator("scale")
    @classmethod
    def _rises(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError(f"the lowest rating, {scale[0]:g}, should be below the highest.")
        return scale


def _counted_from_one(column: int | str | None) -> int | str | None:
    if isinstance(column, int) and column < 1:
        raise ValueError(f"columns are numbered from 1, so it cannot be {column}.")
    return column


def _flags(keys: Mapping[str, str]) -> str:
    return " ".join(f"--{key.replace('_', '-')} {shlex.quote(keys[key])}" for key in keys)


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") or str(path) in DATASETS else str(path)


def _as_flag(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(as_text, value))
    return "tab" if value == "\t" else as_text(value)


def _name_or_path(value: object) -> dict[str, str]:
    if not isinstance(value, str | PathLike):
        raise InputError(f"A dataset is a name, a path or a mapping, not {value!r:.80}.")
    if value in DATASETS:
        return {"name": str(value)}
    # Only a bare word is refused here: a path may yet be taken relative to a config.
    if (
        isinstance(value, str)
        and re.fullmatch(r"[\w -]*", value)
        and not (value and Path(value).exists())
    ):
        raise InputError(f"There is no dataset or file '{value}'. {suggestion(value, DATASETS)}")
    return {"path": fspath(value)}
