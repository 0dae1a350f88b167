"""What `make gpu` runs, in order: the tests, the benchmark, and the studies."""

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import joblib
import torch

from tools.gpu import files_with_gpu_tests
from tools.gpu.jobs import Job
from tools.gpu.kit import RANDOM_BERT, Kit

# The share of the time by which each must have ended, so that the studies get at least half.
TESTS_END, BENCHMARK_ENDS = 1 / 3, 1 / 2
# A small model's step waits for the CPU that launches it, so a card has time for several.
# The number is a guess, as is the memory that each needs.
MOST_AT_ONCE = 5
BYTES_A_PROCESS, BYTES_A_WEIGHT = 2 * 10**9, 40


class Part(NamedTuple):
    """Jobs that run at once, and the share of the time by which they must have ended."""

    jobs: list[Job]
    ends: float = 1


def without_kit(out: Path, studies: list[str], device: torch.device) -> list[Part]:
    splits = ["--splits", str(out / "splits")]
    where = ["--out", str(out), *splits]
    return [
        Part(tests(device, workers=1), TESTS_END),
        Part([benchmark("benchmark", "trainer", "launches", "features", *splits)], BENCHMARK_ENDS),
        *(
            Part([Job(Path(one).stem, ["ccl_lib.cli", "study", one, *where], shown="^Note")])
            for one in studies
        ),
    ]


def with_kit(kit: Kit, out: Path, device: torch.device, workers: int) -> list[Part]:
    chapter = Job(
        f"chapter_10-{kit.study}",
        ["tools.gpu.chapter", str(kit.folder)],
        packages=("pandas",),
        environment=threads_for(workers),
        proof="Every cell in view has run",
        shown=r"^(Epoch|Every|\d| +test )",
    )
    timed = ["trainer", "--brief", "--splits", str(kit.splits), "--encoders"]
    ours, bert = str(kit.folder / kit.encoder), str(kit.folder / RANDOM_BERT)
    worker = ["tools.gpu.table", str(kit.folder), str(out), str(workers)]
    table = [
        Job(f"{kit.study}-worker_{n + 1}", worker, environment=threads_for(workers), shown="^FAIL")
        for n in range(workers)
    ]
    return [
        Part([*tests(device, workers), on_a_gpu(chapter, device)], TESTS_END),
        # One after the other, as a timing needs the card to itself.
        Part([benchmark(f"benchmark-{kit.study}", *timed, ours)], BENCHMARK_ENDS),
        Part([benchmark("benchmark-bert", *timed, bert, "--random-weights")], BENCHMARK_ENDS),
        Part(table),
    ]


def tests(device: torch.device, workers: int) -> list[Job]:
    """In two jobs, so that the library's tests cannot pass for those that lack their corpora."""
    command = ["pytest", "-q", "--tb=short", "-rsfE", "--continue-on-collection-errors"]
    command += ["-p", "no:cacheprovider", *files_with_gpu_tests()]
    shared = ["-n", str(workers)] if workers > 1 and device.type == "cuda" else []
    commands = {
        "tests": [*command, "-m", "gpu and not corpora", *(shared if find_spec("xdist") else [])],
        "tests_of_chapters": [*command, "-m", "gpu and corpora"],
    }
    proof, shown = r"\b\d+ passed", r"^SKIPPED|\d+ (passed|skipped)"
    return [
        on_a_gpu(Job(name, one, ("pytest", "pandas"), threads_for(workers), proof, shown), device)
        for name, one in commands.items()
    ]


def benchmark(name: str, *parts_and_options: str) -> Job:
    arguments = ["benchmarks", "--parts", *parts_and_options]
    shown = r"^(\||Useful|Skipped|\{)"
    return Job(name, arguments, ("accelerate",), proof="Useful arithmetic", shown=shown)


def on_a_gpu(job: Job, device: torch.device) -> Job:
    """On a CPU, what only a GPU would run goes to the simulated one."""
    if device.type != "cpu":
        return job
    return job._replace(
        arguments=["tools.simulated_gpu", *job.arguments],
        environment={**job.environment, "CCL_DEVICE": "auto"},
    )


def threads_for(workers: int) -> dict[str, str]:
    threads = max(joblib.cpu_count() // (2 * workers), 1)
    return {"OMP_NUM_THREADS": str(threads), "TOKENIZERS_PARALLELISM": "false"}


def workers_for(kit: Kit, device: torch.device) -> int:
    """How many trainings the machine has cores and memory for."""
    limits = [MOST_AT_ONCE, joblib.cpu_count() // 2]
    if device.type == "cuda":
        free, _ = torch.cuda.mem_get_info(device.index)
        limits.append(free // (BYTES_A_PROCESS + BYTES_A_WEIGHT * kit.weights))
    return int(max(min(limits), 1))
