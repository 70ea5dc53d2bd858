"""The dataset folder: `dataset.toml` and a few tables that a person can read and edit."""

from pabm.data.folder.loading import load_dataset
from pabm.data.folder.saving import save_dataset

__all__ = ["load_dataset", "save_dataset"]
