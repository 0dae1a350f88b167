"""A fitted classifier as a sentence-transformers model, whose "embedding" is the logits."""

import copy
import json
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from tokenizers import normalizers
from torch import Tensor, nn

from ccl_lib.engine.encoder import Encoder, pretrained
from ccl_lib.engine.encoder.declared import TRANSFORMER
from ccl_lib.engine.encoder.suitability import ReadingWarning
from ccl_lib.engine.encoder.tidying import PORTABLE, tidy
from ccl_lib.engine.training import infer
from ccl_lib.methods.logistic import LinearClassifier
from ccl_lib.model import Classifier, NormalisedHead
from ccl_lib.saving.folder import replacing
from ccl_lib.saving.model import TRIAL_TEXTS
from ccl_lib.saving.networks import transformers_of

LABELS = "labels.json"
UNTIDY_TEXT = "Good\U0001f60d &amp; \uff47\uff4f\uff4f\uff44"
# Windows can neither move nor delete a file while weights are mapped from it.
IN_MEMORY = {"disable_mmap": True}


def export(classifier: Any, folder: Path) -> None:
    _require_exportable(classifier)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists: choose another name")
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise ImportError("exporting needs `pip install sentence-transformers`") from error

    offsets = torch.from_numpy(classifier.decision_.shift)
    encoder, prefix = classifier.encoder_, classifier.settings_.prefix
    # `encode` takes the default prompt, and `encode_query` and `encode_document` one each.
    prompts = dict.fromkeys(("text", "query", "document"), prefix)
    prompt: Any = {"prompts": prompts, "default_prompt_name": "text"} if prefix else {}
    trial = [*TRIAL_TEXTS, UNTIDY_TEXT]
    trial = [text for text in trial if not encoder.too_long([text])] or ["Good."]
    with (
        replacing(folder, overwrite=False) as draft,
        TemporaryDirectory(dir=draft.parent) as source,
        torch.random.fork_rng(devices=[]),
        pretrained.quiet(),
    ):
        pretrained.save(transformers_of(classifier.model_, encoder)[0], Path(source))
        _tokenizer_of(encoder).save_pretrained(source)
        try:
            modules = _modules(classifier, offsets, source)
            model = SentenceTransformer(modules=modules, device="cpu", **prompt)
            model.save(str(draft), create_model_card=False)
            if classifier.settings_.uncased:  # sentence-transformers reads this key, but drops it.
                config = json.loads((draft / TRANSFORMER).read_bytes()) | {"do_lower_case": True}
                (draft / TRANSFORMER).write_text(json.dumps(config), encoding="utf-8")
            again = SentenceTransformer(
                str(draft), device="cpu", local_files_only=True, model_kwargs=dict(IN_MEMORY)
            )
            theirs = torch.tensor(again.encode(trial, show_progress_bar=False))
        except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise ValueError(f"sentence-transformers cannot run this encoder: {error}") from error
        if not torch.allclose(theirs.double(), _in_float32(classifier, trial) + offsets, atol=1e-2):
            raise ValueError("this model would predict differently in sentence-transformers")
        (draft / LABELS).write_text(json.dumps(classifier.classes_.tolist()), encoding="utf-8")
    if encoder.settings.read_whole:
        warnings.warn(
            f"the export reads only the first {encoder.token_limit} tokens of a text, where the "
            "model reads all. For the rows that this affects, call the model's "
            "truncated(texts, exported=True)",
            ReadingWarning,
            stacklevel=3,
        )


def misread_rows(encoder: Encoder, texts: list[str]) -> list[int]:
    """The positions of the texts that an export cuts, or tidies less than the model does."""
    rows = set(encoder.too_long(texts))
    if encoder.settings.tidy:
        rows |= {row for row, one in enumerate(texts) if tidy(one) != PORTABLE.normalize_str(one)}
    return sorted(rows)


def _tokenizer_of(encoder: Encoder) -> Any:
    """With `tidy` it is of the plain class, as a model's own would drop the added steps."""
    from transformers import PreTrainedTokenizerFast

    own = encoder.tokenizer
    if not encoder.settings.tidy:
        return own
    backend = copy.deepcopy(own.backend_tokenizer)
    steps = [copy.deepcopy(PORTABLE), backend.normalizer]
    backend.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    kept = ("model_max_length", "model_input_names", "padding_side", "truncation_side")
    options = {name: getattr(own, name) for name in kept} | own.special_tokens_map
    return PreTrainedTokenizerFast(tokenizer_object=backend, **options)


def _require_exportable(classifier: Any) -> None:
    settings, kind = classifier.settings_, type(classifier.model_)
    reasons = {
        f"its network, {kind.__name__}, is more than a chain of layers": kind
        not in (Classifier, LinearClassifier),
        "it pairs each text with a hypothesis": settings.hypothesis,
        "it computes in int8": settings.precision == "int8",
        "it reads a middle layer": settings.middle_layer,
        "it joins the features of two encoders": settings.second_encoder,
        "it rewrites each text before reading it (uncased)": settings.uncased is True,
        "it removes cues from each text before reading it": classifier.removed_,
    }
    if reason := next((reason for reason, applies in reasons.items() if applies), None):
        raise ValueError(
            f"this model cannot be exported: {reason}, and sentence-transformers has no such module"
        )


def _modules(classifier: Any, offsets: Tensor, source: str) -> list[Any]:
    from sentence_transformers.sentence_transformer import modules as st

    def dense(weight: Tensor, bias: Tensor) -> Any:
        weight, bias = (one.detach().float().cpu().clone() for one in (weight, bias))
        return st.Dense(weight.shape[1], len(weight), True, nn.Identity(), weight, bias)

    model, encoder = classifier.model_, classifier.encoder_
    width = transformers_of(model, encoder)[0].config.hidden_size
    modules = [
        st.Transformer(source, max_seq_length=encoder.token_limit, model_kwargs=dict(IN_MEMORY)),
        st.Pooling(width, pooling_mode=encoder.pooling),
    ]
    if encoder.settings.unit_length:
        modules.append(st.Normalize())
    if encoder.frozen:
        modules.append(
            dense(torch.diag(1 / model.body.spread), -model.body.mean / model.body.spread)
        )
    for layer in [*(model.body.modules() if encoder.frozen else ()), *model.head.modules()]:
        if isinstance(layer, NormalisedHead):
            modules.append(st.Normalize())
        if isinstance(layer, nn.Linear):
            modules.append(dense(layer.weight, layer.bias))
        elif isinstance(layer, nn.GELU | nn.Tanh):
            modules[-1].activation_function = type(layer)()
    modules[-1].linear.bias.data += offsets.float()
    return modules


def _in_float32(classifier: Any, texts: list[str]) -> Tensor:
    """The texts' logits, without the rounding of a faster number format."""
    encoder = copy.copy(classifier.encoder_)
    encoder.precision = encoder.training_precision = "float32"
    encoder.cache = False
    return infer(classifier.model_, encoder.prepare(texts), encoder)[0].double()
