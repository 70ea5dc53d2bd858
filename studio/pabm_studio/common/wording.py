"""Dates and numbers as the window writes them."""

from datetime import date


def short_date(when: date) -> str:
    return f"{when.day} {when:%b}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def compact(value: float) -> str:
    """For an axis: 12k and 1.5M."""
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{value / size:.4g}{letter}"
    return f"{value:,.6g}"
