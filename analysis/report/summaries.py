"""The tables that a run writes beside its rows. They spare the import of Matplotlib."""

from pathlib import Path

from analysis.files import write_atomically, write_csv
from analysis.platform import answers
from analysis.report.standings import standings_latex
from analysis.report.tables import latex
from analysis.standings import standings
from analysis.study import Analysis


def write_tables(analysis: Analysis, folder: Path) -> None:
    """Write summary.csv, comparisons.csv and summary.tex, and any standings and platform.csv."""
    write_csv(analysis.tidy(analysis.summary), folder / "summary.csv")
    write_csv(analysis.tidy(analysis.comparisons), folder / "comparisons.csv")
    write_atomically(folder / "summary.tex", latex(analysis))
    if analysis.has_platform:
        write_csv(answers(analysis), folder / "platform.csv")
    table = standings(analysis)
    if len(table) > 1 or (len(table) and analysis.axes):
        write_csv(table, folder / "standings.csv")
        write_atomically(folder / "standings.tex", standings_latex(table))
