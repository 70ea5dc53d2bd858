"""The entry points of clustering. Heavy libraries are imported only when there is work to do."""

import pandas as pd
from threadpoolctl import threadpool_limits

from pabm.anchor.cache import cache_path, load_cached, store_cached
from pabm.anchor.result import Clustering
from pabm.data.network import Network
from pabm.domains.probes import Judge
from pabm.domains.spec import Domain
from pabm.errors import InputError
from pabm.limits import require_memory
from pabm.progress import Progress
from pabm.settings.anchor import AnchorSettings

_BYTES_PER_AGENT = 1_500
_BYTES_PER_EDGE = 80


def find_clusters(
    domain: Domain,
    agents: pd.DataFrame,
    network: Network,
    settings: AnchorSettings,
    seed: int,
    progress: Progress,
    judge: Judge | None = None,
) -> Clustering:
    """Group the agents. A `judge` answers ANCHOR's probes in place of the persona model."""
    if agents.empty:
        raise InputError("There are no agents to cluster. Add some to agents.csv.")
    require_memory(len(agents) * _BYTES_PER_AGENT + len(network) * _BYTES_PER_EDGE, "Use fewer agents.")
    progress.report("Clustering", 0)
    judge = _if_needed(judge, settings)
    choices = (domain.probes, domain.clusters, domain.agent_noun, settings, seed)
    # A judge keeps its own replies, and knows better when the model behind them has changed.
    path = cache_path(agents, network, choices) if settings.cache and judge is None else None
    if path and (cached := load_cached(path)):
        return cached

    from pabm.anchor.methods import cluster_afresh
    from pabm.anchor.study import study_population

    # Sums are split between threads, so their number would change the last bits.
    with threadpool_limits(1, "blas"):
        study = study_population(domain, agents, network, settings.motifs, seed, progress)
        clustering = cluster_afresh(study, settings, judge)
    if path:
        store_cached(path, clustering)
    return clustering


def review_clusters(
    previous: Clustering,
    domain: Domain,
    agents: pd.DataFrame,
    network: Network,
    settings: AnchorSettings,
    seed: int,
    progress: Progress,
    judge: Judge | None = None,
) -> Clustering:
    """`previous` itself unless its quality has degraded; else as many new clusters, under the same ids.

    The agents are the same rows, whose attributes and contacts may have changed. Only ANCHOR adapts.
    """
    if settings.method != "anchor" or previous.report is None or previous.count == 1:
        return previous

    from pabm.anchor.methods import review
    from pabm.anchor.study import study_population

    with threadpool_limits(1, "blas"):
        study = study_population(domain, agents, network, settings.motifs, seed, progress)
        return review(previous, study, settings, _if_needed(judge, settings))


def _if_needed(judge: Judge | None, settings: AnchorSettings) -> Judge | None:
    uses_probes = settings.method == "anchor" and settings.ablation not in ("no_motifs", "structure_only")
    return judge if uses_probes else None
