from datetime import date

import pytest

from pabm import ScaleHazard, Settings
from pabm_datasets.examples import make_example


@pytest.fixture(scope="module")
def outbreak():
    return make_example("outbreak", 300)


@pytest.fixture
def lockdown():
    """Three days of evidence, and then an intervention."""
    return Settings(
        days=14,
        replicates=8,
        anchor={"method": "single"},
        neural={"steps": 0},
        interventions=[ScaleHazard(transition="S->E", factor=0.5, start=date(2025, 1, 9))],
    )
