import pandas as pd
from typer.testing import CliRunner

from pabm import InputError
from pabm_cli.main import app

QUICK = ["--set", "days=6", "--set", "replicates=4", "--set", "anchor.method=single", "--workers", "1"]


def test_a_sweep_writes_its_results_and_names_what_failed(tmp_path):
    lockdown = 'interventions=[{kind="scale_hazard", transition="S->E", factor=0, start=2025-01-09}]'
    vary = ["--vary", "interventions.0.cluster=0,5", "--vary", "seed=1,2", "--measure", "peak:I"]
    result = CliRunner().invoke(
        app, ["sweep", "outbreak", "--out", str(tmp_path), *QUICK, "--set", lockdown, *vary]
    )

    assert result.exit_code == 1
    assert "Infected at the peak" in result.output
    assert "Failed with interventions.0.cluster=5, seed=2" in result.output
    table = pd.read_csv(tmp_path / "sweep.csv")
    assert list(table)[:5] == ["point", "interventions.0.cluster", "seed", "measure", "mean"]
    assert pd.read_csv(tmp_path / "points.csv")["status"].tolist() == ["done", "done", "failed", "failed"]
    assert {path.stem for path in tmp_path.glob("figures/*.png")} == {"response", "heatmap", "trajectories"}


def test_a_mistyped_measure_is_refused_before_the_work(tmp_path):
    arguments = [
        "sweep",
        "market",
        "--out",
        str(tmp_path / "out"),
        "--vary",
        "seed=1,2",
        "--measure",
        "peak:I",
    ]
    error = CliRunner().invoke(app, arguments).exception
    assert isinstance(error, InputError) and "peak:bullish" in str(error)
    assert not (tmp_path / "out").exists()
