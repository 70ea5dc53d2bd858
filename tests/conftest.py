import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
os.environ.pop("OPENAI_API_KEY", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_home():
    """Keep caches, autosaves and preferences out of the user's own folders."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PABM_HOME", home)
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("PABM_DATA")
    if not folder:
        pytest.skip("set PABM_DATA to a folder of the real public files")
    return Path(folder)
