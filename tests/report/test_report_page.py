import html
import re
import shutil
import subprocess
import sys

import msgspec

from recbench.config.schema import Config
from recbench.config.source import ConfigSource


def page_of(made):
    return (made.folder / "report.html").read_text(encoding="utf-8")


def words_of(made):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page_of(made))).split())


def test_labels_and_titles_stay_text(awkward):
    assert not re.search("<[bi]>", page_of(awkward))
    for text in (*awkward.labels, awkward.title):
        assert text in words_of(awkward)


def test_the_page_needs_no_other_file(awkward):
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page_of(awkward))
    assert any(address.startswith("data:image/png") for address in addresses)
    assert all(address.startswith("data:") for address in addresses)


def test_the_page_tells_what_could_mislead(mixed):
    words, manifest = words_of(mixed), mixed.results.manifest
    for text in (*mixed.results.failures, *manifest.notes, *manifest.data.notes):
        assert " ".join(text.split()) in words
    assert "edge of its grid" in words
    assert "These times are rough" in words
    assert "Filled k 2 (2) 1, 2" in words
    assert "Error by item popularity" in words


def test_a_pair_names_the_better_model_first(mixed):
    assert re.search(r"Biases Mean 0\.\d+ ± 0\.\d+ < 0\.0001 yes", words_of(mixed))
    assert re.search(r"(Biases Twin|Twin Biases) 0\.0000 ± 0\.0000 1\.0000 no", words_of(mixed))


def test_the_config_on_the_page_is_the_one_that_ran(mixed, awkward, tmp_path):
    for made in (mixed, awkward):
        [shown] = re.findall(r'<pre id="config">(.*?)</pre>', page_of(made), re.DOTALL)
        (tmp_path / "again.yaml").write_text(html.unescape(shown), encoding="utf-8")
        again = ConfigSource(tmp_path / "again.yaml").config.model_dump(mode="json")
        assert Config.parse(again) == Config.parse(
            msgspec.to_builtins(made.results.manifest.config)
        )


def test_plot_redraws_the_same_bytes(awkward, command, tmp_path):
    copy = shutil.copytree(awkward.folder, tmp_path / "copy")
    for name in ("errors.png", "errors.pdf", "report.html"):
        (copy / name).unlink()
    assert command("plot", tmp_path).status == 0
    for file in awkward.folder.iterdir():
        assert (copy / file.name).read_bytes() == file.read_bytes(), file.name


def test_plot_names_a_folder_without_results(command, tmp_path):
    done = command("plot", tmp_path / "nothing")
    assert done.status == 2
    assert "nothing: no results (no such folder)" in done.err


def test_matplotlib_is_only_imported_to_draw(mixed, tmp_path):
    script = """
import sys, recbench.cli.reporting, recbench.api
recbench.api.plot(sys.argv[1])
sys.exit("matplotlib" in sys.modules)
"""
    copy = shutil.copytree(mixed.folder, tmp_path / "copy")
    subprocess.run([sys.executable, "-c", script, copy], check=True)
