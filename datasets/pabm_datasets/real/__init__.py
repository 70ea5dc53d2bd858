"""Real public data, downloaded on the user's machine and credited to its publishers."""

from pabm_datasets.real.catalogue import CATALOGUE, RealDataset, fetch_dataset

__all__ = ["CATALOGUE", "RealDataset", "fetch_dataset"]
