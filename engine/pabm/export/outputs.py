"""The folder that `pabm run` writes."""

import json
from pathlib import Path

from pabm.export.tables import table, table_names
from pabm.files import atomic_path, write_csv, write_text
from pabm.progress import Progress
from pabm.simulation.run import Run
from pabm.symbolic.records import Exchange


def write_outputs(run: Run, folder: str | Path, progress: Progress | None = None) -> None:
    """Every table, the reasoning log, the timings, the figures and the run file."""
    folder, progress = Path(folder), progress or Progress()
    for name in table_names(run):
        progress.report(f"Writing {name}.csv")
        write_csv(folder / f"{name}.csv", table(run, name))
    write_reasoning(run, folder / "reasoning.jsonl", progress)
    write_text(folder / "timings.json", json.dumps(run.timings, indent=2) + "\n")


def write_reasoning(run: Run, path: Path, progress: Progress) -> None:
    progress.report(f"Writing {path.name}")
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as lines:
        for exchange in run.exchanges():
            progress.check()
            lines.write(json.dumps(_reasoning_record(run, exchange), ensure_ascii=False) + "\n")


def _reasoning_record(run: Run, exchange: Exchange) -> dict[str, object]:
    from pabm.symbolic.prompts import prompt_of

    answer, agent = exchange.answer, exchange.agent
    return {
        "date": exchange.date.isoformat(),
        "cluster": exchange.cluster,
        "role": exchange.role,
        "state": exchange.state,
        "agent": None if agent is None else run.dataset.agents["agent"].iloc[agent],
        "nowcast": exchange.nowcast,
        "reasoner": answer.reasoner,
        "status": answer.status,
        "detail": answer.detail,
        "prompt": prompt_of(exchange, run.dataset.domain, run.settings.llm),
        "prompt_sent": bool(answer.prompt) and answer.status != "reused",
        "tool_results": exchange.tools,
        "reply": answer.reply or answer.text,
        "reason": answer.text,
        "multipliers": dict(answer.multipliers),
        "uncertainty": answer.uncertainty if answer.multipliers else None,
        "tokens": answer.prompt_tokens + answer.reply_tokens,
        "prompt_tokens": answer.prompt_tokens,
        "reply_tokens": answer.reply_tokens,
        "cost": answer.cost,
        "seconds": answer.seconds,
    }
