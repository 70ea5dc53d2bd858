"""A dialog's own request to a server, which must not queue behind a run."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, QTimer

from pabm import PabmError, Progress


class Errand(QObject):
    """One at a time: starting another cancels the last, and drops its result."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool: ThreadPoolExecutor | None = None
        self._progress = Progress()
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._collect)

    def start(
        self, work: Callable[[Progress], Any], done: Callable[[Any], None], failed: Callable[[str], None]
    ) -> None:
        self._progress.cancel()
        self._progress = Progress()
        self._pool = self._pool or ThreadPoolExecutor(1)
        self._future: Future[Any] = self._pool.submit(work, self._progress)
        self._done, self._failed = done, failed
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._progress.cancel()
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None

    def _collect(self) -> None:
        if self._future.done():
            self.stop()
            try:
                result = self._future.result()
            except PabmError as error:
                self._failed(str(error))
            else:
                self._done(result)
