"""Getting a publisher's files. Nothing reaches the corpus's folder until all of it checks out."""

import gzip
import hashlib
import os
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from ccl_lib import __version__
from ccl_lib.corpora.reading import read
from ccl_lib.corpora.source import CorpusError, Download, Source
from ccl_lib.support.storage import NO_ROOM, file_digest, require_writable, write_atomically

# Zenodo refuses Python's default name, and asks each client for its own.
USER_AGENT = f"ccl_lib/{__version__} (corpus downloads for a course book)"


class MovedError(CorpusError):
    """The publisher's address leads nowhere, so trying it by hand will not help."""


def is_present(source: Source) -> bool:
    archives = [source.folder / item.name for item in source.downloads if item.is_archive]
    return not _missing(source) or any(archive.exists() for archive in archives)


def fetch(source: Source) -> None:
    """Make the source's files exist: from an archive put there by hand, else by download."""
    missing = _missing(source)
    for item in source.downloads:
        wanted = missing if item.is_archive else [name for name in missing if name == item.name]
        if not wanted:
            continue
        by_hand = source.folder / item.name
        try:
            require_writable(by_hand)
            files = _unpack(by_hand, source.files) if by_hand.exists() else _download(source, item)
            for name in wanted:
                write_atomically(source.folder / name, files[name])
        except OSError as error:  # A transfer's errors are CorpusErrors by now.
            raise CorpusError(
                f"could not store {source.name}: {error}\nMake room, or set CCL_DATA_DIR or "
                "CCL_CACHE_DIR to a folder that can be written"
            ) from error
        except CorpusError as error:
            advice = f"Download it from {item.url}"
            if isinstance(error, MovedError):
                advice = f"Look for it where {source.credit} is now published,"
            raise CorpusError(
                f"could not get {item.name} for {source.name}: {error}\n"
                f"{advice} and put it in {by_hand.parent}"
            ) from error


def _missing(source: Source) -> list[str]:
    paths = source.find(source.folder)
    return [name for name, path in zip(source.files, paths, strict=True) if not path.exists()]


def _download(source: Source, item: Download) -> dict[str, bytes]:
    import pooch

    if os.environ.get("CCL_OFFLINE") == "1":
        raise CorpusError(f"CCL_OFFLINE is set. Unset it and run `ccl data {source.name}`")
    print(
        f"Downloading {source.credit}. Licence: {source.licence}.", source.request, file=sys.stderr
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, PurePosixPath(item.name).name)
        try:
            pooch.HTTPDownloader(timeout=60, headers={"User-Agent": USER_AGENT})(
                item.url, str(path), None
            )
        except OSError as error:
            if error.errno in NO_ROOM:
                raise
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status in (404, 410):
                raise MovedError(f"it is no longer at {item.url} (HTTP {status})") from error
            if status is not None:
                raise CorpusError(f"the server refused (HTTP {status})") from error
            raise CorpusError(f"the transfer failed or was cut off ({error})") from error
        content = path.read_bytes()
        if content.lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise CorpusError("the server sent a web page in place of the file")
        if item.sha256 is not None and file_digest(path) != item.sha256:
            raise CorpusError(f"its checksum is {file_digest(path)}, not {item.sha256}")
        files = _unpack(path, source.files) if item.is_archive else {item.name: content}
        for name, known in source.member_checksums.items():
            if (found := hashlib.sha256(files[name]).hexdigest()) != known:
                raise CorpusError(f"the checksum of its {name} is {found}, not {known}")
        if source.positives:
            for name in files:
                write_atomically(Path(scratch, name), files[name])
            if problem := source.size_problem(read(source, Path(scratch))):
                raise CorpusError(problem)
        return files


def _unpack(archive: Path, names: tuple[str, ...]) -> dict[str, bytes]:
    """The named members, from whatever folder of the archive they are in."""
    files = {}
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                for member in zipped.namelist():
                    if (name := PurePosixPath(member).name) in names:
                        files[name] = zipped.read(member)
        else:
            with tarfile.open(archive) as tarred:
                for entry in tarred:
                    name = PurePosixPath(entry.name).name
                    if name in names and (file := tarred.extractfile(entry)):
                        files[name] = file.read()
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, gzip.BadGzipFile) as error:
        raise CorpusError("it is not a complete archive") from error
    if absent := sorted(set(names) - set(files)):
        raise CorpusError(f"the archive lacks {', '.join(absent)}")
    return files
