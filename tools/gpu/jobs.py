"""Running commands side by side until a deadline, and saying what became of each."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tools.gpu import ROOT

LINES_OF_A_FAILURE = 25


class Job(NamedTuple):
    """`arguments` follow `python -m`. `shown` matches the lines of its log that are printed.

    A check has a `proof`, which its log matches if it ran something. It then passes once for all.
    """

    name: str
    arguments: list[str]
    packages: tuple[str, ...] = ()
    environment: Mapping[str, str] = {}
    proof: str = ""
    shown: str = ""


def run_together(jobs: list[Job], logs: Path, deadline: float) -> dict[str, str]:
    """Each job's outcome, in words. `deadline` is a reading of `time.monotonic`."""
    outcomes = {job.name: _why_not(job, logs, deadline) for job in jobs}
    wanted = [job for job in jobs if not outcomes[job.name]]
    with ExitStack() as running:
        processes = [running.enter_context(_started(job, logs)) for job in wanted]
        for job, process in zip(wanted, processes, strict=True):
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            outcomes[job.name] = _outcome(job, process.poll(), logs)
    for job in wanted:
        if outcomes[job.name].startswith("passed"):
            _log(job, logs).replace(_log(job, logs, ".passed"))
    return outcomes


def _log(job: Job, logs: Path, mark: str = "") -> Path:
    return logs / f"{job.name}{mark}.log"


def _why_not(job: Job, logs: Path, deadline: float) -> str:
    if _log(job, logs, ".passed").exists():
        return "passed earlier" + _shown(job, _read(_log(job, logs, ".passed")))
    if absent := [name for name in job.packages if find_spec(name) is None]:
        return f"skipped, as it needs {', '.join(absent)}"
    return "not started, as its time was up" if time.monotonic() >= deadline else ""


@contextmanager
def _started(job: Job, logs: Path) -> Iterator["subprocess.Popen[bytes]"]:
    environment = {"CCL_CHECKPOINT_SECONDS": "60", "TQDM_DISABLE": "1", "PYTHONUNBUFFERED": "1"}
    with _log(job, logs).open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", *job.arguments],
            cwd=ROOT,
            env={**environment, **os.environ, **job.environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            process_group=0,  # so that whatever it starts can be stopped with it
        )
    try:
        yield process
    finally:
        if process.poll() is None and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _outcome(job: Job, status: int | None, logs: Path) -> str:
    log = _read(_log(job, logs))
    if status is None:
        return "stopped, as its time was up" + _shown(job, log)
    if status:
        return "FAILED" + _indented(log.splitlines()[-LINES_OF_A_FAILURE:])
    if not job.proof:
        return "done" + _shown(job, log)
    verdict = "passed" if re.search(job.proof, log) else "ran nothing, so it has not passed"
    return verdict + _shown(job, log)


def _read(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace")


def _shown(job: Job, log: str) -> str:
    return _indented([one for one in log.splitlines() if job.shown and re.search(job.shown, one)])


def _indented(lines: list[str]) -> str:
    return "".join(f"\n    {line}" for line in lines)
