"""Pack an encoder, the prepared posts and their synonyms, for `make gpu KIT=...`."""

import argparse
import io
import json
import lzma
import re
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from ccl_lib.corpora import CorpusError
from ccl_lib.engine.encoder import declared, pretrained
from ccl_lib.engine.settings import MINILM, Settings
from ccl_lib.methods.parts.synonyms import EXTRACT, WORD, wordnet_synonyms
from ccl_lib.studies.commit import library_commit
from ccl_lib.studies.definition import GRIDS
from ccl_lib.support.storage import require_writable, write_privately
from tools.gpu.kit import ABOUT, FORMAT_VERSION, RANDOM_BERT, WORDNET, Kit, library_digest

PUBLISHED = GRIDS / "bert_published.toml"
SEEDS = [0, 1, 2, 3, 4]
DECLARATIONS = ("modules.json", "1_Pooling/config.json", declared.PROMPTS, declared.TRANSFORMER)
# `lp` and `pb` tell xz that the data comes in pairs of bytes, of which only one is predictable.
FOR_16_BITS = [{"id": lzma.FILTER_LZMA2, "preset": 3, "lc": 3, "lp": 1, "pb": 1}]


def published_study() -> dict[str, Any]:
    return tomllib.loads(PUBLISHED.read_text(encoding="utf-8")) | {"seeds": SEEDS}


def fill(folder: Path, encoder: str, study: dict[str, Any], bert: Mapping[str, int] = {}) -> Kit:
    """`study` has the keys of a study's file, and `bert` any sizes other than BERT's own."""
    synonyms = wordnet_synonyms()
    if synonyms is None:
        raise OSError("WordNet was not found: `python -m nltk.downloader wordnet` installs it")
    local = pretrained.local_folder(encoder)
    source = local.resolve().name if local else encoder  # A record names no one's folders.
    short = source.rpartition("/")[2]
    label = f"{short} (rounded to bfloat16)"
    kit = Kit(
        folder,
        study=re.sub(r"\W+", "_", short.lower()) + "_published",
        encoder=label,
        origin=f"{source} at revision {pretrained.revision(encoder)}, rounded to bfloat16",
        weights=_save_rounded(encoder, folder / label),
        commit=library_commit(),
        library=library_digest(),
    )
    about = {name: value for name, value in asdict(kit).items() if name != "folder"}
    _write(folder / ABOUT, json.dumps(about | {"format_version": FORMAT_VERSION}))
    _write(kit.study_file, as_toml(_with_encoder(study, encoder, label)))
    _save_shape_of_bert(encoder, folder / RANDOM_BERT, bert)
    words = {word.lower() for text in kit.posts().train["text"] for word in WORD.findall(text)}
    extract = {word: synonyms[word] for word in sorted(words & synonyms.keys())}
    _write(folder / WORDNET / EXTRACT, json.dumps(extract))
    return kit


def pack(folder: Path, archive: Path) -> None:
    packed = io.BytesIO()
    with (
        lzma.open(packed, "wb", filters=FOR_16_BITS) as stream,
        tarfile.open(fileobj=stream, mode="w") as files,
    ):
        for path in sorted(folder.iterdir()):
            files.add(path, path.name)
    write_privately(archive, packed.getvalue())


def _with_encoder(study: dict[str, Any], encoder: str, label: str) -> dict[str, Any]:
    """The recipes stay. What suits BERT alone gives way to what the encoder declares."""
    reading = {
        "encoder": label,
        "pooling": declared.pooling_of(Settings(encoder, trainable_layers="all")),
        "prefix": declared.declared_by(encoder).prefix,
    }
    description = f"The CCL paper's Table 2 at the published recipes, fine-tuning {label}."
    return study | {"description": description, "settings": study["settings"] | reading}


def _save_rounded(encoder: str, folder: Path) -> int:
    """Returns the number of weights."""
    torch.manual_seed(0)  # for a pooler that the checkpoint lacks, so that two kits are equal
    transformer = pretrained.load_transformer(encoder)
    pretrained.save(transformer.to(torch.bfloat16), folder)
    config = pretrained.load_config(str(folder))
    config.dtype = torch.float32  # Or plain transformers would also train in bfloat16.
    config.save_pretrained(folder)
    pretrained.load_tokenizer(encoder).save_pretrained(folder)
    for name in DECLARATIONS:
        if path := pretrained.optional_file(encoder, name):
            _write(folder / name, path.read_text(encoding="utf-8"))
    return int(transformer.num_parameters())


def _save_shape_of_bert(encoder: str, folder: Path, sizes: Mapping[str, int]) -> None:
    from transformers import BertConfig

    tokenizer = pretrained.load_tokenizer(encoder)
    tokenizer.save_pretrained(folder)
    BertConfig(vocab_size=len(tokenizer), **sizes).save_pretrained(folder)


def as_toml(study: dict[str, Any]) -> str:
    tables = [("", {key: study[key] for key in study if key not in ("settings", "grid")})]
    tables += [("\n[settings]\n", study["settings"])]
    tables += [("\n[[grid]]\n", grid) for grid in study["grid"]]
    return "".join(
        title + "".join(f"{key} = {_toml_value(value)}\n" for key, value in table.items())
        for title, table in tables
    )


def _toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml_value(value[key])}" for key in value) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="make gpu-kit", description=__doc__)
    parser.add_argument("--encoder", default=MINILM, help="a name or a folder; default: MiniLM")
    parser.add_argument("--kit", type=Path, default=Path("runs/gpu-kit.tar.xz"))
    arguments = parser.parse_args(argv)
    archive = arguments.kit.expanduser()
    if not archive.name.endswith(".tar.xz"):
        parser.error(f"the kit's name must end in .tar.xz, got {archive}")
    try:
        require_writable(archive)
        with tempfile.TemporaryDirectory() as scratch:
            kit = fill(Path(scratch), arguments.encoder, published_study())
            pack(kit.folder, archive)
    except (OSError, ValueError, CorpusError) as error:
        parser.error(str(error))
    print(f"{archive}: {archive.stat().st_size / 2**20:.1f} MiB, with {kit.encoder}.")
    print("It holds the posts, so do not publish it.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
