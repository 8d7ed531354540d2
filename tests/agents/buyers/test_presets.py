import tomllib
from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import pytest

from agents.buyers.baselines import TravosBuyer
from agents.ranges import NO_SEARCH, Search
from agents.registry import STRATEGIES, TRUST_MODELS
from agents.trust import Blade
from market import InputError
from scenarios import load
from scenarios.populate import populate
from scenarios.search.space import declared, numeric

PUBLISHED = {
    "brs": {"quantile": 0.01, "discounting": False},
    "travos": {"bins": 5, "error": 0.2, "confidence": 0.95},
    "personalized": {"error": 0.2, "confidence": 0.8, "discounting": True},
    "blade": {"prior_true": 1, "prior_false": 1, "prior_feature": 1},
    "habit": {"concentration": 1, "prior_behaviour": 1, "prior_reports": 0, "bought_only": False},
    "iclub": {"radius": 0.3, "local_from": 1, "tolerance": 0},
}


def buyer_in(scenario):
    market = populate(load(scenario, {"rounds": 1}))
    market.run()
    return market.buyers[0].strategy


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_values_reach_the_model_and_the_saved_scenario(name):
    scenario = load({"buyers": [name]}, {f"buyers.{name}.preset": "Published"})
    saved = tomllib.loads(scenario.to_toml())
    assert PUBLISHED[name].items() <= vars(buyer_in(scenario).model).items()
    assert PUBLISHED[name].items() <= saved["buyers"][0].items()
    assert buyer_in(saved) == buyer_in(scenario)


def test_a_given_setting_beats_the_preset_even_where_it_is_the_tuned_value():
    given = {"preset": "published", "bins": TravosBuyer.bins}
    for buyer in TravosBuyer(**given), buyer_in({"buyers": [{"strategy": "travos"} | given]}):
        assert buyer.bins == TravosBuyer.bins != 5
        assert buyer.enough == TravosBuyer(preset="published").enough != TravosBuyer.enough


def test_a_subclass_of_a_baseline_has_its_presets():
    @dataclass
    class Mine(TravosBuyer):
        budget: int = 3

    assert (Mine().budget, Mine(preset="published").bins) == (3, 5)


def test_an_unknown_preset_is_refused():
    with pytest.raises(InputError, match="published"):
        load({"buyers": [{"strategy": "brs", "preset": "publised"}]})


@pytest.mark.parametrize("name", TRUST_MODELS)
def test_every_number_has_a_range_that_holds_its_tuned_value_and_lies_within_its_bounds(name):
    kind = resolve_name(STRATEGIES[name])
    hints = get_type_hints(kind, include_extras=True)
    numbers = [field for field in fields(kind) if type(field.default) in (int, float)]
    ranges = {
        field.name: each
        for field in numbers
        for each in get_args(hints[field.name])
        if isinstance(each, Search)
    }
    assert list(ranges) == [field.name for field in numbers], "each needs a Search or NO_SEARCH"
    ranges = {name: each for name, each in ranges.items() if each != NO_SEARCH}
    numbers = [field for field in numbers if field.name in ranges]
    assert all(ranges[f.name].low <= f.default <= ranges[f.name].high for f in numbers)
    for end in "low", "high":
        load({"buyers": [{"strategy": name} | {k: getattr(r, end) for k, r in ranges.items()}]})


def space_of(name):
    return declared(resolve_name(STRATEGIES[name]))


def test_tuning_cannot_idle_whitbys_filter_or_starve_a_majority():
    assert not {"discounting", "goodwill"} & space_of("brs").keys()
    for name in "brs", "iclub", "majority", "personalized":
        assert min(space_of(name)["depth"].low, space_of(name)["panel"].low) >= 3


def test_blade_reads_a_liar_backwards_in_the_least_favourable_corner_of_its_ranges():
    space = space_of("blade")
    low = {key: space[key].low for key in ("prior_false", "advisor_memory")}
    high = {key: space[key].high for key in ("prior_true", "prior_feature")}
    model, weight = Blade(**low, **high), space["answer_weight"].low
    for seller in range(200):
        good = seller % 2 == 0
        model.report(0, seller, weight * (not good), weight * good)
        model.judge(seller, [0], good)
    assert model.credibility(0) < 0.5


def test_the_hierarchy_buyer_has_a_range_for_every_number():
    assert numeric(resolve_name(STRATEGIES["hierarchy"])).keys() <= space_of("hierarchy").keys()
