"""What is kept is private to its user, and a kill at any moment loses nothing."""

import errno
import os
import shutil
import sys

import pytest

from ccl_lib.saving.folder import read_manifest, replacing, require_free, write_manifest
from ccl_lib.support.storage import SealedFolder, atomic_path, cache_dir, write_atomically

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
KEY = "ab" * 32


def is_private(path):
    return not path.stat().st_mode & 0o077


def save(folder, version):
    with replacing(folder) as draft:
        (draft / "weights").write_text(version)
        write_manifest(draft, {"version": version})


@pytest.fixture
def after_kills(tmp_path, monkeypatch):
    """Copies of a folder as a kill would leave it, at each step of replacing the model in it."""
    live, copies, copying = tmp_path / "live", [], []
    save(live / "model", "old")

    def copied_first(step):
        def call(*arguments, **keywords):
            if not copying:
                copying.append(True)
                skip = shutil.ignore_patterns("*.lock") if sys.platform == "win32" else None
                copies.append(shutil.copytree(live, tmp_path / str(len(copies)), ignore=skip))
                copying.clear()
            return step(*arguments, **keywords)

        return call

    with monkeypatch.context() as patch:
        for step in ("rename", "mkdir", "unlink", "rmdir", "fsync"):
            patch.setattr(os, step, copied_first(getattr(os, step)))
        save(live / "model", "new")
    assert any(not (copy / "model").exists() for copy in copies)
    return copies


@pytest.mark.parametrize("then", ["load", "write beside it", "save without overwrite"])
def test_a_kill_at_any_step_leaves_the_old_model_or_the_new(after_kills, then):
    for folder in after_kills:
        if then == "write beside it":
            write_atomically(folder / "a.csv", b"rows")
            assert {path.name for path in folder.iterdir()} == {"a.csv", "model"}
        elif then == "save without overwrite":
            with pytest.raises(FileExistsError, match="already holds a model"):
                require_free(folder / "model", overwrite=False)
    versions = [read_manifest(folder / "model")["version"] for folder in after_kills]
    assert versions == sorted(versions, reverse=True) and set(versions) == {"old", "new"}


def test_a_model_that_cannot_be_put_back_is_kept(after_kills):
    folder = next(copy for copy in after_kills if not (copy / "model").exists())
    (folder / "model/other").mkdir(parents=True)
    write_atomically(folder / "a.csv", b"rows")
    shutil.rmtree(folder / "model")
    assert read_manifest(folder / "model")["version"] == "old"


@posix
def test_the_cache_is_private():
    SealedFolder(cache_dir() / "features").write(KEY, b"features")
    assert all(map(is_private, [cache_dir(), *cache_dir().rglob("*")]))


@posix
def test_an_open_folder_of_the_cache_is_closed_whatever_it_holds():
    (features := cache_dir() / "features").mkdir(parents=True)
    (features / ".DS_Store").touch()
    features.chmod(0o755)
    assert SealedFolder(features).read(KEY) is None and is_private(features)


@posix
@pytest.mark.parametrize("shared", [False, True])
def test_an_open_folder_is_closed_unless_it_holds_other_things(tmp_path, shared):
    earlier, notes = tmp_path / f"{KEY}.checkpoint", tmp_path / "notes.txt"
    for path in [earlier, notes] if shared else [earlier]:
        path.touch()
        path.chmod(0o644)
    tmp_path.chmod(0o755)
    SealedFolder(tmp_path).write(KEY, b"weights")
    assert is_private(tmp_path / KEY) and is_private(tmp_path) != shared
    assert not shared or (is_private(earlier) and not is_private(notes))


@posix
def test_what_its_owner_closed_stays_closed_when_it_is_replaced(tmp_path):
    (tmp_path / "a.csv").touch(0o600)
    (tmp_path / "model").mkdir(0o700)
    write_atomically(tmp_path / "a.csv", b"rows")
    save(tmp_path / "model", "new")
    assert is_private(tmp_path / "a.csv") and is_private(tmp_path / "model")


def test_a_full_disk_is_named_by_its_folder_and_the_old_file_stays(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(OSError, match="No space") as caught, atomic_path(tmp_path / "a.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert repr(str(tmp_path)) in str(caught.value)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
