"""Lines 7 to 9 of Algorithm 1, once per origin: the net is fitted and asked, and fusion is tuned."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from pabm.arrays import Floats
from pabm.domains.attention.measurement import AttentionModel
from pabm.domains.dwell import MEMORY_DAYS
from pabm.domains.epidemic.incidence import FEWEST_A_DAY, force_of_infection, mean_days, through
from pabm.domains.epidemic.natural_history import EXPOSURE
from pabm.domains.series import WEEK
from pabm.evidence.estimator import Estimator, complete_rows
from pabm.evidence.fit import Fit
from pabm.evidence.places import place_clusters
from pabm.evidence.reports import ReportEstimator
from pabm.fusion.confidence import EVEN, Fusion, confidence_net
from pabm.fusion.records import GrowthOutlook, HazardOutlook, PastPredictions
from pabm.fusion.track_record import track_record
from pabm.learning import pretrained, stored_weights
from pabm.neural.growth.features import SIGNALS, CountSeries
from pabm.neural.growth.pathway import GrowthForecast, forecast_growth
from pabm.neural.pathway import NeuralPathway
from pabm.neural.views.pathway import RULES_WEIGHT, forecast_views, shipped_views_net, tune_views, view_series
from pabm.progress import Progress
from pabm.sampler.start import OutbreakStart
from pabm.sampler.strata import Strata
from pabm.simulation.steering import Steering

REACH = (WEEK, 5 * WEEK)
"""The fewest and the most days for which the pathways steer an outbreak. Within those, it is the horizon."""
_FAMILIES = {"omicron": "covid-19"}
_DAYS_LEFT_TO_THE_NET = {1: 6, WEEK: 0}
"""By period: the smoother is least sure at its end, so the net's level takes over this many days earlier."""
_CERTAIN_DAYS_BACK = 14
"""The level's error grows from nothing this long before the last report."""


def with_hazard_outlook(
    fit: Fit,
    estimator: Estimator,
    graph: Floats,
    predictions: PastPredictions,
    tune: bool,
    progress: Progress,
) -> tuple[Fit, bytes]:
    """The fit with its outlook, and the weights behind that. `graph` is [clusters, GRAPH_WIDTH]."""
    domain, settings, model = estimator.view.domain, estimator.settings, fit.signal
    by_views = isinstance(model, AttentionModel) and not model.weekly and settings.neural.size != "paper"
    weights = pretrained("views" if by_views else fit.smoothing.weights, "confidence")
    record = track_record(predictions, fit.day, len(graph), len(domain.transitions))
    fusion = Fusion(confidence_net(weights), record, settings.fusion)
    if tune:
        fusion.learn(predictions, RULES_WEIGHT if by_views else EVEN)
    confidence = {name: values.numpy() for name, values in fusion.net.state_dict().items()}
    net: torch.nn.Module
    if by_views:
        assert isinstance(model, AttentionModel)
        net, observed = shipped_views_net(), complete_rows(estimator.view, estimator.first_day)
        if tune and settings.neural.steps:
            tune_views(net, view_series(model, observed), settings.neural.steps, progress)
        said = forecast_views(net, model, observed)
        tables = (np.repeat(table[:, None], len(graph), 1) for table in (said.multipliers, said.uncertainty))
        errors = None if settings.fusion.mode == "symbolic" else said.errors
        outlook = HazardOutlook(next(tables), next(tables), record, confidence, errors)
    else:
        neural = NeuralPathway(domain, fit.smoothing.weights, graph, settings)
        if tune:
            neural.fit(fit.ledger, progress)
        net, outlook = neural.net, HazardOutlook(*neural.predict(fit.ledger), record, confidence)
    return replace(fit, outlook=outlook), stored_weights(net=net, confidence=fusion.net) if tune else b""


def neural_growth(
    estimator: ReportEstimator, graph: Floats, tune: bool, progress: Progress
) -> GrowthForecast:
    stream, view, settings = estimator.stream, estimator.view, estimator.settings
    if settings.neural.size == "paper":
        return _as_in_paper(estimator, graph, tune, progress)
    context = view.observed.iloc[estimator.first_day :].iloc[stream.ends].select_dtypes("number")
    series = CountSeries(
        stream.by_period,
        stream.period,
        context.index[-1].date(),
        _FAMILIES.get(estimator.disease.name, estimator.disease.name),
        stream.name,
        {name: context[name].to_numpy(float) for name in SIGNALS if name in context},
        stream.revision_spread,
    )
    places = None if settings.anchor.place_method == "separate" else place_clusters(view, stream, settings)
    clusters = None if places is None else places.labels
    return forecast_growth(series, view.observed.index[-1].date(), settings, tune, progress, clusters)


def with_growth_outlook(
    fit: Fit,
    estimator: ReportEstimator,
    growth: GrowthForecast,
    nowcast: float,
    weight: float,
    dates: pd.DatetimeIndex,
) -> Fit:
    """`nowcast` is the symbolic multiplier on the unreported days, and `dates` the origin and those ahead."""
    stream, reach, outbreak = estimator.stream, len(dates) - 1, estimator.outbreak
    knots = stream.ends[-1] + growth.days
    kept = max(int((stream.middles <= stream.ends[-1] - _DAYS_LEFT_TO_THE_NET[stream.period]).sum()), 1)
    logs = np.maximum(np.c_[stream.logs[:, :kept], growth.logs], np.log(FEWEST_A_DAY))
    slope = (logs[:, -1] - logs[:, -2]) / (knots[-1] - knots[-2])
    days = estimator.report_days(reach).astype(float)
    path = estimator.infections_behind(through(np.r_[stream.middles[:kept], knots], logs, days, slope / 2))
    neural = estimator.with_infections(outbreak, path[:, :-reach])

    start = OutbreakStart.central(neural, fit.mechanism)
    steering, multipliers, infections = (
        Steering(start, Strata(estimator.population, fit.mechanism), dates[0].day_of_year),
        [],
        [],
    )
    for today, wanted in zip(dates[1:], path[:, -reach:].T, strict=True):
        steering.morning(today.day_of_year)
        multipliers.append(steering.towards(wanted[None])[0])
        infections.append(steering.step(multipliers[-1][None])[0])
    held = np.exp(np.log(multipliers[-WEEK:]).mean(axis=0))

    generations = np.maximum(estimator.lag - np.arange(MEMORY_DAYS), 0) / estimator.disease.generation_days
    lift = 1 if fit.measures is None else np.exp(fit.measures.lift)
    symbolic_seen, neural_seen = outbreak.seen * nowcast**generations * lift, neural.seen * lift
    reported = np.arange(1 - MEMORY_DAYS, reach + 1) + stream.counts.shape[1] - 1 + estimator.lag
    at = np.r_[stream.ends[-1] - _CERTAIN_DAYS_BACK, knots, knots[-1] + MEMORY_DAYS]
    spreads = np.concatenate([0 * growth.spread[:, :1], growth.spread, 3 * growth.spread[:, -1:]], axis=1)
    spread = np.einsum("kd,pks->dps", [np.interp(reported, at, row) for row in np.eye(len(at))], spreads)
    outlook = GrowthOutlook(
        np.array([*multipliers, held]),
        np.array(infections),
        neural_seen,
        symbolic_seen,
        spread,
        estimator.delay,
        weight,
    )
    fused = replace(outbreak, seen=symbolic_seen**weight * neural_seen ** (1 - weight))
    streams = fit.streams
    if growth.weekday is not None and growth.noise is not None and weight < 1:
        # The net counts the weekdays from the day after the last report.
        shift = int(stream.weekdays[stream.ends[-1]]) + 1
        weekday, noise = (np.roll(table, shift, axis=1) for table in (growth.weekday, growth.noise))
        streams = tuple(
            replace(s, weekday=weekday, noise=noise) if s.name == stream.name else s for s in streams
        )
    return replace(fit, outbreak=fused, streams=streams, outlook=outlook)


def nowcast_reproduction(fit: Fit, generation: Floats) -> Floats:
    """[days, 2] mean and deviation of log R_t on the days whose exposures are mostly unreported."""
    assert fit.outbreak is not None
    infections = fit.outbreak.seen.sum(axis=0, keepdims=True)[:, ::-1]
    due = force_of_infection(infections, generation) + fit.outbreak.imported.sum()
    logs = np.log((infections + 1e-9) / (due + 1e-9))[0, -fit.ledger.lag - 3 :]
    return np.asarray(
        np.c_[logs, np.full(len(logs), fit.outbreak.weights @ fit.outbreak.reproduction_spread)]
    )


def _as_in_paper(estimator: ReportEstimator, graph: Floats, tune: bool, progress: Progress) -> GrowthForecast:
    """The paper's net gives multipliers on exposure. Each generation turns one into that much growth."""
    net = NeuralPathway(estimator.domain, estimator.smoothing.weights, graph, estimator.settings)
    if tune:
        net.fit(estimator.ledger, progress)
    multipliers, uncertainty = (table[:, 0, EXPOSURE] for table in net.predict(estimator.ledger))
    ahead, generation = np.arange(1, len(multipliers) + 1), mean_days(np.r_[0, estimator.history.generation])
    logs = np.log(estimator.stream.rates(estimator.stream.ends[-1] + ahead))
    logs += np.log(multipliers[0]) + np.cumsum(np.log(multipliers)) / generation
    spread = np.broadcast_to(
        (uncertainty[0] + np.cumsum(uncertainty) / generation)[:, None], (*logs.shape, 2)
    )
    return GrowthForecast(
        ahead.astype(float), logs, spread, weights=stored_weights(net=net.net) if tune else b""
    )
