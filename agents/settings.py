"""Types for agents' settings. A scenario's values are checked against them before any work."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from annotated_types import Ge, Gt, Interval, Len
from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from market.support.errors import unknown


def fold(name: str) -> str:
    """A name without the differences that people do not mean: case, and `-` for `_` or a space."""
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def pick(what: str, name: str, valid: Iterable[str]) -> str:
    """The valid name that `name` spells."""
    spellings = {fold(candidate): candidate for candidate in valid}
    if fold(name) not in spellings:
        raise ValueError(unknown(what, name, spellings.values()))
    return spellings[fold(name)]


def one_of(*choices: str) -> BeforeValidator:
    """Annotates a setting that takes one of a few words, in any letter case."""
    return BeforeValidator(lambda word: pick("choice", str(word), choices))


def _named_in_the_scenario(what: str) -> AfterValidator:
    def check(name: str, info: ValidationInfo) -> str:
        return pick(what, name, info.context[what]) if info.context else name

    return AfterValidator(check)


def _distinct_keys(table: Any) -> Any:
    names = Counter(fold(str(name)) for name in table) if isinstance(table, Mapping) else Counter()
    for name, times in names.items():
        if times > 1:
            raise ValueError(f"the name '{name}' is used twice")
    return table


def _sums_to_one(chances: tuple[float, ...]) -> tuple[float, ...]:
    total = sum(chances)
    # The margin leaves room for thirds typed as 0.33.
    if abs(total - 1) > 0.011:
        raise ValueError(f"the chances sum to {total:g}, not 1")
    return chances if abs(total - 1) < 1e-9 else tuple(chance / total for chance in chances)


DISTINCT_KEYS = BeforeValidator(_distinct_keys)
Probability = Annotated[float, Interval(ge=0, le=1)]
Distribution = Annotated[tuple[Probability, ...], AfterValidator(_sums_to_one)]
Count = Annotated[int, Ge(0)]
PositiveCount = Annotated[int, Ge(1)]
Amount = Annotated[float, Ge(0)]
PositiveAmount = Annotated[float, Gt(0)]
AdvisorType = Annotated[str, _named_in_the_scenario("advisor type")]
SellerGroupLabel = Annotated[str, _named_in_the_scenario("seller group")]
Label = Annotated[str, Len(1, 200)]
Name = Annotated[str, Len(1, 200), AfterValidator(lambda name: name.strip().lower())]
Payoff = Annotated[float, Interval(ge=-1e12, le=1e12)]
Shares = Annotated[dict[Name, Probability], DISTINCT_KEYS]
