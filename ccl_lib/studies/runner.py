"""Running a study: skip what is finished, resume what was cut off, and survive what fails."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from ccl_lib.baselines import Baseline
from ccl_lib.engine.encoder import remembering_features
from ccl_lib.studies.commit import library_commit
from ccl_lib.studies.data import StudyData, load_data, prepared_data
from ccl_lib.studies.definition import Study
from ccl_lib.studies.estimate import estimate_seconds, in_words
from ccl_lib.studies.execute import execute
from ccl_lib.studies.grid import Run, runs_of
from ccl_lib.studies.records import Record, read_record, write_record
from ccl_lib.studies.staleness import changed_encoder, changed_settings, known_faults, same_tables
from ccl_lib.studies.summary import summary
from ccl_lib.support.storage import SealedFolder, keep_private, user_path

Outcomes = Iterator[tuple[Run, Record | Exception]]
SUPERSEDED = "superseded"


def run_study(
    study: Study,
    out: str | Path = "runs",
    *,
    ray: str | None = None,
    plan_only: bool = False,
    splits: str | Path | None = None,
) -> dict[str, str]:
    """Write each missing record to `out`/<study>/. Returns the failed runs, with their reasons.

    `splits` is a folder in which the prepared posts are kept, and from which they are read.
    """
    folder = user_path(out) / study.name
    work = folder / ".work"
    keep_private(work, ours=".*")
    runs = runs_of(study)
    columns = sorted({name for run in runs for name in run.columns()})
    data = {
        train: load_data(study, train, columns)
        if splits is None
        else prepared_data(study, train, splits, columns)
        for train in study.train
    }

    if not plan_only:
        _set_aside_superseded(runs, folder)
    pending, failures = [], {}
    for run in runs:
        path = folder / f"{run.name}.json"
        if not path.exists():
            pending.append(run)
        elif problem := _problem_with(path, run, data[run.train]):
            failures[run.name] = problem
    print(_plan(study, runs, pending, data, folder), flush=True)

    if pending and not plan_only:
        work.mkdir(0o700, parents=True, exist_ok=True)  # An unwritable folder should fail now.
        commit = library_commit()
        if ray is None:
            outcomes = _in_turn(pending, data, work, remember=bool(study.files))
        else:
            if ray == "local":  # Read when Ray loads. On any system, it keeps Ray to loopback.
                os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
            from ccl_lib.studies.cluster import on_cluster

            outcomes = on_cluster(pending, data, work, ray)
        for number, (run, outcome) in enumerate(outcomes, start=1):
            if isinstance(outcome, Exception):
                failures[run.name] = f"{type(outcome).__name__}: {outcome}"
                report = f"FAILED, {failures[run.name]}"
            else:
                write_record(folder / f"{run.name}.json", outcome | {"commit": commit})
                shutil.rmtree(work / run.name, ignore_errors=True)
                scores = [f"{test} {at['macro_f1']:.1f}" for test, at in outcome["metrics"].items()]
                report = f"macro-F1 {', '.join(scores)} ({in_words(outcome['seconds'])})"
            print(f"[{number}/{len(pending)}] {run.name}: {report}", flush=True)
    if not plan_only:
        done = [run for run in runs if run.name not in failures]
        print(summary(done, [read_record(folder / f"{run.name}.json") for run in done]))
    return failures


def _in_turn(runs: list[Run], data: dict[str, StudyData], work: Path, remember: bool) -> Outcomes:
    # The features of a user's file are not cached on disk, so the runs share them in memory.
    with remembering_features() if remember else nullcontext():
        for run in runs:
            try:
                yield run, execute(run, data[run.train], SealedFolder(work / run.name))
            except Exception as error:
                yield run, error


def _set_aside_superseded(runs: list[Run], folder: Path) -> None:
    """Move the records of a method whose file has since been edited out of `load_records`' way."""
    own = [run for run in runs if run.code]
    for path in _other_records(runs, folder) if own else ():
        with suppress(ValueError):  # It is damaged, which `load_records` will say.
            record = read_record(path)
            codes = {run.code for run in own if run.method_name == record["method"]}
            if codes and record.get("code") not in codes:
                (folder / SUPERSEDED).mkdir(exist_ok=True)
                path.replace(folder / SUPERSEDED / path.name)
                print(f"{path.name} is of an earlier {record['method']}: moved to {SUPERSEDED}/.")


def _other_records(runs: list[Run], folder: Path) -> list[Path]:
    names = {run.name for run in runs}
    return sorted(path for path in folder.glob("[!.]*.json") if path.stem not in names)


def _problem_with(path: Path, run: Run, data: StudyData) -> str | None:
    """Why a record that exists does not count as finished. It is never overwritten."""
    try:
        record = read_record(path)
    except ValueError as error:
        return str(error)
    for corpus, current in data.provenance.items():
        if not same_tables(record["data"].get(corpus, {}), current):
            return f"{path} was made from other {corpus} files: choose another --out folder"
    for name in run.columns():
        made, now = (
            one.get(run.train, {}).get("columns", {}) for one in (record["data"], data.provenance)
        )
        if made.get(name) != now.get(name):
            return f"{path} was made from other {name}: choose another --out folder"
    method, settings, of_encoder = run.method, run.settings, []
    if not isinstance(method, Baseline):
        method, settings = run.classifier().resolve(list(Counter(data.train["label"]).values()))
        of_encoder = changed_encoder(record, settings)
    if reasons := known_faults(record) + changed_settings(record, method, settings) + of_encoder:
        return f"{path} is stale, as {'; '.join(reasons)}: move it away, or choose another --out"
    return None


def _plan(
    study: Study, runs: list[Run], pending: list[Run], data: dict[str, StudyData], folder: Path
) -> str:
    lines = [f"Study {study.name}. {study.description}".strip()]
    for (train, method), count in Counter((run.train, run.method_name) for run in runs).items():
        lines.append(f"  {count} x {method}, trained on {train}, tested on {', '.join(study.test)}")
    notes = {files["note"] for one in data.values() for files in one.provenance.values()}
    lines += [f"Note: {note}" for note in sorted(notes - {None})]
    # The library's own methods say what they do without a corpus's column.
    own = [run for run in runs if run.code or run.train in study.files]
    for train, name in sorted({(run.train, name) for run in own for name in run.columns()}):
        if data[train].column(name) is None:
            lines.append(f"Note: {train} has no column {name!r}.")
            if train in study.files:
                entry = f'columns = {{ {name} = "ITS NAME" }}'
                lines[-1] += f" If another is meant, add {entry} to [files.{train}]."
    lines.append(f"{len(runs)} runs: {len(runs) - len(pending)} in {folder}, {len(pending)} to do.")
    if others := _other_records(runs, folder):
        lines.append(
            f"{len(others)} more records there have other settings, perhaps an earlier default, "
            f"and `load_records` reads them too. The first is {others[0].stem}."
        )
    if pending:
        try:
            estimate = f"roughly {in_words(estimate_seconds(pending, data))}"
        except (OSError, ValueError, AttributeError) as error:  # Only its own runs should fail.
            estimate = f"unknown ({error})"
        lines.append(f"Estimated time on this machine, with empty caches: {estimate}.")
    return "\n".join(lines)
