"""The kit: all that a machine with no network needs, beside a checkout. `packing.py` makes one."""

import lzma
import tarfile
from dataclasses import dataclass
from pathlib import Path

from ccl_lib.studies.data import StudyData, prepared_data
from ccl_lib.studies.definition import Study, load_study
from ccl_lib.support.storage import digest, file_digest, read_versioned
from tools.gpu import ROOT

FORMAT_VERSION = 1
ABOUT, SPLITS, WORDNET, RANDOM_BERT = "kit.json", "splits", "wordnet", "BERT"


@dataclass
class Kit:
    """An unpacked kit, and what its `ABOUT` file says."""

    folder: Path
    study: str
    encoder: str  # Its folder in the kit, which is also its name in the records.
    origin: str  # where the weights came from, and how they were rounded
    weights: int
    commit: str | None  # of the checkout that packed it
    library: str  # what `library_digest` gave there

    @classmethod
    def in_folder(cls, folder: Path) -> "Kit":
        if not (folder / ABOUT).is_file():
            raise ValueError("this is not a kit: `make gpu-kit` makes one")
        about = read_versioned(folder / ABOUT, FORMAT_VERSION, "the kit", "the kit is damaged")
        del about["format_version"]
        return cls(folder, **about)

    @property
    def splits(self) -> Path:
        return self.folder / SPLITS

    @property
    def study_file(self) -> Path:
        return self.folder / f"{self.study}.toml"

    def load_study(self) -> Study:
        return load_study(self.study_file)

    def posts(self) -> StudyData:
        study = self.load_study()
        return prepared_data(study, study.train[0], self.splits)


def unpack(archive: Path, folder: Path) -> None:
    try:
        with tarfile.open(archive, "r:xz") as files:
            files.extractall(folder, filter="data")
    except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
        raise ValueError(f"{archive} is cut short, or is no .tar.xz archive ({error})") from error


def library_digest() -> str:
    """Tells whether two copies of the library are the same, where there is no git to ask."""
    files = ROOT.glob("ccl_lib/**/*.py")
    return digest({path.relative_to(ROOT).as_posix(): file_digest(path) for path in files})
