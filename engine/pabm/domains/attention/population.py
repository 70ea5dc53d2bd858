"""An audience, linked by friendship and by whom its members follow."""

from pabm.domains.population import Attribute, LayerShape, PopulationSpec

POPULATION = PopulationSpec(
    attributes={
        "age": Attribute(13, 90, (1.5, 2.6), decimals=0, leanings={"conformity": -0.2}),
        "topic_affinity": Attribute(shape=(2, 3), leanings={"curiosity": 0.5, "stamina": 0.3}),
    },
    layers={"friends": LayerShape("groups", 5.0), "followers": LayerShape("hubs", 4.0)},
)
