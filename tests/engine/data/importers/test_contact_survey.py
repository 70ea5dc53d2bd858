"""Agents drawn from a contact survey."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from pabm import InputError, Progress, load_dataset, load_settings, save_dataset
from pabm.analysis.clustering import cluster_dataset
from pabm.data.importers.contact_survey import with_survey
from pabm.data.importers.options import ImportOptions
from pabm.data.importers.pipeline import import_file, update_from_file
from pabm_cli.main import app
from tests.support.clusters import small_outbreak


@pytest.fixture
def town(tmp_path):
    pd.DataFrame({"date": pd.date_range("2025-01-01", periods=9), "cases": 5}).to_csv(
        tmp_path / "cases.csv", index=False
    )
    return import_file(tmp_path / "cases.csv", ImportOptions(kind="series", agents=900))


def written(path, table):
    table.to_csv(path, index=False)
    return path


def respondents():
    """Pupils, workers and the retired, ten of each."""
    kind = np.arange(30) % 3
    counts = {
        "n_home": 2,
        "n_school": 6 * (kind == 0),
        "n_work": 5 * (kind == 1),
        "n_leisure": 1,
        "n_transport": 1,
    }
    return pd.DataFrame({"part_id": np.arange(30), "part_age": np.array([9, 41, 75])[kind], **counts})


def degrees(dataset, layer):
    network = dataset.network.select(dataset.network.layer == dataset.network.layers.index(layer))
    return np.diff(network.neighbours.start)


def test_each_agent_has_the_contacts_that_it_reported_and_clusters_follow_them(town, tmp_path):
    people = respondents().assign(weight=[2, 1, 0] * 5 + [2, 1, 2] * 5)
    drawn = with_survey(town, written(tmp_path / "people.csv", people))
    agents = drawn.agents
    assert agents["age"].value_counts().to_dict() == pytest.approx({9: 450, 41: 225, 75: 225}, abs=10)
    assert (agents["contacts_community"] == 2).all()
    for layer, setting in (("household", "home"), ("school", "school"), ("work", "work")):
        missing = agents[f"contacts_{setting}"] - degrees(drawn, layer)
        assert missing.min() == 0 <= missing.mean() < 0.06
    assert (drawn.info.synthetic_attributes, drawn.info.synthetic_layers) == ((), drawn.network.layers)
    found = cluster_dataset(
        drawn, load_settings(overrides=["anchor.clusters=3", "anchor.cache=false"]), Progress()
    )
    names = pd.Series(np.array(found.names)[found.labels]).groupby(agents["age"]).agg(set)
    assert (names[9], names[41]) == ({"High in contacts at school"}, {"High in contacts at work"})


def test_listed_contacts_decide_who_meets_whom_and_outlast_an_update(town, tmp_path):
    people = respondents()[["part_id", "part_age"]]
    met = people["part_age"].map({9: 75, 41: 41, 75: 9})
    contacts = pd.concat([people[["part_id"]].assign(contact_age=met, setting="Home")] * 3)
    save_dataset(town, folder := tmp_path / "town")
    files = [
        written(tmp_path / "people.csv", people),
        "--contacts",
        written(tmp_path / "contacts.csv", contacts),
    ]
    printed = CliRunner().invoke(
        app, ["import", "survey", str(folder), *map(str, files)], catch_exceptions=False
    )
    assert "no contacts for school, work, community" in " ".join(printed.output.split())
    drawn = load_dataset(folder)
    ages, network = drawn.agents["age"].to_numpy(), drawn.network
    assert np.isin(ages[network.source] + ages[network.target], (82, 84)).all()
    assert degrees(drawn, "household").mean() == pytest.approx(3, abs=0.05)
    updated = update_from_file(drawn, tmp_path / "cases.csv")
    assert updated.agents.equals(drawn.agents)
    assert updated.info.synthetic_attributes == ()


def test_a_pyramid_corrects_the_surveys_ages(town, tmp_path):
    people = pd.DataFrame({"age": [*range(90), *[5] * 200], "n_home": 1})
    (pyramid := tmp_path / "ages.csv").write_text("age,population\n0-19,1\n20-69,3\n")
    drawn = with_survey(town, written(tmp_path / "people.csv", people), pyramid=str(pyramid))
    assert (drawn.agents["age"] < 20).mean() == pytest.approx(0.25, abs=0.01)
    with pytest.raises(InputError, match="nobody in the age band from 0"):
        with_survey(town, written(tmp_path / "people.csv", respondents()), pyramid="italy")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="part_age"), "needs a column `age`"),
        (lambda rows: rows.assign(n_work=-1), "row 2, column 'n_work'"),
        (lambda rows: rows.assign(part_id=1), "no id of its own"),
        (lambda rows: rows.assign(weight=0), "no respondent"),
    ],
)
def test_a_faulty_survey_is_refused(town, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        with_survey(town, written(tmp_path / "people.csv", change(respondents())))


def test_ages_written_with_an_exponent_are_the_same_ages(town, tmp_path):
    rows = respondents()
    plain, other = (
        with_survey(town, written(tmp_path / "people.csv", rows.assign(part_age=ages))).agents["age"]
        for ages in (rows["part_age"], rows["part_age"].map("{:.6E}".format))
    )
    assert plain.equals(other)


def test_agents_with_histories_are_not_replaced(tmp_path):
    with pytest.raises(InputError, match="agents of its own"):
        with_survey(small_outbreak().dataset, written(tmp_path / "people.csv", respondents()))
