"""Tools of Table 5 that every domain shares. Domains give some of them their own names."""

import math
from collections.abc import Sequence

from pabm.domains.context import ClusterContext, Reading, Tool

_EVENTS_SHOWN = 6


def named(name: str, tool: Tool) -> Tool:
    """The same tool under the name that the paper gives it in one domain."""

    def renamed(context: ClusterContext) -> Reading:
        return tool(context)

    renamed.__name__, renamed.__doc__ = name, tool.__doc__
    return renamed


def rounded(value: float | None) -> float | None:
    """Three significant digits: enough to reason with, and short in a prompt."""
    return None if value is None or not math.isfinite(value) else float(f"{value:.3g}")


def known_mean(values: Sequence[float]) -> float | None:
    known = [value for value in values if math.isfinite(value)]
    return sum(known) / len(known) if known else None


def change(values: Sequence[float], recent: int, before: int) -> float | None:
    """The mean of the last `recent` values over that of the `before` values before them, less 1."""
    now, then = known_mean(values[-recent:]), known_mean(values[-recent - before : -recent])
    return now / then - 1 if now is not None and then else None


def transition_reading(context: ClusterContext, transition: str) -> Reading:
    track = context.tracks[transition]
    return {
        "transition": transition,
        "base_rate": rounded(context.base_rates[transition]),
        "recent_rate_over_base": rounded(track.level),
        "daily_trend": rounded(track.trend),
        "events_last_week": rounded(track.recent_events),
    }


def get_cluster_snapshot(context: ClusterContext) -> Reading:
    """Who the cluster is, the date, and how many of its agents are in each state."""
    return {
        "cluster": context.name,
        "date": context.date.isoformat(),
        "place": context.place,
        "days_since_evidence": context.lead,
        "size": context.size,
        **{f"in_{state}": count for state, count in context.counts.items()},
    }


def get_cluster_history(context: ClusterContext) -> Reading:
    """How the cluster behaves, and how each state's count has changed over a week."""
    changes = {
        f"change_in_{state}": n - context.week_ago_counts[state] for state, n in context.counts.items()
    }
    return {"behaviour": context.description, **changes}


def get_neighbor_state_counts(context: ClusterContext) -> Reading:
    """Agents by state in all other clusters."""
    return {f"in_{state}": count for state, count in context.other_counts.items()}


def calculate_base_transition_rate(context: ClusterContext) -> Reading:
    """Each transition's mechanistic daily probability, and how far above or below it the cluster has run."""
    reading: dict[str, float | None] = {}
    for transition, rate in context.base_rates.items():
        reading[f"{transition} base"] = rounded(rate)
        reading[f"{transition} recent_over_base"] = rounded(context.tracks[transition].level)
    return reading


def get_event_calendar(context: ClusterContext) -> Reading:
    """Announced events, newest first: kind, strength from 0 to 1, timing and words."""
    reading: dict[str, float | str | None] = {"events": len(context.events)}
    newest = sorted(context.events, key=lambda timed: -timed.starts_in)[:_EVENTS_SHOWN]
    for number, timed in enumerate(newest, 1):
        status = "upcoming" if timed.starts_in > 0 else "in force" if timed.activity > 0.05 else "over"
        reading |= {
            f"event_{number}": timed.event.text,
            f"event_{number}_kind": timed.event.kind,
            f"event_{number}_strength": timed.event.strength,
            f"event_{number}_status": status,
            f"event_{number}_starts_in_days": timed.starts_in,
            f"event_{number}_share_already_in_recent_rates": round(timed.absorbed, 2),
        }
    return reading


def get_external_signals(context: ClusterContext) -> Reading:
    """Each context series at the latest evidence, and its relative change over a week."""
    reading: dict[str, float | None] = {}
    for name, values in context.signals.items():
        reading[name] = rounded(known_mean(values[-3:]))
        reading[f"{name}_weekly_change"] = rounded(change(values, 7, 7))
    return reading


def classify_phase(context: ClusterContext) -> Reading:
    """Whether the observed series is rising, level or falling from one week to the next."""
    growth = change(context.series, 7, 7)
    if growth is None:
        phase = "rising" if known_mean(context.series[-7:]) else "not yet clear"
    else:
        phase = "rising" if growth > 0.15 else "falling" if growth < -0.15 else "level"
    return {
        "phase": phase,
        "weekly_growth": rounded(growth),
        "daily_mean": rounded(known_mean(context.series[-7:])),
    }
