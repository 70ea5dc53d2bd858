"""A domain of the user's own, from a TOML file."""

import math
import tomllib
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from pabm.domains.population import EVERYDAY_LAYERS, LayerShape, PopulationSpec
from pabm.domains.probes import GENERAL_PROBES, Context, ProbeSet, Scenario
from pabm.domains.spec import MIXING, OUTSIDE, Domain, EventKind, State, Transition
from pabm.errors import InputError, describe_invalid
from pabm.settings.section import Section

_Name = Annotated[str, Field(pattern=r"^\w[\w ]{0,39}$")]
_Share = Annotated[float, Field(ge=0, le=1)]


class _State(Section):
    name: _Name
    label: str = Field(default="", max_length=60)
    initial_share: _Share = 0
    regularity: float = Field(default=1, ge=1, le=100)


class _Transition(Section):
    source: str
    target: str
    rate: float = Field(ge=0, le=100)
    spread_by: str | None = None
    spontaneous: _Share = 0
    risk: dict[str, Annotated[float, Field(ge=-5, le=5)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _rate_fits_kind(self) -> Self:
        if self.spread_by is None and self.rate > 1:
            raise ValueError("without `spread_by`, `rate` is a daily probability and cannot exceed 1")
        if self.spread_by is None and self.spontaneous:
            raise ValueError("`spontaneous` needs `spread_by`; otherwise use `rate`")
        return self


class _EventKind(Section):
    factors: dict[str, Annotated[float, Field(gt=0, le=100)]]
    half_life: float | None = Field(default=None, gt=0)


class _LayerShape(Section):
    kind: Literal["cliques", "groups", "nearby", "hubs"]
    degree: float = Field(gt=0, le=20)


class _Scenario(Section):
    name: _Name
    text: str = Field(min_length=1, max_length=500)
    cues: dict[Literal["openness", "conformity", "caution"], _Share] = Field(min_length=1)


class _Probes(Section):
    contexts: dict[_Name, Annotated[str, Field(min_length=1, max_length=40)]] | None = Field(
        default=None, min_length=2, max_length=5
    )
    scenarios: list[_Scenario] | None = Field(default=None, min_length=1, max_length=10)

    def probe_set(self) -> ProbeSet:
        contexts = tuple(Context(name, phrase) for name, phrase in (self.contexts or {}).items())
        scenarios = tuple(Scenario(**scenario.model_dump()) for scenario in self.scenarios or ())
        return replace(
            GENERAL_PROBES,
            contexts=contexts or GENERAL_PROBES.contexts,
            scenarios=scenarios or GENERAL_PROBES.scenarios,
        )


class _Definition(Section):
    name: _Name
    agent_noun: str = Field(default="people", max_length=40)
    clusters: int = Field(default=4, ge=1, le=32)
    states: list[_State] = Field(min_length=2, max_length=12)
    transitions: list[_Transition] = Field(min_length=1, max_length=32)
    layer_shares: dict[_Name, _Share] = Field(default={"household": 0.3, "work": 0.25, "community": 0.25})
    layer_shapes: dict[_Name, _LayerShape] = Field(default_factory=dict)
    probes: _Probes = _Probes()
    event_kinds: dict[_Name, _EventKind] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        states = [state.name for state in self.states]
        arrows = [f"{t.source}->{t.target}" for t in self.transitions]
        if len(set(states)) < len(states) or len(set(arrows)) < len(arrows):
            raise ValueError("a state or a transition is listed twice")
        for arrow, t in zip(arrows, self.transitions, strict=True):
            if unknown := {t.source, t.target, t.spread_by or t.source} - set(states):
                raise ValueError(f"{arrow} names {min(unknown)!r}; the states are {', '.join(states)}")
            if t.source == t.target:
                raise ValueError(f"{arrow} leads nowhere")
        for name, kind in self.event_kinds.items():
            if unknown := set(kind.factors) - set(arrows):
                raise ValueError(f"event kind {name!r} names {min(unknown)!r}; use {', '.join(arrows)}")
        if sum(self.layer_shares.values()) > 1 + 1e-9 or {MIXING, OUTSIDE} & set(self.layer_shares):
            raise ValueError(f"layer_shares must add up to at most 1, without {MIXING!r} or {OUTSIDE!r}")
        if unknown := set(self.layer_shapes) - set(self.layer_shares):
            raise ValueError(f"layer_shapes names {min(unknown)!r}; give it a share in layer_shares too")
        if sum(state.initial_share for state in self.states[1:]) > 1 + 1e-9:
            raise ValueError("the initial shares add up to more than 1")
        return self


def parse_domain(text: str, origin: str) -> Domain:
    """`origin` names the file in error messages. The first state takes the agents that others leave."""
    try:
        definition = _Definition.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{origin} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise InputError(f"{origin} is not a valid domain. {describe_invalid(error)}") from error
    shares = [state.initial_share for state in definition.states]
    shares[0] = max(1 - sum(shares[1:]), 0)
    shapes = {name: LayerShape(shape.kind, shape.degree) for name, shape in definition.layer_shapes.items()}
    return Domain(
        name=definition.name,
        agent_noun=definition.agent_noun,
        states=tuple(
            State(state.name, state.label or state.name, share, state.regularity)
            for state, share in zip(definition.states, shares, strict=True)
        ),
        transitions=tuple(Transition(**transition.model_dump()) for transition in definition.transitions),
        layer_shares=definition.layer_shares,
        event_kinds={
            name: EventKind({arrow: math.log(f) for arrow, f in kind.factors.items()}, kind.half_life)
            for name, kind in definition.event_kinds.items()
        },
        clusters=definition.clusters,
        population=PopulationSpec(layers=EVERYDAY_LAYERS | shapes),
        probes=definition.probes.probe_set(),
        definition=text,
    )
