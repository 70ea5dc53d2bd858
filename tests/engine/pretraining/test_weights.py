from importlib.resources import files

import pytest
from safetensors.torch import load, load_file

import pabm
from pabm.pretraining.weights import SIMULATORS, pretrain

SHIPPED = files("pabm_resources") / "weights"


@pytest.mark.parametrize("name", SIMULATORS)
def test_the_command_rebuilds_weights_of_the_shipped_form(name, tmp_path):
    rebuilt = load_file(pretrain(name, tmp_path, 5, 0, pabm.Progress()))
    shipped = load((SHIPPED / f"{name}.safetensors").read_bytes())
    assert {key: value.shape for key, value in rebuilt.items()} == {
        key: value.shape for key, value in shipped.items()
    }
    assert all(value.isfinite().all() for value in rebuilt.values())
    assert rebuilt["net.head.weight"].any()
    assert shipped["net.head.weight"].any()


def test_the_shipped_weights_are_small():
    assert sum(len(path.read_bytes()) for path in SHIPPED.iterdir()) < 5_000_000
