"""The toolbar: the commands that are needed most, and the playback speed."""

from collections.abc import Mapping
from typing import cast

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSizePolicy, QToolBar, QToolButton, QWidget

from pabm_studio.common.text import tooltip
from pabm_studio.shell.player import SPEEDS

_GROUPS = (("Close", "Open", "Import", "Save"), ("Run", "Pause", "Step back", "Step", "Reset"))


class Toolbar(QToolBar):
    def __init__(self, commands: Mapping[str, QAction], export: QAction, speed: int) -> None:
        super().__init__("Toolbar", movable=False, iconSize=QSize(18, 18))
        self.setObjectName("toolbar")
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for group in _GROUPS:
            for name in group:
                self.addAction(commands[name])
                commands[name].setIconText("Home" if name == "Close" else name)
            self.addSeparator()
        self._button(commands["Run"]).setObjectName("primary")

        self.speed = QComboBox()
        for days, text in SPEEDS.items():
            self.speed.addItem(text, days)
        self.speed.setAccessibleName("Playback speed")
        self.speed.setToolTip(tooltip("How fast the days are shown. The engine always works at full speed."))
        self.speed.setCurrentIndex(max(self.speed.findData(speed), 0))
        self.addWidget(self.speed)

        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.addActions([commands["What if"], export])
        export.setToolTip(tooltip("Figures, tables, a report, an animation or the graph"))
        self._button(export).setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def _button(self, action: QAction) -> QToolButton:
        return cast(QToolButton, self.widgetForAction(action))
