"""Reading a frozen encoder at two depths.

Its last layer is specialised to the task that it was trained on, and a lower one less so.
"""

import torch
from torch import Tensor

from ccl_lib.engine.encoder.fast_path import UnpaddedBody
from ccl_lib.model import TransformerBody


def middle_and_last(body: TransformerBody, posts: list[Tensor]) -> Tensor:
    """[N, 2D]: the pooled tokens of the layer three quarters up, and of the last one."""
    if isinstance(body, UnpaddedBody):
        return body(posts, also_at=3 * len(body.layers) // 4)
    ids, real = body.pad(posts)
    output = body.transformer(input_ids=ids, attention_mask=real, output_hidden_states=True)
    layers = len(output.hidden_states) - 1  # The first entry is the word embeddings.
    middle = output.hidden_states[3 * layers // 4]
    return torch.cat([body.pool(middle, real), body.pool(output.last_hidden_state, real)], dim=1)
