"""What a run writes beside its rows: tables, figures and the one-file report."""

from collections.abc import Callable, Iterable, Iterator
from operator import methodcaller
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.files import write_atomically, write_csv
from analysis.metrics import BELIEFS, EARNINGS, OTHER
from analysis.platform import answers, by_group
from analysis.report import participants, platform
from analysis.report.findings import findings, headline
from analysis.report.gallery import FigureSpec, gallery
from analysis.report.tables import TextTable, latex, means, pairs, ranks_table, standings_latex
from analysis.report.templating import TEMPLATES
from analysis.results.record import Record, in_brief
from analysis.sensitivity import gaps, ranked_keys
from analysis.standings import standings
from analysis.study import Analysis
from analysis.text import visible
from market.support.words import counted

Each = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""A `map`, which may run in parallel."""
Figures = Iterable[tuple[FigureSpec, tuple[float, str]]]
"""Figures with what their `save` returns. Each is saved by the time that it is read."""

_MOST_ROWS_IN_DETAIL = 200


def start_figures(
    analysis: Analysis, folder: Path, source: str, each: Each, plain: bool
) -> Figures:
    """Hand the figures to `each`, so that workers draw while this process writes the tables."""
    specs, figures = gallery(analysis), folder / "figures"
    saved = each(methodcaller("save", figures, source), specs)
    # Plain figures that were asked for once are always made again, or they would go stale.
    for spec in specs if plain or (figures / "plain").is_dir() else ():
        spec.save(figures / "plain", plain=True)
    return zip(specs, saved, strict=True)


def write_tables(analysis: Analysis, folder: Path) -> None:
    """Write the summary and the comparisons, and the other tables that the study has."""
    write_csv(analysis.tidy(analysis.summary), folder / "summary.csv")
    write_csv(analysis.tidy(analysis.comparisons), folder / "comparisons.csv")
    write_atomically(folder / "summary.tex", latex(analysis))
    if analysis.has_platform:
        write_csv(answers(analysis), folder / "platform.csv")
        write_csv(by_group(analysis), folder / "sellers.csv")
    if len(differences := platform.named_differences(analysis)):
        write_csv(differences, folder / "platform-comparisons.csv")
    if len(keys := ranked_keys(gaps(analysis))):
        write_csv(keys, folder / "sensitivity.csv")
    table = standings(analysis)
    if len(table) > 1 or (len(table) and analysis.axes):
        write_csv(table, folder / "standings.csv")
        write_atomically(folder / "standings.tex", standings_latex(table))


def write_report(
    analysis: Analysis, record: Record, folder: Path, figures: Figures, warnings: list[str]
) -> None:
    """Write report.html."""
    tables = list(_tables(analysis))
    if analysis.unit == "market":
        tables.append(participants.markets_table(analysis, record))
    page = TEMPLATES.get_template("report.html").render(
        run=record,
        warnings=warnings,
        failures=in_brief(record.failures),
        description=record.scenario.get("description"),
        study=analysis,
        headlines={role: headline(analysis, role) for role in analysis.overall.roles},
        verdict=platform.verdict(analysis, interval=False),
        bad_sales=list(platform.sentences(analysis, brief=True)),
        participants=participants.participants(analysis, record),
        behaviours=participants.behaviours(record),
        market=list(participants.market_facts(record)),
        findings=findings(analysis),
        contested=any(len(analysis.contests(role)) for role in analysis.roles),
        tables=[table for table in tables if table.rows],
        figures=list(figures),
    )
    write_atomically(folder / "report.html", page)


def _tables(analysis: Analysis) -> Iterator[TextTable]:
    if analysis.has_platform:
        yield from platform.platform_tables(analysis)
    unit = analysis.unit
    if analysis.axes and len(table := standings(analysis)) > 1:
        yield ranks_table(table, unit)
    views = [(analysis.overall, f", averaged over all {unit}s"), (analysis, f", {unit} by {unit}")]
    for view, where in views if analysis.axes else [(analysis, "")]:
        for role in view.roles:
            who = f"{role.capitalize()}s’"
            detailed = not view.axes or len(view.ranking(role)) <= _MOST_ROWS_IN_DETAIL
            for kind in (EARNINGS, BELIEFS, OTHER) if detailed else [EARNINGS]:
                yield means(view, role, f"{who} {kind}{where}", kind)
            yield pairs(view, role, f"{who} paired differences{where}")


def usage(replies: pd.DataFrame) -> list[str]:
    """For each language model, a line on what it used and how often it broke the rules."""
    lines = []
    for label, rows in replies.groupby("label", sort=False) if len(replies) else ():
        illegal = rows[rows.action == "illegal"]
        twice = illegal.filter(["point", "replication", "round", "buyer", "tick"]).duplicated()
        lines.append(
            f"{visible(label)}: {counted(len(rows), 'call')} answered, with "
            f"{rows.prompt_tokens.sum():,} prompt tokens and {rows.completion_tokens.sum():,} "
            f"completion tokens. Illegal replies: {len(illegal):,}. "
            f"Tasks declined after two of them: {twice.sum():,}."
        )
    return lines
