"""How long a line list takes to import and a large dataset to load, beside pandas reading the same files.

python benchmarks/importing.py cases 100000 1000000
python benchmarks/importing.py folder 1000000
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from pabm.data.folder import load_dataset, save_dataset
from pabm.data.importers.options import ImportOptions
from pabm.data.importers.pipeline import import_file, read_file
from pabm_datasets.examples import make_example


def write_line_list(rows: int, path: Path) -> None:
    """Day-first dates, links in prose for a third of the cases, and clusters for a fifth."""
    random = np.random.default_rng(0)
    days = pd.date_range("2021-01-01", periods=330).strftime("%d/%m/%Y")
    confirmed = np.sort(random.integers(0, 300, rows))
    earlier = pd.Series((np.arange(rows) * random.random(rows)).astype(int)).astype("str")
    table = {
        "case": np.arange(rows),
        "date": days[confirmed],
        "discharged": days[confirmed + random.integers(5, 30, rows)],
        "age": random.integers(0, 95, rows),
        "sex": random.choice(["f", "m"], rows),
        "link": ("contact of " + earlier).where(random.random(rows) < 1 / 3),
        "cluster": ("site " + pd.Series(np.arange(rows) // 50).astype("str")).where(
            random.random(rows) < 0.2
        ),
    }
    pd.DataFrame(table).to_csv(path, index=False)


def pandas_line_list(path: Path) -> None:
    pd.read_csv(path, parse_dates=["date", "discharged"], dayfirst=True)


def read_line_list(path: Path) -> None:
    read_file(path, ImportOptions(kind="cases"))


def import_and_save(path: Path) -> None:
    save_dataset(import_file(path, ImportOptions(kind="cases")), path.with_suffix(""))


def write_example(agents: int, folder: Path) -> None:
    save_dataset(make_example("outbreak", agents), folder)


def pandas_folder(folder: Path) -> object:
    return [pd.read_parquet(path) for path in folder.glob("*.parquet")]


def _measure(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.process_time()
    work(*arguments)
    done.set()
    return time.process_time() - start, (max(sizes) - sizes[0]) / 1e6


def measure(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """CPU seconds and the peak of added memory in MB, in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["cases", "folder"])
    parser.add_argument("sizes", type=int, nargs="+")
    arguments = parser.parse_args()
    write, *works = {
        "cases": (write_line_list, pandas_line_list, read_line_list, import_and_save),
        "folder": (write_example, pandas_folder, load_dataset),
    }[arguments.what]
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "input.data"
            measure(write, size, path)
            results = [measure(work, path) for work in works]
        for work, (seconds, memory) in zip(works, results, strict=True):
            ratio = seconds / results[0][0]
            print(f"{size:>10,} {work.__name__:<17} {seconds:6.2f} s {ratio:5.1f} × pandas {memory:6.0f} MB")


if __name__ == "__main__":
    main()
