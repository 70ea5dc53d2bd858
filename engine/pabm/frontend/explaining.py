"""Why an agent did what it did. It loads the compiled sampler, so import it off the GUI thread."""

from pabm.analysis.influence import Influence
from pabm.analysis.portrait import Explainer, Portrait
from pabm.analysis.why import Arithmetic, Exit

__all__ = ["Arithmetic", "Exit", "Explainer", "Influence", "Portrait"]
