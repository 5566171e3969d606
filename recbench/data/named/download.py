"""Getting a named dataset into the data directory, and making sure that it is the real one."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from shlex import quote
lazy import ssl

lazy import requests
lazy from requests import exceptions

from recbench.core.errors import InputError
from recbench.core.files import replacing
from recbench.core.progress import listener
from recbench.data.catalog import DATASETS, Archive, data_directory
from recbench.data.reading.sources import DAMAGE, Source
from recbench.data.spec import DatasetSpec

PAUSES = (0.0, 0.5, 2.0)
TIMEOUT = 20
CHUNK = 1 << 16
EXPIRED, WRONG_HOST = 10, 62  # OpenSSL's codes
BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def fetch(name: str, data_dir: str | Path | None = None) -> Path:
    """The dataset's folder or zip, checked, and downloaded first if it is not there."""
    dataset = DATASETS[str(DatasetSpec.parse({"name": name}).name)]
    if dataset.archive is None:
        raise InputError(f"{name} is generated when it is used, so there is nothing to fetch.")
    place = dataset.location(data_dir)
    if place is None:
        place = data_directory(data_dir) / f"{name}.zip"
        _download(dataset.archive, place)
    elif not _is_genuine(dataset.archive, place):
        raise not_genuine(name, place)
    return place


def not_genuine(name: str, place: Path) -> InputError:
    return InputError(
        f"{place} is not the published {name} that recbench knows: it is damaged, changed or "
        f"another edition.\nRemove it to download the dataset again. {_by_path(name, place)}"
    )


def _by_path(name: str, place: Path) -> str:
    """How to use another edition, whose results must not pass for those of the known one."""
    archive = DATASETS[name].archive
    assert archive
    folder = place if place.is_dir() else place.parent / archive.folder
    ratings, items = (
        quote(str(folder / n)) for n in (archive.ratings_file, archive.item_file.name)
    )
    titles = "" if archive.item_file.header else f" --item-file {items}"
    return (
        f"To use another edition, {'' if place.is_dir() else 'unpack it and '}give it by its path:"
        f"\n  recbench data info {ratings}{titles}"
    )


def member(archive: Archive, place: Path, name: str) -> Source:
    """One of the archive's files, from its unpacked folder or from the zip."""
    return Source(place / name) if place.is_dir() else Source(place, f"{archive.folder}/{name}")


def _is_genuine(archive: Archive, place: Path) -> bool:
    if archive.ratings_sha256:
        source, expected = member(archive, place, archive.ratings_file), archive.ratings_sha256
    elif place.is_dir():
        return True  # No hash is known for it. The ratings are counted when they are read.
    else:
        source, expected = Source(place), archive.sha256
    digest = hashlib.sha256()
    try:
        with source.file.open("rb") as file:
            while chunk := file.read(CHUNK):
                digest.update(chunk)
    except (UnicodeError, *DAMAGE):
        return False
    return digest.hexdigest() == expected


def _download(archive: Archive, target: Path) -> None:
    mirror = os.environ.get("RECBENCH_MIRROR")
    urls = [
        f"{base.rstrip('/')}/{target.name}" for base in ([mirror] if mirror else archive.sources)
    ]
    problems: dict[str, _SourceError] = {}
    _check_bundle(urls)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for pause in PAUSES:
            time.sleep(pause)
            for url in urls:
                try:
                    return _download_from(url, archive, target)
                except _SourceError as problem:
                    problems[url] = problem
                    listener.get().say(f"No download from {url}: {problem}")
    except OSError as error:
        raise InputError(
            f"Cannot write {target.name} to {target.parent}: {error.strerror}.\n"
            "Choose a data directory that can be written, with --data-dir or RECBENCH_DATA."
        ) from None
    advice = (
        f"Get {archive.sources[0]}/{target.name} another way, and place it by hand at {target} "
        f"(or unpack it there, as {archive.folder}/). RECBENCH_MIRROR names another source."
    )
    if any(isinstance(problem, _EditionError) for problem in problems.values()):
        advice += f"\n{_by_path(target.stem, target)}"
    causes = (f"  {url}: {problem}" for url, problem in problems.items())
    raise InputError("\n".join([f"Could not download {target.stem}.", *causes, advice]))


def _check_bundle(urls: list[str]) -> None:
    """Requests would blame the server for it, or raise what looks like a failed write."""
    variable = next(filter(os.environ.get, BUNDLE_VARIABLES), None)
    if variable and any(url.startswith("https:") for url in urls):
        bundle = os.environ[variable]
        try:
            if not Path(bundle).is_dir():
                ssl.create_default_context(cafile=bundle)
        except OSError:
            raise InputError(
                f"{variable} is {bundle}, which is not a file of certificates that can be read.\n"
                "Point it to your CA bundle, or unset it."
            ) from None


class _SourceError(Exception):
    """A source did not deliver. Another one, or another try, may."""


class _EditionError(_SourceError):
    """A source has a sound archive, but with other ratings."""


def _download_from(url: str, archive: Archive, target: Path) -> None:
    with (
        replacing(target) as draft,
        listener.get().task(f"Downloading {target.name}", archive.size, "B") as advance,
    ):
        try:
            with (
                requests.get(url, stream=True, timeout=TIMEOUT) as answer,
                draft.open("wb") as file,
            ):
                answer.raise_for_status()
                for chunk in answer.iter_content(CHUNK):
                    advance(file.write(chunk))
                    if file.tell() > 2 * archive.size:
                        raise _SourceError("it sends far more than the archive's size.")
        except requests.RequestException as error:
            raise _SourceError(_reason(error)) from None
        if _is_genuine(archive, draft):
            return
        with suppress(*DAMAGE, UnicodeError):
            if member(archive, draft, archive.ratings_file).file.exists():
                raise _EditionError(
                    "it has another edition, with other ratings (the hash differs)."
                )
        raise _SourceError("what it sent is not the published archive (the hash differs).")


def _reason(error: Exception) -> str:
    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}."
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        untrusted = (
            f"its certificate is not trusted ({cause.verify_message}). If a proxy of your network "
            "signs it, name that proxy's certificate in REQUESTS_CA_BUNDLE."
        )
        known = {
            EXPIRED: "its certificate has expired.",
            WRONG_HOST: "its certificate is for another host.",
        }
        return known.get(cause.verify_code, untrusted)
    reasons = {
        exceptions.SSLError: "no secure connection could be made.",
        exceptions.ProxyError: "the proxy in HTTPS_PROXY or HTTP_PROXY did not connect.",
        exceptions.Timeout: f"no answer came in {TIMEOUT} seconds.",
        exceptions.ChunkedEncodingError: "the download was cut short.",
        exceptions.ConnectionError: "the connection failed.",
    }
    return next((text for kind, text in reasons.items() if isinstance(error, kind)), str(error))
