"""The named attacks of the trust literature, each a preset of `Attacker`.

The names follow Dellarocas (EC 2000) and Zhang, Jiang, Zhang and Ng (IFIPTM 2012).
"""

from dataclasses import fields, make_dataclass
from typing import Any

from agents.attacker import Attacker


def _preset(name: str, summary: str, defaults: dict[str, Any]) -> type[Attacker]:
    """A subclass of `Attacker` whose settings have other defaults."""
    types = {field.name: field.type for field in fields(Attacker)}
    settings = [(key, types[key], value) for key, value in defaults.items()]
    namespace = {"__doc__": summary, "__module__": __name__}
    return make_dataclass(name, settings, bases=(Attacker,), namespace=namespace)


_PRAISES = {"praise_good": 1.0, "praise_bad": 1.0}
_SLANDERS = {"slander_good": 1.0, "slander_bad": 1.0}
# An open attacker lies about advisors too, and honest ones know it for a liar.
_OPEN = {"references": "deceptive", "seen_as": "deceptive"}
_INVERTS = _OPEN | {"invert_good": 1.0, "invert_bad": 1.0}
_QUIET = "About advisors it is honest, and they vouch for it."

QuietStuffing = _preset("QuietStuffing", f"Praises every seller. {_QUIET}", _PRAISES)
QuietBadMouthing = _preset("QuietBadMouthing", f"Runs down every seller. {_QUIET}", _SLANDERS)
Shill = _preset(
    "Shill",
    "Is honest, but praises one bad seller in three.",
    {"praise_bad": 1.0, "targets": 1 / 3},
)
BallotStuffing = _preset("BallotStuffing", "Praises every seller.", _OPEN | _PRAISES)
BadMouthing = _preset("BadMouthing", "Runs down every seller.", _OPEN | _SLANDERS)
OnOff = _preset(
    "OnOff", "Is honest and lies by turns.", _INVERTS | {"camouflage": 0.14, "rests_for": 8}
)
Sometimes = _preset("Sometimes", "Lies in some rounds, by chance.", _INVERTS | {"activity": 0.4})
Camouflage = _preset(
    "Camouflage", "Is honest at first, and then lies.", _INVERTS | {"camouflage": 0.2}
)
Whitewashing = _preset(
    "Whitewashing", "Lies, under a new name each round.", _INVERTS | {"rename_after": 1}
)
Sybil = _preset(
    "Sybil",
    "Lies, vouches for its own gang, and runs down every other advisor.",
    _INVERTS | {"references": "gang"},
)
Betrayal = _preset(
    "Betrayal",
    "Is honest with each buyer until that buyer relies on it, and then lies.",
    _INVERTS | {"reliance": 2},
)
