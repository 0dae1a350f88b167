"""Chapter 10's cells in view, on a GPU, with a kit's encoder and posts. It needs no Jupyter."""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

import ccl_lib.corpora
from ccl_lib.engine.settings import BERT, MINILM
from tools.chapters import BOOK
from tools.gpu.kit import Kit

CHAPTER = BOOK / "10_training_ccl.ipynb"
NOT_IN_VIEW = {"hide-input", "hide-cell", "remove-input", "remove-cell", "exercise"}
SHORTER = {'"epochs": 6': '"epochs": 2'}  # This tries the code. Table 2 gives the scores.


def cells_in_view(changes: dict[str, str]) -> list[str]:
    """Their code, with each of the `changes` made to it."""
    cells = [
        "".join(cell["source"])
        for cell in json.loads(CHAPTER.read_bytes())["cells"]
        if cell["cell_type"] == "code" and not NOT_IN_VIEW & set(cell["metadata"].get("tags", []))
    ]
    for old, new in changes.items():
        if not any(old in cell for cell in cells):
            raise ValueError(f"{CHAPTER.name} no longer has {old} in view")
        cells = [cell.replace(old, new) for cell in cells]
    return cells


def main(kit: Kit) -> None:
    posts, [train] = kit.posts(), kit.load_study().train
    corpora = {name: {"test": pd.DataFrame(test)} for name, test in posts.tests.items()}
    corpora[train] |= {"train": pd.DataFrame(posts.train), "dev": pd.DataFrame(posts.dev)}
    ccl_lib.corpora.load_tables = corpora.__getitem__  # type: ignore[assignment]

    encoder = repr(str(kit.folder / kit.encoder))
    names: dict[str, Any] = {"__name__": "chapter"}
    for cell in cells_in_view({f'"{BERT}"': encoder, f'"{MINILM}"': encoder} | SHORTER):
        exec(compile(cell, CHAPTER.name, "exec"), names)
    trained = names["model"], names["classifier"].model_
    if any(weight.is_cpu for model in trained for weight in model.parameters()):
        raise RuntimeError("the chapter trained on the CPU")
    print(names["scores"].round(1).to_string())
    print(f"Every cell in view has run, for 2 epochs, with {kit.encoder} in BERT's place.")


if __name__ == "__main__":
    main(Kit.in_folder(Path(sys.argv[1])))
