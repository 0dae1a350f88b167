"""Where files go, and how they are named and written safely."""

import errno
import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

DRAFT = f".{'[0-9a-f]' * 32}.partial"
NEW, SET_ASIDE = "draft", "set_aside"  # within the draft of a folder that replaces another
CANNOT_LOCK = (OSError, NotImplementedError)  # It is in use, or the file system has no locks.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ for the home folder. `Path.expanduser` fails on a name such as ~draft.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_dir() -> Path:
    """`$CCL_CACHE_DIR`, or a per-user folder. Everything in it can be made again."""
    return user_path(os.environ.get("CCL_CACHE_DIR") or "~/.cache/ccl")


def data_dir() -> Path:
    """`$CCL_DATA_DIR`, or `data` in the cache. It has one folder a corpus."""
    return user_path(os.environ.get("CCL_DATA_DIR") or cache_dir() / "data")


def digest(value: Any) -> str:
    """A name for JSON-like content, which changes whenever the content does."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep_private(folder: Path, ours: str) -> None:
    """Close a folder to other users, if it exists. `ours` matches the names that we give in it.

    One that holds anything else, such as /tmp, is not ours to close, so our entries are closed.
    A folder of the cache is ours whatever it holds.
    """
    with suppress(OSError):  # It is missing, or another user's, or the file system has no modes.
        if not folder.stat().st_mode & 0o077:
            return
        entries = [one for one in folder.iterdir() if not one.match(f"{DRAFT}*")]
        own = [one for one in entries if re.fullmatch(ours, one.name) and not one.is_symlink()]
        is_shared = own != entries or folder.stat().st_mode & stat.S_ISVTX
        for path in own if is_shared and folder.parent != cache_dir() else [folder]:
            path.chmod(path.stat().st_mode & ~0o077)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A hidden name for a file or folder that is being written. What is left of it is removed.

    A killed process cannot do that, but its lock ends with it. So the next writer in the same
    folder clears every draft whose lock is free.
    """
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    clear_drafts(folder)
    draft = folder / f".{uuid.uuid4().hex}.partial"
    lock = FileLock(f"{draft}.lock")
    try:
        with suppress(*CANNOT_LOCK):
            lock.acquire(timeout=1)
        yield draft
    except OSError as error:
        if error.errno in NO_ROOM:  # The system names no file, or only the hidden draft.
            error.filename = str(folder.absolute())
        raise
    finally:
        try:
            _clear(draft)
        finally:
            lock.release()
        _remove(Path(lock.lock_file))


def clear_drafts(folder: Path) -> None:
    """Undo what killed processes had half done in `folder`."""
    from filelock import FileLock

    drafts = {lock.with_suffix("") for lock in folder.glob(f"{DRAFT}.lock")}
    for draft in drafts | {aside.parent for aside in folder.glob(f"{DRAFT}/{SET_ASIDE}")}:
        with suppress(*CANNOT_LOCK), FileLock(f"{draft}.lock", timeout=0):
            _clear(draft)
            _remove(Path(f"{draft}.lock"))


def _clear(draft: Path) -> None:
    if (draft / NEW).exists():  # It never took its place, so what made way for it goes back.
        for earlier in list(draft.glob(f"{SET_ASIDE}/*")):
            earlier.rename(draft.parent / earlier.name)
    _remove(draft)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


@contextmanager
def atomic_path(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Where to write, so that readers of `path` see the old file or the whole new one."""
    with draft_in(path.parent) as partial:
        # A file that its owner has closed to others stays closed when it is replaced.
        partial.touch(path.stat().st_mode & 0o666 | 0o600 if path.exists() else 0o666)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if not overwrite and path.exists():
            raise FileExistsError(f"{path} appeared while this was running, and is left as it is")
        partial.replace(path)


def write_atomically(path: Path, content: bytes, overwrite: bool = True) -> None:
    with atomic_path(path, overwrite) as partial:
        partial.write_bytes(content)


def write_privately(path: Path, content: bytes) -> None:
    """For what holds or betrays a user's texts. Only that user can read it, at any moment."""
    if path.is_relative_to(cache_dir()):
        cache_dir().mkdir(0o700, parents=True, exist_ok=True)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with atomic_path(path) as partial:
        partial.unlink()
        partial.touch(0o600)
        partial.write_bytes(content)


def read_versioned(path: Path, latest: int, name: str, if_damaged: str) -> dict[str, Any]:
    """A JSON object whose `format_version` is at most `latest`. Errors call it `name`."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        newer = content["format_version"] > latest
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(if_damaged) from error
    if newer:
        raise ValueError(
            f"{name} has format {content['format_version']}, and this ccl_lib reads up to "
            f"{latest}: upgrade ccl_lib"
        )
    return content


def require_writable(path: Path) -> None:
    """Fail before the slow work, and not after it."""
    nearest = next(parent for parent in path.resolve().parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise PermissionError(f"{path} cannot be written: {nearest} is not a writable folder")


def require_new_file(
    path: Path, ending: str, overwrite: bool, source: str | os.PathLike[str] | None = None
) -> None:
    """`ending` may name several, as in ".csv or .xlsx"."""
    if path.suffix.lower() not in ending.split(" or ") or path.is_dir():
        raise ValueError(f"the output must be a file whose name ends in {ending}, got {path}")
    if source is not None and path.resolve() == user_path(source).resolve():
        raise ValueError(f"{path} is the input: choose another name for the output")
    if path.exists() and not overwrite:
        raise FileExistsError(
            f"{path} exists: choose another name, or ask to overwrite it "
            "(--overwrite, or overwrite=True)"
        )
    require_writable(path)


class SealedFolder:
    """Private blobs stored with a checksum, so that a damaged one reads as missing."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        keep_private(self.folder, ours=r"[0-9a-f]{32,}(\.\w+)?|seconds")

    def write(self, name: str, content: bytes) -> None:
        write_privately(self.folder / name, hashlib.sha256(content).digest() + content)

    def read(self, name: str) -> bytes | None:
        try:
            with (self.folder / name).open("rb") as file:
                seal, content = file.read(32), file.read()
        except FileNotFoundError:
            return None
        return content if hashlib.sha256(content).digest() == seal else None
