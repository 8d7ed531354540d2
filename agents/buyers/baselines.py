"""The registry's trust models as buyers: `Travos` gives `TravosBuyer`, and so on.

Each joins its model to the rule of `TrustBuyer`, and has the settings of both.
"""

from dataclasses import dataclass, fields, make_dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Self, get_type_hints

from agents.buyers.trusting import TrustBuyer
from agents.registry import TRUST_MODELS
from agents.settings import one_of, pick
from agents.trust import TrustModel


def _model_defaults(model: type[TrustModel]) -> dict[str, Any]:
    """The settings that a model adds to those of every model."""
    shared = {field.name for field in fields(TrustModel)}
    return {field.name: field.default for field in fields(model) if field.name not in shared}


@dataclass
class Baseline(TrustBuyer):
    """A `TrustBuyer` whose settings come from a preset, where they are not given."""

    preset: Annotated[str, one_of("tuned", "published")] = "tuned"

    model_class: ClassVar[type[TrustModel]]

    @classmethod
    def with_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The given settings, and those in which their preset differs from the defaults."""
        if pick("preset", given.get("preset", cls.preset), ["tuned", "published"]) == "tuned":
            return given
        return _model_defaults(cls.model_class) | dict(cls.model_class.published) | given

    def __new__(cls, *values: Any, **given: Any) -> Self:
        buyer = super().__new__(cls)
        given |= zip((field.name for field in fields(cls)), values, strict=False)
        vars(buyer)["_given"] = cls.with_preset(given)
        return buyer

    def __post_init__(self) -> None:
        vars(self).update(vars(self).pop("_given"))

    def trust_model(self) -> TrustModel:
        names = _model_defaults(self.model_class)
        return self.model_class(**{name: getattr(self, name) for name in names})


@cache
def buyer_of(model: type[TrustModel]) -> type[Baseline]:
    """The buyer that goes by this model, with the model's tuned values as its defaults."""
    own, hints = _model_defaults(model), get_type_hints(model, include_extras=True)
    types = get_type_hints(TrustBuyer, include_extras=True) | {name: hints[name] for name in own}
    types |= {name: Annotated[types[name], search] for name, search in model.ranges.items()}
    rule = {field.name: field.default for field in fields(TrustBuyer)}
    return make_dataclass(
        f"{model.__name__}Buyer",
        [(name, types[name], value) for name, value in (rule | own | dict(model.tuned)).items()],
        bases=(Baseline,),
        namespace={"model_class": model, "__doc__": model.__doc__, "__module__": __name__},
    )


def __getattr__(name: str) -> type[Baseline]:
    for model in TRUST_MODELS.values():
        if f"{model}Buyer".endswith(f":{name}"):
            return buyer_of(resolve_name(model))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
