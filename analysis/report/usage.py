"""What the language models of a study used, and how often they broke the rules."""

import pandas as pd

from analysis.results.record import counted
from analysis.text import visible


def usage(replies: pd.DataFrame) -> list[str]:
    """A line for each label in the table `replies`."""
    lines = []
    for label, rows in replies.groupby("label", sort=False) if len(replies) else ():
        illegal = rows[rows.action == "illegal"]
        twice = illegal.filter(["point", "replication", "round", "buyer", "tick"]).duplicated()
        lines.append(
            f"{visible(label)}: {counted(len(rows), 'call')} answered, with "
            f"{rows.prompt_tokens.sum():,} prompt tokens and {rows.completion_tokens.sum():,} "
            f"completion tokens. Illegal replies: {len(illegal):,}."
            + f" Tasks declined after two of them: {twice.sum():,}."
            * bool(len(illegal))
        )
    return lines
