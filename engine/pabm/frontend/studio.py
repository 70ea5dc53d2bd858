"""What the studio's own window needs beyond the public API."""

from pabm.files import guard_text

__all__ = ["guard_text"]
