"""The base of every validated group of settings, and its error messages."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from recbench.core.errors import SettingError, suggestion


class Schema(BaseModel):
    """Immutable settings that refuse unknown keys. A field's `description` is its help."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        expected = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and not {bool, Any} & {expected, *get_args(expected)}:
            raise ValueError(f"this is not a switch, so it cannot be {str(value).lower()}")
        return value

    @classmethod
    def parse(cls, values: Mapping[str, Any], *at: str | int) -> Self:
        """Validate `values`, which stand under the key `at`, or raise a `SettingError`."""
        try:
            return cls.model_validate(values)
        except ValidationError as invalid:
            errors = invalid.errors()
            # A misspelt key is the likely cause of a missing one.
            first = next((e for e in errors if e["type"] == "extra_forbidden"), errors[0])
            raise cls._explained(first).within(*at) from None

    @classmethod
    def _explained(cls, error: ErrorDetails) -> SettingError:
        key, given = error["loc"], error["input"]
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, SettingError):
            return cause.within(*key)
        if cause is not None:
            return SettingError(key, str(cause))
        if error["type"] == "extra_forbidden":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            return SettingError(key, f"unknown key. {suggestion(key[-1], known)}")
        if error["type"] == "missing":
            return SettingError(key, "this key is required.")
        expected = error["msg"].replace("Input should", "should")
        return SettingError(key, f"{expected}, not {given!r:.80}.")
