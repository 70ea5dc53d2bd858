"""What a domain is: its states, its transitions, and the words and defaults that go with them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pabm.domains.population import PopulationSpec
from pabm.domains.probes import GENERAL_PROBES, ProbeSet

MIXING = "mixing"
OUTSIDE = "outside"


@dataclass(frozen=True)
class Transition:
    source: str
    target: str
    rate: float
    """The daily probability before any evidence.

    For a transition that spreads by contact: the new cases that one spreader causes a day.
    """
    spread_by: str | None = None
    """The state whose agents pass it on, if it spreads by contact."""
    spontaneous: float = 0.0
    """The daily probability with no contact at all, for a transition that spreads."""
    risk: Mapping[str, float] = field(default_factory=dict)
    """Log relative risk per standard deviation of an attribute. Absent attributes are ignored."""

    @property
    def name(self) -> str:
        return f"{self.source}->{self.target}"


@dataclass(frozen=True)
class State:
    name: str
    label: str
    initial_share: float = 0.0
    """Its share of agents on day 0, where a dataset does not say."""
    regularity: float = 1.0
    """Gamma shape of the stay in it: 1 has no memory, and more keeps stays near their mean."""


@dataclass(frozen=True)
class EventKind:
    """What the rules expect of an event."""

    effects: Mapping[str, float]
    """Log factor on each transition's hazard at strength 1."""
    half_life: float | None = None
    """Days over which the effect halves; None if it holds until the event ends."""


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    agent_noun: str
    """Plural, such as `people`."""
    states: tuple[State, ...]
    transitions: tuple[Transition, ...]
    layer_shares: Mapping[str, float]
    """Its usual contact layers, with the share of exposure assumed for each; the rest is well mixed."""
    event_kinds: Mapping[str, EventKind]
    clusters: int = 4
    horizon: int = 7
    trading_days: bool = False
    """A step is a day on which the market trades, not a calendar day."""
    population: PopulationSpec = field(default_factory=PopulationSpec)
    probes: ProbeSet = GENERAL_PROBES
    definition: str | None = None
    """The TOML text of a user's own domain, which travels with its datasets."""

    @cached_property
    def state_names(self) -> tuple[str, ...]:
        return tuple(state.name for state in self.states)

    @cached_property
    def transition_names(self) -> tuple[str, ...]:
        return tuple(transition.name for transition in self.transitions)

    @cached_property
    def sources(self) -> list[int]:
        """The index of each transition's source state."""
        return [self.state_names.index(transition.source) for transition in self.transitions]

    @cached_property
    def targets(self) -> list[int]:
        return [self.state_names.index(transition.target) for transition in self.transitions]

    def exits(self, state: str) -> list[int]:
        """Indices of the transitions that leave `state`."""
        return [index for index, transition in enumerate(self.transitions) if transition.source == state]
