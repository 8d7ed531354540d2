"""The tables that a run writes beside its rows. They spare the import of Matplotlib."""

from pathlib import Path

from analysis.files import write_atomically, write_csv
from analysis.platform import answers, by_group
from analysis.report.standings import standings_latex
from analysis.report.tables import latex
from analysis.report.welfare import named_differences
from analysis.sensitivity import gaps, ranked_keys
from analysis.standings import standings
from analysis.study import Analysis


def write_tables(analysis: Analysis, folder: Path) -> None:
    """Write the summary and the comparisons, and the other tables that the study has."""
    write_csv(analysis.tidy(analysis.summary), folder / "summary.csv")
    write_csv(analysis.tidy(analysis.comparisons), folder / "comparisons.csv")
    write_atomically(folder / "summary.tex", latex(analysis))
    if analysis.has_platform:
        write_csv(answers(analysis), folder / "platform.csv")
        write_csv(by_group(analysis), folder / "sellers.csv")
    if len(pairs := named_differences(analysis)):
        write_csv(pairs, folder / "platform-comparisons.csv")
    if len(keys := ranked_keys(gaps(analysis))):
        write_csv(keys, folder / "sensitivity.csv")
    table = standings(analysis)
    if len(table) > 1 or (len(table) and analysis.axes):
        write_csv(table, folder / "standings.csv")
        write_atomically(folder / "standings.tex", standings_latex(table))
