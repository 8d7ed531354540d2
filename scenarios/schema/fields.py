"""A dataclass's fields as the settings in a scenario file."""

import dataclasses
import operator
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial, reduce
from inspect import get_annotations
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import tomli_w
from numpy.typing import ArrayLike, NDArray
from pydantic import ConfigDict, PlainSerializer, PlainValidator, create_model

from scenarios.schema.base import BadKey, Section


class Settings(Section):
    """A field may be of any type. One that no file can hold keeps its default."""

    model_config = ConfigDict(arbitrary_types_allowed=True, protected_namespaces=())


@cache
def settings_schema(role: type) -> type[Section]:
    """A dataclass's public fields as a table of a scenario."""
    fields = dataclasses.fields(role) if dataclasses.is_dataclass(role) else ()
    settings = [field for field in fields if field.init and not field.name.startswith("_")]
    for field in settings:
        _require_field(role, field.name)
    try:
        hints = get_type_hints(role, include_extras=True) if settings else {}
        defaults = {field.name: _default(field) for field in settings}
        table: dict[str, Any] = {k: (_readable(hints[k], v), v) for k, v in defaults.items()}
        return create_model(f"{role.__name__}Settings", __base__=Settings, **table)
    except Exception as error:
        raise ValueError(
            f"in the settings of {role.__name__}, {str(error).splitlines()[0]}. "
            "A field that is no setting takes field(init=False)"
        ) from None


@cache
def written_defaults(role: type) -> dict[str, Any]:
    """The defaults that a file would give back unchanged. The others are left to the class."""
    schema, table = settings_schema(role), {}
    for name, field in schema.model_fields.items():
        if not field.is_required() and field.default is not None:
            with suppress(ValueError):
                value, copy = written(schema, name, field.default), schema.model_construct()
                schema.__pydantic_validator__.validate_assignment(copy, name, value)
                read, default = getattr(copy, name), field.default
                if read == default if isinstance(default, int) else repr(read) == repr(default):
                    table[name] = value
    return table


def written(schema: type[Section], name: str, value: Any) -> Any:
    """A setting as a file holds it."""
    try:
        settings = schema.model_construct(**{name: value})
        table = settings.model_dump(mode="json", include={name}, warnings=False)
        plain = tomllib.loads(tomli_w.dumps(table))[name]
    except (TypeError, ValueError):
        raise BadKey(name, f"a scenario file cannot hold {value!r:.60}") from None
    return sorted(plain, key=repr) if isinstance(value, set | frozenset) else plain


def _readable(hint: Any, default: Any) -> Any:
    """A type in which each NumPy type is read from, and written as, a list or a number."""
    origin, inner = get_origin(hint), get_args(hint)
    if (origin or hint) in (np.ndarray, NDArray) or hint == ArrayLike:
        stated = [*get_args(inner[-1]), inner[-1]][0] if inner else None
        dtype = stated if stated in np.sctypeDict.values() else getattr(default, "dtype", None)
        return Annotated[Any, PlainValidator(partial(_array, dtype)), _AS_LIST]
    if isinstance(hint, type) and issubclass(hint, np.number | np.bool_):
        return Annotated[Any, PlainValidator(lambda given: hint(_array(hint, given))), _AS_LIST]
    if origin is Annotated:
        return Annotated[_readable(inner[0], default), *inner[1:]]
    if origin in (Union, UnionType):
        return reduce(operator.or_, (_readable(each, default) for each in inner))
    # An `Iterable` is read as a list, since an iterator would be used up.
    if origin in (list, tuple, dict, Iterable) and inner:
        return (list if origin is Iterable else origin)[tuple(_readable(i, None) for i in inner)]
    return hint


_AS_LIST = PlainSerializer(lambda array: np.asarray(array).tolist())


def _array(dtype: Any, given: Any) -> Any:
    with suppress(ValueError):
        array = np.array(given)
        if array.dtype.kind in "biuf" and not np.isnan(array).any():
            fits = dtype is not None and np.can_cast(array.dtype, dtype, "same_kind")
            return array.astype(dtype) if fits else array
    raise ValueError(f"expected numbers, in rows of equal length, not {given!r:.60}")


def _require_field(role: type, name: str) -> None:
    """Refuse a new default that dataclasses would silently pass over for the inherited one."""
    for owner in role.__mro__:
        if "__dataclass_fields__" in vars(owner) and name in get_annotations(owner):
            return
        if name in vars(owner):
            raise ValueError(
                f"{owner.__name__}.{name} would be ignored; "
                f"put @dataclass above the class, and give '{name}' a type, as in `{name}: float`"
            )


def _default(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return ... if field.default is dataclasses.MISSING else field.default
