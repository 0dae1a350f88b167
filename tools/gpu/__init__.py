"""`make gpu` and `make gpu-kit`. "With a GPU", in docs/studies.md, is their manual."""

from pathlib import Path

ROOT = Path(__file__).parents[2]


def files_with_gpu_tests() -> list[str]:
    """A bare machine could not import some of the others."""
    files = ROOT.glob("tests/**/test_*.py")
    return sorted(str(one) for one in files if b"pytest.mark.gpu" in one.read_bytes())
