"""The tables with which `ccl study` ends. They are plain, as the machine may have no pandas."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from scipy import stats

from ccl_lib.studies.grid import Run
from ccl_lib.studies.records import Record, choices_of, dev_macro_f1, dev_worst_group, recipes

METRICS = {"macro_f1": "Macro-F1", "auroc": "AUROC", "flagged": "The percentage flagged"}

Row = tuple[str, str]  # a training corpus and a recipe
Seeds = dict[int, Record]


def summary(runs: list[Run], records: list[Record]) -> str:
    """A table for each score, with a row for each recipe and a column for each test set."""
    if not runs:
        return "No run has finished, so there is no table."
    rows: dict[Row, Seeds] = defaultdict(dict)
    for recipe, record in zip(recipes(records), records, strict=True):
        rows[record["train"], recipe][record["seed"]] = record
    tests, split = list(records[0]["metrics"]), records[0].get("split", "test")
    lines = ["", f"Each cell is the mean of the seeds on a {split} set, and its 95% interval."]
    for metric, title in METRICS.items():
        table = [
            [*row, *_cells(_scores(seeds, metric), len(seeds), tests)]
            for row, seeds in rows.items()
        ]
        lines += ["", title, *_aligned([["train", "method", "seeds", *tests], *table])]
    lines += _worst_groups(rows)
    pairs = {row: control_of(row, rows, runs[0].study.control_name()) for row in rows}
    for metric in ("macro_f1", "auroc") if any(pairs.values()) else ():
        table = [["train", "method", "control", "seeds", *tests]]
        for row, control in pairs.items():
            if control and (shared := rows[row].keys() & rows[control].keys()):
                gaps = _gaps(rows[row], rows[control], metric)
                table.append([*row, control[1], *_cells(gaps, len(shared), tests)])
        lines += ["", f"{METRICS[metric]} minus the control's at the same seed", *_aligned(table)]
    return "\n".join(lines)


def _worst_groups(rows: dict[Row, Seeds]) -> list[str]:
    table = []
    for row, seeds in rows.items():
        if scores := [one for one in map(dev_worst_group, seeds.values()) if one is not None]:
            table.append([*row, str(len(scores)), _cell(scores)])
    heading = ["train", "method", "seeds", "dev"]
    return ["", "The worst group's accuracy on dev", *_aligned([heading, *table])] if table else []


def control_of(row: Row, rows: dict[Row, Seeds], control: str) -> Row | None:
    """Of the control's recipes, the one that shares most settings with `row`, then best on dev."""
    first = {key: next(iter(seeds.values())) for key, seeds in rows.items()}
    candidates = [key for key in rows if key[0] == row[0] and first[key]["method"] == control]

    def fitness(key: Row) -> tuple[int, bool, float]:
        shared = dict(choices_of(first[key]).items() & choices_of(first[row]).items())
        on_dev = fmean(dev_macro_f1(one) or 0 for one in rows[key].values())
        # A machine may choose the precision, so that only breaks a tie.
        return len(shared.keys() - {"precision"}), "precision" in shared, on_dev

    return None if row in candidates else max(candidates, key=fitness, default=None)


def _scores(seeds: Seeds, metric: str) -> Callable[[str], list[float]]:
    """A score is missing where it has no meaning, as AUROC is on a test set of one class."""
    return lambda test: [
        score for one in seeds.values() if (score := one["metrics"][test].get(metric)) is not None
    ]


def _gaps(ours: Seeds, theirs: Seeds, metric: str) -> Callable[[str], list[float]]:
    shared = sorted(ours.keys() & theirs.keys())
    first, second = (_scores({at: one[at] for at in shared}, metric) for one in (ours, theirs))
    return lambda test: [a - b for a, b in zip(first(test), second(test), strict=True)]


def _cells(values_on: Callable[[str], list[float]], seeds: int, tests: list[str]) -> list[str]:
    return [str(seeds), *(_cell(values_on(test)) for test in tests)]


def _cell(scores: list[float]) -> str:
    if len(scores) < 2:
        return f"{scores[0]:z.1f}" if scores else "-"
    half = stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores)
    return f"{fmean(scores):z.1f} ± {half:.1f}"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
