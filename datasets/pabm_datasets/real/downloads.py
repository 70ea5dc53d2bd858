"""Cached downloads, with progress and cancellation."""

import hashlib
import time
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pabm.errors import InputError
from pabm.folders import cache_folder
from pabm.limits import MAX_FILE_BYTES, require_at_most
from pabm.progress import Progress

_GITHUB = "https://raw.githubusercontent.com"
_REGISTRY = Path(__file__).with_name("registry.txt")
_ATTEMPTS = 3
_LONGEST_WAIT = 60
_TIMEOUT = (5, 20)


@dataclass(frozen=True)
class Servers:
    github: str = _GITHUB
    wikimedia: str = "https://wikimedia.org"
    fred: str = "https://fred.stlouisfed.org"
    registry: Path = _REGISTRY
    """The pinned files."""


class NotFound(InputError):
    """The server has no such thing."""


@dataclass(frozen=True)
class Downloads:
    progress: Progress
    servers: Servers = field(default_factory=Servers)
    folder: Path | None = None
    """Read the files from here, and download nothing."""

    def pinned(self, name: str) -> Path:
        """A file of the registry. A download, or a cached copy, must have its pinned hash."""
        if self.folder is not None:
            return self.local(name)
        import pooch

        registry = pooch.create(cache_folder("downloads"), "")
        registry.load_registry(self.servers.registry)
        url = registry.get_url(name).replace(_GITHUB, self.servers.github)
        return self._retrieve(url, name.replace("/", "-"), registry.registry[name], Path(name).name)

    def live(self, url: str, label: str, settled: bool) -> Path:
        """A service's reply. It is kept for good if it is `settled`, and else for the day."""
        key = hashlib.sha256(url.encode()).hexdigest()[:20]
        path = self._retrieve(url, key if settled else f"{key}-{date.today()}", None, label)
        for earlier in set(path.parent.glob(f"{key}-*")) - {path}:
            earlier.unlink(missing_ok=True)
        return path

    def local(self, name: str) -> Path:
        assert self.folder is not None
        if not (self.folder / name).is_file():
            raise InputError(
                f"{self.folder / name} does not exist. The folder given to --from must hold {name}."
            )
        return self.folder / name

    def _retrieve(self, url: str, name: str, sha256: str | None, label: str) -> Path:
        import pooch
        import requests

        pooch.get_logger().setLevel("ERROR")
        folder = cache_folder("downloads")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return Path(pooch.retrieve(url, sha256, name, folder, downloader=_Transfer(label, self.progress)))
        except requests.RequestException as error:
            raise InputError(
                f"Cannot download {label} from {url}. Check the connection and try again. Offline, save that "
                "address on another machine and import the file, or give a folder of such files with --from."
            ) from error
        except ValueError as error:
            raise InputError(
                f"The download of {label} is not the expected file: its checksum differs. A proxy or a "
                "sign-in page may be in the way. Try again on another network."
            ) from error
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}. Free some space.") from error


@dataclass(frozen=True)
class _Transfer:
    """A downloader for Pooch that reports progress, and waits when a server asks it to."""

    label: str
    progress: Progress

    def __call__(self, url: str, target: str, _: object) -> None:
        with self._request(url) as reply, Path(target).open("wb") as file:
            if reply.status_code == 404:
                raise NotFound(f"There is no {self.label} at {url}. Get the file elsewhere, and use --from.")
            if not reply.ok:
                raise InputError(f"The server answered {reply.status_code} for {url}. Try again later.")
            length = reply.headers.get("Content-Length", "")
            for chunk in reply.iter_content(64 * 1024):
                file.write(chunk)
                require_at_most(f"bytes in {self.label}", file.tell(), MAX_FILE_BYTES, "Ask for less.")
                share = min(reply.raw.tell() / max(int(length), 1), 1) if length.isdecimal() else None
                self.progress.report(f"Downloading {self.label}", share)

    def _request(self, url: str) -> Any:
        import requests

        agent = f"physicsagent-abm/{version('physicsagent-abm')} (desktop research tool; python-requests)"
        for attempt in range(1, _ATTEMPTS + 1):
            self.progress.report(f"Downloading {self.label}", 0)
            reply = requests.get(url, headers={"User-Agent": agent}, stream=True, timeout=_TIMEOUT)
            asked = reply.headers.get("Retry-After", "")
            wait = int(asked) if asked.isdecimal() else 5
            if reply.status_code not in (429, 503) or attempt == _ATTEMPTS or wait > _LONGEST_WAIT:
                break
            reply.close()
            for _ in range(10 * wait):
                self.progress.report(f"The server is busy; waiting {wait} s")
                time.sleep(0.1)
        return reply
