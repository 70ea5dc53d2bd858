"""How people meet a topic alone, among friends and in public."""

from pabm.domains.probes import Action, Context, ProbeSet, Scenario

PROBES = ProbeSet(
    traits=("curiosity", "conformity", "stamina"),
    contexts=(
        Context("alone", "when alone"),
        Context("friends", "among friends"),
        Context("public", "in public"),
    ),
    actions=(
        Action("read", "read up", "curious", {"curiosity": 1.0, "stamina": 0.2}),
        Action("share", "pass it on", "vocal", {"conformity": 1.0, "curiosity": 0.3}),
        Action("tire", "tune out", "weary", {"stamina": -1.0, "curiosity": -0.2}),
    ),
    scenarios=(
        Scenario("headline", "The topic leads the news.", {"curiosity": 1.0, "conformity": 0.5}),
        Scenario("trend", "Everyone you follow posts about it.", {"conformity": 1.0, "stamina": 0.5}),
        Scenario("repetition", "The same story runs for a tenth day.", {"stamina": 1.0, "curiosity": 0.5}),
        Scenario("dispute", "A heated argument breaks out over it.", {"conformity": 0.8, "stamina": 0.8}),
        Scenario("report", "A long report on it comes out.", {"curiosity": 0.9, "stamina": 0.7}),
    ),
)
