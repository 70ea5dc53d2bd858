"""The wizard's right half: what the import would give, or what stands in its way."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSplitter, QVBoxLayout, QWidget

from pabm.frontend.importing import OpenQuestion, Preview
from pabm_studio.common.frame_view import FrameView
from pabm_studio.common.text import heading, literal, plain_label, text_view
from pabm_studio.common.theme import theme
from pabm_studio.importing.curve import SeriesCurve

_BUTTON_WORDS = {"start": "Start on {}", "end": "End on {}", "select": "Only {}", "decimal": "A decimal {}"}
_MOST_BUTTONS = 3


class PreviewPane(QWidget):
    answer_chosen = Signal(str, str)
    """An option's name, and the value that the user picked for it."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        """`labels` holds the words beside each option's field."""
        super().__init__()
        self._labels = labels
        self._question: OpenQuestion | None = None
        self.summary, self.problem = heading(), plain_label()
        self.problem.setStyleSheet(f"border: 2px solid {theme().warning}; border-radius: 4px; padding: 8px")
        self.buttons = [QPushButton(autoDefault=False) for _ in range(_MOST_BUTTONS)]
        answers = QHBoxLayout()
        for button in self.buttons:
            button.clicked.connect(self._answer)
            answers.addWidget(button)
        answers.addStretch()
        self.curve, self.notes, self.rows = (
            SeriesCurve(),
            text_view(),
            FrameView("The file's rows will show here."),
        )
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for part in (self.curve, self.notes, self.rows):
            parts.addWidget(part)
        parts.setSizes([230, 120, 170])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.summary)
        layout.addWidget(self.problem)
        layout.addLayout(answers)
        layout.addWidget(parts, 1)
        self.curve.hide()
        self.show_fault(None, Path())

    def show_preview(self, preview: Preview, path: Path) -> None:
        options = preview.options
        self.summary.setText(preview.summary)
        self.summary.setVisible(bool(preview.summary))
        self.show_fault(preview.fault, path)
        self.curve.setVisible(preview.values is not None)
        if preview.values is not None:
            weekly = options.interval == "week"
            self.curve.show_series(
                preview.values, preview.unit, weekly, options.unknown, options.incomplete_days
            )
        notes = [f"• {self._in_own_words(note, path)}" for note in preview.notes]
        self.notes.setPlainText("\n".join(notes) or "Every row was read, and nothing was skipped.")
        self.notes.setVisible(preview.fault is None)
        self.rows.set_frame(preview.rows)

    def show_fault(self, fault: Exception | None, path: Path) -> None:
        self._question = question = fault if isinstance(fault, OpenQuestion) else None
        text = str(fault or "")
        if question is not None:
            place = "Columns" if question.option == "columns" else self._labels.get(question.option)
            text = f"{question.problem} Choose under “{place}”." if place else text
        self.problem.setText(self._in_own_words(text, path))
        self.problem.setVisible(fault is not None)
        answers = question.answers if question and len(question.answers) <= _MOST_BUTTONS else ()
        for button in self.buttons:
            button.hide()
        for button, answer in zip(self.buttons, answers, strict=False):
            assert question is not None
            words = (
                answer.replace("-first", " first").capitalize()
                if question.option == "date_format"
                else answer
            )
            button.setText(literal(_BUTTON_WORDS.get(question.option, "{}").format(words[:40])))
            button.show()

    def _answer(self) -> None:
        if self._question is not None:
            position = [button is self.sender() for button in self.buttons].index(True)
            self.answer_chosen.emit(self._question.option, self._question.answers[position])

    def _in_own_words(self, text: str, path: Path) -> str:
        """Messages are written for the command line. Here its flags are fields, and a file has no path."""

        def label(flag: re.Match[str]) -> str:
            words = self._labels.get(flag[1].replace("-", "_"))
            return f"“{words}”" if words else flag[0]

        return re.sub(
            r"--([a-z-]+)( DATE)?", label, text.replace(str(path), path.name) if path.name else text
        )
