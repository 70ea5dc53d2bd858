"""Any Wikipedia article's page views, and any FRED series."""

import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import quote, unquote

from pabm.data.dataset import Dataset
from pabm.data.importers.options import import_options
from pabm.data.importers.pipeline import import_file
from pabm.data.info import Source
from pabm.errors import InputError
from pabm_datasets.real.downloads import Downloads, NotFound

WIKIMEDIA = Source(
    title="Wikipedia page views",
    publisher="Wikimedia Foundation",
    licence="CC0",
    url="https://pageviews.wmcloud.org",
)
_USUAL_SPAN = timedelta(days=119)
_DAYS_TO_LOAD = timedelta(days=3)


def described(dataset: Dataset, **info: object) -> Dataset:
    return replace(dataset, info=dataset.info.model_copy(update=info))


def wikipedia(article: str, start: date | None, end: date | None, downloads: Downloads) -> Dataset:
    """`article` is an English title, a title behind its language's code (`de:Wetter`), or an address."""
    if downloads.folder is not None:
        raise InputError(
            "An article's views cannot come --from a folder. Use `pabm import series` on the file."
        )
    language, title = _language_and_title(article)
    end = end or date.today() - timedelta(days=1)
    options = {"kind": "series", "domain": "attention", "start": start or end - _USUAL_SPAN, "end": end}
    checked = import_options(options | {"name": f"Wikipedia: {title}"})
    path = page_views(title, language, checked.start or end, end, downloads)
    dataset = _imported(path, checked.model_dump(), downloads)
    return described(
        dataset, sources=(WIKIMEDIA,), description=f"Daily views of {title!r} by people.", recipe={}
    )


def page_views(title: str, language: str, start: date, end: date, downloads: Downloads) -> Path:
    url = (
        f"{downloads.servers.wikimedia}/api/rest_v1/metrics/pageviews/per-article/{language}.wikipedia/all-access"
        f"/user/{quote(title.replace(' ', '_'), safe='')}/daily/{start:%Y%m%d}00/{end:%Y%m%d}00"
    )
    try:
        return downloads.live(url, f"the page views of {title!r}", end < date.today() - _DAYS_TO_LOAD)
    except NotFound as error:
        raise InputError(
            f"Wikimedia has no views of {title!r} on {language}.wikipedia from {start} to {end}. Check the "
            "title, whose capitals count. Views are recorded since July 2015, and arrive a day or two late."
        ) from error


def fred(series: str, start: date | None, end: date | None, downloads: Downloads) -> Dataset:
    series = series.strip().upper()
    if not re.fullmatch("[A-Z0-9_]{1,40}", series):
        raise InputError(f"{series!r} is not a FRED series id. Ids look like SP500 or NASDAQCOM.")
    url = f"{downloads.servers.fred}/graph/fredgraph.csv?id={series}"
    try:
        path = (
            downloads.local(f"market/{series}.csv")
            if downloads.folder
            else downloads.live(url, series, False)
        )
    except NotFound as error:
        raise InputError(f"FRED has no series {series}. Look up its id at fred.stlouisfed.org.") from error
    start = start or (end or date.today()) - 1.5 * _USUAL_SPAN
    options = {"kind": "series", "domain": "finance", "start": start, "end": end, "name": f"FRED: {series}"}
    page = f"https://fred.stlouisfed.org/series/{series}"
    credit = Source(
        title=series, publisher="FRED, Federal Reserve Bank of St. Louis", licence="see its page", url=page
    )
    return described(_imported(path, options, downloads), sources=(credit,), recipe={})


def _imported(path: Path, options: dict[str, object], downloads: Downloads) -> Dataset:
    """A reply that cannot be used, such as a sign-in page, does not stay in the cache."""
    try:
        return import_file(path, import_options(options), progress=downloads.progress)
    except InputError as error:
        if downloads.folder is not None:
            raise
        path.unlink(missing_ok=True)
        raise InputError(str(error).replace(str(path), "the downloaded file")) from error


def _language_and_title(article: str) -> tuple[str, str]:
    language, title = "en", article.strip()
    if found := re.fullmatch(r"(?:https?://)?([a-z-]{2,12})\.(?:m\.)?wikipedia\.org/wiki/([^#?]+).*", title):
        language, title = found[1], unquote(found[2])
    elif found := re.fullmatch("([a-z]{2,3}):(.+)", title):
        language, title = found[1], found[2]
    title = title.replace("_", " ").strip()
    if not title.strip("."):
        raise InputError("Name an article, as in wikipedia:Solar_eclipse.")
    return language, title[0].upper() + title[1:]
