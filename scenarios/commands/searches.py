"""`emptor tune` and `emptor attack`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import scenarios
from analysis.text import money_text, visible
from market.support.errors import InputError
from scenarios.commands import options
from scenarios.commands.options import RUNNING, option, with_options
from scenarios.commands.printing import print_table, print_wrapped

if TYPE_CHECKING:
    from scenarios.search.attacking import Attacked, Attacks
    from scenarios.search.tuning import Tuned

_LABELS = "Buyers of the scenario, or strategies to add, such as blade."
Labels = Annotated[list[str], Argument(metavar="LABEL...", help=_LABELS)]
_OUT = "The scenario to write. By default, SCENARIO-tuned.toml or SCENARIO-attacks.toml."
Out = Annotated[Path | None, Option(metavar="FILE", help=_OUT)]
_TRIALS = int, "N", "Candidates to try for each label."
_RUNS = option(int, "N", "Replications of a trial. Promising ones get up to 9 times N.", 8)
_ONLY = option(bool, "--only", "Search only the settings that --range names.", False)
_COUNT = option(int, "N", "How many to add. By default, 30% of the advisors in all.")


@with_options({"only": _ONLY, "trials": option(*_TRIALS, 100), "runs": _RUNS, **RUNNING})
def tune(
    scenario: options.ScenarioName,
    labels: Labels,
    ranges: Annotated[
        list[str] | None,
        Option("--range", metavar="KEY=LOW:HIGH", help="Where to search, such as memory=0.8:1."),
    ] = None,
    aim: Annotated[
        str, Option(metavar="mean|worst", help="The mean over the markets, or the worst one.")
    ] = "mean",
    assignments: options.Assignments = None,
    out: Out = None,
    as_json: options.Json = False,
    **search: Any,
) -> None:
    """Search each label's settings with the same budget, and write the tuned scenario.

    The label `platform` searches the operator's levers, for the utility of all buyers.
    The same command resumes a search that was cut short. With code of your own, add --resume.
    """
    from scenarios.search.tuning import AIMS

    out = out or Path(f"{Path(scenario).stem}-tuned.toml")
    spans, overrides = dict(map(_range, ranges or [])), options.overrides(assignments)
    found = scenarios.tune(scenario, labels, overrides, ranges=spans, aim=aim, out=out, **search)
    if as_json:
        print(json.dumps([asdict(each) for each in found.labels], indent=2))
    else:
        _show_tuning(found.labels, AIMS[aim.strip().lower()])
    echo(f"\nScenario: {out}", err=as_json)


@with_options({"attackers": _COUNT, "trials": option(*_TRIALS, 150), "runs": _RUNS, **RUNNING})
def attack(
    scenario: options.ScenarioName,
    labels: Labels,
    assignments: options.Assignments = None,
    out: Out = None,
    as_json: options.Json = False,
    **search: Any,
) -> None:
    """Search for the attack that hurts each label most, and write it as a scenario.

    The label `platform` searches for the most profitable conduct of added sellers instead.
    The same command resumes a search that was cut short. With code of your own, add --resume.
    """
    out = out or Path(f"{Path(scenario).stem}-attacks.toml")
    found = scenarios.attack(scenario, labels, options.overrides(assignments), out=out, **search)
    if as_json:
        print(json.dumps([asdict(each) for each in found.labels], indent=2))
    elif found.on_platform:
        _show_fraud(*found.labels)
    else:
        _show_attacks(found)
    echo(f"\nScenario: {found.files[0]}", err=as_json)
    if beside := found.files[1:]:
        echo(f"Beside it: {', '.join(path.name for path in beside)}", err=as_json)


def _range(text: str) -> tuple[str, tuple[float, float]]:
    key, _, ends = text.partition("=")
    try:
        low, high = map(float, ends.split(":"))
    except ValueError:
        raise InputError(f"--range {text}: write KEY=LOW:HIGH, such as memory=0.8:1") from None
    return key.strip(), (low, high)


def _show_tuning(labels: "list[Tuned]", aim: str) -> None:
    show = _money(labels, more=1)
    rows = [[each.label, *_change(each, show)] for each in labels]
    title = f"{aim.capitalize()}, on seeds that the search never saw"
    print_table(title, ["label", "before", "after", "gain", "95% interval"], rows)
    print()
    for each in labels:
        verdict = "" if each.changed else " nothing beat its present settings"
        print(f"{visible(each.label)}:{verdict}")
        for name in each.changed:
            print(f"  {name} = {json.dumps(each.settings[name])}")
    if not all(each.changed for each in labels):
        print("More --trials search further, and more --runs tell smaller gains apart.")


def _show_fraud(best: "Attacked") -> None:
    show = _money([best])
    row = [*_change(best, show), best.named, show(best.after_named - best.before)]
    header = ["honest", "best found", "gain", "95% interval", "best named conduct", "its gain"]
    title = "Profit per added seller and round, on seeds that the search never saw"
    print_table(title, header, [row], names=0)
    print_wrapped(f"\nThe best conduct found for the added sellers: {best.description}")
    if best.after <= best.before:
        print("So the search found no fraud that pays better than honest selling.")


def _show_attacks(found: "Attacks") -> None:
    show = _money(found.labels)
    rows = [
        [each.label, *_change(each, show, -1), each.named, show(each.before - each.after_named)]
        for each in found.labels
    ]
    header = ["buyer", "before", "after", "harm", "95% interval", "worst named attack", "its harm"]
    print_table("Utility per task, on seeds that the search never saw", header, rows)
    if len(labels := [each.label for each in found.labels]) > 1:
        utility = found.table.set_index(["label", "attack_on"]).expected_utility
        rows = [[label, *(show(utility[label, on]) for on in labels)] for label in labels]
        header = ["buyer", *(f"against {label}" for label in labels)]
        print_table("Each buyer's utility under each attack found", header, rows)
        if any(utility[label].min() < utility[label, label] for label in labels):
            print("On these seeds, a buyer does worse under another's attack than under its own.")
            print("The search could not tell them apart; more --runs would help.")
    for each in found.labels:
        harmful = each.after < each.before
        verdict = each.description if harmful else "the search found no attack that does harm."
        print_wrapped(f"\nAgainst {visible(each.label)}: {verdict}")


def _money(found: "Sequence[Tuned | Attacked]", more: int = 0) -> Callable[[float], str]:
    """What writes an amount with the digits that suit these results, or `more`."""
    size = max(max(abs(each.before), abs(each.after)) for each in found)
    return partial(money_text, size=size, more=more)


def _change(found: "Tuned | Attacked", show: Callable[[float], str], sign: int = 1) -> list[str]:
    """Before, after, the gain and its interval. With a `sign` of −1 it is the loss."""
    amounts = found.before, found.after, sign * (found.after - found.before)
    differs = found.low or found.high
    return [*map(show, amounts), f"{show(found.low)} to {show(found.high)}" if differs else "–"]
