"""A ripple over the graph while the engine is busy with agents that have nothing to show yet."""

import time

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QPainter, QRadialGradient
from PySide6.QtWidgets import QWidget

from pabm_studio.common.theme import faded, theme

_SECONDS = 1.8


class Shimmer(QTimer):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas, interval=80)
        self.timeout.connect(canvas.update)

    def paint(self, painter: QPainter, area: QRectF) -> None:
        if self.isActive():
            ripple = QRadialGradient(area.center(), 0.6 * max(area.width(), area.height()))
            crest = time.monotonic() / _SECONDS % 1
            for place, opacity in ((crest - 0.2, 0), (crest + 0.2, 0), (crest, 0.75)):
                ripple.setColorAt(min(max(place, 0), 1), faded(theme().base, opacity))
            painter.fillRect(area, ripple)
