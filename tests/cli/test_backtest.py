import pandas as pd
from typer.testing import CliRunner

from pabm import InputError, save_dataset
from pabm_cli.main import app
from tests.support.backtests import clockwork


def test_a_backtest_writes_its_tables_and_figures(tmp_path):
    save_dataset(clockwork(), tmp_path / "data")
    models = ["--models", "flat,days-in-state,llm-mas"]
    result = CliRunner().invoke(app, ["backtest", str(tmp_path / "data"), "--out", str(tmp_path), *models])

    assert result.exit_code == 0
    assert "LLM-MAS (not run)" in result.output and "Days-in-state table scores best" in result.output
    scores, events = pd.read_csv(tmp_path / "scores.csv"), pd.read_csv(tmp_path / "event_forecasts.csv")
    assert list(scores) == ["model_id", "metric", "value", "std"]
    assert {"eete", "et_f1", "nll", "brier", "log_score", "ece", "wis", "coverage90"} < set(scores.metric)
    assert list(events) == ["model_id", "reference_date", "agent", "to_state", "day", "probability"]
    assert set(events.day) == set(range(1, 8))
    assert set(events.reference_date) == set(pd.read_csv(tmp_path / "forecasts.csv").reference_date)
    assert {path.stem for path in tmp_path.glob("figures/*.png")} == {"forecasts", "skill", "reliability"}


def test_an_unknown_model_is_refused_before_anything_is_written(tmp_path):
    result = CliRunner().invoke(
        app, ["backtest", "outbreak", "--out", str(tmp_path / "out"), "--models", "x"]
    )
    assert isinstance(result.exception, InputError)
    assert not (tmp_path / "out").exists()
