"""Chapter 10 says that the library runs the loop that it shows."""

import torch

from ccl_lib.engine.task import Batch
from ccl_lib.methods.ccl import CCL
from tools.gpu.chapter import cells_in_view


def test_its_loss_and_its_defaults_are_the_librarys():
    [cell] = [one for one in cells_in_view({}) if "def ccl_loss" in one]
    exec(cell, chapter := {})
    torch.manual_seed(0)
    logits, h, labels = torch.randn(32, 2), torch.randn(32, 8), torch.randint(2, (32,))
    method = CCL()
    method.cap_generator = None
    losses = method.loss(lambda _: (logits, h), Batch(torch.arange(32), list(h), labels))
    torch.testing.assert_close(chapter["ccl_loss"](logits, h, labels), losses.total)
