"""Message boxes that show their text as it is, and never block the event loop."""

import platform
import traceback
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from pabm import PabmError


def message_box(
    parent: QWidget | None, title: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Information
) -> QMessageBox:
    """Not yet shown, so that buttons can be added. It deletes itself once answered."""
    box = QMessageBox(icon, title, text, parent=parent or QApplication.activeWindow())
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.finished.connect(box.deleteLater)
    return box


def show_message(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    box = message_box(parent, title, text)
    box.open()
    return box


def show_error(parent: QWidget | None, error: BaseException, title: str = "That did not work") -> QMessageBox:
    """An expected error shows its own words. Any other comes with details to copy into a bug report."""
    if isinstance(error, PabmError):
        box = message_box(parent, title, str(error), QMessageBox.Icon.Warning)
    else:
        box = message_box(
            parent,
            "Unexpected error",
            f"{type(error).__name__}: {str(error)[:400]}\n\nThis is a fault in the program. "
            "The days simulated so far are safe, and can be saved. Please report it with the details.",
            QMessageBox.Icon.Critical,
        )
        details = f"physicsagent-abm {version('physicsagent-abm')} on {platform.platform()}\n\n"
        details += "".join(traceback.format_exception(error))
        box.setDetailedText(details)
        copy = box.addButton("Copy details and close", QMessageBox.ButtonRole.ActionRole)
        copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
        box.addButton(QMessageBox.StandardButton.Close)
    box.open()
    return box
