"""The posts of a study, as plain lists that can travel to another machine."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ccl_lib.corpora import PLATFORMS, load_tables, provenance
from ccl_lib.corpora.catalogue import SOURCES
from ccl_lib.studies.definition import UNTRAINED, Study
from ccl_lib.studies.grid import runs_of
from ccl_lib.studies.own import file_tables
from ccl_lib.support.storage import digest, file_digest, keep_private, write_privately
from ccl_lib.text.identity import balanced_by_term
from ccl_lib.text.leaks import occurs_in

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = dict[str, list[Any]]
UNLABELLED_POSTS = 1000
USUAL_COLUMNS = ("implications", "groups", "targets", "rationales")


@dataclass
class StudyData:
    """What the runs that share a training corpus read."""

    train: Columns
    dev: Columns
    tests: dict[str, Columns]
    provenance: dict[str, Any]
    to_adapt: dict[str, Columns] = field(default_factory=dict)  # from the test corpora's dev splits

    def column(self, name: str) -> list[Any] | None:
        """For a keyword of `fit`. A corpus names a column in the singular."""
        return self.train.get(name, self.train.get(name.removesuffix("s")))


def prepared_data(
    study: Study, train: str, folder: str | Path, columns: Sequence[str] = ()
) -> StudyData:
    """`load_data`, kept in `folder` as JSON. Reading it again needs no corpus and no pandas.

    It is made again if a file that it was made from is here, and has changed.
    """
    # A file goes by its name, as its folder is another on the machine that these are copied to.
    files = {name: one | {"path": Path(one["path"]).name} for name, one in study.files.items()}
    shape: list[Any] = [
        study.test,
        study.train_sample,
        study.test_sample,
        study.swap_splits,
        study.shifted_dev,
        study.score_dev,
        study.adapt,
        files,
    ]
    shape += [study.name, study.train, columns] if files else _unusual(columns)
    shape += ["targets"] if _reads_free_targets(study, train, columns) else []
    path = Path(folder, f"{train}-{digest(shape)[:10]}.json").expanduser()
    keep_private(path.parent, ours=r"\w+-[0-9a-f]{10}\.json")
    if path.exists():
        try:
            data = StudyData(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path} is damaged: delete it to have it made again") from error
        if not (changed := _changed_files(study, data)):
            return data
        print(f"{changed[0]} has changed, so its posts must be prepared again.", flush=True)
    data = load_data(study, train, columns)
    write_privately(path, json.dumps(asdict(data)).encode())
    return data


def _changed_files(study: Study, data: StudyData) -> list[Path]:
    changed = []
    for name, source in data.provenance.items():
        paths = [Path(study.files[name]["path"])] if name in study.files else []
        paths += SOURCES[name].find(SOURCES[name].folder) if name in SOURCES else []
        known = source["checksums"].values()
        changed += [path for path in paths if path.exists() and file_digest(path) not in known]
    return changed


def load_data(study: Study, train: str, columns: Sequence[str] = ()) -> StudyData:
    """`columns` are the keywords of `fit` that the study's methods read."""
    import pandas as pd

    names = [name for name in dict.fromkeys([train, *study.test]) if name != UNTRAINED]
    tables: dict[str, dict[str, DataFrame]] = {}
    sources: dict[str, Any] = {}
    classes = None if train in study.files else [0, 1]
    for name in names:
        if name in study.files:
            tables[name], sources[name] = file_tables(
                study.files[name], name in study.train, classes, columns if name == train else ()
            )
            classes = sources[name]["classes"]
        elif classes != [0, 1]:
            raise ValueError(f"{name} has the labels 0 and 1, and {train} has {classes}")
        else:
            tables[name], sources[name] = load_tables(name), provenance(name)
    if train == UNTRAINED:
        learn = choose = pd.DataFrame(columns=["text", "label"])
    else:
        learn, choose = tables[train]["train"], tables[train]["dev"]
    if study.swap_splits:
        learn, choose = choose, learn
    extras: tuple[str, ...] = ("target", "rationale") if train in PLATFORMS else ()
    extras += ("target",) if _reads_free_targets(study, train, columns) else ()
    scored = "dev" if study.score_dev else "test"
    # The corpora keep their publishers' splits, so that scores can be compared with the papers'.
    for name in study.test:
        if train != UNTRAINED and name != train and study.files.keys() & {train, name}:
            tested = tables[name][scored]["text"]
            learn, choose, sources[train] = _without(tested, name, learn, choose, sources[train])
            if learn["label"].nunique() < len(classes or ()):
                raise ValueError(
                    f"{name} repeats so much of {train} that a class has no text left to train "
                    f'on. To test on held-out rows of {train}, write test = "{train}"'
                )
    if train in study.files:
        extras, dev_extras = tuple(columns), ["groups"]
    else:
        extras += tuple(one for name in _unusual(columns) for one in (name, name.removesuffix("s")))
        dev_extras = []
    data = StudyData(
        train=_posts(learn, study.train_sample, *extras),
        dev=_posts(choose, study.test_sample, *dev_extras),
        tests={name: _posts(tables[name][scored], study.test_sample) for name in study.test},
        provenance=sources,
    )
    for name in study.test if study.adapt else ():
        if name != train and "dev" in tables[name]:
            dev, tested = tables[name]["dev"], tables[name]["test"]
            data.to_adapt[name] = _posts(
                dev[~occurs_in(dev["text"], tested["text"], reposts=name in study.files)],
                UNLABELLED_POSTS,
            )
    if study.shifted_dev:
        rows = balanced_by_term(data.dev["text"], data.dev["label"])
        data.tests["shifted_dev"] = {
            name: [values[row] for row in rows] for name, values in data.dev.items()
        }
    return data


def _unusual(columns: Sequence[str]) -> list[str]:
    return [name for name in columns if name not in USUAL_COLUMNS]


def _reads_free_targets(study: Study, train: str, columns: Sequence[str]) -> bool:
    """Outside the platforms, `target` is free text. CATCH wants a few classes, so it gets none."""
    if "targets" not in columns or train in (*PLATFORMS, *study.files):
        return False
    readers = {bool(run.code): run for run in runs_of(study) if "targets" in run.columns()}
    if len(readers) > 1:
        raise ValueError(
            f"{readers[True].method_name} would get the targets of {train}, which are free text, "
            f"and {readers[False].method_name} must not: give each a study of its own"
        )
    return True in readers


def _without(
    tested: Any, name: str, learn: "DataFrame", choose: "DataFrame", source: dict[str, Any]
) -> tuple["DataFrame", "DataFrame", dict[str, Any]]:
    """The train and dev splits less the texts that are `tested`, and their provenance."""
    kept = [split[~occurs_in(split["text"], tested)] for split in (learn, choose)]
    if copies := len(learn) + len(choose) - sum(map(len, kept)):
        note = f"Rows left out of training, as {name} has their texts too: {copies:,}."
        source = source | {
            "tables": digest([source["tables"], copies]),
            "note": " ".join(filter(None, [source["note"], note])),
        }
    return kept[0], kept[1], source


def _posts(table: "DataFrame", sample: int | None, *extras: str) -> Columns:
    if sample is not None and sample < len(table):
        table = table.sample(sample, random_state=0).sort_index()
    columns = [name for name in ("text", "label", "implication", *extras) if name in table]
    known = table[list(dict.fromkeys(columns))].astype(object)
    return dict(known.where(known.notna(), None).to_dict("list"))
