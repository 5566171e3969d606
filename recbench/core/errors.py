"""The errors that users see as a message, without a traceback."""

Key = tuple[str | int, ...]


class InputError(ValueError):
    """A file, setting or id is wrong. The message names it, the cause and the remedy."""


class SettingError(InputError):
    """A wrong setting. `key` is its path, from which a config file finds the line."""

    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.key))}: {self.problem}" if self.key else self.problem

    def within(self, *outer: str | int) -> SettingError:
        return SettingError((*outer, *self.key), self.problem)


class FitError(RuntimeError):
    """A model could not be fitted. The message gives advice."""
