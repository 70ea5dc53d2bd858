"""Each domain's kit."""

from pabm.domains.attention.tools import ATTENTION_KIT
from pabm.domains.epidemic.tools import EPIDEMIC_KIT
from pabm.domains.finance.tools import FINANCE_KIT
from pabm.domains.kit import Kit
from pabm.domains.spec import Domain

_KITS = {"epidemic": EPIDEMIC_KIT, "finance": FINANCE_KIT, "attention": ATTENTION_KIT}
_GENERAL = Kit()


def kit_of(domain: Domain) -> Kit:
    return _GENERAL if domain.definition is not None else _KITS.get(domain.name, _GENERAL)
