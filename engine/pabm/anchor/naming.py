"""A name and a sentence for each cluster."""

from dataclasses import dataclass

import numpy as np

from pabm.anchor.geometry import cluster_means
from pabm.anchor.study import Study
from pabm.arrays import Bools, Floats, Ints
from pabm.data.synthesis.attributes import numbers_in

_NOTABLE_LEVEL = 0.08
_NOTABLE_ATTRIBUTE = 0.45


@dataclass(frozen=True)
class _Mark:
    """An attribute that sets a cluster apart."""

    name: str
    sentence: str


def name_clusters(
    study: Study, labels: Ints, profiles: Floats | None, actions: Floats | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Names and descriptions, from the clusters' [clusters, motifs] and [clusters, contexts, actions]."""
    sizes, noun = np.bincount(labels), study.domain.agent_noun
    attributes = cluster_means(study.attributes, labels)
    names: list[str] = []
    descriptions = []
    for cluster in range(len(sizes)):
        marks = _marks(study, labels == cluster, attributes[cluster])
        candidates, sentences = [mark.name for mark in marks], [mark.sentence for mark in marks]
        if profiles is not None and actions is not None:
            usual = np.average(actions, axis=0, weights=sizes)
            candidates = [*_styles(study, profiles[cluster], actions[cluster], usual), *candidates]
            sentences.insert(0, f"These {noun} {_leading_motifs(study, profiles[cluster])}.")
        candidates += [f"{name} ({number})" for name in candidates[:1] for number in range(2, cluster + 2)]
        fresh = (name for name in candidates if name not in names)
        names.append(f"All {noun}" if len(sizes) == 1 else next(fresh, f"Group {cluster}"))
        descriptions.append(" ".join(sentences) or f"No attribute sets these {noun} apart.")
    return tuple(names), tuple(descriptions)


def _styles(study: Study, profile: Floats, actions: Floats, usual: Floats) -> list[str]:
    """Names for [motifs] and [contexts, actions], the most telling first."""
    assert study.behaviour is not None
    persona, leading = study.respondent.persona, study.behaviour.motifs[profile.argmax()].text
    contrast, level = actions - actions.mean(axis=0), (actions - usual).mean(axis=0)
    contrasts, levels = [], [(_NOTABLE_LEVEL, "steady everywhere")]
    for index, action in enumerate(persona.actions):
        overall = f"{action.adjective} overall" if level[index] > 0 else f"seldom {action.adjective}"
        levels.append((abs(level[index]), overall))
        # Between similar contrasts, take the one that the cluster's sentence starts with.
        emphasis = 1.2 if leading.startswith(action.phrase) else 1
        for context, strength in zip(persona.probes.contexts, contrast[:, index], strict=True):
            contrasts.append((emphasis * strength, f"{action.adjective} {context.phrase}"))
    by_contrast = [name for strength, name in sorted(contrasts, reverse=True) if strength > 0.01]
    by_level = [name for strength, name in sorted(levels, reverse=True) if strength >= _NOTABLE_LEVEL]
    changeable = profile[[motif.is_contrast for motif in study.behaviour.motifs]].sum() > 0.5
    return [_capitalised(name) for name in (by_contrast if changeable else by_level + by_contrast)]


def _leading_motifs(study: Study, profile: Floats) -> str:
    assert study.behaviour is not None
    shares: dict[str, float] = {}
    for motif, share in zip(study.behaviour.motifs, profile, strict=True):
        shares[motif.text] = shares.get(motif.text, 0) + float(share)
    leading = sorted(shares, key=shares.__getitem__, reverse=True)[:2]
    first = f"{leading[0]} ({shares[leading[0]]:.0%} of their responses)"
    return ", or ".join(
        [first, *(f"{text} ({shares[text]:.0%})" for text in leading[1:] if shares[text] > 0.1)]
    )


def _marks(study: Study, members: Bools, scores: Floats) -> list[_Mark]:
    """Up to two, leaving out the traits, which the motifs already speak for."""
    marks: dict[str, _Mark] = {}
    for index in np.argsort(-np.abs(scores), kind="stable"):
        column, category = study.features[index].column, study.features[index].category
        if abs(scores[index]) < _NOTABLE_ATTRIBUTE or len(marks) == 2:
            break
        if column in marks or column in study.respondent.persona.columns:
            continue
        if category is None:
            values, word = numbers_in(study.agents[column]), "High" if scores[index] > 0 else "Low"
            own, usual = np.nanmean(values[members]), np.nanmean(values)
            marks[column] = _Mark(
                f"{word} {column}", f"Their mean {column} is {own:.3g}, against {usual:.3g} overall."
            )
        elif scores[index] > 0:
            marked = study.attributes[:, index] > 0
            own, usual = marked[members].mean(), marked.mean()
            sentence = f"For {own:.0%} of them {column} is {category}, against {usual:.0%} of all."
            marks[column] = _Mark(f"{_capitalised(column)}: {category}", sentence)
    return list(marks.values())


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
