import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from pabm import InputError
from pabm.data.synthesis import synthesise_population
from pabm.data.synthesis.portfolios import draw_portfolios
from pabm.domains.epidemic import EPIDEMIC
from pabm.domains.finance import FINANCE
from pabm.domains.registry import load_domain

DOMAINS = ["epidemic", "finance", "attention", "sirs", "adoption"]


@given(st.sampled_from(DOMAINS), st.integers(1, 600), st.integers(0, 2**32 - 1))
def test_any_population_is_whole_and_its_network_simple(name, size, seed):
    domain = load_domain(name)
    agents, network = synthesise_population(domain, size, seed)
    assert agents["agent"].nunique() == network.size == size
    assert agents.notna().all(axis=None)
    assert {name for transition in domain.transitions for name in transition.risk} <= set(agents)
    assert network.layers == tuple(domain.layer_shares)
    assert ((network.source >= 0) & (network.source < network.target) & (network.target < size)).all()
    assert len(set(zip(network.source, network.target, network.layer, strict=True))) == len(network)


def test_the_seed_alone_decides():
    (first, network), (again, same), (other, _) = (synthesise_population(EPIDEMIC, 200, s) for s in (1, 1, 2))
    assert first.equals(again)
    assert np.array_equal(network.target, same.target)
    assert not first.equals(other)


def test_an_outbreak_has_closed_households_and_about_eight_contacts():
    network = synthesise_population(EPIDEMIC, 5_000, 0)[1]
    assert 2 * len(network) / network.size == pytest.approx(8, abs=0.5)
    homes = network.select(network.layer == network.layers.index("household"))
    members = np.bincount(connected_components(homes.adjacency())[1])
    assert (members * (members - 1) // 2).sum() == len(homes)


def test_known_agents_keep_their_ids_values_and_gaps():
    known = pd.DataFrame({"agent": ["a4", "x"], "age": [71, np.nan], "town": ["Ely", "Rye"]}, index=[8, 3])
    agents = synthesise_population(EPIDEMIC, 6, 0, known)[0]
    pd.testing.assert_frame_equal(agents.head(2)[list(known)], known.reset_index(drop=True))
    assert agents["agent"].is_unique
    assert agents["age"][2:].notna().all()
    assert agents["caution_home"].notna().all()


def test_the_order_of_known_agents_does_not_decide_who_meets_whom():
    network = synthesise_population(EPIDEMIC, 900, 0, pd.DataFrame({"agent": np.arange(900).astype(str)}))[1]
    # Two of n rows, drawn at random, lie n / 3 apart.
    assert (network.target - network.source).mean() == pytest.approx(300, rel=0.1)


def test_portfolios_correlate_as_their_returns_do():
    random = np.random.default_rng(0)
    returns = pd.DataFrame(random.normal(size=(60, 3)) @ random.normal(size=(3, 6)))
    portfolios = draw_portfolios(5, returns, random)
    earned = (returns.to_numpy()[:, portfolios.stocks] * portfolios.shares).sum(axis=2)
    directions = portfolios.directions(np.arange(5))
    assert directions @ directions.T == pytest.approx(np.corrcoef(earned.T))
    plain, informed = (synthesise_population(FINANCE, 50, 0, returns=r)[1] for r in (None, returns))
    assert not np.array_equal(plain.target, informed.target)


@pytest.mark.parametrize(("size", "message"), [(0, "at least 1"), (10**8, "over the limit")])
def test_impossible_sizes_are_refused(size, message):
    with pytest.raises(InputError, match=message):
        synthesise_population(EPIDEMIC, size, 0)
