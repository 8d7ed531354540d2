"""The options that several commands share."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

ScenarioName = Annotated[
    str,
    typer.Argument(metavar="SCENARIO", help="A built-in name (see `emptor list`) or a TOML file."),
]
Labels = Annotated[
    list[str],
    typer.Argument(
        metavar="LABEL...", help="Buyers of the scenario, or strategies to add, such as blade."
    ),
]
Trials = Annotated[int, typer.Option(metavar="N", help="Candidates to try for each label.")]
Runs = Annotated[
    int,
    typer.Option(metavar="N", help="Replications of a trial. Promising ones get up to 9 times N."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as rounds=20."),
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Processes to use. By default, one for each core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Reuse nothing. Earlier results are kept.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Reuse what your own code has already played.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

RUNNING = {
    "jobs": (Jobs, None),
    "scheduler": (Scheduler, None),
    "fresh": (Fresh, False),
    "resume": (Resume, False),
}


def with_options(options: Mapping[str, tuple[Any, Any]]) -> Callable[[Any], Any]:
    """Give a command these options, each with its type and default, as its `**` parameter."""

    def add(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        shared = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
            for name, (kind, default) in options.items()
        ]
        command.__signature__ = Signature([*own, *shared])
        return command

    return add
