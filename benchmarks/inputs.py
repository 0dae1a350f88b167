"""What the benchmark reads and runs on: its posts, its encoders, and one GPU."""

import json
import os
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import torch

from ccl_lib.corpora import load_tables
from ccl_lib.engine.encoder import pretrained


def training_posts(corpus: str, splits: Path | None) -> tuple[list[str], list[int]]:
    """Texts and labels: the most that a study has prepared in `splits`, or else the corpus's."""
    prepared = list(splits.expanduser().glob(f"{corpus}-*.json")) if splits else []
    if not prepared:
        table = load_tables(corpus)["train"]
        return table["text"].tolist(), table["label"].tolist()
    trains = [json.loads(path.read_bytes())["train"] for path in prepared]
    train = max(trains, key=lambda posts: len(posts["text"]))
    return train["text"], train["label"]


def with_random_weights(name: str, scratch: Path) -> str:
    """A new encoder of the same shape, which takes as long to train."""
    from transformers import AutoModel

    folder = scratch / f"{Path(name).name} (random weights)"
    pretrained.save(AutoModel.from_config(pretrained.load_config(name)), folder)
    pretrained.load_tokenizer(name).save_pretrained(folder)
    return str(folder)


def hide_other_gpus(device: torch.device) -> None:
    """From the contenders, as the Trainer would spread its batches over all that it sees."""
    if torch.cuda.device_count() > 1:
        visible, number = os.environ.get("CUDA_VISIBLE_DEVICES"), device.index or 0
        ours = visible.split(",")[number] if visible else str(number)
        os.environ.update(CUDA_VISIBLE_DEVICES=ours, CCL_DEVICE="cuda")


def versions() -> dict[str, str]:
    packages = ("torch", "transformers", "sentence_transformers", "pytorch_metric_learning")
    return {name: version(name) for name in packages if find_spec(name)}
