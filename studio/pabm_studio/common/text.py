"""Widgets and tooltips that never read their text as markup."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLabel, QPlainTextEdit


def plain_label(text: str = "", wrap: bool = True) -> QLabel:
    label = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def muted_label(text: str = "", wrap: bool = True) -> QLabel:
    label = plain_label(text, wrap)
    label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def heading(text: str = "", scale: float = 1.0) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    font.setPointSizeF(font.pointSizeF() * scale)
    label.setFont(font)
    return label


def text_view(placeholder: str = "") -> QPlainTextEdit:
    return QPlainTextEdit(readOnly=True, placeholderText=placeholder)


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so plain text has to be escaped and marked up as such."""
    wrapping = "pre" if max(map(len, text.split("\n"))) < 70 else "pre-wrap"
    return f"<p style='white-space:{wrapping}'>{html.escape(text)}</p>" if text else ""


def literal(text: str) -> str:
    """For a button, tab or menu, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")
