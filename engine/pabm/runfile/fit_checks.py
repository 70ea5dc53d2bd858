"""Holds a stored fit against its run, since a rollout hands its tables straight to compiled code."""

import numpy as np

from pabm.domains.attention.measurement import ERROR_LEVELS, AttentionModel
from pabm.domains.attention.precedents import LAGS
from pabm.domains.dwell import MEMORY_DAYS
from pabm.domains.epidemic import EPIDEMIC
from pabm.domains.epidemic.measurement import BEDS, TARGETS
from pabm.domains.finance.measurement import MarketModel
from pabm.domains.finance.survey import SurveyModel
from pabm.domains.ledger import LEDGER_DAYS
from pabm.domains.series import WEEK
from pabm.evidence.estimates import LEVELS
from pabm.evidence.fit import Fit
from pabm.fusion.records import GrowthOutlook, HazardOutlook
from pabm.runfile.shapes import indices, numbers, require
from pabm.sampler.mechanism import AGE_BANDS, Mechanism
from pabm.simulation.run import Run


def check_mechanism(what: str, mechanism: Mechanism, run: Run) -> None:
    transitions = len(run.dataset.domain.transitions)
    numbers(what, mechanism.dwell, transitions, MEMORY_DAYS)
    numbers(what, mechanism.exposure, transitions, len(mechanism.routes))
    numbers(what, mechanism.contact, None)
    require(0 <= mechanism.spreading_days < 2**20 and 0 <= mechanism.seasonality < 1, what)
    for table, length in ((mechanism.infectiousness, MEMORY_DAYS), (mechanism.death_risk, len(AGE_BANDS))):
        if table is not None:
            require(run.dataset.domain is EPIDEMIC, what)
            numbers(what, table, length)


def check_fit(what: str, fit: Fit, run: Run, clusters: int) -> None:
    domain, size = run.dataset.domain, run.dataset.size
    states, transitions = len(domain.states), len(domain.transitions)
    check_mechanism(what, fit.mechanism, run)
    require(set(run.dataset.network.layers) | {"traced"} >= set(fit.mechanism.layers), what)
    require(len(fit.mechanism.contact) == len(fit.mechanism.layers), what)
    require(fit.states.dtype == np.uint8 and fit.day < fit.first_day and fit.people_per_agent > 0, what)
    indices(what, fit.states, states, size)
    indices(what, fit.clocks, 2**15, size)
    for table in (fit.ledger.events, fit.ledger.expected):
        numbers(what, table, LEDGER_DAYS, None, transitions)
        require(table.shape[1] in (1, clusters), what)
    if fit.last_week is not None:
        numbers(what, fit.last_week, None, clusters, states)
    if fit.shares is not None:
        numbers(what, fit.shares, states)
    if isinstance(fit.signal, AttentionModel):
        numbers(what, fit.signal.weekday, WEEK, low=-np.inf)
        numbers(what, fit.signal.yearly, None, low=-np.inf)
        for sized in fit.signal.sized:
            numbers(what, sized.lift, len(LAGS), low=-np.inf)
            numbers(what, sized.deviation, len(LAGS))
    if isinstance(fit.signal, MarketModel | SurveyModel):
        require(states == 3 and fit.shares is not None, what)
        _check_market(what, fit.signal)
    _check_own_model(what, fit, states, transitions)
    if isinstance(fit.outlook, HazardOutlook):
        for table in (fit.outlook.multipliers, fit.outlook.uncertainty):
            numbers(what, table, len(fit.outlook.multipliers) or -1, clusters, transitions)
        if fit.outlook.errors is not None:
            require(isinstance(fit.signal, AttentionModel) and fit.shares is not None, what)
            numbers(what, fit.outlook.errors, len(fit.outlook.multipliers), len(ERROR_LEVELS), low=-np.inf)
    require(fit.outbreak is not None or not (fit.streams or isinstance(fit.outlook, GrowthOutlook)), what)
    if fit.outbreak is not None:
        _check_outbreak(what, fit, len(run.dataset.place_ids))


def _check_own_model(what: str, fit: Fit, states: int, transitions: int) -> None:
    if fit.estimates is not None:
        numbers(what, fit.estimates.quantiles, len(fit.estimates.names), len(LEVELS))
    if (draws := fit.draws) is not None:
        numbers(what, draws.totals, len(draws.totals) or -1, states)
        numbers(what, draws.reported_share, len(draws.totals))
        require(fit.outbreak is None and (draws.totals.sum(axis=1) > 0).all(), what)
        for table in (draws.contact, draws.outside, draws.dwell):
            numbers(what, table, len(draws.totals), transitions)
    if (model := fit.counting) is not None:
        require(
            0 <= model.index < (transitions if model.is_flow else states) and model.period in (1, WEEK), what
        )
        require(model.people_per_unit > 0 and min(model.dispersion, model.relative_variance) >= 0, what)


def _check_market(what: str, market: MarketModel | SurveyModel) -> None:
    if (prices := market.prices) is not None:
        numbers(what, prices.log_closes, prices.settings.regime_days, low=-np.inf)
        require(0 < prices.volatility < np.inf and prices.days_a_year > 0 and prices.days_unknown >= 0, what)
    if isinstance(market, SurveyModel):
        numbers(what, market.usual, 3)
        numbers(what, market.slopes, 3, low=-np.inf)
        numbers(what, market.errors, 3, 3, low=-np.inf)
        require(0 < market.persistence < 1 <= market.spacing and np.trace(market.errors) > 0, what)


def _check_outbreak(what: str, fit: Fit, places: int) -> None:
    assert fit.outbreak is not None
    require(fit.mechanism.infectiousness is not None and (fit.outbreak.people >= 1).all(), what)
    for name, value in vars(fit.outbreak).items():
        if isinstance(value, np.ndarray):
            numbers(what, value, places, *[MEMORY_DAYS] * (name == "seen"))
    for stream in fit.streams:
        require(stream.name in (*TARGETS, BEDS) and stream.period in (0, 1, WEEK) and len(stream.delay), what)
        numbers(what, stream.ratio, places)
        numbers(what, stream.delay, None)
        numbers(what, stream.severity, len(AGE_BANDS))
        numbers(what, stream.weekday, places, WEEK)
        numbers(what, stream.noise, places, WEEK, 2)
    if (measures := fit.measures) is not None:
        kinds = len(EPIDEMIC.event_kinds)
        for table in (measures.sizes, measures.absorbed):
            numbers(what, table, places, kinds, low=-np.inf)
        numbers(what, measures.covariance, kinds, kinds, low=-np.inf)
        numbers(what, measures.lift, places, MEMORY_DAYS, low=-np.inf)
        numbers(what, measures.generation, MEMORY_DAYS)
        require(np.linalg.eigvalsh(measures.covariance).min() > 0, what)
    if isinstance(outlook := fit.outlook, GrowthOutlook):
        numbers(what, outlook.multipliers, outlook.reach + 1, places)
        numbers(what, outlook.infections, outlook.reach or -1, places)
        numbers(what, outlook.spread, MEMORY_DAYS + outlook.reach, places, 2)
        for table in (outlook.neural_seen, outlook.symbolic_seen):
            numbers(what, table, places, MEMORY_DAYS)
