"""Rough periods of some diseases, to start from: a language model's recollection, not studies."""

from pabm.errors import InputError
from pabm.settings.engine import DiseaseSettings

DISEASES = {
    name: DiseaseSettings(incubation_days=incubation, reporting_delay_days=delay, infectious_days=infectious)
    for name, incubation, delay, infectious in (
        ("covid-19", 5, 3, 6),
        ("omicron", 3.5, 2, 5),
        ("influenza", 2, 2, 3),
        ("measles", 11, 4, 8),
        ("mpox", 8, 6, 14),
        ("ebola", 10, 4, 9),
        ("norovirus", 1.5, 2, 2),
        ("pertussis", 9, 14, 21),
    )
}


def disease_periods(preset: str | None, **periods: float | None) -> dict[str, float]:
    """A preset's periods, with those that are given in place of its own."""
    if preset is not None and preset.lower() not in DISEASES:
        raise InputError(f"There is no disease preset {preset!r}. Use {', '.join(DISEASES)}.")
    typical = DISEASES[preset.lower()].model_dump() if preset else {}
    return typical | {name: days for name, days in periods.items() if days is not None}
