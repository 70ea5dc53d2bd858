"""Where a dialog's failed request is shown."""

from PySide6.QtWidgets import QPlainTextEdit

from pabm import PabmError
from pabm_studio.common.messages import show_error


def show_failure(view: QPlainTextEdit, error: Exception) -> None:
    """A server's fault is the outcome that the user asked for, and goes where the answer would have."""
    view.setPlainText(str(error) if isinstance(error, PabmError) else "")
    if not isinstance(error, PabmError):
        show_error(view.window(), error)
