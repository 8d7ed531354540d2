"""`emptor attack`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenarios.commands import options

if TYPE_CHECKING:
    from scenarios.search.attacking import Attacks

Count = Annotated[
    int | None,
    typer.Option(metavar="N", help="How many to add. By default, 30% of the advisors in all."),
]
_SEARCH = {"attackers": (Count, None), "trials": (options.Trials, 150), "runs": (options.Runs, 8)}


@options.with_options(_SEARCH | options.RUNNING)
def command(
    scenario: options.ScenarioName,
    labels: options.Labels,
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the scenario. By default, SCENARIO-attacks.toml."),
    ] = None,
    as_json: options.Json = False,
    **search: Any,
) -> None:
    """Search for the attack that hurts each label most, and write it as a scenario.

    The label `platform` searches for the most profitable conduct of added sellers instead.
    The same command resumes a search that was cut short. With code of your own, add --resume.
    """
    from scenarios.overrides import parse
    from scenarios.search.attacking import attack

    out = out or Path(f"{Path(scenario).stem}-attacks.toml")
    found = attack(scenario, labels, parse(assignments or []), out=out, **search)
    if as_json:
        print(json.dumps([asdict(each) for each in found.labels], indent=2))
    else:
        _show(found)
    typer.echo(f"\nScenario: {found.files[0]}", err=as_json)
    if beside := found.files[1:]:
        typer.echo(f"Beside it: {', '.join(path.name for path in beside)}", err=as_json)


def _show(found: "Attacks") -> None:
    from rich.console import Console

    from analysis.report.tables import TextTable, printable
    from analysis.text import money_text

    console = Console(highlight=False)
    size = max(max(abs(each.before), abs(each.after)) for each in found.labels)
    show = partial(money_text, size=size)
    # Fraudsters are out for their own gain, and attackers for the buyer's loss.
    sign = 1 if found.on_platform else -1
    rows = [
        [
            each.label,
            *map(show, (each.before, each.after, sign * (each.after - each.before))),
            f"{show(each.low)} to {show(each.high)}",
            each.named,
            show(sign * (each.after_named - each.before)),
        ]
        for each in found.labels
    ]
    if found.on_platform:
        (best,) = found.labels
        header = ["honest", "best found", "gain", "95% interval", "best named conduct", "its gain"]
        title = "Profit per added seller and round, on seeds that the search never saw"
        console.print(TextTable(title, header, [rows[0][1:]], 0).for_terminal(), "")
        console.print(
            printable(f"The best conduct found for the added sellers: {best.description}")
        )
        if best.after <= best.before:
            console.print("So the search found no fraud that pays better than honest selling.")
        return
    header = ["buyer", "before", "after", "harm", "95% interval", "worst named attack", "its harm"]
    title = "Utility per task, on seeds that the search never saw"
    console.print(TextTable(title, header, rows).for_terminal())
    if len(labels := [each.label for each in found.labels]) > 1:
        utility = found.table.set_index(["label", "attack_on"]).expected_utility
        rows = [[label, *(show(utility[label, on]) for on in labels)] for label in labels]
        title = "Each buyer's utility under each attack found"
        header = ["buyer", *(f"against {label}" for label in labels)]
        console.print(TextTable(title, header, rows).for_terminal())
        if any(utility[label].min() < utility[label, label] for label in labels):
            console.print(
                "On these seeds, a buyer does worse under another's attack than under its own. "
                "The search could not tell them apart; more --runs would help."
            )
    for each in found.labels:
        console.print()
        harmful = each.after < each.before
        verdict = each.description if harmful else "the search found no attack that does harm."
        console.print(printable(f"Against {each.label}: {verdict}"))
