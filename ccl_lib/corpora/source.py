"""How a publisher's corpus is described."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ccl_lib.support.storage import data_dir

if TYPE_CHECKING:
    from pandas import DataFrame

NOTE_FILE = (
    "STAND_IN.txt"  # In a corpus's folder, it declares that the files are not the real ones.
)


class CorpusError(Exception):
    """A corpus cannot be had or read."""


@dataclass(frozen=True)
class Download:
    url: str
    name: str  # where it goes in the corpus's folder
    sha256: str | None

    @property
    def is_archive(self) -> bool:
        return self.name.endswith((".zip", ".tgz", ".tar.gz"))


@dataclass(frozen=True)
class Source:
    name: str
    folder_name: str
    credit: str
    licence: str
    downloads: tuple[Download, ...]
    rows: dict[str, int]  # in each split, in the smallest release that is known
    members: tuple[str, ...] = ()  # those of an archive that the reader needs
    request: str = ""
    older_versions: dict[str, str] = field(default_factory=dict)  # accepted in a file's place
    # Where an archive has no checksum, one of these guards it:
    member_checksums: dict[str, str] = field(default_factory=dict)
    positives: dict[str, int] = field(default_factory=dict)  # the rows labelled 1 in each split

    @property
    def files(self) -> tuple[str, ...]:
        return self.members or tuple(item.name for item in self.downloads)

    @property
    def folder(self) -> Path:
        return data_dir() / self.folder_name

    def find(self, folder: Path) -> list[Path]:
        """The paths of `files`, whether or not they exist."""
        paths = []
        for name in self.files:
            path, older = folder / name, folder / self.older_versions.get(name, name)
            paths.append(older if older.exists() and not path.exists() else path)
        return paths

    def size_problem(self, tables: dict[str, "DataFrame"]) -> str | None:
        if not self.positives:
            return None
        known = {split: (self.rows[split], count) for split, count in self.positives.items()}
        found = {split: (len(rows), int(rows["label"].sum())) for split, rows in tables.items()}
        problem = f"{self.name} should have (rows, labelled 1) = {known}, but has {found}"
        return None if found == known else problem
