"""How people meet an outbreak at home, at work and in the community."""

from pabm.domains.probes import EVERYDAY_CONTEXTS, Action, ProbeSet, Scenario

PROBES = ProbeSet(
    traits=("caution", "compliance", "sociability"),
    contexts=EVERYDAY_CONTEXTS,
    actions=(
        Action("contact", "cut contacts", "withdrawn", {"sociability": -1.0, "caution": 0.3}),
        Action("rules", "follow the rules", "compliant", {"compliance": 1.0, "caution": 0.2}),
        Action("protect", "protect themselves", "careful", {"caution": 1.0, "compliance": 0.2}),
    ),
    scenarios=(
        Scenario("surge", "Cases near you doubled this week.", {"caution": 1.0, "sociability": 0.5}),
        Scenario("mandate", "Masks and distancing become compulsory.", {"compliance": 1.0, "caution": 0.4}),
        Scenario("lockdown", "A lockdown starts next week.", {"compliance": 0.9, "sociability": 0.8}),
        Scenario("exposure", "Someone you met has tested positive.", {"caution": 0.9, "compliance": 0.7}),
        Scenario("invitation", "Friends plan a large celebration.", {"sociability": 1.0, "caution": 0.6}),
        Scenario("reopening", "Rules ease as vaccines arrive.", {"sociability": 0.8, "compliance": 0.5}),
    ),
)
