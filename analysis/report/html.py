"""A run's figures, and the one-file report."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from analysis.files import write_atomically
from analysis.metrics import BELIEFS, EARNINGS, OTHER
from analysis.plots.gallery import FigureSpec, gallery
from analysis.report.findings import findings, headline
from analysis.report.opening import market_facts, markets_table, sweep_facts
from analysis.report.participants import behaviours, participants
from analysis.report.platform import answers_table, groups_table, sentences
from analysis.report.standings import ranks_table
from analysis.report.tables import TextTable, means, pairs
from analysis.report.templating import TEMPLATES
from analysis.report.welfare import differences_tables, verdict
from analysis.results.record import read_scenario
from analysis.standings import standings
from analysis.study import Analysis
from analysis.style import WIDTH, save

_MOST_TABLE_ROWS = 1000
_MOST_ROWS_IN_DETAIL = 200
# A figure is shown between these scales, at which 9-point text is 10 and 15 pixels high.
_PIXELS_PER_INCH = 80, 120


@dataclass(frozen=True)
class Provenance:
    """What the report says of the run itself."""

    title: str
    size: str
    source: str  # how a figure names the study
    settings: Sequence[Mapping[str, Any]]  # what each point changes in the scenario
    warnings: Sequence[str]
    failures: Sequence[str]
    sources: Mapping[str, str]  # the text of the scenario and of the user's own files, by name
    versions: Mapping[str, str]
    notes: Sequence[str] = ()  # how any recorded files were read


@dataclass(frozen=True)
class Picture:
    """A figure as the page shows it. Its widths are in pixels."""

    address: str
    narrowest: int
    widest: int
    wide: bool  # whether it needs a row of its own


def write_report(
    analysis: Analysis,
    provenance: Provenance,
    folder: Path,
    each: Callable[[Callable[[FigureSpec], Picture], list[FigureSpec]], Iterable[Picture]] = map,
    plain: bool = False,
) -> None:
    """Write the figures and report.html. `each` is a `map`, which may run in parallel."""
    specs = gallery(analysis)
    # Plain figures that were asked for once are always made again, or they would go stale.
    for spec in specs if plain or (folder / "figures" / "plain").is_dir() else ():
        save(spec.figure(plain=True), folder / "figures" / "plain" / spec.name)
    pictures = each(partial(_publish, folder.absolute() / "figures", provenance.source), specs)
    scenario = read_scenario(provenance.sources)
    page = TEMPLATES.get_template("report.html").render(
        run=provenance,
        description=scenario.get("description"),
        study=analysis,
        headlines={role: headline(analysis, role) for role in analysis.overall.roles},
        verdict=verdict(analysis, interval=False),
        bad_sales=list(sentences(analysis, brief=True)),
        participants=participants(analysis, scenario, provenance.sources),
        behaviours=behaviours(scenario, provenance.settings, provenance.sources),
        market=list(market_facts(scenario, provenance.settings)),
        sweep=sweep_facts(analysis) if analysis.axes else "",
        findings=findings(analysis),
        contested=any(len(analysis.contests(role)) for role in analysis.roles),
        tables=[table for table in _tables(analysis, provenance) if table.rows],
        figures=list(zip(specs, pictures, strict=True)),
    )
    write_atomically(folder / "report.html", page)


def _publish(folder: Path, source: str, spec: FigureSpec) -> Picture:
    """Save a figure in every format."""
    figure = spec.figure(source)
    save(figure, folder / spec.name)
    svg = b64encode((folder / f"{spec.name}.svg").read_bytes()).decode()
    narrowest, widest = (round(figure.get_figwidth() * pixels) for pixels in _PIXELS_PER_INCH)
    wide = narrowest > round(WIDTH * _PIXELS_PER_INCH[0])
    return Picture(f"data:image/svg+xml;base64,{svg}", narrowest, widest, wide)


def _tables(analysis: Analysis, provenance: Provenance) -> Iterator[TextTable]:
    if analysis.has_platform:
        yield answers_table(analysis, _MOST_TABLE_ROWS)
        yield from differences_tables(analysis, _MOST_TABLE_ROWS)
        yield groups_table(analysis, _MOST_TABLE_ROWS)
    unit = analysis.unit
    if analysis.axes and len(table := standings(analysis)) > 1:
        yield ranks_table(table, unit)
    views = [(analysis.overall, f", averaged over all {unit}s"), (analysis, f", {unit} by {unit}")]
    for view, where in views if analysis.axes else [(analysis, "")]:
        for role in view.roles:
            who = f"{role.capitalize()}s’"
            detailed = not view.axes or len(view.ranking(role)) <= _MOST_ROWS_IN_DETAIL
            for kind in (EARNINGS, BELIEFS, OTHER) if detailed else [EARNINGS]:
                yield means(view, role, f"{who} {kind}{where}", kind, _MOST_TABLE_ROWS)
            yield pairs(view, role, f"{who} paired differences{where}", _MOST_TABLE_ROWS)
    if unit == "market":
        yield markets_table(analysis, provenance.settings)
