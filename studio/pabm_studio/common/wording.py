"""Dates, numbers and names as the window writes them."""

from collections.abc import Sequence
from datetime import date


def short_date(when: date) -> str:
    return f"{when.day} {when:%b}"


def shortened(name: str, longest: int) -> str:
    return name if len(name) <= longest else f"{name[: longest - 1]}…"


def cluster_name(names: Sequence[str], cluster: int) -> str:
    return names[cluster] if cluster < len(names) else f"Cluster {cluster}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def compact(value: float) -> str:
    """For an axis: 12k and 1.5M."""
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{value / size:.4g}{letter}"
    return f"{value:,.6g}"
