"""The options that several commands share."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Argument, Option

ScenarioName = Annotated[
    str, Argument(metavar="SCENARIO", help="A built-in name (see `emptor list`) or a TOML file.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key, such as rounds=20.")
]
Jobs = Annotated[
    int | None, Option(metavar="N", help="Processes to use. By default, one for each core.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def option(kind: type, shown: str, help: str, default: Any = None) -> tuple[Any, Any]:
    """An option for `with_options`. `shown` stands for its value, or has a switch's names."""
    names, metavar = ([shown], None) if kind is bool else ([], shown)
    return Annotated[kind | None, Option(*names, metavar=metavar, help=help)], default


RUNNING = {
    "jobs": (Jobs, None),
    "scheduler": option(str, "ADDRESS", "Run on this Dask scheduler's workers."),
    "fresh": option(bool, "--fresh", "Reuse nothing. Earlier results are kept.", False),
    "resume": option(bool, "--resume", "Reuse what your own code has already played.", False),
}


def overrides(assignments: list[str] | None) -> dict[str, Any]:
    """The keys and values of `--set`."""
    from scenarios.overrides import parse

    return parse(assignments or [])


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
