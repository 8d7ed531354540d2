"""Entries that name a strategy or a behaviour, and carry its settings."""

import dataclasses
from collections.abc import Mapping, Sequence
from copy import deepcopy
from inspect import isabstract
from typing import Any, ClassVar

from pydantic import ConfigDict, model_validator
from pydantic_core import PydanticUndefined

from agents.settings import fold, pick
from scenarios.schema.base import BadKey, Section, UnknownKey
from scenarios.schema.fields import settings_schema, written, written_defaults
from scenarios.user_code import plugins


@dataclasses.dataclass(frozen=True, slots=True)
class Factory:
    """A class with its checked settings. A call makes an instance that shares no state."""

    role: Any
    given: dict[str, Any]  # the settings that the scenario states, by name
    mutable: bool  # whether an instance could change one of them in place
    instance: Any = None  # one to copy, where settings do not say all about it

    def __call__(self) -> Any:
        given = deepcopy(self.given) if self.mutable else self.given
        if self.instance is None:
            return self.role(**given)
        copy = deepcopy(self.instance)
        for name, value in given.items():
            object.__setattr__(copy, name, value)  # its class may be frozen
        return copy

    def defaults(self) -> dict[str, Any]:
        """What each setting would be if it were left out, under the stated preset."""
        defaults = written_defaults(self.role)
        if not hasattr(self.role, "with_preset") or "preset" not in self.given:
            return defaults
        preset = self.role.with_preset({"preset": self.given["preset"]})
        return defaults | preset | {"preset": defaults["preset"]}

    def table(self) -> dict[str, Any]:
        """The settings as a file holds them, with the defaults written out."""
        schema = settings_schema(self.role)
        given = {k: written(schema, k, v) for k, v in self.given.items() if v is not None}
        defaults = written_defaults(self.role) if self.instance is None else {}
        table = {key: value for key, value in defaults.items() if key not in self.given} | given
        return {key: table[key] for key in schema.model_fields if key in table}


class RoleEntry(Section):
    """A table whose other keys are the settings of the class that it names."""

    model_config = ConfigDict(extra="allow")

    role_key: ClassVar[str]  # the key that names the class
    role_base: ClassVar[type]
    registry: ClassVar[Mapping[str, str]]
    idle_settings: ClassVar[Mapping[str, Sequence[str]]] = {}
    """By a role's name: settings that do nothing in this place, and may have only their default."""

    @model_validator(mode="before")
    @classmethod
    def _name_the_role(cls, given: Any) -> Any:
        """Let a bare name stand for a table, and spell the name as the registry does."""
        if isinstance(given, str):
            given = {cls.role_key: given}
        if not isinstance(given, dict):
            return given
        key = next((key for key in given if fold(key) == cls.role_key), cls.role_key)
        name = given.get(key, cls.model_fields[cls.role_key].default)
        if name is PydanticUndefined:
            return given
        if not plugins.is_reference(name):
            try:
                name = pick(cls.role_key, str(name), cls.registry)
            except ValueError as error:
                hint = 'Your own is named as "file.py:Class" or "package.module:Class".'
                sentence = str(error) if str(error).endswith("?") else f"{error}."
                raise BadKey(cls.role_key, f"{sentence} {hint}") from None
        labelled = "label" not in cls.model_fields or any(fold(key) == "label" for key in given)
        return ({} if labelled else {"label": name.rpartition(":")[2]}) | given | {key: name}

    @property
    def role_name(self) -> str:
        return getattr(self, self.role_key)

    def _find(self, code: plugins.Code) -> tuple[type, Any]:
        """The class that this entry names, and the instance if it names one."""
        try:
            found = code.find(self.registry.get(self.role_name, self.role_name))
        except ValueError as error:
            raise BadKey(self.role_key, str(error)) from None
        if isinstance(found, self.role_base):
            return type(found), found
        if not (isinstance(found, type) and issubclass(found, self.role_base)):
            home = self.role_base.__module__.removesuffix(".roles")
            message = f"{self.role_name} is not a subclass of {home}.{self.role_base.__name__}"
            if hasattr(found, "trust"):
                message += "; name the TrustBuyer whose trust_model() returns it"
            raise BadKey(self.role_key, message)
        if isabstract(found):
            missing = ", ".join(sorted(found.__abstractmethods__))  # type: ignore[attr-defined]
            raise BadKey(self.role_key, f"{self.role_name} lacks the method {missing}")
        return found, None

    def factory(self, code: plugins.Code, names: Mapping[str, Sequence[str]]) -> Factory:
        """Check the settings. `names` are the scenario's advisor types and seller groups."""
        role, instance = self._find(code)
        schema = settings_schema(role)
        for key in type(self).model_fields.keys() & schema.model_fields.keys():
            raise BadKey(
                self.role_key, f"rename the setting '{key}' of {self.role_name}: that key is taken"
            )
        given, idle = self.model_extra or {}, self.idle_settings.get(self.role_name, ())
        for key in given:
            if fold(key) not in map(fold, schema.model_fields):
                useful = [name for name in schema.model_fields if name not in idle]
                raise UnknownKey(key, [*useful, *type(self).model_fields])
        if instance is None or given:
            given = _checked(schema, given, instance, names)
            if hasattr(role, "with_preset"):
                given = role.with_preset(given)
        for key in idle:
            if key in given and given[key] != getattr(role, key):
                raise BadKey(key, f"it does not bear on {self.role_name} here; remove it")
        mutable = not all(isinstance(value, str | int | float) for value in given.values())
        factory = Factory(role, given, mutable, instance)
        if mutable:
            # This refuses a value that could not be saved with the results.
            factory.table()
        return factory


def _checked(
    schema: type[Section], given: dict[str, Any], instance: Any, names: Any
) -> dict[str, Any]:
    """The given settings, once checked. An instance supplies the required ones that are not."""
    if hasattr(instance, "__post_init__"):
        raise BadKey(next(iter(given)), "this instance is already made; give it the value itself")
    stated = set(map(fold, given))
    for key, field in schema.model_fields.items():
        if instance is not None and field.is_required() and fold(key) not in stated:
            given = given | {key: getattr(instance, key)}
    checked = schema.model_validate(given, context=names)
    return {key: value for key, value in checked if fold(key) in stated}
