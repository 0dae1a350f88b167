"""Table 2 with a kit's encoder. Several workers share its runs, and each takes the next one free.

The records name the encoder by its folder in the kit, so the work is done from there.
"""

import io
import sys
import traceback
from contextlib import chdir, redirect_stdout
from pathlib import Path

import torch

from ccl_lib.studies.commit import library_commit
from ccl_lib.studies.execute import execute
from ccl_lib.studies.grid import Run, runs_of
from ccl_lib.studies.records import read_record, write_record
from ccl_lib.studies.runner import run_study
from ccl_lib.studies.summary import summary
from tools.gpu.kit import Kit, library_digest


class NoCheckpoints:
    """They would be too large to take to the next machine, so an unfinished run starts again."""

    def write(self, name: str, content: bytes) -> None:
        pass

    def read(self, name: str) -> None:
        return None


def runs_in_order(kit: Kit) -> list[Run]:
    """Every seed of augmented CCL and of its control, and then the other rows, seed by seed."""
    with chdir(kit.folder):
        runs = runs_of(kit.load_study())
    sizes = {run.settings.batch_size for run in runs if _is_augmented_ccl(run)}

    def leads(run: Run) -> bool:
        is_control = run.method_name == "ce" and run.settings.batch_size in sizes
        return is_control or _is_augmented_ccl(run)

    return sorted(runs, key=lambda run: not leads(run))


def _is_augmented_ccl(run: Run) -> bool:
    return run.method_name == "ccl" and getattr(run.method, "augmentation", None) is not None


def record_path(run: Run, out: Path) -> Path:
    return out / run.study.name / f"{run.name}.json"


def unusable_records(kit: Kit, out: Path) -> list[str]:
    """Why some records that are in `out` already do not count."""
    if not any(Path(out, kit.study).glob("*.json")):
        return []
    with chdir(kit.folder), redirect_stdout(io.StringIO()):
        return list(run_study(kit.load_study(), out, plan_only=True, splits=kit.splits).values())


def report(runs: list[Run], out: Path) -> str:
    done = [run for run in runs if record_path(run, out).exists()]
    table = summary(done, [read_record(record_path(run, out)) for run in done])
    left = f" The next call starts with the other {len(runs) - len(done)}." if done != runs else ""
    return f"{runs[0].study.description}\n{len(done)} of {len(runs)} runs are done.{left}\n{table}"


def work(kit: Kit, out: Path, workers: int) -> int:
    """Do each run that has no record, and that no other worker has taken. Counts the failures."""
    posts, failures = kit.posts(), 0
    commit = library_commit() or (kit.commit if kit.library == library_digest() else None)
    for run in runs_in_order(kit):
        if record_path(run, out).exists() or not _take(run, kit):
            continue
        try:
            with chdir(kit.folder):
                record = execute(run, posts, NoCheckpoints())
        except torch.AcceleratorError:  # It would spoil every later run of this process too.
            raise
        except Exception as error:
            traceback.print_exc()
            print(f"FAILED: {run.name}: {type(error).__name__}: {error}")
            failures += 1
            continue
        record["notes"] |= {"weights": kit.origin}
        record["hardware"] |= {"runs_at_once": workers}  # Sharing lengthens its `seconds`.
        write_record(record_path(run, out), record | {"commit": commit})
        print(f"{run.name}: {record['seconds']:.0f} s")
    return failures


def _take(run: Run, kit: Kit) -> bool:
    try:
        (kit.folder / "taken" / run.name).mkdir(parents=True)
    except FileExistsError:
        return False
    return True


if __name__ == "__main__":
    folder, out, workers = sys.argv[1:]
    sys.exit(work(Kit.in_folder(Path(folder)), Path(out), int(workers)) > 0)
