"""Reading a run, for the command line and the studio."""

from pabm.domains.finance.measurement import realised_regimes
from pabm.domains.kits import kit_of
from pabm.domains.spec import Domain
from pabm.export.headline import headline
from pabm.export.tables import BAND_LEVELS, table_names
from pabm.files import require_writable
from pabm.fusion.records import Hazards
from pabm.settings.loading import change_settings, settings_toml
from pabm.simulation.checks import check_settings, layers_of
from pabm.simulation.records import QUANTILES, Cause, Forecast, Snapshot
from pabm.symbolic.records import Exchange

__all__ = [
    "BAND_LEVELS",
    "QUANTILES",
    "Cause",
    "Domain",
    "Exchange",
    "Forecast",
    "Hazards",
    "Snapshot",
    "change_settings",
    "check_settings",
    "headline",
    "kit_of",
    "layers_of",
    "realised_regimes",
    "require_writable",
    "settings_toml",
    "table_names",
]
