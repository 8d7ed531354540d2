"""What a run or a search shows as it works."""

from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TextColumn

from analysis.text import visible


class Display(Progress):
    """Lines of text and, in a terminal or a notebook, a progress bar with these further columns."""

    def __init__(self, *columns: ProgressColumn, quiet: bool, stderr: bool = False) -> None:
        console = Console(stderr=stderr, quiet=quiet, highlight=False, markup=False, emoji=False)
        hidden = quiet or not (console.is_terminal or console.is_jupyter)
        columns = TextColumn("{task.description:<19}", markup=False), BarColumn(), *columns
        super().__init__(
            *columns, console=console, transient=True, refresh_per_second=4, disable=hidden
        )
        self._bar = self.add_task("Starting", runs=0)

    def tell(self, line: str, style: str = "") -> None:
        """Print a line above the bar."""
        self.console.print(visible(line), style=style, soft_wrap=True)

    def show(self, **state: Any) -> None:
        """Change the bar, with the keywords of `Progress.update`."""
        self.update(self._bar, **state)

    def count(self, runs: int) -> None:
        """Add to the field `runs`, for a bar that measures something else."""
        self.show(runs=self.tasks[0].fields["runs"] + runs)
