"""Importing a file, and replacing a dataset's data with a newer export."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from pabm.data.dataset import Dataset
from pabm.data.importers.assembly import TRACED, assemble
from pabm.data.importers.cases import read_cases
from pabm.data.importers.joined import Joined, JoinedFiles, read_joined, read_network
from pabm.data.importers.options import ImportOptions
from pabm.data.importers.reading import Reading
from pabm.data.importers.roles import all_headers
from pabm.data.importers.series import read_series
from pabm.data.info import Source
from pabm.data.tables.reading import read_table
from pabm.data.tables.table import Table
from pabm.domains.registry import load_domain
from pabm.domains.spec import Domain
from pabm.errors import InputError
from pabm.progress import Progress
from pabm.settings.section import Section

_NO_FILES = JoinedFiles()


class Recipe(Section):
    """What `dataset.toml` keeps for an update. It names no path: a dataset may come from anyone."""

    options: ImportOptions
    own_agents: int = 0
    """The first agents, which came from the user's agents or network file."""
    own_attributes: tuple[str, ...] = ()
    own_context: tuple[str, ...] = ()


def import_file(
    path: Path, options: ImportOptions, files: JoinedFiles = _NO_FILES, progress: Progress | None = None
) -> Dataset:
    return _import(path, options, load_domain(options.domain), files, Joined(), progress or Progress())


def update_from_file(
    dataset: Dataset,
    path: Path,
    options: ImportOptions | None = None,
    files: JoinedFiles = _NO_FILES,
    progress: Progress | None = None,
) -> Dataset:
    """The dataset with the file's data, and its own choices, events, agents, network and context."""
    options = options or options_for_update(dataset)
    kept = _joined_before(dataset, _recipe(dataset))
    updated = _import(path, options, dataset.domain, files, kept, progress or Progress())
    notes = updated.info.notes
    if dataset.days and updated.days and updated.observed.index[-1] < dataset.observed.index[-1]:
        notes += (
            f"The file ends before the data it replaces, which ran to {dataset.observed.index[-1].date()}.",
        )
    own = {"description": dataset.info.description, "place": dataset.info.place, "notes": notes}
    return replace(updated, info=updated.info.model_copy(update=own))


def options_for_update(dataset: Dataset) -> ImportOptions:
    """The last import's choices, with later edits to the dataset. An end date would cut off what is new."""
    recipe = _recipe(dataset)
    info, options = dataset.info, recipe.options
    edits = info.model_dump(include={"name", "disease", "incomplete_days"})
    return options.changed(
        end=None, population=info.population if options.population or not recipe.own_agents else None, **edits
    )


def read_file(path: Path, options: ImportOptions) -> Reading:
    if options.kind == "network":
        return read_network(path, options)
    return read_rows(read_table(path, all_headers(options.columns), options.sheet), options)


def read_rows(table: Table, options: ImportOptions) -> Reading:
    return read_cases(table, options) if options.kind == "cases" else read_series(table, options)


def _import(
    path: Path, options: ImportOptions, domain: Domain, files: JoinedFiles, kept: Joined, progress: Progress
) -> Dataset:
    progress.report(f"Reading {path.name}", 0.05)
    reading = read_file(path, options)
    progress.report("Reading the other files", 0.5)
    joined = read_joined(files, reading.options, domain, kept, reading.notes)
    progress.report("Making the population", 0.6)
    dataset = assemble(reading, joined, domain, path.stem)
    recipe = Recipe(
        options=reading.options.changed(domain=domain.name),
        own_agents=0 if joined.agents is None else dataset.size if options.cohort else len(joined.agents),
        own_attributes=() if joined.agents is None else tuple(joined.agents.columns[1:]),
        own_context=tuple(joined.context),
    )
    stored = recipe.model_dump(mode="json", exclude_defaults=True)
    progress.check()
    info = dataset.info.model_copy(update={"recipe": stored, "sources": (Source(title=path.name),)})
    return replace(dataset, info=info)


def _recipe(dataset: Dataset) -> Recipe:
    try:
        return Recipe.model_validate(dataset.info.recipe)
    except ValidationError as error:
        raise InputError(
            f"{dataset.info.name!r} keeps no choices from an import, so it cannot be updated. Import the "
            "file as a new dataset."
        ) from error


def _joined_before(dataset: Dataset, recipe: Recipe) -> Joined:
    agents = edges = None
    network, ids = dataset.network, dataset.agents["agent"].array
    if recipe.own_agents > 0:
        columns = dataset.agents.columns.intersection(["agent", *recipe.own_attributes])
        agents = dataset.agents[columns].head(recipe.own_agents)
    made = {*dataset.info.synthetic_layers, TRACED}
    own = ~pd.Index(network.layers).isin(made)[network.layer]
    if own.any() and recipe.options.kind != "network":
        network = network.select(own)
        layer = pd.array(network.layers, "str").take(network.layer.astype(int))
        ends = {"source": ids.take(network.source), "target": ids.take(network.target)}
        edges = pd.DataFrame(ends | {"weight": network.weight, "layer": layer})
    context = {name: dataset.observed[name] for name in recipe.own_context if name in dataset.observed}
    return Joined(agents, edges, dataset.events, context)
