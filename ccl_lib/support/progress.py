"""One look for every progress bar."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(show: bool, **options: Any) -> Any:
    """A bar on standard error that appears after a second. `TQDM_DISABLE=1` hides them all.

    Only a terminal or a notebook shows one, since a file would keep every state of it.
    """
    is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if not (show and is_watched):
        options["disable"] = True
    return tqdm(leave=False, delay=1, **options)
