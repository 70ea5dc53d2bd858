from collections import Counter
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pabm import InputError, Settings
from pabm.simulation.schedule import plan
from pabm.sweeps.axes import read_pairs
from pabm.sweeps.design import design_sweep
from pabm.sweeps.suggestions import suggest_interventions, suggest_keys


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("interventions.0.factor", " 0.2, 1,0.20,", [0.2, 1.0]),
        ("interventions.0.factor", "0..1", [0, 0.25, 0.5, 0.75, 1]),
        ("interventions.0.factor", "0.1..0.3:3", [0.1, 0.2, 0.3]),
        ("seed", "1..3", [1, 2, 3]),
        ("interventions.0.start", "2025-01-09..2025-01-19:3", [date(2025, 1, day) for day in (9, 14, 19)]),
        ("symbolic.meta_agent", "true,false", [True, False]),
        ("llm.model", '"a,b", "1.5"', ["a,b", "1.5"]),
        ("exposure_shares", "{work=0.5},{}", ['{"work": 0.5}', "{}"]),
    ],
)
def test_values_take_the_type_of_their_setting(outbreak, lockdown, key, text, expected):
    assert [point.values[0] for point in design_sweep(outbreak, lockdown, {key: text}).points] == expected


def test_a_grid_has_every_combination(outbreak, lockdown):
    design = design_sweep(outbreak, lockdown, {"seed": [1, 2], "fusion.mode": "neural,symbolic"})
    found = [(point.settings.seed, point.settings.fusion.mode) for point in design.points]
    assert found == [(1, "neural"), (1, "symbolic"), (2, "neural"), (2, "symbolic")]


@given(st.integers(1, 5), st.integers(0, 1000))
def test_a_latin_hypercube_covers_each_setting_evenly(outbreak, rounds, seed):
    vary = {"disease.incubation_days": "1..13", "anchor.clusters": "2..4", "fusion.mode": "neural,symbolic"}
    samples = 6 * rounds
    days, clusters, modes = zip(
        *(point.values for point in design_sweep(outbreak, Settings(seed=seed), vary, samples).points),
        strict=True,
    )
    for stratum, value in enumerate(sorted(days)):
        assert stratum - 0.01 <= (value - 1) / 12 * samples <= stratum + 1.01
    assert Counter(clusters) == dict.fromkeys((2, 3, 4), 2 * rounds)
    assert Counter(modes) == {"neural": 3 * rounds, "symbolic": 3 * rounds}


def test_a_later_intervention_gets_no_more_evidence(outbreak, lockdown):
    design = design_sweep(outbreak, lockdown, {"interventions.0.start": "2025-01-09,2025-01-15"})
    assert [plan(outbreak, point.settings).free_from for point in design.points] == [2, 2]
    assert "2025-01-08" in design.notes[0]


@pytest.mark.parametrize(
    ("pairs", "samples", "message"),
    [
        (["seed"], None, "KEY=V1,V2"),
        (["seed=1", "seed=2"], None, "twice"),
        (["seed="], None, "no values"),
        (["sead=1,2"], None, "did you mean 'seed'"),
        (["seed=1,x"], None, "seed=x"),
        (["seed=3..1"], None, "must rise"),
        (["seed=1..3:1"], None, "at least 2"),
        (["llm.model=1..3"], None, "takes no range"),
        (["interventions.1.factor=0,1"], None, "no such entry"),
        (["interventions.0.transition=S->E,S->X"], None, "this dataset has"),
        (["seed=0..9999:200", "days=1..200:200"], None, "40,000 runs"),
        (["seed=0..9"], 1, "at least 2"),
        ([], None, "nothing to vary"),
    ],
)
def test_a_bad_design_is_refused_before_any_run(outbreak, lockdown, pairs, samples, message):
    with pytest.raises(InputError, match=message):
        design_sweep(outbreak, lockdown, read_pairs(pairs), samples)


def test_every_suggested_intervention_can_be_swept(outbreak):
    for intervention in suggest_interventions(outbreak, date(2025, 2, 1)).values():
        settings = Settings(interventions=[intervention])
        first = suggest_keys(outbreak, settings)[0]
        assert len(design_sweep(outbreak, settings, {first.key: first.values}).points) == 4
