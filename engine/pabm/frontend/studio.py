"""What the studio's own window needs beyond the public API."""

from pabm.anchor.result import Clustering
from pabm.arrays import Bools, Floats, Ints
from pabm.data.network import Network
from pabm.export.contacts import contacts_over_time
from pabm.export.layout import Layout, lay_out
from pabm.files import atomic_path, guard_text, write_csv, write_text
from pabm.folders import data_folder
from pabm.simulation.schedule import Schedule, plan

__all__ = [
    "SLOW_MODULES",
    "Bools",
    "Clustering",
    "Floats",
    "Ints",
    "Layout",
    "Network",
    "Schedule",
    "atomic_path",
    "contacts_over_time",
    "data_folder",
    "guard_text",
    "lay_out",
    "plan",
    "write_csv",
    "write_text",
]

SLOW_MODULES = ("pabm.simulation.loop", "pabm.anchor.algorithm")
"""They take seconds to import. Every run needs the first; the second, only clusters that are not cached."""
