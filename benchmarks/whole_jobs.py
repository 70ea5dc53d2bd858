"""Whole processes, from the command to its files, each beside a peer's in the same run.

python benchmarks/whole_jobs.py [--jobs million small places] [--repeats N]

Each of ours has a new seed and so finds its clusters afresh. Kernels are compiled beforehand.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from peers.environment import peers_python
from peers.scenario import Case
from stepping import HERE, PEERS, Finished, execute, header, row

from pabm import save_dataset
from pabm_datasets.examples.regions import regions

PABM = [sys.executable, "-m", "pabm_cli"]
MILLION, PLACES = 1_000_000, 52
Job = tuple[list[object], dict[str, list[object]]]
"""The arguments of `pabm run`, and each peer's command."""


def peer(engine: str, case: Case) -> list[object]:
    return [peers_python(), HERE / "peers" / "measure.py", engine, json.dumps(asdict(case))]


def million(scratch: Path) -> Job:
    execute([*PABM, "example", "outbreak", "--agents", MILLION, "--out", scratch / "million"], {})
    peers = {PEERS[name]: peer(name, Case(MILLION)) for name in ("starsim", "covasim")}
    return [scratch / "million", "--replicates", 1], peers


def small(_: Path) -> Job:
    return ["outbreak"], {"`import torch`": [sys.executable, "-c", "import torch"]}


def places(scratch: Path) -> Job:
    save_dataset(regions(1_000, 0, PLACES).dataset, scratch / "places")
    peers = {"Epydemix": peer("epydemix", Case(PLACES, replicates=200, days=28))}
    return [scratch / "places", "--replicates", 200, "--set", "latest_only=true"], peers


JOBS: dict[str, tuple[str, Callable[[Path], Job]]] = {
    "million": ("A million agents", million),
    "small": ("`pabm run outbreak`", small),
    "places": (f"{PLACES} places, four weeks", places),
}


def median(runs: list[Finished]) -> Finished:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--repeats", type=int, default=1)
    given = parser.parse_args()
    header(
        "Job",
        "Seconds",
        "Peak memory, MB",
        "Peer",
        "Its seconds",
        "Its memory, MB",
        "Ours over the peer's time",
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PABM_HOME"], scratch = folder, Path(folder)
        for example in ("outbreak", "regions"):
            execute([*PABM, "run", example, "--set", "latest_only=true", "--out", scratch / example], {})
        for name in given.jobs:
            label, prepare = JOBS[name]
            arguments, peers = prepare(scratch)
            rounds = []
            # In turns, so that a busy spell on the host slows both sides.
            for seed in range(1, given.repeats + 1):
                command = [*PABM, "run", *arguments, "--seed", seed, "--out", scratch / f"{name}-{seed}"]
                rounds.append([execute(each, {}) for each in (command, *peers.values())])
            ours, *others = (median(list(runs)) for runs in zip(*rounds, strict=True))
            for other, theirs in zip(peers, others, strict=True):
                own, its = ((f"{run.seconds:.1f}", f"{run.peak_bytes / 1e6:,.0f}") for run in (ours, theirs))
                row(label, *own, other, *its, f"{ours.seconds / theirs.seconds:.2f}")


if __name__ == "__main__":
    main()
