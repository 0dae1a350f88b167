"""Leave Thebe's scripts out of the pages.

Jupyter Book adds them even with Thebe turned off, and adds them twice, which is a script error.
"""

from typing import Any


def drop_scripts(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    context["script_files"] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}"
    ]


def setup(app: Any) -> None:
    app.connect("html-page-context", drop_scripts, priority=900)  # after others have added theirs
