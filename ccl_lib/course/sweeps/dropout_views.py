"""A longer run of chapter 7's loop, at several seeds and temperatures, and with no negatives."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ccl_lib.corpora import load_tables
from ccl_lib.course import embeddings as vectors
from ccl_lib.engine.encoder import Encoder

CORPORA = ("stsb",)
BATCH_SIZE, DEV_PAIRS = 32, 600
_SHARED = {"encoder": vectors.DISTILBERT, "layers": 2, "steps": 100, "learning_rate": 1e-4}
# A temperature of None stands for the loss that only pulls the two views together.
RUNS = [
    _SHARED | {"temperature": temperature, "seed": seed}
    for temperature, seed in [
        (0.05, 0), (None, 0), (0.01, 0), (0.2, 0), (1.0, 0), (0.05, 1), (0.05, 2),
    ]
]  # fmt: skip


@cache
def _prepared(name: str, layers: int, steps: int) -> tuple[Encoder, list[Tensor], dict[str, Any]]:
    encoder, stsb = vectors.top_of(name, layers, max_length=48), load_tables(*CORPORA)
    rated = {"dev": stsb["dev"].sample(DEV_PAIRS, random_state=0), "test": stsb["test"]}
    held_out = {
        split: (encoder.prepare(vectors.both_sides(pairs)), pairs["score"].to_numpy())
        for split, pairs in rated.items()
    }
    return (
        encoder,
        encoder.prepare(vectors.unlabelled_sentences(stsb, steps * BATCH_SIZE)),
        held_out,
    )


def train(
    encoder: str,
    layers: int,
    steps: int,
    learning_rate: float,
    temperature: float | None,
    seed: int,
) -> dict[str, Any]:
    top, inputs, held_out = _prepared(encoder, layers, steps)
    model = top.new_body()
    torch.manual_seed(seed)
    optimiser = torch.optim.AdamW(model.parameters(), lr=learning_rate)
    log = []
    for rows in torch.randperm(len(inputs)).split(BATCH_SIZE):
        batch = [inputs[row] for row in rows]
        first, second = F.normalize(model(batch + batch)).chunk(2)
        cosines = first @ second.T
        if temperature is None:
            loss = 1 - cosines.diagonal().mean()
        else:
            loss = F.cross_entropy(cosines / temperature, torch.arange(len(batch)).to(top.device))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        log.append({"loss": loss.item(), "mean_cosine": vectors.mean_cosine(first.detach().cpu())})

    metrics = {}
    for split, (pairs, ratings) in held_out.items():
        h = vectors.embed(model, pairs)
        metrics[f"{split}_spearman"] = vectors.spearman(h, ratings)
        metrics[f"{split}_alignment"] = vectors.alignment(*(z[ratings >= 4] for z in h.chunk(2)))
        metrics[f"{split}_uniformity"] = vectors.uniformity(h)
    return {"metrics": metrics, "log": log}
