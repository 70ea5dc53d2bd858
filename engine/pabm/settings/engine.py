"""Settings of the pathways, of fusion and of the measurement models."""

from typing import Literal

from pydantic import Field

from pabm.settings.section import Section


class DiseaseSettings(Section):
    """The disease's periods. One that is left out comes from the dataset, or else from the domain."""

    incubation_days: float | None = Field(default=None, ge=1, le=30)
    """Mean days from exposure to symptoms."""
    reporting_delay_days: float | None = Field(default=None, ge=0, le=21)
    """Mean days from symptoms to the report."""
    infectious_days: float | None = Field(default=None, ge=1, le=60)
    """Mean days for which a case infects others. Cases with no recorded outcome recover by it."""


class MarketSettings(Section):
    regime_days: int = Field(default=5, ge=1, le=20)
    """Trading days over which the return that defines a regime is taken."""
    regime_return: float = Field(default=0.01, gt=0, lt=1)
    """A return above this is bullish, and one below its negative is bearish."""


class SymbolicSettings(Section):
    meta_agent: bool = True
    """Have a MetaAgent summarise each cluster's regime for its StateAgents."""
    state_agents: bool = True
    """Ask one agent per state. Off, a single generalist per cluster gives all hazards."""
    alpha: float = Field(default=0, ge=0, le=1)
    """The share of agents, most ambiguous first, whose own risk a language model adjusts each day."""


class NeuralSettings(Section):
    size: Literal["compact", "paper"] = "compact"
    """`compact` fine-tunes a small pretrained net; `paper` trains the paper's large one at each origin."""
    steps: int | None = Field(default=None, ge=0, le=10_000)
    """Training steps at each origin. Left out, the size's usual number."""


class FusionSettings(Section):
    mode: Literal["learned", "recent_error", "average", "symbolic", "neural"] = "learned"
    """How the pathways are weighed. All but `learned` are ablations."""
