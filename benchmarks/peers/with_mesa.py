"""An object per agent, each with a list of its neighbours, which is quicker than Mesa's network space."""

import time
from collections import Counter

import mesa
import numpy as np
from scenario import INFECTIOUS_DAYS, LATENT_DAYS, SEEDED_SHARE, STAY_SHAPE, Case, Timing


class Person(mesa.Agent):
    def __init__(self, model: "Outbreak") -> None:
        super().__init__(model)
        self.state, self.until = "S", 0
        self.neighbours: list[Person] = []

    def enter(self, state: str, mean_days: float) -> None:
        stay = self.random.gammavariate(STAY_SHAPE, mean_days / STAY_SHAPE)
        self.state, self.until = state, self.model.steps + round(stay)

    def step(self) -> None:
        if self.state == "E" and self.until <= self.model.steps:
            self.enter("I", INFECTIOUS_DAYS)
        if self.state == "I" and self.until <= self.model.steps:
            self.state = "R"
        if self.state == "I":
            for other in self.neighbours:
                if other.state == "S" and self.random.random() < self.model.beta:
                    other.enter("E", LATENT_DAYS)


class Outbreak(mesa.Model):
    def __init__(self, case: Case, edges: np.ndarray, seed: int) -> None:
        super().__init__(seed=seed)
        self.beta = case.beta
        self.counts: list[Counter[str]] = []
        people = [Person(self) for _ in range(case.agents)]
        for source, target in zip(*edges.tolist(), strict=True):
            people[source].neighbours.append(people[target])
            people[target].neighbours.append(people[source])
        for person in self.random.sample(people, round(SEEDED_SHARE * case.agents)):
            person.enter("E", LATENT_DAYS)

    def step(self) -> None:
        self.agents.do("step")
        self.counts.append(Counter(self.agents.get("state")))


def run(case: Case, edges: np.ndarray) -> Timing:
    set_up = stepping = infected = 0.0
    for seed in range(case.replicates):
        started = time.perf_counter()
        model = Outbreak(case, edges, seed)
        ready = time.perf_counter()
        for _ in range(case.days):
            model.step()
        set_up, stepping = set_up + ready - started, stepping + time.perf_counter() - ready
        infected += case.agents - model.counts[-1]["S"]
    return Timing(set_up, stepping, infected / case.agents / case.replicates)
