"""An editor for each setting, chosen by its type and explained by its description."""

from collections.abc import Callable
from datetime import date
from functools import reduce
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit

from pabm import Settings
from pabm_studio.common.text import tooltip

_LABELS = {
    "latest_only": "Latest forecast only",
    "disease.incubation_days": "Incubation, days",
    "disease.infectious_days": "Infectious, days",
    "disease.reporting_delay_days": "Report delay, days",
    "symbolic.meta_agent": "MetaAgents",
    "symbolic.state_agents": "StateAgents",
    "symbolic.alpha": "EntityAgent share",
    "neural.size": "Net size",
    "neural.steps": "Training steps",
    "fusion.mode": "Fusion",
    "anchor.cache": "Reuse earlier clusters",
}
_CHOICES = {"rules": "Rules", "llm": "LLM", "anchor": "ANCHOR", "cpu": "CPU", "cuda": "CUDA", "mps": "MPS"}


def field_info(key: str) -> FieldInfo:
    section, _, name = key.rpartition(".")
    return type(value_of(Settings(), section) if section else Settings()).model_fields[name]


def value_of(settings: Settings, key: str) -> Any:
    return reduce(getattr, key.split("."), settings)


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the form past it must not change a setting."""
        event.ignore()


class Field:
    """`edited` gets the field after each change by the user."""

    def __init__(self, key: str, edited: Callable[["Field"], object]) -> None:
        info = field_info(key)
        self.key, self._default = key, info.default
        self.label = _LABELS.get(key) or key.rpartition(".")[2].replace("_", " ").capitalize()
        self.editor: QCheckBox | QComboBox | QLineEdit
        if info.annotation is bool:
            self.editor = QCheckBox(self.label)
            self.editor.clicked.connect(lambda: edited(self))
        elif get_origin(info.annotation) is Literal:
            self.editor = _Choice(minimumContentsLength=5)
            self.editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.editor.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            for choice in get_args(info.annotation):
                self.editor.addItem(_CHOICES.get(choice) or choice.replace("_", " ").capitalize(), choice)
            self.editor.view().setMinimumWidth(self.editor.view().sizeHintForColumn(0) + 12)
            self.editor.activated.connect(lambda: edited(self))
        else:
            usual = "YYYY-MM-DD" if date in get_args(info.annotation) else "automatic"
            self.editor = QLineEdit(placeholderText=usual if info.default is None else str(info.default))
            self.editor.textEdited.connect(lambda: edited(self))
        self.editor.setAccessibleName(self.label)
        self.editor.setToolTip(tooltip(f"{info.description or self.label}\n\nIn a settings file: {key}"))

    @property
    def value(self) -> object:
        """Text is left for the settings' own validation to read."""
        if isinstance(self.editor, QCheckBox):
            return self.editor.isChecked()
        if isinstance(self.editor, QComboBox):
            return self.editor.currentData()
        return self.editor.text().strip() or self._default

    def show(self, settings: Settings) -> None:
        value = value_of(settings, self.key)
        if isinstance(self.editor, QCheckBox):
            self.editor.setChecked(value)
        elif isinstance(self.editor, QComboBox):
            self.editor.setCurrentIndex(self.editor.findData(value))
        else:
            self.editor.setText("" if value is None else str(value).removesuffix(".0"))
