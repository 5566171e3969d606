"""Reading YAML as people mean it, keeping the line of every key for error messages.

PyYAML parses. Its values follow YAML 1.1, where `no` is false and `1e-3` is text, and it lets a
repeated key win silently, so the values are made here.
"""

import re
from typing import Any

import yaml

from recbench.core.errors import InputError, Key
from recbench.core.table import from_text

MAX_BYTES = 100_000
MAX_VALUES = 100_000
MAX_DEPTH = 30

_STANDARD_TAG = "tag:yaml.org,2002:"


def _is_fraction(node: yaml.Node) -> bool:
    """Whether this is the 05 of [0,05]."""
    plain = isinstance(node, yaml.ScalarNode) and not node.style
    return plain and re.fullmatch("0[0-9]+", node.value) is not None


def assignment(text: str) -> tuple[str, Any]:
    """The key and the value of a `--set key=value`."""
    key, equals, written = text.partition("=")
    if not (key and equals):
        raise InputError(f"--set {text}: expected a key, = and a value, as in seed=1.")
    return key.strip(), Document(written, f"--set {text}").value


class Document:
    """`value` is the content, with aliases expanded to copies. `name` is for messages."""

    def __init__(self, content: bytes | str, name: str) -> None:
        self.name = name
        self._lines: dict[Key, int] = {}
        self._values_left = MAX_VALUES
        if len(content) > MAX_BYTES:
            raise InputError(f"{name}: a config may have at most {MAX_BYTES:,} bytes.")
        try:
            root = yaml.compose(content, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = ", ".join(filter(None, [error.context, error.problem]))
            advice = (
                "Indent with spaces, and put paths or other text with signs in 'single quotes'."
            )
            raise InputError(f"{name}, line {line}: not valid YAML: {cause}. {advice}") from None
        except yaml.reader.ReaderError as error:
            raise InputError(f"{name}: not text ({error.reason}). Save it as UTF-8.") from None
        except RecursionError:
            raise InputError(f"{name}: nested more than {MAX_DEPTH} levels deep.") from None
        self.value: Any = None if root is None else self._value(root, (), 0)

    def where(self, key: Key) -> str:
        """The file and line of `key`, or of the nearest key above it that was written."""
        while key and key not in self._lines:
            key = key[:-1]
        return f"{self.name}, line {self._lines[key]}" if key else self.name

    def _value(self, node: yaml.Node, key: Key, depth: int) -> Any:
        self._visit(node, depth)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else from_text(node.value)
        if isinstance(node, yaml.SequenceNode):
            if node.flow_style and any(map(_is_fraction, node.value[1:])):
                raise self._error(node, "write decimals with a point. A comma separates values.")
            entries = {place: (entry, entry) for place, entry in enumerate(node.value)}
            return list(self._values(entries, key, depth).values())
        return self._values(self._entries(node, depth), key, depth)

    def _values(
        self, entries: dict[Any, tuple[yaml.Node, yaml.Node]], key: Key, depth: int
    ) -> dict[Any, Any]:
        for name, (start, _) in entries.items():
            self._lines[*key, name] = start.start_mark.line + 1
        return {name: self._value(v, (*key, name), depth + 1) for name, (_, v) in entries.items()}

    def _entries(self, mapping: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's key and value nodes by name, those merged in with << included."""
        if not isinstance(mapping, yaml.MappingNode):
            raise self._error(mapping, "<< takes a mapping, or a list of mappings.")
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for name, value in mapping.value:
            self._visit(name, depth)
            if not isinstance(name, yaml.ScalarNode):
                raise self._error(name, "a key must be plain text. Quote it.")
            if name.value in own:
                first = own[name.value][0].start_mark.line + 1
                raise self._error(
                    name, f"the key '{name.value}' is also on line {first}. Keep one."
                )
            own[name.value] = name, value
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        if "<<" in own:
            _, parents = own.pop("<<")
            for parent in parents.value if isinstance(parents, yaml.SequenceNode) else [parents]:
                self._visit(parent, depth)
                merged = self._entries(parent, depth + 1) | merged
        return merged | own

    def _visit(self, node: yaml.Node, depth: int) -> None:
        self._values_left -= 1
        if self._values_left < 0:
            raise self._error(node, f"the aliases expand to more than {MAX_VALUES:,} values.")
        if depth > MAX_DEPTH:
            raise self._error(node, f"nested more than {MAX_DEPTH} levels deep.")
        if not node.tag.startswith(_STANDARD_TAG) or "/" in node.tag:
            raise self._error(node, f"the tag {node.tag} is not allowed: a config is only data.")

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self.name}, line {node.start_mark.line + 1}: {problem}")
