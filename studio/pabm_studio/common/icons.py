"""The bundled icons, sharp at any scale."""

from functools import cache
from importlib.resources import files

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtSvg import QSvgRenderer

from pabm_studio.common.theme import theme


def icon(name: str, colour: str | None = None) -> QIcon:
    """In the theme's text colour, unless another is given."""
    return _tinted(name, colour or theme().text)


@cache
def _tinted(name: str, colour: str) -> QIcon:
    drawing = (files("pabm_resources") / "icons" / f"{name}.svg").read_text(encoding="utf-8")
    result = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, "#8892a0")):
        renderer = QSvgRenderer(drawing.replace("currentColor", ink).encode())
        for size in (18, 36, 128):
            pixmap = _blank(size)
            with QPainter(pixmap) as painter:
                painter.setOpacity(1 if mode == QIcon.Mode.Normal else 0.55)
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result


@cache
def swatch(colour: str, filled: bool = True) -> QIcon:
    pixmap = _blank(40)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colour), 5))
        if filled:
            painter.setBrush(QColor(colour))
        painter.drawEllipse(QRectF(5, 5, 30, 30))
    return QIcon(pixmap)


def _blank(size: int) -> QPixmap:
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap
