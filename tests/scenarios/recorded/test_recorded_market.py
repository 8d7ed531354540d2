"""A recorded market says what its log says, and every buyer keeps to its witnesses."""

import copy
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from crowds import made_up_crowd

from agents.registry import ATTACKS, STRATEGIES
from market import AskAdvisor, AskSeller, Decline, Strategy, Survey
from scenarios import BuyerEnv, MarketModel
from scenarios.populate import populate


def opened(recorded, replication=0, **keys):
    market = populate({"buyers": ["random"], "recorded": recorded, **keys}, replication)
    market.open_round()
    return market


def everything_said(market):
    """For each seller, its level and the level that each advisor who knows it gives it."""
    said = {}
    for name, seller in market.sellers.by_name.items():
        advisors = market.advisors.by_name
        answers = {n: a.on_seller(seller, (), 0, survey=False) for n, a in advisors.items()}
        said[name] = seller.level, {n: answer.says for n, answer in answers.items() if answer}
        assert tuple(said[name][1]) == seller.witnesses
    return said


def written(folder, ratings, truth=None):
    (folder / "log.csv").write_text(ratings)
    (folder / "truth.csv").write_text(truth or "")
    return {"ratings": folder / "log.csv"} | ({"truth": folder / "truth.csv"} if truth else {})


def test_sellers_have_their_true_ratings_and_advisors_give_their_real_ones(tmp_path):
    keys, ratings, truth = made_up_crowd(tmp_path)
    said = everything_said(opened(keys))
    # Names are hidden, so each rater is known by its counts of (truth, rating).
    heard = {}
    for level, answers in said.values():
        for advisor, says in answers.items():
            heard.setdefault(advisor, []).append((level, says))
    real = [list(zip(truth[r["item"]], r.rating, strict=True)) for _, r in ratings.groupby("rater")]
    assert sorted(map(sorted, heard.values())) == sorted(map(sorted, real))
    assert said != everything_said(opened(keys, replication=1))


def test_with_no_truth_the_buyer_takes_the_place_of_a_rater(tmp_path):
    tastes = {"ann": [5, 5, 5, 1], "bob": [1, 2, 4, 5], "cy": [4, 1, 1, 1]}
    rows = [f"{who},film{k},{s}\n" for who, stars in tastes.items() for k, s in enumerate(stars)]
    keys = written(tmp_path, "user,item,stars\ndee,film0,5\nann,unseen,5\n" + "".join(rows))
    liked = Counter()
    for replication in range(30):
        market = opened(keys, replication, sellers={"per_task": 2})
        said = everything_said(market).values()
        assert (len(said), len(market.advisors.names)) == (4, 3)
        goods = sum(level for level, _ in said)
        assert goods + sum(sum(answers.values()) for _, answers in said) == 3 + 2 + 1 + 1
        liked[goods] += 1
    assert liked.keys() == {3, 2, 1}


@pytest.mark.parametrize(
    ("satisfaction", "expected"),
    [
        ([0.2, 0.8], [(0, [0]), (1, [0, 1])]),
        ([0.1, 0.3, 0.5, 0.7, 0.9], [(2, [0]), (4, [2, 3])]),
    ],
)
def test_the_latest_rating_counts_and_none_of_oneself(tmp_path, satisfaction, expected):
    log = "rater,ratee,stars,time\na,b,1,1\na,b,4,2\nc,b,5,3\nc,b,1,3\nb,b,2,4\nb,a,1,5\n"
    keys = written(tmp_path, log, "a,3\nb,5\n")
    market = opened(keys, sellers={"per_task": 2, "satisfaction": satisfaction})
    said = everything_said(market).values()
    assert sorted((level, sorted(answers.values())) for level, answers in said) == expected


@pytest.mark.parametrize("with_truth", [True, False])
def test_built_in_buyers_ask_only_witnesses_and_nobody_twice(tmp_path, with_truth):
    keys, *_ = made_up_crowd(tmp_path, raters=50, items=60, each=7)
    keys["truth"] = keys["truth"] if with_truth else None
    gang = {"groups": [{"behaviour": "whitewashing", "count": 5}]}
    market = populate({"buyers": list(STRATEGIES), "recorded": keys, "advisors": gang})
    asked = {buyer: [] for buyer in market.buyers}
    while market.running:
        market.step()
        for buyer in () if market.round_is_open else market.buyers:
            witnesses = dict(zip(buyer.task.sellers, buyer.task.witnesses, strict=True))
            for query, answer in buyer.heard:
                assert answer
                assert query.advisor in witnesses[query.seller]
                asked[buyer].append(query)
    for buyer, queries in asked.items():
        assert len(set(queries)) == len(queries)
        assert (len(queries) > 10) == (buyer.group.label != "random")


class Nosy(Strategy):
    """Asks every advisor everything."""

    def act(self, task):
        first, seller = task.advisors[0], task.sellers[0]
        questions = [Survey(each) for each in task.advisors]
        questions += [AskSeller(each, seller) for each in task.advisors]
        questions += [AskAdvisor(each, first) for each in task.advisors[1:]]
        return [*questions, Decline()][self.briefing.rules.max_queries - task.queries_left]


def test_a_buyer_that_ignores_witnesses_pays_for_silence_and_cannot_tell_who_was_added(tmp_path):
    keys, *_ = made_up_crowd(tmp_path)
    gang = {"groups": [{"behaviour": "shill", "count": 4}]}
    market = populate({"buyers": [Nosy], "recorded": keys, "advisors": gang, "rounds": 1})
    assert market.run()["tasks"].query_cost.tolist() == [16 + 16 + 15]
    (buyer,) = market.buyers
    witnesses = dict(zip(buyer.task.sellers, buyer.task.witnesses, strict=True))
    for query, answer in buyer.heard:
        knows = isinstance(query, AskSeller) and query.advisor in witnesses[query.seller]
        assert (answer is not None) == knows
        assert not answer or (answer.sure and answer.says in (0, 1))


def test_added_advisors_have_names_and_activity_like_the_raters(tmp_path):
    keys, *_ = made_up_crowd(tmp_path, raters=20, items=100)
    names, activity = [], []
    for replication in range(20):
        market = opened(keys, replication, advisors={"deceptive": 5})
        assert market.advisors.names == tuple(range(25))
        rated = Counter(name for each in market.sellers.by_name.values() for name in each.witnesses)
        names += np.flatnonzero(market.liars).tolist()
        activity += [rated[name] for name in names[-5:]]
    assert np.mean(names) == pytest.approx(12, abs=2)
    assert np.mean(activity) == pytest.approx(100 * 4 / 20, abs=2)


def test_raters_and_added_advisors_have_the_same_words(tmp_path):
    keys, *_ = made_up_crowd(tmp_path)
    market = opened(keys, advisors={"deceptive": 12})
    words = {"raters": set(), "deceptive": set()}
    for seller in market.sellers.by_name.values():
        for advisor in map(market.advisors.by_name.get, seller.witnesses):
            query = AskSeller(advisor.name, seller.name)
            answer = advisor.on_seller(seller, (), 0, survey=False)
            words[advisor.group.label].add(advisor.say(query, answer, 0, read=True).text)
    assert words["raters"] == words["deceptive"]


@pytest.mark.parametrize("attack", [*ATTACKS, "learning"])
def test_named_attacks_join_the_crowd(tmp_path, attack):
    keys, *_ = made_up_crowd(tmp_path)
    gang = {"groups": [{"behaviour": attack, "count": 12, "arrives": 2}]}
    scenario = {"buyers": ["majority", "oracle"], "recorded": keys, "rounds": 12, "trace": True}
    tables = populate(scenario | {"advisors": gang}).run()
    assert (tables["queries"].advisor >= 12).any()


def test_the_oracle_is_told_each_raters_rates_on_the_other_sellers(tmp_path):
    keys, ratings, truth = made_up_crowd(tmp_path, raters=4, items=1000, good=0.3)
    (oracle,) = opened(keys, buyers=["oracle"]).buyers
    weight = oracle.model.population.crowd.true_rates.weight
    ratings["level"] = truth[ratings["item"]].array
    for name, seller in oracle.task.disclosure.sellers.items():
        item = sorted(truth.index)[oracle.offered[name].key[1]]
        others = ratings[ratings["item"] != item]
        pooled, own = (others.groupby(by).rating for by in ("level", ["rater", "level"]))
        usual = (pooled.sum() + 1) / (pooled.size() + 2)
        real = (own.sum().unstack() + weight * usual) / (own.size().unstack() + weight)
        told = sorted(model.table[:, 1].tolist() for model in seller.advisors)
        assert np.array(told) == pytest.approx(np.array(sorted(real.to_numpy().tolist())))
        assert seller.prior == pytest.approx((1 - truth.mean(), truth.mean()))
        assert seller.levels == (0, 1)


@pytest.mark.parametrize("with_truth", [True, False])
def test_the_oracle_learns_no_level_from_raters_who_toss_coins(tmp_path, with_truth):
    keys, ratings, _ = made_up_crowd(tmp_path, raters=1000, items=200, each=20)
    ratings = pd.concat([ratings, ratings.drop_duplicates("item").assign(rater="keen")])
    ratings["rating"] = np.random.default_rng(0).integers(2, size=len(ratings))
    ratings.to_csv(keys["ratings"], index=False)
    keys["truth"] = keys["truth"] if with_truth else None
    (oracle,) = opened(
        keys, buyers=["oracle"], sellers={"per_task": 200}, advisors={"broadcast": True}
    ).buyers
    judged_good = np.array(oracle.strategy.seller_beliefs(oracle.task)) > 0.5
    assert np.mean(judged_good == (oracle.offer.satisfaction > 0.5)) < 0.6


def test_the_oracle_is_told_of_every_witness_and_not_of_a_sellers_place_in_the_log(tmp_path):
    log = "".join(f"w{r},q{i:02},{(i * r) % 3 % 2}\n" for i in range(40) for r in range(30))
    truth = "".join(f"q{i:02},{int(i >= 20)}\n" for i in range(40))
    keys = written(tmp_path, "rater,item,rating\n" + log, truth)
    (oracle,) = opened(keys, buyers=["oracle"], sellers={"per_task": 40}).buyers
    told = oracle.task.disclosure.sellers
    assert {len(seller.advisors) for seller in told.values()} == {30}
    by_identity = sorted(told, key=lambda name: told[name].identity)
    assert 4 < sum(oracle.offered[name].level for name in by_identity[:20]) < 16


def test_in_a_broadcast_the_oracle_weighs_every_rating(tmp_path):
    keys, *_ = made_up_crowd(tmp_path, raters=30, each=30)
    (oracle,) = opened(keys, buyers=["oracle"], advisors={"broadcast": True}).buyers
    assert len(oracle.heard) == 5 * 30
    assert [len(each.advisors) for each in oracle.task.disclosure.sellers.values()] == [30] * 5


def test_buyers_are_told_an_accuracy_and_that_answers_repeat(tmp_path):
    keys, *_ = made_up_crowd(tmp_path)
    buyers = ["beta", {"strategy": "brs", "beliefs": {"accuracy": 0.7}}]
    rules = [buyer.strategy.briefing.rules for buyer in opened(keys, buyers=buyers).buyers]
    assert [each.about_sellers[0, 1, 1] for each in rules] == [0.8, 0.7]
    assert not any(each.repeats_inform for each in rules)


def test_a_simulated_market_lists_no_witnesses():
    market = populate({"buyers": ["random"]})
    market.open_round()
    assert market.buyers[0].task.witnesses is None


def test_only_the_agents_that_are_met_are_made(tmp_path):
    keys, *_ = made_up_crowd(tmp_path, raters=500, items=1000, each=2)
    market = populate({"buyers": ["beta", "oracle"], "recorded": keys, "rounds": 3})
    market.run()
    assert len(market.agents) <= 2 + 3 * 5 * (1 + 2)


def test_the_environment_masks_by_witnesses_in_a_large_crowd(tmp_path):
    keys, *_ = made_up_crowd(tmp_path, raters=900, items=500)
    env = BuyerEnv({"buyers": ["random"], "recorded": keys})
    env.reset(seed=1)
    legal = [env.decode(number) for number in np.flatnonzero(env.action_masks())]
    task = env.task
    pairs = zip(task.sellers, task.witnesses, strict=True)
    questions = {AskSeller(name, seller) for seller, names in pairs for name in names}
    surveys = {Survey(question.advisor) for question in questions}
    assert {each for each in legal if hasattr(each, "advisor")} == questions | surveys
    observation, *_ = env.step(env.encode(min(questions, key=repr)))
    assert observation in env.observation_space


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_made_mid_task_goes_on_alike_without_the_files(tmp_path, clone):
    keys, *_ = made_up_crowd(tmp_path)
    scenario = {"buyers": ["sale", "travos", "oracle"], "recorded": keys, "rounds": 8, "seed": 3}
    model = MarketModel(scenario | {"advisors": {"deceptive": 2}})
    for file in tmp_path.iterdir():
        file.unlink()
    for _ in range(12):
        model.step()
    pd.testing.assert_frame_equal(clone(model).run()["tasks"], model.run()["tasks"])
