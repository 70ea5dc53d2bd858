"""Covasim cut down to SEIR: no symptoms, no waning immunity, and everyone equally infectious."""

import time

import covasim as cv
import numpy as np
from scenario import INFECTIOUS_DAYS, LATENT_DAYS, SEEDED_SHARE, STAY_SHAPE, Case, Timing


def run(case: Case, edges: np.ndarray) -> Timing:
    set_up = stepping = infected = 0.0
    for seed in range(case.replicates):
        started = time.perf_counter()
        sim = cv.Sim(
            pop_size=case.agents,
            pop_infected=round(SEEDED_SHARE * case.agents),
            n_days=case.days - 1,
            beta=case.beta,
            beta_dist={"dist": "uniform", "par1": 1, "par2": 1},
            viral_dist={"frac_time": 0.3, "load_ratio": 1, "high_cap": 4},
            prog_by_age=False,
            rel_symp_prob=0,
            use_waning=False,
            rand_seed=seed,
            verbose=0,
        )
        sim["dur"].update(exp2inf=_stay(LATENT_DAYS), asym2rec=_stay(INFECTIOUS_DAYS))
        contacts = cv.Contacts()
        contacts["a"] = cv.Layer(p1=edges[0], p2=edges[1], beta=np.ones(edges.shape[1], np.float32))
        agents = {
            "uid": np.arange(case.agents),
            "age": np.full(case.agents, 40),
            "sex": np.zeros(case.agents),
        }
        sim.popdict = agents | {"contacts": contacts, "layer_keys": ["a"]}
        sim.initialize()
        ready = time.perf_counter()
        sim.run()
        set_up, stepping = set_up + ready - started, stepping + time.perf_counter() - ready
        infected += sim.results["cum_infections"][-1]
    return Timing(set_up, stepping, float(infected / case.agents / case.replicates))


def _stay(days: float) -> dict[str, object]:
    return {"dist": "lognormal_int", "par1": days, "par2": days / STAY_SHAPE**0.5}
