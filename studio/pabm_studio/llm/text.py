"""Widgets that never read their text as markup."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPlainTextEdit


def plain_label(text: str = "", wrap: bool = True) -> QLabel:
    label = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def text_view(placeholder: str = "") -> QPlainTextEdit:
    return QPlainTextEdit(readOnly=True, placeholderText=placeholder)
