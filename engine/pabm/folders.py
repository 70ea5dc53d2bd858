"""Where the product keeps its own files. `PABM_HOME` moves them all."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_APPLICATION = "physicsagent-abm"


def cache_folder(name: str) -> Path:
    """For what can be made or fetched again."""
    home = os.environ.get("PABM_HOME")
    return (Path(home) / "cache" if home else user_cache_path(_APPLICATION)) / name


def data_folder(name: str) -> Path:
    """For what the user would miss: preferences, autosaves and imported datasets."""
    home = os.environ.get("PABM_HOME")
    return (Path(home) / "data" if home else user_data_path(_APPLICATION)) / name
