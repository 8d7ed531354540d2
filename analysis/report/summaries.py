"""The tables that a run writes beside its rows. They spare the import of Matplotlib."""

from pathlib import Path

import pandas as pd

from analysis.files import write_atomically, write_csv
from analysis.platform import answers, by_group
from analysis.report.standings import standings_latex
from analysis.report.tables import latex
from analysis.report.welfare import named_differences
from analysis.sensitivity import gaps, ranked_keys
from analysis.standings import standings
from analysis.study import Analysis
from analysis.text import visible
from market.support.words import counted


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
