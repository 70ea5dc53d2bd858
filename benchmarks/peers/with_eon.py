"""EoN's event-driven simulator, its fastest for SEIR: the latent period delays each transmission."""

import math
import random
import time

import EoN
import networkx as nx
import numpy as np
from scenario import INFECTIOUS_DAYS, LATENT_DAYS, SEEDED_SHARE, STAY_SHAPE, Case, Timing


def run(case: Case, edges: np.ndarray) -> Timing:
    started = time.perf_counter()
    graph = nx.empty_graph(case.agents)
    graph.add_edges_from(zip(*edges.tolist(), strict=True))
    rate, infected = -math.log1p(-case.beta), 0

    def course(_: int, susceptible: list[int]) -> tuple[dict[int, float], float]:
        # A daily model passes the infection on at the start of a day, half a day sooner on average.
        latent = random.gammavariate(STAY_SHAPE, (LATENT_DAYS - 0.5) / STAY_SHAPE)
        infectious = random.gammavariate(STAY_SHAPE, INFECTIOUS_DAYS / STAY_SHAPE)
        delays = {
            agent: latent + wait for agent in susceptible if (wait := random.expovariate(rate)) < infectious
        }
        return delays, latent + infectious

    ready = time.perf_counter()
    for seed in range(case.replicates):
        random.seed(seed)
        seeded = random.sample(range(case.agents), round(SEEDED_SHARE * case.agents))
        _, susceptible, *_ = EoN.fast_nonMarkov_SIR(
            graph, trans_and_rec_time_fxn=course, initial_infecteds=seeded, tmax=case.days
        )
        infected += case.agents - int(susceptible[-1])
    return Timing(ready - started, time.perf_counter() - ready, infected / case.agents / case.replicates)
