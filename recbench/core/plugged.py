"""The models, metrics and splits that users define, and where each is known.

Defining one makes its name known: to the whole program, or from a plugin file to one scope.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from recbench.core.errors import SettingError

type Plugged = dict[str, dict[str, Any]]
"""What some plugin files define, by its kind and then by its name."""

PLUGIN_MODULE = "recbench_plugin_"
"""How the name of a plugin file's module starts."""

_from_plugins: ContextVar[Plugged] = ContextVar("plugged")


@contextmanager
def scope(plugged: Plugged) -> Iterator[None]:
    """Know these within the block. Plugins that run in it add theirs to them."""
    token = _from_plugins.set(plugged)
    try:
        yield
    finally:
        _from_plugins.reset(token)


class Names[Thing](Mapping[str, Thing]):
    """All that is known of one `kind`, with recbench's own first."""

    def __init__(self, kind: str, built_in: dict[str, Any] | None = None) -> None:
        self.kind, self.built_in = kind, built_in or {}
        self.from_program: dict[str, Thing] = {}
        self.described: dict[str, Thing] = {}
        """What stored results tell of one whose code is not at hand."""

    @property
    def own(self) -> dict[str, Thing]:
        return self.from_program | _from_plugins.get({}).get(self.kind, {})

    def add(self, name: str, thing: Thing, module: str) -> None:
        if name in self.built_in:
            problem = f"'{name}' is a built-in {self.kind}. Choose another name."
            raise SettingError(("name",), problem)
        if module.startswith(PLUGIN_MODULE):
            _from_plugins.get({}).setdefault(self.kind, {})[name] = thing
        else:
            (self.built_in if module.startswith("recbench.") else self.from_program)[name] = thing

    def __getitem__(self, name: str) -> Thing:
        found: Thing = (
            self.built_in[name]
            if name in self.built_in
            else ChainMap(self.own, self.described)[name]
        )
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self.built_in | self.own)

    def __len__(self) -> int:
        return len(self.built_in | self.own)
