"""PhysicsAgentABM: agent-based forecasts from fused symbolic and neural hazards.

The names in `__all__` are the public API, and stay compatible from release to release.
"""

from pabm.data.dataset import Dataset
from pabm.errors import Cancelled, InputError, PabmError
from pabm.progress import Progress
from pabm.settings.loading import load_settings
from pabm.settings.model import Settings

__all__ = ["Cancelled", "Dataset", "InputError", "PabmError", "Progress", "Settings", "load_settings"]
