from itertools import product

import numpy as np
import pytest

from agents.adaptive.smc import conducts
from agents.adaptive.smc.conducts import ALL, MARKED_ONLY, RATES, SHAPE
from market import Rules
from market.rules import seller_advice

THREE_LEVELS = Rules(
    levels=("low", "middle", "high"),
    satisfaction=[0.2, 0.5, 0.8],
    acceptable=[False, True, True],
    seller_prior=[0.3, 0.3, 0.4],
    about_sellers=seller_advice(0.8, 3),
)


def conduct(on_good, on_bad, scope=ALL, persistence=0, kind=0):
    cell = kind, RATES.index(on_good), RATES.index(on_bad), scope, persistence
    return np.ravel_multi_index(cell, (3, *SHAPE))


@pytest.mark.parametrize("rules", [Rules(), THREE_LEVELS])
def test_the_corners_are_the_markets_own_stances(rules):
    chances, _ = conducts.seller_tables(rules)
    levels, (honest, _, liar) = len(rules.levels), rules.about_sellers
    corners = {
        (1, 1): honest,
        (0, 0): liar,
        (1, 0): honest[[-1] * levels],
        (0, 1): honest[[0] * levels],
    }
    for rates, table in corners.items():
        assert pytest.approx(table) == chances[:levels, :levels, conduct(*rates)].T
    for kind in range(3):
        reported = chances[levels + 1, :levels, conduct(1, 1, kind=kind)]
        assert reported == pytest.approx(rules.reported_good(rules.satisfaction)[kind])


def test_a_shill_praises_only_the_marked_among_bad_sellers():
    chances, _ = conducts.seller_tables(Rules())
    assert chances[1, :, conduct(1, 0, MARKED_ONLY)] == pytest.approx([0.1, 0.9, 0.9, 0.9])


def test_a_persistent_error_tends_to_be_made_again():
    """One who lies about half of the sellers says "good" twice with chance (0.9² + 0.1²) / 2."""
    chances, clumping = (table[1, 1] for table in conducts.seller_tables(Rules()))
    twice = chances * (chances + clumping) / (1 + clumping)
    independent, persistent = (conduct(0.5, 0.5, persistence=each) for each in (0, 2))
    assert twice[independent] == pytest.approx(0.25, abs=0.01)
    assert twice[persistent] == pytest.approx(0.41, abs=0.02)


def test_references_are_those_of_the_rules_or_of_a_gang():
    rules = Rules()
    tables = conducts.reference_tables(rules)[1, :, 0]
    for speaker, subject in product(range(3), repeat=2):
        expected = rules.about_advisors[speaker, subject, 1]
        assert tables[:, 4 * speaker, 4 * subject] == pytest.approx(expected, abs=0.01)
    assert tables[:, -1, -1] == pytest.approx([0.1, 0.9], abs=0.01)


def test_every_proposal_has_its_reverse():
    neighbours = conducts.neighbours(1)
    steps = sorted((here, there) for here, row in enumerate(neighbours.tolist()) for there in row)
    assert steps == sorted((there, here) for here, there in steps)
    for mirror in conducts.mirrored_conducts(), conducts.mirrored_standings(Rules()):
        assert mirror[mirror].tolist() == list(range(len(mirror)))
    assert conducts.mirrored_conducts()[conduct(1, 1)] == conduct(0, 0)
