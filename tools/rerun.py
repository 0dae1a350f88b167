"""Holds that any cell of a chapter can be run again, with the same result.

After the chapter's end its cells run a second time, last first, so that none can lean on an
earlier one having just been run. A `Watcher` in the kernel compares the two passes.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from nbformat.v4 import new_code_cell

from tools.cell_names import names_of, shared_names
from tools.chapters import BOOK, tagged

ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def around(cells: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The cells to run before and after a chapter's code cells. The last raises on any fault."""
    timed = [cell.source for cell in cells if tagged(cell, "timed")]
    # This sets no name, which the chapter might then use without defining it.
    watch = (
        f"__import__('sys').path.append({str(BOOK.parent)!r})\n"
        f"__import__('tools.rerun').rerun.Watcher(get_ipython(), {timed!r});"
    )
    again = [*(cell.source for cell in reversed(cells)), "get_ipython().watcher.report()"]
    return [new_code_cell(watch)], [new_code_cell(source) for source in again]


class Watcher:
    """`timed` has the sources of the cells that read a clock, and so may show other figures."""

    def __init__(self, shell: Any, timed: Sequence[str]) -> None:
        self.shell, self.timed = shell, set(timed)
        self.shown: dict[str, list[Any]] = {}
        self.states: dict[str, dict[str, Any]] = {}
        self.shared: set[str] = set()
        self.faults: list[str] = []
        shell.watcher, shell.display_pub.store_display_history = self, True
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)

    def before(self, info: Any) -> None:
        self.shell.history_manager.outputs.clear()
        if info.raw_cell in self.shown:
            self.shared = shared_names(list(self.shown))
            self.compare(info.raw_cell, "was changed by a later cell")

    def after(self, result: Any) -> None:
        source = result.info.raw_cell
        if source not in self.shown:
            self.shown[source] = self.outputs(source)
            self.states[source] = self.state_of(names_of(source).sets)
        elif source not in self.timed:
            self.compare(source, "came out otherwise the second time")
            if self.outputs(source) != self.shown[source]:
                self.note(source, "the output differed the second time")

    def compare(self, source: str, fault: str) -> None:
        first = self.states[source]
        for name, now in self.state_of(self.shared & first.keys()).items():
            if now != first[name]:
                self.note(source, f"`{name}` {fault}")

    def state_of(self, names: set[str]) -> dict[str, Any]:
        return {name: state(self.shell.user_ns.get(name)) for name in sorted(names)}

    def outputs(self, source: str) -> list[Any]:
        """Printed text, tables and pictures. Warnings, which are given only once, are left out."""
        kept = self.shell.history_manager.outputs.values()
        # nbval keeps no history, without which IPython shows a value despite its semicolon.
        hidden = ["err_stream", *(["execute_result"] if source.endswith(";") else [])]
        bundles = [one.bundle for cell in kept for one in cell if one.output_type not in hidden]
        return [
            bundle.get("image/png")
            or ADDRESS.sub("", "".join(bundle.get("stream", bundle.get("text/plain", ""))))
            for bundle in bundles
            if "application/vnd.jupyter.widget-view+json" not in bundle
        ]

    def note(self, source: str, fault: str) -> None:
        code = [line for line in source.splitlines() if not re.match(r"from |import |$", line)]
        self.faults.append(f"{fault}, in the cell that has: {(code or [source])[0]}")

    def report(self) -> None:
        if self.faults:
            raise AssertionError("\n".join(["Not every cell can be run again.", *self.faults]))


def state(value: Any) -> Any:
    """Equal for two values that hold the same data. Of an unknown kind, only the kind counts."""
    if isinstance(value, str):
        return hash(value)
    if isinstance(value, int | float | np.generic | None):
        return repr(value)
    if isinstance(value, torch.Tensor):
        return state(value.detach().cpu().to_dense().double().numpy())
    if isinstance(value, np.ndarray):
        return state(value.tolist()) if value.dtype == object else hash(value.tobytes())
    if isinstance(value, pd.DataFrame):
        return state(list(value.items()))
    if isinstance(value, pd.Series):
        return state([value.index.to_numpy(), value.to_numpy()])
    if isinstance(value, Mapping):
        return state(list(value.items()))
    if isinstance(value, list | tuple):
        return hash(tuple(map(state, value)))
    if isinstance(value, set):
        return hash(frozenset(map(state, value)))
    if isinstance(value, torch.nn.Module | torch.optim.Optimizer):
        return state(value.state_dict())
    if isinstance(value, np.random.Generator):
        return state(value.bit_generator.state)
    if isinstance(value, torch.Generator):
        return state(value.get_state())
    if hasattr(value, "decision_"):  # a fitted CCLClassifier
        return state([value.model_, value.decision_.shift])
    return type(value).__name__
