"""A cache may save time, and may cost nothing else."""

import sys

import pytest

from tests.support.processes import QUICK, bound_by_permissions, finish, limited, pabm_command, start

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")]

KERNEL = """
import numba
from pabm.compiling import kept_on_disk

@kept_on_disk
@numba.njit
def double(number):
    return 2 * number

print(double(21), "reused" if double.stats.cache_hits else "compiled")
"""


def test_two_instances_share_a_cache_and_a_third_finds_it_damaged(earlier_outputs, tmp_path):
    home = tmp_path / "home"

    def run(name):
        environment = {"PABM_HOME": home, "NUMBA_CACHE_DIR": home / "kernels"}
        command = pabm_command("run", "outbreak", "--out", tmp_path / name, *QUICK)
        return start(command, environment)

    assert [finish(process).status for process in (run("first"), run("second"))] == [0, 0]
    cached = [path for path in home.rglob("*") if path.is_file()]
    assert {".npz", ".nbi"} <= {path.suffix for path in cached}
    for path in cached:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert finish(run("third")).status == 0

    for name in ("first", "second", "third"):
        assert (tmp_path / name / "curves.csv").read_text() == (earlier_outputs / "curves.csv").read_text()


def test_a_kernel_runs_with_a_full_disk_or_nowhere_to_write(tmp_path):
    script = tmp_path / "kernel.py"
    script.write_text(f"import sys\nif sys.argv[1:]:\n    {limited('RLIMIT_FSIZE', 10)}{KERNEL}")
    environment = {"XDG_CACHE_HOME": tmp_path / "cache", "NUMBA_CACHE_DIR": ""}

    def run(command):
        return finish(start(command, environment)).output

    command = [sys.executable, "-B", script]
    tmp_path.chmod(0o555)
    assert run(bound_by_permissions(command)) == "42 compiled\n"
    assert list(tmp_path.iterdir()) == [script]
    tmp_path.chmod(0o755)
    assert [run([*command, "full"]), run(command), run(command)] == [*["42 compiled\n"] * 2, "42 reused\n"]
