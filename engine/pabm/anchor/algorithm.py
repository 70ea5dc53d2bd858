"""The paper's Algorithm 2, from the first stage to the last."""

import numpy as np

from pabm.anchor.boundaries import close_clusters, merge_and_split, reassign_by_pull
from pabm.anchor.contrastive import refine
from pabm.anchor.geometry import compact, in_chunks, nearest, normalised, squared_distances
from pabm.anchor.graphsage import graph_sage
from pabm.anchor.hierarchy import Hybrid, hierarchical_centres, learn_weights
from pabm.anchor.judgments import choose_anchors, judge_agents
from pabm.anchor.quality import silhouette
from pabm.anchor.structure import spectral_cluster
from pabm.anchor.study import AUTOMATIC_COUNTS, Grouping, Study
from pabm.arrays import Floats, Ints
from pabm.domains.probes import Judge
from pabm.settings.anchor import AnchorSettings

_TITLES = {
    "none": "ANCHOR",
    "no_motifs": "ANCHOR without motifs",
    "no_outcomes": "ANCHOR without what happened",
    "no_contrastive": "ANCHOR without the contrastive step",
    "no_boundary": "ANCHOR without the boundary step",
    "structure_only": "ANCHOR, structure only",
}
_COARSE_PER_CLUSTER = 3
_NEIGHBOURHOOD_WEIGHT = 0.3
"""Of H beside an agent's own behaviour or attributes."""


def algorithm_2(study: Study, count: int, settings: AnchorSettings, judge: Judge | None) -> Grouping:
    """Stage 2's motifs do not depend on stage 1, and come ready in `study`."""
    sample, title = study.sample, _TITLES[settings.ablation]
    profiles = None if settings.ablation in ("no_motifs", "structure_only") else study.profiles
    columns = tuple(dict.fromkeys(f.column for f in study.features)) if profiles is None else study.columns

    study.progress.report("Clustering, stage 1: contacts and attributes", 0.2)
    embeddings = graph_sage(study)
    study.progress.check()
    structure = normalised(embeddings)
    joined = np.hstack([structure[sample], normalised(study.attributes[sample])])
    stages = [("1. Structure", joined)]
    own = normalised(study.attributes) if profiles is None else study.embedding
    embedding = own[sample]
    if profiles is None:
        embedding = np.hstack([_NEIGHBOURHOOD_WEIGHT * structure[sample], embedding])
    if settings.automatic_count:
        count = _best_count(embedding)
    if settings.ablation == "structure_only":
        labels = spectral_cluster(structure, sample, count, study)
        return Grouping(
            title, labels, columns, structure=embeddings, stages=((stages[0][0], structure[sample]),)
        )
    coarse = spectral_cluster(joined, np.arange(len(sample)), _COARSE_PER_CLUSTER * count, study)

    study.progress.report("Clustering, stage 2: motifs", 0.5)
    motifs = None if profiles is None else normalised(np.sqrt(profiles))
    if motifs is not None:
        stages.append(("2. Motifs", motifs[sample]))

    study.progress.report("Clustering, stage 3: the anchors' judgments", 0.6)
    encoded, judgments = None, None
    if settings.ablation != "no_contrastive":
        anchors = choose_anchors(embedding, coarse, count)
        judgments = judge_agents(study, embedding, anchors, judge if study.behaviour else None)
        inputs = Hybrid((structure, own, None), (_NEIGHBOURHOOD_WEIGHT, 1, 0))
        encoded = normalised(refine(study, inputs, judgments, settings.temperature))
        stages.append(("3. Contrastive", encoded[sample]))

    study.progress.report("Clustering, stage 4: boundaries", 0.8)
    hybrid = learn_weights(study, (structure, encoded, motifs), embedding, count)
    labels = _final_labels(study, hybrid, profiles, count, settings)
    return Grouping(
        title,
        labels,
        columns,
        structure=embeddings,
        weights=hybrid.weights,
        stages=(*stages, ("4. Hybrid", hybrid[sample])),
        verdicts=judgments.verdicts if judgments else (),
        unanswered=judgments.unanswered if judgments else 0,
    )


def _best_count(embedding: Floats) -> int:
    """By silhouette, before anything is trained towards a number of anchors."""
    points = embedding[:600]
    return max(
        AUTOMATIC_COUNTS,
        key=lambda count: silhouette(points, nearest(points, hierarchical_centres(points, count))) or -1,
    )


def _final_labels(
    study: Study, hybrid: Hybrid, profiles: Floats | None, count: int, settings: AnchorSettings
) -> Ints:
    """Each sampled agent stands for a micro-cluster: the tree is built on those, and the rest follow."""
    centres = hierarchical_centres(hybrid[study.sample], count)
    distances = in_chunks(study.size, lambda rows: squared_distances(hybrid[rows], centres), study.progress)
    labels = distances.argmin(axis=1)
    if settings.ablation == "no_boundary":
        return compact(labels)
    labels = compact(reassign_by_pull(study, profiles, labels, close_clusters(distances)))
    return labels if profiles is None else merge_and_split(study, profiles, labels, settings)
