"""Keeps numba's compiled kernels on disk, where that is possible."""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kept_on_disk(kernel: Any) -> Any:
    """As numba's `cache=True`, which ends the run at a damaged file, a full disk or a read-only home."""
    with suppress(RuntimeError):
        kernel._cache = _ForgivingCache(kernel.py_func)
    return kernel
