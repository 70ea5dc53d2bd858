"""Rows and columns of widgets."""

from typing import TypeVar

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout, QWidget

_Box = TypeVar("_Box", bound=QBoxLayout)


def new_row(spacing: int, owner: QWidget | None = None, margin: int = 0) -> QHBoxLayout:
    return _set_up(QHBoxLayout(), spacing, owner, margin)


def new_column(spacing: int, owner: QWidget | None = None, margin: int = 0) -> QVBoxLayout:
    return _set_up(QVBoxLayout(), spacing, owner, margin)


def _set_up(box: _Box, spacing: int, owner: QWidget | None, margin: int) -> _Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    if owner is not None:
        owner.setLayout(box)
    return box
