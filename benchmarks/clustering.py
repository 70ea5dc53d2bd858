"""How well ANCHOR recovers the planted types, what that does for forecasts, and how its cost grows.

python benchmarks/clustering.py recovery
python benchmarks/clustering.py scaling 10000 100000 1000000
python benchmarks/clustering.py forecasts outbreak --seeds 5
"""

import argparse
import multiprocessing
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import psutil
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pabm import Dataset, Progress, load_settings
from pabm.anchor.pipeline import find_clusters
from pabm.anchor.result import Clustering
from pabm.evaluation.backtest import backtest
from pabm.settings.anchor import AnchorSettings
from pabm_datasets.examples import EXAMPLES, make_example, open_dataset, plant_example

VARIANTS: dict[str, dict[str, object]] = {
    "ANCHOR": {},
    "ANCHOR, automatic count": {"automatic_count": True},
    "no contrastive step": {"ablation": "no_contrastive"},
    "no boundary step": {"ablation": "no_boundary"},
    "no motifs": {"ablation": "no_motifs"},
    "structure only": {"ablation": "structure_only"},
    "Louvain": {"method": "louvain"},
    "Louvain, its own count": {"method": "louvain", "automatic_count": True},
    "spectral": {"method": "spectral"},
    "k-means on attributes": {"method": "kmeans"},
}


def cluster(dataset: Dataset, seed: int, progress: Progress, **choices: object) -> Clustering:
    settings = AnchorSettings.model_validate({"cache": False, **choices})
    return find_clusters(dataset.domain, dataset.agents, dataset.network, settings, seed, progress)


def recovery(seeds: int) -> pd.DataFrame:
    rows = []
    for seed in range(seeds):
        example = plant_example("outbreak", seed=seed)
        for name, choices in VARIANTS.items():
            found = cluster(example.dataset, seed, Progress(), **choices)
            assert found.report is not None
            rand = adjusted_rand_score(example.types.codes, found.labels)
            rows.append({"method": name, "clusters": found.count, "ari": rand, **dict(found.report.quality)})
    by_method = pd.DataFrame(rows).groupby("method", sort=False)
    return by_method.mean().assign(lowest_ari=by_method["ari"].min(), highest_ari=by_method["ari"].max())


def forecasts(dataset: str, seeds: int) -> pd.DataFrame:
    """The backtest's `log_score` by seed. An example is made afresh from each seed too."""
    scores: dict[str, list[float]] = {"anchor": [], "single": [], "louvain": []}
    for seed in range(seeds):
        data = make_example(dataset, seed=seed) if dataset in EXAMPLES else open_dataset(dataset)
        for method, values in scores.items():
            settings = load_settings(overrides=[f"seed={seed}", f"anchor.method={method}"])
            table = backtest(data, settings, models="pabm").scores
            values.append(table.loc[table["metric"] == "log_score", "value"].item())
    table = pd.DataFrame(scores).rename_axis("seed")
    return pd.concat([table, table.mean().to_frame("mean").T])


class TimedProgress(Progress):
    """Notes the longest that a user would have waited for a cancel."""

    def __init__(self) -> None:
        super().__init__()
        self.longest_gap, self._last = 0.0, time.perf_counter()

    def check(self) -> None:
        now = time.perf_counter()
        self.longest_gap, self._last = max(self.longest_gap, now - self._last), now


def measured(work: Callable[[], object]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and the peak of resident megabytes above the start."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    done.set()
    return time.perf_counter() - wall, time.process_time() - cpu, (max(sizes) - sizes[0]) / 1e6


def at_size(size: int) -> dict[str, float]:
    cluster(make_example("outbreak", 100), 0, Progress())  # imports are not part of the growth
    example, found = plant_example("outbreak", size), []
    progress = TimedProgress()
    wall, cpu, memory = measured(lambda: found.append(cluster(example.dataset, 0, progress)))
    attributes = example.dataset.agents.drop(columns="agent").to_numpy()
    peer = measured(lambda: KMeans(4, n_init=10, random_state=0).fit(attributes))[1]
    return {
        "agents": size,
        "seconds": wall,
        "cpu_seconds": cpu,
        "megabytes": memory,
        "times_kmeans": cpu / peer,
        "cancel_wait": progress.longest_gap,
        "ari": adjusted_rand_score(example.types.codes, found[0].labels),
    }


def scaling(sizes: list[int]) -> pd.DataFrame:
    """Each size in a process of its own, so that none inherits another's memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        table = pd.DataFrame(pool.map(at_size, sizes)).set_index("agents")
    growth = table / table.shift()
    return table.assign(time_growth=growth["cpu_seconds"], memory_growth=growth["megabytes"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("recovery")
    command.add_argument("--seeds", type=int, default=5)
    command.set_defaults(run=recovery)
    command = commands.add_parser("forecasts")
    command.add_argument("dataset", help="A folder with state histories, or the name of an example.")
    command.add_argument("--seeds", type=int, default=5)
    command.set_defaults(run=forecasts)
    command = commands.add_parser("scaling")
    command.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    command.set_defaults(run=scaling)
    arguments = vars(parser.parse_args())
    print(arguments.pop("run")(**arguments).round(4).to_string())


if __name__ == "__main__":
    main()
