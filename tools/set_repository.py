"""Give the book its public address, for the Colab buttons and every chapter's set-up cell."""

import argparse
import json
import re
from pathlib import Path

from tools.chapters import BOOK

COLAB = "https://colab.research.google.com"
# Colab opens notebooks from GitHub only.
ADDRESS = re.compile(
    r"(?:(?:https?://)?(?:www\.)?github\.com/|git@github\.com:)([\w.-]+/[\w.-]+?)(?:\.git)?/?",
    re.ASCII | re.IGNORECASE,
)


def set_repository(address: str, branch: str = "main", book: Path = BOOK) -> str:
    """Returns the address as it was written into the book. Raises ValueError on a bad one."""
    if not (match := ADDRESS.fullmatch(address.strip())):
        raise ValueError(f"expected https://github.com/OWNER/REPOSITORY, got {address!r}")
    if not re.fullmatch(r"[\w./-]+", branch, re.ASCII):
        raise ValueError(f"{branch!r} is not the name of a branch")
    url = f"https://github.com/{match[1]}"

    config = book / "_config.yml"
    text = config.read_text(encoding="utf-8")
    for key, value in {"url": url, "branch": branch, "colab_url": COLAB}.items():
        text = re.sub(rf'(?m)^(  {key}: )".*"(  # address)$', rf'\1"{value}"\2', text)
    config.write_text(text, encoding="utf-8", newline="\n")

    for path in book.glob("*.ipynb"):
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = [
                re.sub(r'^REPOSITORY = ".*"', f'REPOSITORY = "{url}@{branch}"', line)
                for line in cell["source"]
            ]
        text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
        path.write_text(text, encoding="utf-8", newline="\n")
    return url


def main() -> None:
    parser = argparse.ArgumentParser(prog="make address URL=...", description=__doc__)
    parser.add_argument("address")
    parser.add_argument("--branch", default="main")
    arguments = parser.parse_args()
    try:
        url = set_repository(arguments.address, arguments.branch)
    except ValueError as error:
        parser.error(str(error))
    print(f"The book now points to {url}. Commit book/, since Colab opens the committed chapters.")


if __name__ == "__main__":
    main()
