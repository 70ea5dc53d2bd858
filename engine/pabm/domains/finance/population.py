"""Traders, linked by what they hold and by how their returns move together."""

from pabm.domains.population import Attribute, LayerShape, PopulationSpec

POPULATION = PopulationSpec(
    attributes={
        "risk_tolerance": Attribute(leanings={"boldness": 0.6}),
        "years_trading": Attribute(0, 40, (1.3, 3.5), decimals=0, leanings={"patience": 0.3}),
    },
    layers={"co_investment": LayerShape("holdings", 4.0), "correlation": LayerShape("returns", 4.0)},
)
