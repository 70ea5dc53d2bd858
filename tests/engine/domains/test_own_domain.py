"""The manual's own example, from its text to named clusters."""

from pathlib import Path

import pytest

from pabm import InputError
from pabm.data.synthesis import synthesise_population
from pabm.domains.custom import parse_domain
from tests.support.clusters import cluster

MANUAL = Path(__file__).parents[3] / "docs" / "domains.md"
EXAMPLE = MANUAL.read_text(encoding="utf-8").split("```toml")[1].split("```")[0]


def test_its_layers_attributes_and_probes_need_no_code():
    domain = parse_domain(EXAMPLE, "rumour.toml")
    agents, network = synthesise_population(domain, 200, 0)
    assert {"screen_time", "openness_school", "caution_online"} <= set(agents)
    online = network.select(network.layer == network.layers.index("online")).adjacency()
    assert (online > 0).sum(axis=1).max() > 25
    found = cluster(agents, network, domain=domain)
    assert found.count == 3
    assert found.report.contexts == ("at school", "online")
    assert {probe.scenario for probe in found.report.probes} == {"whisper", "denial"}
    assert all(sentence.startswith("These pupils") for sentence in found.descriptions)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('online = { kind = "hubs"', 'onlin = { kind = "hubs"', "layer_shapes names 'onlin'"),
        ("caution = 1.0", "fear = 1.0", "'openness', 'conformity' or 'caution'"),
        ('target = "bored"', 'target = "board"', "the states are unaware, telling, bored"),
        ("rate = 0.25", "rate = 2", "cannot exceed 1"),
        ("half_life", "halflife", "did you mean 'half_life'"),
    ],
)
def test_a_mistake_is_named(right, wrong, message):
    with pytest.raises(InputError, match=f"rumour.toml.*{message}"):
        parse_domain(EXAMPLE.replace(right, wrong), "rumour.toml")
