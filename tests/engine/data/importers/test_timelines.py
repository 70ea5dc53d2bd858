from dataclasses import replace
from datetime import date

import numpy as np
import pytest

import pabm
from pabm.data.importers.documents import read_document_files
from pabm.data.importers.timelines import add_timeline
from tests.support.runs import places_dataset

TIMELINE = """Region,Date,Primary Schools Closed,Secondary Schools Closed,stay_at_home,Curfew
North,2021-03-01,0,0,1,0
North,2021-03-10,0,1,1,1
North,2021-03-20,1,1,0,1
South,2021-03-01,0,0,1,0
South,2021-03-20,,0,0,0
Atlantis,2021-03-01,1,1,1,1
"""


@pytest.fixture(scope="module")
def two_places():
    dataset = places_dataset(np.full((2, 6), 50))
    return replace(dataset, places=dataset.places.assign(name=["North", "South"]))


def written(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def test_a_timeline_with_only_its_header_is_refused(two_places, tmp_path):
    with pytest.raises(pabm.InputError, match="has no rows"):
        add_timeline(two_places, written(tmp_path, "timeline.csv", "date,schools_closed\n"))


def test_a_timeline_becomes_events_whose_ends_are_news_only_when_they_come(two_places, tmp_path):
    path = written(tmp_path, "timeline.csv", TIMELINE)
    dataset = add_timeline(add_timeline(two_places, path, notice=3), path)
    assert [(e.kind, e.place, e.strength, e.start.day, e.end and e.end.day) for e in dataset.events] == [
        ("stay_at_home", None, 1, 1, 19),
        ("schools_closed", "00", 0.5, 10, 19),
        ("schools_closed", "00", 1, 20, None),
    ]
    assert [event.end for event in dataset.as_of(18).events] == [None, None]
    assert dataset.as_of(19).events == dataset.events
    assert all(any(word in note for note in dataset.info.notes) for word in ("Atlantis", "Curfew", "Empty"))
    pabm.save_dataset(dataset, tmp_path / "dataset")
    assert pabm.load_dataset(tmp_path / "dataset").events == dataset.events


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TIMELINE.replace("10,0,1,1", "10,0,3,1"), "row 3.*Secondary.*0 to 1"),
        (TIMELINE.replace("03-10", "03-01"), "listed twice"),
        (TIMELINE.replace("North", "Up").replace("South", "Down"), "other places"),
        ("date,lockdown\n2021-03-01,1\n", "schools_closed=HEADER"),
    ],
)
def test_a_timeline_that_cannot_be_read_says_why(two_places, tmp_path, text, cause):
    with pytest.raises(pabm.InputError, match=cause):
        add_timeline(two_places, written(tmp_path, "timeline.csv", text))


def test_documents_come_from_text_and_tables_and_survive_saving(two_places, tmp_path):
    files = [
        written(
            tmp_path,
            "news.csv",
            "Published;Headline;Body\n13/03/2021;Schools shut;\n14/03/2021;Masks;=All day\n",
        ),
        written(tmp_path, "weekly_bulletin_2021-03-15.txt", "First line.\r\n\r\nZürich is next.\n"),
    ]
    documents = tuple(read_document_files(files))
    assert [(each.date, each.title, each.text) for each in documents] == [
        (date(2021, 3, 13), "", "Schools shut"),
        (date(2021, 3, 14), "Masks", "=All day"),
        (date(2021, 3, 15), "weekly bulletin", "First line.\n\nZürich is next."),
    ]
    pabm.save_dataset(replace(two_places, documents=documents), tmp_path / "dataset")
    opened = pabm.load_dataset(tmp_path / "dataset")
    assert (opened.documents, opened.as_of(13).documents) == (documents, documents[:2])
    with pytest.raises(pabm.InputError, match="--date"):
        read_document_files([written(tmp_path, "undated.txt", "Words.")])
