"""Named datasets, against a server on the loopback interface."""

import hashlib
import io
import os
import shutil
import ssl
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from recbench.core.errors import InputError
from recbench.core.progress import Listener, listener
from recbench.data.catalog import DATASETS, Archive, Dataset
from recbench.data.loading import load
from recbench.data.named import download

RATINGS = b"userId,movieId,rating\n1,1,4\n1,2,3\n2,1,5\n"


def zipped(ratings=RATINGS, readme="first edition"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("Tiny/ratings.csv", ratings)
        archive.writestr("Tiny/movies.csv", "movieId,title\n1,Up\n2,Heat\n")
        archive.writestr("Tiny/README", readme)
    return file.getvalue()


WHOLE = zipped()
BODIES = {
    "whole": WHOLE,
    "short": WHOLE[:100],
    "page": b"<html>Please log in</html>",
    "changed": zipped(RATINGS.replace(b"5", b"1")),
    "reissued": zipped(readme="second edition"),
}


@pytest.fixture(scope="module")
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind = self.path.split("/")[1]
            server.asked.append(kind)
            if kind == "flaky":
                kind = "short" if len(server.asked) == 1 else "whole"
            if kind not in BODIES:
                self.send_error(503)
                return
            self.send_response(200)
            self.send_header("Content-Length", len(WHOLE if kind == "short" else BODIES[kind]))
            self.end_headers()
            self.wfile.write(BODIES[kind])

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def publish(server, monkeypatch):
    """Make `tiny` a named dataset whose sources behave as told."""
    server.asked = []
    monkeypatch.delenv("RECBENCH_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES", (0, 0))

    def publish(*kinds, **changes):
        archive = Archive(
            len(WHOLE),
            hashlib.sha256(WHOLE).hexdigest(),
            "Tiny",
            ratings_sha256=hashlib.sha256(RATINGS).hexdigest(),
            sources=tuple(f"{server.url}/{kind}" for kind in kinds),
        )
        dataset = Dataset("tiny", "", 3, 2, 2, (1, 5), replace(archive, **changes))
        monkeypatch.setitem(DATASETS, "tiny", dataset)

    return publish


@pytest.mark.parametrize(
    ("sources", "asked"),
    [
        (["whole"], ["whole"]),
        (["reissued"], ["reissued"]),
        (["down", "whole"], ["down", "whole"]),
        (["page", "whole"], ["page", "whole"]),
        (["flaky"], ["flaky", "flaky"]),
    ],
)
def test_a_download_happens_once(publish, server, tmp_path, capfd, sources, asked):
    publish(*sources)
    for _ in range(2):
        ratings = load("tiny", data_dir=tmp_path / "data")
        assert (ratings.origin.name, ratings.values.tolist()) == ("tiny", [4, 3, 5])
        assert list(ratings.item_info.titles) == ["Up", "Heat"]
    assert server.asked == asked
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["tiny.zip"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("short", "cut short"),
        ("page", "hash differs"),
        ("changed", "hash differs"),
        ("down", "503"),
    ],
)
def test_a_failure_leaves_nothing_and_says_why(publish, tmp_path, source, reason):
    publish(source)
    with pytest.raises(InputError, match=rf"(?s){reason}.*by hand at .*tiny\.zip"):
        download.fetch("tiny", tmp_path)
    assert not list(tmp_path.iterdir())


def test_another_edition_comes_with_a_way_to_use_it(publish, tmp_path):
    publish("changed")
    command = r"recbench data info \S*Tiny.ratings\.csv'? --item-file \S*movies\.csv"
    with pytest.raises(InputError, match=rf"(?s)another edition.*{command}"):
        download.fetch("tiny", tmp_path)
    zipfile.ZipFile(io.BytesIO(BODIES["changed"])).extractall(tmp_path)
    with pytest.raises(InputError, match=command):
        load("tiny", data_dir=tmp_path)


@pytest.fixture
def secure(publish, server, tmp_path, monkeypatch):
    """Publish on a server with a self-signed certificate, and return that certificate."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    certificate, key = tmp_path / "own.pem", tmp_path / "own.key"
    words = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=own",
        "-addext",
    ]
    words += ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(words, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    with HTTPServer(("127.0.0.1", 0), server.RequestHandlerClass) as own:
        own.socket = context.wrap_socket(own.socket, server_side=True)
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        publish(sources=(f"https://127.0.0.1:{own.server_port}/whole",))
        yield certificate
        own.shutdown()


def test_an_untrusted_certificate(secure, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"not trusted \(self.signed.*REQUESTS_CA_BUNDLE"):
        download.fetch("tiny", tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(secure))
    assert download.fetch("tiny", tmp_path).read_bytes() == WHOLE


@pytest.mark.parametrize("name", ["absent.pem", "own.key"])
def test_a_bad_bundle_of_certificates(secure, tmp_path, monkeypatch, name):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / name))
    with pytest.raises(InputError, match=f"REQUESTS_CA_BUNDLE is .*{name}"):
        download.fetch("tiny", tmp_path)


def test_without_a_members_hash_the_archives_decides(publish, server, tmp_path):
    publish("reissued", "whole", ratings_sha256=None)
    assert download.fetch("tiny", tmp_path).read_bytes() == WHOLE


def test_a_mirror_replaces_the_sources(publish, server, tmp_path, monkeypatch):
    publish("down")
    monkeypatch.setenv("RECBENCH_MIRROR", f"{server.url}/whole/")
    monkeypatch.setenv("RECBENCH_DATA", str(tmp_path))
    assert (download.fetch("tiny"), server.asked) == (tmp_path / "tiny.zip", ["whole"])


def test_progress_is_reported(publish, tmp_path):
    amounts = []

    class Meter(Listener):
        @contextmanager
        def task(self, name, total, unit):
            yield amounts.append

    publish("whole")
    token = listener.set(Meter())
    download.fetch("tiny", tmp_path)
    listener.reset(token)
    assert sum(amounts) == len(WHOLE)


@pytest.mark.parametrize("folder", ["Tiny", "tiny", "tiny/Tiny"])
def test_a_folder_placed_by_hand(publish, server, save, tmp_path, folder):
    publish("down")
    save(RATINGS, f"{folder}/ratings.csv")
    ratings = load("tiny", data_dir=tmp_path)
    assert (len(ratings), server.asked) == (3, [])
    assert "Found no movies.csv" in ratings.origin.notes[-1]


@pytest.mark.parametrize(
    ("name", "content", "changes"),
    [
        ("tiny.zip", WHOLE[:100], {}),
        ("tiny/ratings.csv", RATINGS.replace(b"5", b"1"), {}),
        ("tiny/ratings.csv", RATINGS[:-6], {"ratings_sha256": None}),
    ],
    ids=["cut zip", "changed", "cut file"],
)
def test_a_wrong_copy_is_refused_and_kept(publish, save, tmp_path, name, content, changes):
    publish("whole", **changes)
    path = save(content, name)
    with pytest.raises(InputError, match="is not the published tiny"):
        load("tiny", data_dir=tmp_path)
    assert path.read_bytes() == content


def test_a_data_directory_that_cannot_be_made(publish, save):
    publish("whole")
    with pytest.raises(InputError, match=r"(?s)Cannot write.*--data-dir"):
        download.fetch("tiny", save("") / "data")


def test_a_read_only_data_directory(publish, save, tmp_path):
    publish("whole")
    save(WHOLE, "tiny.zip")
    tmp_path.chmod(0o555)
    try:
        if os.access(tmp_path, os.W_OK):
            pytest.skip("this user can write anywhere")
        assert len(load("tiny", data_dir=tmp_path)) == 3
    finally:
        tmp_path.chmod(0o755)
