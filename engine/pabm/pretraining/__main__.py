"""`python -m pabm.pretraining FOLDER [NAME...]` rebuilds the weights."""

import argparse
from pathlib import Path

from pabm.pretraining.weights import RUNS, SIMULATORS, pretrain
from pabm.progress import Progress

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild the pretrained weights from simulations.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(SIMULATORS), help=", ".join(SIMULATORS))
    parser.add_argument("--runs", type=int, help="simulated runs for each net; left out, as shipped")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.names:
        runs = arguments.runs or RUNS.get(name, 0)
        print("Wrote", pretrain(name, arguments.folder, runs, arguments.seed, Progress()), flush=True)
