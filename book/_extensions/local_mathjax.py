"""Give the site its own copy of MathJax, so that formulas need no network.

The copy comes from `npm install`. Without it, Sphinx's default stands, which is a public CDN.
"""

import shutil
from pathlib import Path
from typing import Any

from sphinx.util import logging

PACKAGE = Path(__file__).resolve().parents[2] / "node_modules/mathjax"
SCRIPT = "es5/tex-chtml.js"
# The script fetches a font or a TeX extension only when a formula uses it.
NEEDED = (SCRIPT, "es5/output/chtml/fonts/woff-v2", "es5/input/tex/extensions", "LICENSE")


def point_to_copy(app: Any, config: Any) -> None:
    config.mathjax_path = f"mathjax/{SCRIPT}"
    # The right-click menu offers other renderers, which are not copied.
    config.mathjax3_config = {"options": {"enableMenu": False}} | (config.mathjax3_config or {})


def copy_into_site(app: Any, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    for name in NEEDED:
        source, target = PACKAGE / name, Path(app.outdir, "_static/mathjax", name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, target)


def setup(app: Any) -> None:
    if (PACKAGE / SCRIPT).exists():
        app.connect("config-inited", point_to_copy)
        app.connect("build-finished", copy_into_site)
    else:
        logging.getLogger(__name__).info("Formulas will need a network: `npm install` avoids that.")
