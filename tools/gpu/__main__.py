"""The GPU tests, the benchmark and the fine-tuned grids, for as long as you allow.

The same command goes on from where the last one stopped.
"""

import argparse
import math
import os
import shutil
import signal
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ccl_lib.support.storage import DRAFT, atomic_path, require_writable
from tools.gpu.jobs import run_together

# Whatever loads torch is imported later: once the clock runs, and the hub has been turned off.
if TYPE_CHECKING:
    import torch

    from tools.gpu.parts import Part

STUDIES = ("bert", "minilm")
RESULTS = "gpu-results.tar.xz"
SECONDS_TO_END = 8  # for stopping the jobs and writing the archive
# Left to itself, transformers fetches kernels from the hub when a model starts to train on a GPU.
OFFLINE = {"HF_HUB_OFFLINE": "1", "USE_HUB_KERNELS": "NO", "CCL_OFFLINE": "1"}

Clock = Callable[[float], float]  # from a share of the time to the moment when it is over


def run_parts(parts: list["Part"], logs: Path, clock: Clock, after_each: Callable[[], None]) -> int:
    logs.mkdir(parents=True, exist_ok=True)
    failed = False
    for part in parts:
        print(f"\n== {', '.join(job.name for job in part.jobs)}", flush=True)
        try:
            for name, outcome in run_together(part.jobs, logs, clock(part.ends)).items():
                print(f"{name}: {outcome}", flush=True)
                failed |= outcome.startswith("FAILED") or "\n    FAILED" in outcome
        finally:
            after_each()
    return int(failed)


def run_kit(path: Path, out: Path, device: "torch.device", workers: int, clock: Clock) -> int:
    """The work is done in a temporary folder, and all that stays is one archive in `out`."""
    from tools.gpu import parts, table
    from tools.gpu.kit import WORDNET, Kit, unpack

    archive = out / RESULTS
    require_writable(archive)
    with tempfile.TemporaryDirectory() as scratch:
        unpack(path, Path(scratch, "kit"))
        kit, results = Kit.in_folder(Path(scratch, "kit")), Path(scratch, "results")
        os.environ["WNSEARCHDIR"] = str(kit.folder / WORDNET)
        results.mkdir()
        if archive.exists():
            unpack(archive, results)
        if reasons := table.unusable_records(kit, results):
            raise ValueError(
                f"{archive} has records that this kit and this checkout would not make, so move "
                f"it away. For example, {reasons[0].replace(f'{results}{os.sep}', '')}"
            )
        shutil.copy(kit.study_file, results)
        runs = table.runs_in_order(kit)
        plan = parts.with_kit(kit, results, device, workers or parts.workers_for(kit, device))
        # By the kind of device, so that a rehearsal on a CPU passes nothing for a GPU.
        logs = results / "logs" / device.type
        status = run_parts(plan, logs, clock, lambda: pack_results(results, archive))
        print(f"\n{table.report(runs, results)}\n\nThe records and logs are in {archive}.")
    return status


def pack_results(results: Path, archive: Path) -> None:
    with atomic_path(archive) as partial, tarfile.open(partial, "w:xz") as files:
        for path in sorted(results.rglob("*")):
            if path.is_file() and not path.match(f"{DRAFT}*"):  # A killed worker may leave one.
                files.add(path, path.relative_to(results))


def chosen_device() -> "torch.device":
    from ccl_lib.engine.hardware import pick_device

    device = pick_device()
    if device.type == "cpu" and os.environ.get("CCL_DEVICE", "").strip().lower() != "cpu":
        raise ValueError("no GPU was found. To rehearse on the CPU, set CCL_DEVICE=cpu")
    return device


def main(argv: list[str] | None = None) -> int:
    started = time.monotonic()
    parser = argparse.ArgumentParser(prog="make gpu", description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="default: 60")
    parser.add_argument("--out", type=Path, default=Path("runs"), help="default: runs")
    parser.add_argument("--workers", type=int, default=0, help="with a kit: trainings at once")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--kit", type=Path, help="what `make gpu-kit` wrote")
    either.add_argument("--studies", nargs="+", default=STUDIES, help="default: bert minilm")
    arguments = parser.parse_args(argv)
    if not 0 < arguments.minutes < math.inf:
        parser.error("--minutes must be above 0")
    if arguments.workers < 0 or (arguments.workers and not arguments.kit):
        parser.error("--workers must be above 0, and needs a kit")
    out, kit = arguments.out.expanduser().resolve(), arguments.kit and arguments.kit.expanduser()
    if kit and not kit.is_file():
        parser.error(f"there is no {kit}: `make gpu-kit` makes a kit")

    def clock(share: float) -> float:
        return float(started + share * (60 * arguments.minutes - SECONDS_TO_END))

    try:
        if kit:
            os.environ.update(OFFLINE)
            return run_kit(kit, out, chosen_device(), arguments.workers, clock)
        from tools.gpu.parts import without_kit

        device = chosen_device()
        logs = out / "logs" / device.type
        print(f"The records go to {out}, and the logs to {logs}.")
        return run_parts(without_kit(out, arguments.studies, device), logs, clock, lambda: None)
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    # A scheduler that ends the job early then still gets the archive, and no process is left.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped from outside."))
    sys.exit(main())
