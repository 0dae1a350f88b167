"""Named arguments for `CCLClassifier.from_preset`. A preset is a recipe, and holds no weights."""

from typing import Any

from ccl_lib.engine.settings import BERT

# What IHC's dev set chose on frozen features. It lies outside the paper's search.
GENTLE_CONTRAST = {"temperature": 1.0, "ce_weight": 0.9}
# How texts were read in the runs that chose these recipes.
AS_MEASURED = {"max_length": 128, "prefix": "", "uncased": False, "tidy": False}

PRESETS: dict[str, dict[str, Any]] = {
    # The paper's recipe. It does not give its strength, so this is what IHC's dev set chose with
    # all of MiniLM. Pass `fit(..., implications=)`.
    "paper": {
        **AS_MEASURED,
        "method": "ccl",
        "encoder": BERT,
        "trainable_layers": "all",
        "epochs": 6,
        "batch_size": 32,
        "learning_rate": 2e-5,
        "temperature": 0.5,
        "ce_weight": 0.75,
        "k": 5,
        "augmentation": "implication",
    },
    # The winner of the study `transfer_search`. For English hate speech, with 0 as the harmless
    # label. Pass `fit(..., implications=)` if you have them.
    "transfer": {
        **AS_MEASURED,
        "method": "statements_ce",
        "encoder": "intfloat/e5-large-v2",
        "prefix": "query: ",
        "middle_layer": True,
    },
    # A light recipe for English hate speech, which the study `transfer` tests.
    "cross_dataset": {
        **AS_MEASURED,
        "method": "ce_swapped",
        "encoder": "intfloat/e5-small-v2",
        "prefix": "query: ",
        "threshold": "balanced",
    },
    "own_data": {"method": "ccl", **AS_MEASURED, **GENTLE_CONTRAST},
}
