"""Our whole day loop: contexts, rules, net, fusion, sampler and history, on ANCHOR's clusters."""

import time
from datetime import date

import numpy as np
import pandas as pd
from scenario import Case, Timing

from pabm import Dataset, Settings, simulate
from pabm.data.info import DatasetInfo
from pabm.data.network import Network
from pabm.data.synthesis import synthesise_population
from pabm.domains.epidemic import EPIDEMIC


def run(case: Case, edges: np.ndarray) -> Timing:
    started = time.perf_counter()
    agents = synthesise_population(EPIDEMIC, case.agents, seed=0)[0]
    count = edges.shape[1]
    dataset = Dataset(
        DatasetInfo(
            name="Benchmark", domain="epidemic", evidence="none", start=date(2025, 1, 6), synthetic=True
        ),
        EPIDEMIC,
        agents,
        Network(case.agents, ("community",), *edges, np.ones(count, np.float32), np.zeros(count, np.uint8)),
        pd.DataFrame({"value": []}, pd.DatetimeIndex([], name="date")),
    )
    # Day 0 is the initial state, and is not stepped.
    settings = Settings(
        days=case.days + 1, replicates=case.replicates, threads=case.threads, exposure_shares={"community": 1}
    )
    result = simulate(dataset, settings)
    elapsed, stepping = time.perf_counter() - started, result.timings["step"]
    seeded = case.agents - result.snapshots[0].counts[0, 0]
    infected = seeded + sum(day.flows[:, 0].mean() for day in result.snapshots)
    return Timing(elapsed - stepping, stepping, float(infected / case.agents))
