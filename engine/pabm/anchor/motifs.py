"""Stage 2, second half: cluster the traces into motifs, and profile every agent by them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pabm.anchor.geometry import cluster_means, compact, in_chunks, kmeans, nearest, squared_distances
from pabm.anchor.persona import Persona
from pabm.anchor.probing import Respondent, embed_traces
from pabm.anchor.report import Motif
from pabm.arrays import Floats, Ints
from pabm.progress import Progress

_CLEAR_GAP = 0.1
_GATE = 0.15
"""A contrast is gated when it runs from this far below one half to this far above."""


@dataclass(frozen=True, eq=False)
class Behaviour:
    motifs: tuple[Motif, ...]
    profiles: Floats
    """[agents, motifs] the paper's P: each row adds up to 1."""
    contrasts: Floats
    """[agents, width] the paper's context vector: the mean embedded trace."""
    actions: Floats
    """[agents, contexts, actions] averaged over the scenarios."""
    agent_motifs: Ints
    """[agents, scenarios]"""


def discover_motifs(
    respondent: Respondent, sample: Ints, count: int, seed: int, progress: Progress
) -> Behaviour | None:
    """Motifs are found among the sample's traces; every agent's traces then count towards the nearby ones.

    There are none if all respond alike.
    """
    responses = respondent.respond(sample)
    traces = embed_traces(responses)
    if np.ptp(traces, axis=0).max() < 1e-4:
        return None
    scenarios, width = traces.shape[1:]
    traces = traces.reshape(-1, width)
    found = compact(nearest(traces, kmeans(traces, count, seed, starts=2)))
    centres = cluster_means(traces, found)
    softness = max(float(squared_distances(traces, centres).min(axis=1).mean()), 1e-4) / 2
    shape = responses.actions.shape[2:]

    def profile(rows: slice) -> Floats:
        responses = respondent.respond(rows)
        traces = embed_traces(responses)
        distances = squared_distances(traces.reshape(-1, width), centres).reshape(len(traces), scenarios, -1)
        actions = responses.actions.reshape(len(traces), scenarios, -1)
        means = [part.mean(axis=1) for part in (softmax(-distances / softness, axis=2), traces, actions)]
        return np.concatenate([*means, distances.argmin(axis=2)], axis=1, dtype=np.float32)

    table = in_chunks(len(respondent.persona.traits), profile, progress)
    profiles, contrasts, actions, choices = np.split(
        table, [len(centres), len(centres) + width, -scenarios], 1
    )
    typical = cluster_means(responses.actions.reshape(len(traces), -1), found).reshape(-1, *shape)
    motifs = _name_motifs(respondent.persona, typical, found.reshape(-1, scenarios), profiles.mean(axis=0))
    return Behaviour(motifs, profiles, contrasts, actions.reshape(-1, *shape), choices.astype(np.uint8))


def _name_motifs(persona: Persona, typical: Floats, found: Ints, shares: Floats) -> tuple[Motif, ...]:
    """`typical` is [motifs, contexts, actions], and `found` is [sample, scenarios]."""
    motifs, codes = [], []
    for index, actions in enumerate(typical):
        code, text = _contrast(persona, actions)
        codes.append(code)
        repeat = f"_{codes.count(code)}" if codes.count(code) > 1 else ""
        scenario = persona.probes.scenarios[(found == index).sum(axis=0).argmax()].name
        motifs.append(Motif(code=code + repeat, text=text, scenario=scenario, share=float(shares[index])))
    return tuple(motifs)


def _contrast(persona: Persona, actions: Floats) -> tuple[str, str]:
    """A code in the manner of the paper's Table 4, and a phrase, from [contexts, actions]."""
    gaps, levels = np.ptp(actions, axis=0), actions.mean(axis=0) - 0.5
    if gaps.max() >= _CLEAR_GAP:
        action, values = persona.actions[gaps.argmax()], actions[:, gaps.argmax()]
        high, low = persona.probes.contexts[values.argmax()], persona.probes.contexts[values.argmin()]
        code = f"{action.name}_{high.name[0]}{low.name[0]}".upper()
        if values.min() < 0.5 - _GATE and values.max() > 0.5 + _GATE:
            return f"GATE_{code}", f"{action.phrase} {high.phrase} but seldom {low.phrase}"
        return f"DELTA_{code}", f"{action.phrase} more {high.phrase} than {low.phrase}"
    strongest = np.abs(levels).argmax()
    action = persona.actions[strongest]
    if levels[strongest] > _GATE:
        return f"HIGH_{action.name.upper()}", f"{action.phrase} everywhere"
    if levels[strongest] < -_GATE:
        return f"LOW_{action.name.upper()}", f"seldom {action.phrase} anywhere"
    return "STEADY", "act much the same everywhere"
