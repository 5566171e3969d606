"""Finding the folders of the thesis's experiments, and the commands that would make them."""

import shlex
from collections.abc import Sequence
from importlib.resources import as_file, files
from itertools import pairwise
from pathlib import Path

from recbench.config.overrides import folder_name
from recbench.config.schema import Config
from recbench.config.source import ConfigSource
from recbench.core.errors import InputError
from recbench.results.manifest import Manifest, is_results

CONFIGS = ("mae", "factors", "coverage", "precision_recall", "timing", "regularization")


class Folders:
    """For each config, the run with `overrides`. Given none: `mae/`, or else the one `mae+.../`.

    The folder of one such run stands for its parent and its own overrides.
    """

    def __init__(self, folder: Path, overrides: Sequence[str] = ()) -> None:
        self.parent, self.overrides = folder, list(overrides)
        if folder.name.partition("+")[0] in CONFIGS and is_results(folder):
            self.parent, self.overrides = folder.parent, self.overrides or _overrides_of(folder)
        found = {config: self._candidates(config) for config in CONFIGS}
        self.chosen = {config: paths[0] for config, paths in found.items() if len(paths) == 1}
        self.rivals = {config: paths for config, paths in found.items() if len(paths) > 1}

    def advice(self, config: str) -> str:
        """How to get results of `config` that belong with the others."""
        if config in self.rivals:
            choices = (["recbench", "claims", path.as_posix()] for path in self.rivals[config])
            return f"Choose among its runs: {' or '.join(map(shlex.join, choices))}"
        return f"Run: {shlex.join(self._command(config))}"

    def _candidates(self, config: str) -> list[Path]:
        plain = self.parent / config
        if is_results(plain) and not self.overrides:
            return [plain]
        found = list(filter(is_results, [plain, *sorted(self.parent.glob(f"{config}+*"))]))
        if not self.overrides:
            return found
        wanted = self.overrides, _applicable(config, self.overrides)
        return [path for path in found if _overrides_of(path) in wanted][:1]

    def _command(self, config: str) -> list[str]:
        path = self.chosen.get(config)
        overrides = _overrides_of(path) if path else _applicable(config, self._shared_overrides())
        words = _command_of(path) if path else []
        if not words:
            words = ["recbench", "run", f"configs/{config}.yaml"]
            words += [word for text in overrides for word in ("--set", text)]
        words += ["--jobs", "1"] * (config == "timing")
        # Without --out, the run goes to results/, under a name that shows its overrides.
        is_default = self.parent.resolve() == Path("results").resolve()
        lands_here = is_default and (path is None or path.name == folder_name(config, overrides))
        plain = self.parent / config
        replaces_another = is_results(plain) and plain != path
        return words + ["--out", self.parent.as_posix()] * (not lands_here and not replaces_another)

    def _shared_overrides(self) -> list[str]:
        """Those asked for, or else those that every run found has, as far as it could."""
        used = {config: _overrides_of(path) for config, path in self.chosen.items()}
        return self.overrides or [
            text
            for text in dict.fromkeys([*texts for texts in used.values()])
            if all(text in texts or not _applicable(name, [text]) for name, texts in used.items())
        ]


def shipped_config(name: str, overrides: Sequence[str] = ()) -> Config:
    with as_file(files("recbench.configs") / f"{name}.yaml") as path:
        return ConfigSource(path, overrides).config


def _applicable(config: str, overrides: Sequence[str]) -> list[str]:
    """Without the overrides of models that the config does not have, such as `models.COS.k`."""
    try:
        shipped_config(config, overrides)
    except InputError:
        if len(overrides) == 1:
            return [text for text in overrides if not text.startswith("models.")]
        return [text for text in overrides if _applicable(config, [text])]
    return list(overrides)


def _command_of(folder: Path) -> list[str]:
    return shlex.split(Manifest.read(folder).command or "")


def _overrides_of(folder: Path) -> list[str]:
    return [text for flag, text in pairwise(_command_of(folder)) if flag == "--set"]
