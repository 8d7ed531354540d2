"""From a name, a file or a dictionary to a checked scenario, or to one clear message."""

import re
import secrets
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agents.settings import fold
from market.support.errors import InputError
from scenarios.catalogue import builtin_file
from scenarios.gathering import gather
from scenarios.overrides import assign, label_of, within
from scenarios.schema.base import BadKey, UnknownKey, stated
from scenarios.schema.recorded import with_full_paths
from scenarios.schema.scenario import USERS_OF_TABLES, Scenario
from scenarios.schema.traders import OF_STANDARD_TYPES, Advisors, Sellers, Traders
from scenarios.stored import drop_written_defaults
from scenarios.user_code import plugins

Source = str | Path | Mapping[str, Any] | Scenario
MAX_FILE_BYTES = 10_000_000
# A description stays true when one of these keys is changed. After any other it gets the caveat.
_KEEP_DESCRIPTION = {"title", "seed", "replications", "rounds", "trace"}
_CAVEAT = " (Some settings have been changed, so this may no longer hold.)"
_TRADERS: dict[str, type[Traders]] = {"sellers": Sellers, "advisors": Advisors}


def load(source: Source, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Check a scenario: a built-in name, a TOML file, a dictionary of keys, or a `Scenario`.

    `overrides` sets dotted keys, as in `{"advisors.deceptive": 10, "buyers.sale.count": 5}`.
    A class or an instance may stand wherever the name of a strategy or a behaviour does.
    Anything wrong raises an `InputError` that names the file and the key.
    """
    origin, folders, carried = "", [Path()], plugins.Code()
    if isinstance(source, Scenario):
        if not overrides:
            return source
        data, carried = source.model_dump(exclude_unset=True), source.code
    elif isinstance(source, Mapping):
        data = dict(source)
    else:
        path = _locate(source)
        data, origin = _read(path), f"{source}: "
        if "title" not in map(fold, data):
            # A file's name need not be valid Unicode.
            data["title"] = path.stem.encode(errors="replace").decode()
        if Path(source).is_file():
            folders.insert(0, path.parent)
    code = carried.copy()
    try:
        data = with_full_paths(gather(data, folders, code), folders)
        changes = with_full_paths(gather(dict(overrides or {}), folders, code), folders)
        if not isinstance(source, Scenario):
            drop_written_defaults(data, code, folders[0], changes)
        elif not source.recorded and any(within(key, "recorded") for key in changes):
            # The crowd takes the place of the usual population, as in a sweep over logs.
            for name, traders in _TRADERS.items():
                if traders.usual.items() <= data[name].items():
                    data[name] = {k: v for k, v in data[name].items() if k not in traders.usual}
        _override(data, changes)
        _qualify_description(data, changes)
        # The points of a sweep share their code, which is then packed and digested once.
        return _check(data, carried if code == carried else code, source)
    except InputError as error:
        raise InputError(f"{origin}{error}") from None


def load_seeded(source: Source, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """As `load`, but a scenario that states no seed gets a fresh one."""
    scenario = load(source, overrides)
    if "seed" in scenario.model_fields_set:
        return scenario
    # A float holds 53 bits, so the seed stays exact in any table.
    return load(scenario, {"seed": secrets.randbits(53)})


def _override(data: dict[str, Any], changes: dict[str, Any]) -> None:
    """Set the changed keys in place, and settle how many plain sellers and advisors there are."""
    given = [key for key, value in (data | changes).items() if value is not None]
    recorded = any(within(key, "recorded") for key in given)
    _state_counts(data, recorded)
    if any(fold(key) == "advisors.types" and types for key, types in changes.items()):
        # The user's own types take the place of the standard ones.
        changes = {f"advisors.{key}": None for key in OF_STANDARD_TYPES} | changes
    lists = {fold(key) for key in data} & USERS_OF_TABLES.keys()
    # A whole table is set before the keys in it, which it would otherwise undo.
    for key, value in sorted(changes.items(), key=lambda item: item[0].count(".")):
        assign(data, key, [] if value is None and fold(key) in lists else value)
    _state_counts(data, recorded)


def _qualify_description(data: dict[str, Any], changes: Mapping[str, Any]) -> None:
    changed = set(map(fold, changes)) - _KEEP_DESCRIPTION
    text = stated(data, "description")
    if changed and "description" not in changed and text and isinstance(text, str):
        assign(data, "description", text.removesuffix(_CAVEAT) + _CAVEAT)


def _state_counts(data: dict[str, Any], recorded: bool) -> None:
    """Give a table the usual population if it says nothing of who is there, and no log does."""
    for name, traders in _TRADERS.items():
        key = next((key for key in data if fold(key) == name), name)
        table = data.setdefault(key, {})
        if isinstance(table, dict) and not recorded:
            names_some = {*traders.usual, "groups", "types"} & set(map(fold, table))
            data[key] = table if names_some else {**traders.usual, **table}


def _locate(source: str | Path) -> Path:
    path = Path(source)
    if path.is_file():
        return path
    meant = [near for near in (Path(f"{path}.toml"), path / "scenario.toml") if near.is_file()]
    hint = f"; did you mean {meant[0]}?" if meant else ""
    if not path.suffix and len(path.parts) <= 1:
        try:
            return builtin_file(str(source))
        except InputError:
            if not meant:
                raise
    what = "is a folder, not a scenario file" if path.is_dir() else "does not exist"
    raise InputError(f"{path} {what}{hint}")


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes for a scenario")
    text = plugins.read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        raise InputError(f"{path} is not valid TOML. {error}: {line.strip()[:100]}") from None


def _check(data: dict[str, Any], code: plugins.Code, source: Source) -> Scenario:
    with _errors_in_words("", data):
        scenario = Scenario.model_validate(data)
    scenario.carry(code)
    for key, entry in scenario.role_entries():
        with _errors_in_words(key, entry.model_extra):
            _try_out(scenario.factory(entry), entry.role_name)
    with _errors_in_words("", data):
        scenario.read_crowd(source)
        scenario.require_within_limits()
        scenario.try_bank(scenario.factory)
        # A sweep is checked at each of its points instead.
        if not scenario.sweep:
            scenario.require_effect()
    return scenario


def _try_out(factory: Callable[[], Any], name: str) -> None:
    try:
        factory()
    except ValueError:
        # This is the class's own complaint about its settings.
        raise
    except Exception as error:
        cause = plugins.in_words(error)
        raise ValueError(f"{name} cannot be made from its settings: {cause}") from None


@contextmanager
def _errors_in_words(table: str, data: Any) -> Iterator[None]:
    """Turn the first complaint about `data` into "dotted.key: what is wrong"."""
    try:
        yield
    except ValueError as error:
        keys, cause, message = [table], error, str(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            keys += _keys(first["loc"], data, missing=first["type"] == "missing")
            cause = first.get("ctx", {}).get("error", error)
            message = str(cause) if cause is not error else _reworded(first)
        if isinstance(cause, UnknownKey) and (home := _home_of(cause.key)):
            message = f"unknown key here; {home}"
        if isinstance(cause, BadKey):
            keys.append(cause.key)
        key = ".".join(filter(None, keys))
        raise InputError(f"{key}: {message}" if key else message) from None


def _keys(location: tuple[int | str, ...], data: Any, *, missing: bool) -> Iterator[str]:
    """Pydantic's location in the user's own words: labels for positions, and nothing of its own."""
    for step in location:
        if isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
            if isinstance(data, dict):
                yield label_of(data) or f"#{step + 1}"
        elif isinstance(data, dict):
            key = next((key for key in data if fold(str(key)) == fold(str(step))), None)
            if key is not None or missing:
                data = data.get(key)
                yield str(step)


def _reworded(error: Any) -> str:
    expected = {
        "missing": "this key is required",
        "model_type": "expected a table of keys",
        "tuple_type": "expected a list (a list of tables is written with [[double brackets]])",
    }
    if error["type"] == "tuple_type" and not isinstance(error["input"], dict):
        return f"expected a list in square brackets, not {error['input']!r}"
    if error["type"] in expected:
        return expected[error["type"]]
    message = error["msg"].replace("Input should", "should").replace("Tuple", "list")
    message = re.sub(r", (unable to parse|got a number).*| after validation", "", message)
    given = "" if isinstance(error["input"], list | dict) else f", not {error['input']!r}"
    return message[0].lower() + message[1:] + given


def _home_of(key: str) -> str | None:
    """Where a key belongs, if it is a valid one that has strayed into another table."""
    if fold(key) in Scenario.model_fields:
        return "it belongs at the top of the file, above every [table]"
    for name, field in Scenario.model_fields.items():
        if fold(key) in getattr(field.annotation, "model_fields", ()):
            return f"did you mean '{name}.{fold(key)}'?"
    return None
