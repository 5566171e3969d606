"""The base of every validated group of settings, and its error messages."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from recbench.core.errors import SettingError
from recbench.core.phrases import suggestion


class Schema(BaseModel):
    """Immutable settings that refuse unknown keys. A field's `description` is its help."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def long_form(cls, written: Any) -> Any:
        """The mapping that `written` stands for. Settings that have a short form replace this."""
        return written

    @model_validator(mode="before")
    @classmethod
    def _plausible_keys(cls, written: Any) -> Any:
        """Checked first, since a misspelt key is the likely cause of a missing one."""
        values = cls.long_form(written)
        types = {field.alias or name: field.annotation for name, field in cls.model_fields.items()}
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if key not in types and cls.model_config["extra"] == "forbid":
                raise SettingError((key,), f"unknown key. {suggestion(key, types)}")
            expected = types.get(key, Any)
            if isinstance(value, bool) and not {bool, Any} & {expected, *get_args(expected)}:
                problem = f"this is not a switch, so it cannot be {str(value).lower()}"
                raise SettingError((key,), problem)
        return values

    @classmethod
    def parse(cls, written: Any) -> Self:
        """Validate what a user wrote, or raise a `SettingError` about its first mistake."""
        try:
            return cls.model_validate(written)
        except ValidationError as invalid:
            raise _explained(invalid.errors()[0]) from None


def _explained(error: ErrorDetails) -> SettingError:
    key, given = error["loc"], error["input"]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, SettingError):
        return cause.within(*key)
    if cause is not None:
        return SettingError(key, str(cause))
    if error["type"] == "missing":
        return SettingError(key, "this key is required.")
    expected = error["msg"].replace("Input should", "should")
    return SettingError(key, f"{expected}, not {given!r:.80}.")
