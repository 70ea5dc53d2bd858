"""How traders meet news in a rally, in a flat market and in a sell-off."""

from pabm.domains.probes import Action, Context, ProbeSet, Scenario

PROBES = ProbeSet(
    traits=("boldness", "herding", "patience"),
    contexts=(
        Context("rally", "in a rally"),
        Context("flat", "in a flat market"),
        Context("selloff", "in a sell-off"),
    ),
    actions=(
        Action("risk", "add risk", "bold", {"boldness": 1.0, "patience": -0.2}),
        Action("follow", "follow the crowd", "herding", {"herding": 1.0, "patience": -0.2}),
        Action("hold", "sit tight", "patient", {"patience": 1.0, "herding": -0.3}),
    ),
    scenarios=(
        Scenario("rates", "The central bank surprises the market.", {"boldness": 0.8, "patience": 0.8}),
        Scenario("earnings", "Your largest holding beats its forecast.", {"boldness": 1.0, "herding": 0.4}),
        Scenario("volatility", "Volatility doubles in a day.", {"patience": 1.0, "boldness": 0.7}),
        Scenario("crowd", "Traders you know all take one side.", {"herding": 1.0, "patience": 0.5}),
        Scenario("rumour", "An unconfirmed rumour moves prices.", {"herding": 0.9, "boldness": 0.6}),
    ),
)
