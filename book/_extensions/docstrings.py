"""Lets the API reference read the library's docstrings with none of its dependencies installed."""

import re
import sys
from pathlib import Path
from typing import Any

ABSENT = ["torch", "transformers", "huggingface_hub", "safetensors", "sklearn", "scipy"]
ABSENT += ["numpy", "pandas", "datasets", "pooch", "tqdm"]


def setup(app: Any) -> None:
    sys.path.insert(0, str(Path(__file__).parents[2]))
    app.connect("config-inited", configure)
    app.connect("autodoc-process-docstring", keep_subscripts)


def configure(app: Any, config: Any) -> None:
    config.autodoc_mock_imports = ABSENT
    config.autodoc_typehints = "none"
    config.autodoc_member_order = "bysource"
    config.autodoc_inherit_docstrings = False
    config.napoleon_use_ivar = True
    config.default_role = "literal"  # The docstrings mark code as Markdown does.


def keep_subscripts(
    app: Any, what: str, name: str, item: Any, options: Any, lines: list[str]
) -> None:
    """To reStructuredText, a name that ends in an underscore is a link."""
    lines[:] = [re.sub(r"(?<=\w)_(?=[ ,:])", r"\\_", line) for line in lines]
