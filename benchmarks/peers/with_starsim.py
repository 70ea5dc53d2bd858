import time

import numpy as np
import starsim as ss
from scenario import INFECTIOUS_DAYS, LATENT_DAYS, SEEDED_SHARE, STAY_SHAPE, Case, Timing


class Static(ss.Network):
    def step(self) -> None:
        pass


def run(case: Case, edges: np.ndarray) -> Timing:
    set_up = stepping = infected = 0.0
    for seed in range(case.replicates):
        started = time.perf_counter()
        disease = ss.SEIR(
            beta=ss.probperday(case.beta),
            init_prev=SEEDED_SHARE,
            dur_exp=_stay(LATENT_DAYS - 0.5),  # A stay ends on the next whole day.
            dur_inf=_stay(INFECTIOUS_DAYS),
            p_death=0,
        )
        network = Static(p1=edges[0], p2=edges[1], beta=np.ones(edges.shape[1]))
        timeline = {"start": ss.days(1), "stop": ss.days(case.days), "dt": ss.days(1)}
        sim = ss.Sim(
            n_agents=case.agents, diseases=disease, networks=network, rand_seed=seed, verbose=0, **timeline
        )
        sim.init()
        ready = time.perf_counter()
        sim.run()
        set_up, stepping = set_up + ready - started, stepping + time.perf_counter() - ready
        infected += case.agents - sim.results.seir.n_susceptible[-1]
    return Timing(set_up, stepping, float(infected / case.agents / case.replicates))


def _stay(days: float) -> ss.Dist:
    return ss.lognorm_ex(mean=ss.days(days), std=ss.days(days / STAY_SHAPE**0.5))
