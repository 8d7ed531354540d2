"""`emptor tune`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from market.support.errors import InputError
from scenarios.commands import options

if TYPE_CHECKING:
    from scenarios.search.tuning import Tuned

Only = Annotated[bool, typer.Option("--only", help="Search only the settings that --range names.")]
_SEARCH = {"only": (Only, False), "trials": (options.Trials, 100), "runs": (options.Runs, 8)}


@options.with_options(_SEARCH | options.RUNNING)
def command(
    scenario: options.ScenarioName,
    labels: options.Labels,
    ranges: Annotated[
        list[str] | None,
        typer.Option(
            "--range", metavar="KEY=LOW:HIGH", help="Where to search, such as memory=0.8:1."
        ),
    ] = None,
    aim: Annotated[
        str, typer.Option(metavar="mean|worst", help="The mean over the markets, or the worst one.")
    ] = "mean",
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the scenario. By default, SCENARIO-tuned.toml."),
    ] = None,
    as_json: options.Json = False,
    **search: Any,
) -> None:
    """Search each label's settings with the same budget, and write the tuned scenario.

    The label `platform` searches the operator's levers, for the utility of all buyers.
    The same command resumes a search that was cut short. With code of your own, add --resume.
    """
    from scenarios.overrides import parse
    from scenarios.search.tuning import AIMS, tune

    out = out or Path(f"{Path(scenario).stem}-tuned.toml")
    spans, overrides = dict(map(_range, ranges or [])), parse(assignments or [])
    found = tune(scenario, labels, overrides, ranges=spans, aim=aim, out=out, **search)
    if as_json:
        print(json.dumps([asdict(each) for each in found.labels], indent=2))
    else:
        _show(found.labels, AIMS[aim.strip().lower()])
    typer.echo(f"\nScenario: {out}", err=as_json)


def _range(text: str) -> tuple[str, tuple[float, float]]:
    key, _, ends = text.partition("=")
    try:
        low, high = map(float, ends.split(":"))
    except ValueError:
        raise InputError(f"--range {text}: write KEY=LOW:HIGH, such as memory=0.8:1") from None
    return key.strip(), (low, high)


def _show(labels: "list[Tuned]", aim: str) -> None:
    from rich.console import Console

    from analysis.report.tables import TextTable, printable
    from analysis.text import money_text

    size = max(max(abs(each.before), abs(each.after)) for each in labels)
    show = partial(money_text, size=size, more=1)
    rows = [
        [
            each.label,
            *map(show, (each.before, each.after, each.after - each.before)),
            f"{show(each.low)} to {show(each.high)}" if each.changed else "–",
        ]
        for each in labels
    ]
    title = f"{aim.capitalize()}, on seeds that the search never saw"
    console = Console(highlight=False)
    header = ["label", "before", "after", "gain", "95% interval"]
    console.print(TextTable(title, header, rows).for_terminal(), "")
    for each in labels:
        unchanged = "" if each.changed else " nothing beat its present settings"
        console.print(printable(f"{each.label}:{unchanged}"))
        for name in each.changed:
            console.print(printable(f"  {name} = {json.dumps(each.settings[name])}"))
    if not all(each.changed for each in labels):
        console.print("More --trials search further, and more --runs tell smaller gains apart.")
