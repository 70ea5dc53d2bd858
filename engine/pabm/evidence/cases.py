"""Which agents the reported cases are."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pabm.arrays import Floats, Ints
from pabm.data.dataset import CASE_COLUMNS, Dataset
from pabm.data.network import Network
from pabm.domains.ledger import LOOKBACK
from pabm.domains.series import WEEK, carried_forward, over_own_week
from pabm.sampler.draws import Purpose, uniforms
from pabm.sampler.mechanism import Population

_MONTHLY_SHARE_OF_OPEN_POPULATION = 0.05
_AGENTS_A_DAY = 50
_MOST_CASES = 0.95
_MOST_CASES_IN_OPEN_POPULATION = 0.5


@dataclass(frozen=True, eq=False)
class CaseAgents:
    """The known cases, or every so-manyth of them. All [cases]; an outcome's day is NaN if not recorded."""

    number: Ints
    """Counts up from the outbreak's first, and keys the case's draws."""
    confirmed: Ints
    recovered: Floats
    died: Floats


def daily_cases(view: Dataset) -> Floats:
    values = view.values
    return carried_forward(over_own_week(values) / WEEK if view.info.interval == "week" else values)


def people_per_agent(view: Dataset) -> int:
    """As few as the agents allow, so that small counts keep their detail. It rests on the view alone."""
    cases, people = daily_cases(view), view.info.population
    if people is None or cases.sum() > _MOST_CASES * people:
        return max(math.ceil(cases[-LOOKBACK:].sum() / (_MONTHLY_SHARE_OF_OPEN_POPULATION * view.size)), 1)
    wanted = max(cases[-WEEK:].mean() / _AGENTS_A_DAY, 10 * cases.sum() / view.size)
    return max(math.ceil(min(wanted, people / view.size) - 0.01), 1)


def case_agents(view: Dataset, scale: int) -> CaseAgents:
    if view.cases is None:
        totals = np.cumsum(daily_cases(view))
        numbers = _kept(view, round(totals[-1] / scale))
        confirmed = np.minimum(np.searchsorted(totals, (numbers + 0.5) * scale), view.days - 1)
        return CaseAgents(numbers, confirmed, *np.full((2, len(numbers)), np.nan))
    numbers = _kept(view, -(-len(view.cases) // scale))
    rows, start = view.cases.iloc[numbers * scale], pd.Timestamp(view.info.start)
    days = [
        (rows[name] - start).dt.days.to_numpy(float, na_value=np.nan)
        for name in ("confirmed", "recovered", "died")
    ]
    return CaseAgents(numbers, np.maximum(days[0], -10_000).astype(np.int64), days[1], days[2])


def _kept(view: Dataset, count: int) -> Ints:
    """The latest cases that the agents can hold. The oldest have rejoined the susceptible."""
    room = view.size if view.info.population else int(_MOST_CASES_IN_OPEN_POPULATION * view.size)
    return np.arange(max(count - room, 0), count)


class Placement:
    """Gives each case an agent when it is reported: its own, one by its infector, or the next in line.

    A case's agent depends only on earlier reports, so it is the same from every later origin.
    """

    def __init__(self, first_view: Dataset, seed: int) -> None:
        self._seed, self._size, self._network = seed, first_view.size, first_view.network
        self._agent_of: dict[str, int] = {}
        self._taken = np.zeros(self._size, bool)
        self._next_in_line = 0

    @cached_property
    def line(self) -> Ints:
        """[agents] the seeded order in which agents become cases."""
        return np.argsort(uniforms(self._seed, 0, 0, Purpose.RESET, np.arange(self._size)))

    def agents(self, view: Dataset, cases: CaseAgents, scale: int) -> Ints:
        if not self._is_individual(view, cases, scale):
            return self.line[cases.number % self._size]
        assert view.cases is not None
        self._place(view, view.cases.iloc[len(self._agent_of) :])
        return np.fromiter(self._agent_of.values(), np.int64, len(cases.number))

    def population(self, view: Dataset, usual: Population) -> Population:
        """With the attributes and traced links that individual cases bring."""
        scale = people_per_agent(view)
        cases = case_agents(view, scale)
        if view.cases is None or view.cases.empty or not self._is_individual(view, cases, scale):
            return usual
        rows, agents = self.agents(view, cases, scale), view.agents.copy(deep=False)
        for name in view.cases.columns.intersection(agents.columns).difference(CASE_COLUMNS):
            known, numeric = view.cases[name], pd.api.types.is_numeric_dtype(agents[name])
            brought = pd.Series(
                (pd.to_numeric(known, errors="coerce") if numeric else known).to_numpy(), rows
            ).dropna()
            column = agents[name].astype(float if numeric else "str")
            column.iloc[brought.index] = brought.astype(column.dtype).to_numpy()
            agents[name] = column
        return Population(
            view.domain, agents, self._with_links(view, dict(zip(view.cases["case"], rows, strict=True)))
        )

    def _is_individual(self, view: Dataset, cases: CaseAgents, scale: int) -> bool:
        return view.cases is not None and scale == 1 and len(cases.number) == len(view.cases)

    def _with_links(self, view: Dataset, agent_of: dict[str, int]) -> Network:
        if view.links is None:
            return view.network
        ends = np.column_stack([view.links[end].map(agent_of).to_numpy(float) for end in ("case", "contact")])
        ends = ends[np.isfinite(ends).all(axis=1) & (ends[:, 0] != ends[:, 1])].astype(np.int32)
        if not len(ends):
            return view.network
        weights, layer = np.ones(len(ends), np.float32), np.zeros(len(ends), np.uint8)
        return view.network.joined(Network(view.size, ("traced",), ends[:, 0], ends[:, 1], weights, layer))

    def _place(self, view: Dataset, new: pd.DataFrame) -> None:
        if new.empty:
            return
        infectors: dict[str, str] = {}
        if view.links is not None:
            timely = view.links.merge(new[["case", "known_from"]], on="case", suffixes=("", "_case"))
            timely = timely[timely["known_from"] <= timely["known_from_case"]].drop_duplicates("case")
            infectors = dict(zip(timely["case"], timely["contact"], strict=True))
        named = new["agent"].notna().any()
        own = pd.Index(view.agents["agent"]).get_indexer(new["agent"]) if named else np.full(len(new), -1)
        for case, agent in zip(new["case"], own, strict=True):
            if agent < 0:
                agent = self._beside(self._agent_of.get(infectors.get(case, "")))
            self._agent_of[case], self._taken[agent] = int(agent), True

    def _beside(self, infector: int | None) -> int:
        if infector is not None:
            start, neighbour, _, _ = self._network.neighbours
            near = neighbour[start[infector] : start[infector + 1]]
            if len(free := near[~self._taken[near]]):
                return int(free[0])
        while self._taken[self.line[self._next_in_line]]:
            self._next_in_line += 1
        return int(self.line[self._next_in_line])
