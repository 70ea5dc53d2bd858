"""A sweep on two workers against one, through the command line, start-up included.

python benchmarks/sweeping.py [--points 24] [--dataset outbreak] [--set KEY=VALUE]...
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed_sweep(options: argparse.Namespace, out: Path, points: int, workers: int) -> float:
    command = [sys.executable, "-m", "pabm_cli", "sweep", options.dataset, "--out", str(out)]
    command += ["--vary", f"disease.infectious_days=4..10:{points}", "--workers", str(workers)]
    # A worker is one core, whether or not there is a second.
    command += [f"--set={change}" for change in ("threads=1", *options.set)]
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=24)
    parser.add_argument("--dataset", default="outbreak")
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["PABM_HOME"] = name
        timed_sweep(
            options, scratch / "warm-up", 2, 1
        )  # Both sides find the kernels and the clusters cached.
        one, two = (timed_sweep(options, scratch / str(count), options.points, count) for count in (1, 2))
        same = all(
            (scratch / "1" / table).read_bytes() == (scratch / "2" / table).read_bytes()
            for table in ("sweep.csv", "trajectories.csv")
        )
    print("| Runs | One worker, s | Two workers, s | Speed-up | Identical tables |\n|---|---|---|---|---|")
    print(f"| {options.points} | {one:.1f} | {two:.1f} | {one / two:.2f} | {'yes' if same else 'NO'} |")


if __name__ == "__main__":
    main()
