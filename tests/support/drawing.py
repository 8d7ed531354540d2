"""Scenarios drawn from the schema, so that a new key, strategy or behaviour is drawn with no edit.

A draft is the dictionary that a scenario file would give. A path leads to one key in it, as
("buyers", 0, "memory") does. The form of a key is its JSON schema.
"""

import os
from copy import deepcopy
from functools import cache, reduce
from operator import getitem
from pkgutil import resolve_name

from market.support.errors import InputError
from scenarios import Scenario, load
from scenarios.runner.points import points_of
from scenarios.schema.base import Section
from scenarios.schema.fields import settings_schema
from scenarios.schema.roles import RoleEntry

LONG_SEARCH = os.environ.get("EMPTOR_SEARCH")
"""The seeds of a longer search than CI's, written FIRST:LAST."""

LOG, TRUTH = "ratings.csv", "truth.csv"
WORDS = ["sellers", "honest", "deceptive", "accept", "TRAVOS ε=0.2", "买家", "$_<b>%\\", LOG]
HUGE = 10**7  # a count that is past every limit on a market's size
LARGEST_RUN = 1000  # a whole number up to this is cheap enough to run


def sections(base=Section):
    for section in base.__subclasses__():
        if section.__module__.startswith("scenarios.schema."):
            yield section
            yield from sections(section)


SECTIONS = {section.__name__: section for section in sections()}


@cache
def forms_of(section):
    return section.model_json_schema()["properties"] if section.model_fields else {}


def section_of(form):
    return SECTIONS.get(form.get("$ref", "").rpartition("/")[2])


def options(form):
    """The forms that a key may take, leaving out null and tables that need a user's own class."""
    if alternatives := form.get("anyOf") or form.get("oneOf"):
        return [each for alternative in alternatives for each in options(alternative)]
    needs_own_class = getattr(section_of(form), "registry", None) == {}
    return [] if form.get("type") == "null" or needs_own_class else [form]


def tables_in(form):
    """The kinds of table that a key holds, or that it lists."""
    inner = [each for option in options(form) for each in options(option.get("items", option))]
    return list(filter(None, map(section_of, inner)))


def is_list(form):
    return options(form)[0].get("type") == "array"


def role_of(section, table):
    """The class that a table names, if it is of a kind that names one."""
    if issubclass(section, RoleEntry):
        name = table.get(section.role_key, section.model_fields[section.role_key].default)
        return resolve_name(section.registry[name])
    return None


def keys_of(table, section=Scenario, path=()):
    """The path, form and owning class of every key that the tables of a draft may have."""
    forms = {key: (form, section) for key, form in forms_of(section).items()}
    if role := role_of(section, table):
        del forms[section.role_key]
        forms |= {key: (form, role) for key, form in forms_of(settings_schema(role)).items()}
    for key, (form, owner) in forms.items():
        if key == "sweep":
            continue
        yield (*path, key), form, owner
        if (kinds := tables_in(form)) and key in table:
            inner = enumerate(table[key]) if is_list(form) else [(None, table[key])]
            for place, entry in inner:
                where = (*path, key) if place is None else (*path, key, place)
                yield from keys_of(entry, kinds[-1], where)


def numbers(form):
    """The ends of a key's range, values next to them, and ordinary ones."""
    whole = form["type"] == "integer"
    step, vast = (1, HUGE) if whole else (1e-9, 1e300)
    low = form.get("minimum", form.get("exclusiveMinimum", -vast) + step)
    high = form.get("maximum", form.get("exclusiveMaximum", vast) - step)
    usual = [2, 3, 7] if whole else [0, 0.05, 0.3, 0.6, 0.95, 2, 30, -30]
    ends = [low, low + step, high]
    if whole:
        ends = [end for end in ends if end <= LARGEST_RUN or end >= HUGE - 1]
    return list(dict.fromkeys(value for value in usual + ends if low <= value <= high))


def free_names(section):
    """Its built-in names but `llm`, whose settings act on a server and have tests of their own."""
    return [name for name in section.registry if name != "llm"]


def choices(form):
    """The values to try for a numeric or listed key. Other keys have none."""
    found = []
    for option in options(form):
        if "enum" in option or "const" in option:
            found += option.get("enum") or [option["const"]]
        elif option.get("type") == "boolean":
            found += [False, True]
        elif option.get("type") in ("integer", "number"):
            found += numbers(option)
    return found


def draw_value(rng, form):
    option = rng.choice(options(form))
    if values := choices(option):
        return rng.choice(values)
    if option.get("type") == "array":
        items = option.get("prefixItems") or [option.get("items", {})] * rng.choice([1, 2, 2, 3])
        values = [draw_value(rng, item) for item in items]
        if all(isinstance(value, int | float) and 0 < value <= 1 for value in values):
            return rng.choice([sorted(values), [value / sum(values) for value in values]])
        return values
    if isinstance(inner := option.get("additionalProperties"), dict):
        return {rng.choice(WORDS): draw_value(rng, inner)}
    if kinds := tables_in(option):
        return draw_table(rng, kinds[-1])
    return rng.choice(WORDS)


def draw_table(rng, section):
    """A table with only the keys that it needs, and any of the built-in classes."""
    needed = [key for key, field in section.model_fields.items() if field.is_required()]
    table = {key: draw_value(rng, forms_of(section)[key]) for key in needed}
    if issubclass(section, RoleEntry):
        table[section.role_key] = rng.choice(free_names(section))
    return table


def changed(draft, path, value):
    draft = deepcopy(draft)
    reduce(getitem, path[:-1], draft)[path[-1]] = value
    return draft


def accepted(draft):
    """Whether a draft is a scenario. It may be refused only with one line that a user can read."""
    try:
        points_of(load(draft))
    except InputError as error:
        message = str(error)
        assert "\n" not in message and "Error(" not in message, (message, draft)
        return False
    return True


def draw_change(rng, draft, path, form):
    """A draft with one key drawn anew, or with one more table in a list of them."""
    value, table = draw_value(rng, form), reduce(getitem, path[:-1], draft)
    if tables_in(form) and is_list(form):
        value = [*table.get(path[-1], []), value[0]]
    elif tables_in(form):
        value = table.get(path[-1], {}) | value
    return changed(draft, path, value)


def draw_sweep(rng, draft):
    """A sweep of any kind, over one or two numeric or listed keys."""
    keys = [(path, choices(form)) for path, form, _ in keys_of(draft) if len(choices(form)) > 1]
    plain = [(path, values) for path, values in keys if all(isinstance(s, str) for s in path)]
    axes = {
        ".".join(path): rng.sample(values, 2)
        for path, values in rng.sample(plain, rng.choice([1, 2]))
    }
    first, second = ({key: values[side] for key, values in axes.items()} for side in (0, 1))
    spans = {key: {"from": first[key], "to": second[key]} for key in axes}
    return rng.choice(
        [
            axes,
            axes,
            {"together": axes},
            {"cases": {"name": "market", "usual": {}, rng.choice(WORDS): first}},
            {"cases": {"one": first | {"family": "a"}, "two": second | {"family": "a"}}},
            {"hypercube": {"samples": rng.choice([1, 3]), **spans}},
            {"random": {"markets": rng.choice([1, 2])}},
        ]
    )


def draw_scenario(rng, recorded=False):
    """A small scenario, grown one change at a time. A change that is refused is taken back."""
    draft = {
        "rounds": rng.choice([1, 2, 5]),
        "replications": rng.choice([1, 2, 2, 3]),
        "sellers": {"count": rng.choice([1, 6, 12])},
        "advisors": {"honest": rng.choice([0, 1, 4]), "deceptive": rng.choice([0, 2])},
        "buyers": [{"strategy": "random"}],
    }
    if recorded:
        # No single change leads here, as a count of sellers is refused beside [recorded].
        files = rng.choice([{"ratings": LOG}, {"ratings": LOG, "truth": TRUTH}])
        draft |= {"recorded": files, "sellers": {"per_task": rng.choice([1, 3])}}

    def attempt(proposal):
        nonlocal draft
        draft = proposal if accepted(proposal) else draft

    # The tables come first, so that features meet, and those within them after.
    for _ in range(2):
        for path, form, _ in list(keys_of(draft)):
            if tables_in(form) and rng.random() < (0.9 if path == ("buyers",) else 0.3):
                attempt(draw_change(rng, draft, path, form))
    if rng.random() < 0.5:
        attempt(draft | {"buyers": draft["buyers"][-1:]})
    if "bankers" in draft and rng.random() < 0.2:
        attempt({key: draft[key] for key in ("rounds", "replications", "bankers")})
    for _ in range(rng.choice([5, 15, 40])):
        path, form, _ = rng.choice(list(keys_of(draft)))
        attempt(draw_change(rng, draft, path, form))
    for _ in range(rng.choice([0, 3])):
        attempt(draft | {"sweep": draw_sweep(rng, draft)})
    return draft
