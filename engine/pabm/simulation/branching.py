"""What-if branches: runs that share their past with another and go free from one of its days."""

from collections.abc import Mapping, Sequence

from pabm.errors import InputError
from pabm.settings.loading import change_settings
from pabm.settings.scenario import Event, Intervention
from pabm.simulation.run import Run


def branch(
    run: Run,
    day: int,
    *,
    days: int = 28,
    interventions: Sequence[Intervention] = (),
    events: Sequence[Event] = (),
    exposure_shares: Mapping[str, float] | None = None,
) -> Run:
    """A new run with `run`'s days up to `day`, to be continued by `Simulation` for `days` more.

    With no changes it is the baseline for other branches from that day: all share their random draws.
    """
    if not 0 <= day < len(run.snapshots):
        raise InputError(f"Cannot branch from day {day}: the run has days 0 to {len(run.snapshots) - 1}.")
    today, tomorrow = run.dates[day].date(), run.dates[day + 1].date()
    if early := [change for change in (*interventions, *events) if change.start <= today]:
        raise InputError(
            f"A branch from {today} cannot change {early[0].start}. Start on {tomorrow} or later."
        )
    origin = min(day, run.schedule.free_from)
    # Nobody can have heard of the branch's events during the past that it shares.
    news = [event.model_copy(update={"announced": max(event.known_from, tomorrow)}) for event in events]
    changes: dict[str, object] = {
        "free_from": run.dates[origin].date(),
        "days": day + 1 + days,
        "interventions": [*run.settings.interventions, *interventions],
        "events": [*run.settings.events, *news],
    }
    if exposure_shares is not None and exposure_shares != run.settings.exposure_shares:
        # Other shares mean another base model, so the days since the origin are simulated again.
        changes["exposure_shares"], day = dict(exposure_shares), origin
    whole = day >= origin + run.dataset.domain.horizon
    return Run(
        run.dataset,
        change_settings(run.settings, changes),
        snapshots=run.snapshots[: day + 1],
        origins=[record for record in run.origins if record.day <= origin],
        forecasts=[forecast for forecast in run.forecasts if forecast.origin < origin + whole],
        clusterings=[pair for pair in run.clusterings if pair[0] <= origin],
        probe_log=list(run.probe_log),
    )
