"""Every word of every caption is held to the buyers' own beliefs, and to a second run's rows."""

import re
from collections import Counter

import pytest
from crowds import made_up_crowd

from agents.registry import STRATEGIES
from market import AskSeller, Buy
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.captions import caption
from scenarios.loading import load
from scenarios.populate import populate

EVERYBODY = list(STRATEGIES)
UNSOLVED = [name for name in EVERYBODY if name not in ("sale", "noaq", "advisor-pomdp", "oracle")]
FEW = ["travos", "blade", "brs", "hierarchy"]
LIARS = {"honest": 9, "random": 3, "deceptive": 18}
FRAUDS = [
    {"label": "fakers", "behaviour": "fraudster", "count": 2, "reviews": 4},
    {"label": "cheats", "behaviour": "fraudster", "count": 3, "reviews": 0, "restart_below": 0.4},
]
# Each has its number of seeds, the claims that must come up in it, and its scenario.
MARKETS = {
    "liars": (12, {"fooled", "turns", "suspicion"}, {"buyers": EVERYBODY, "advisors": LIARS}),
    "low accuracy": (5, {"suspicion"}, {"buyers": FEW, "advisors": {"accuracy": 0.3}}),
    "even odds": (2, {"asks"}, {"buyers": FEW, "advisors": {"accuracy": 0.5}}),
    "attackers": (
        5,
        {"fooled"},
        {
            "buyers": UNSOLVED,
            "advisors": {
                "honest": 4,
                "turnover": 0.1,
                "groups": [{"behaviour": name, "count": 3} for name in ("betrayal", "shill")],
            },
        },
    ),
    "few questions": (2, {"asks"}, {"buyers": ["adaptive"], "rewards": {"max_queries": 2}}),
    "surveys": (2, {"asks"}, {"buyers": [{"strategy": "advisor-pomdp", "original": True}]}),
    "word of mouth": (
        3,
        {"answer"},
        {
            "sellers": {"count": 8},
            "advisors": {"honest": 0},
            "buyers": [{"strategy": "travos", "count": 5, "advises": "honest"}],
        },
    ),
    "broadcast": (3, {"belief"}, {"buyers": EVERYBODY, "advisors": LIARS | {"broadcast": True}}),
    "language model": (2, {"hears"}, {"buyers": [{"strategy": "llm", "model": "mock"}]}),
    "recorded": (3, {"answer"}, {"buyers": UNSOLVED, "advisors": {"honest": 0, "accuracy": 0.3}}),
    "platform": (
        10,
        {"bought", "ban", "renamed", "place"},
        {
            "platform": {"ban_below": 0.35, "ban_after": 2},
            "sellers": {"count": 8, "groups": FRAUDS},
            "buyers": [{"strategy": "follower", "count": 4}, "beta"],
        },
    ),
}
WHO = r"“(?P<who>[^”]+)”"
SPEAKER = r"(?P<speaker>the platform|(?:liar|attacker|advisor) \d+)(?: \([^)]*\))?"
MOVE = (
    r"its (?:belief in|suspicion of) (?P<about>\w+ \d+|the platform) "
    r"(?P<verb>rises|rose|falls|fell|stays) (?:from (?P<before>\d+)% to|near) (?P<after>\d+)%"
)


def called(buyer, noun, name):
    is_platform = noun == "advisor" and buyer.advisors.by_name[name].group.label == "platform"
    return "the platform" if is_platform else f"{noun} {name}"


def beliefs_of(buyer):
    task, strategy, beliefs = buyer.task, buyer.strategy, {}
    for noun, names, chances in [
        ("seller", task.sellers, strategy.seller_beliefs(task)),
        ("advisor", task.advisors, strategy.advisor_beliefs(task)),
    ]:
        if chances is not None:
            beliefs |= {
                called(buyer, noun, n): 100 * c for n, c in zip(names, chances, strict=True)
            }
    return beliefs


def said(answer):
    """The words for an answer, in these markets of two qualities."""
    if answer is None:
        return "don’t know"
    if answer.says is None:
        return f"{answer.good:g} good, {answer.bad:g} bad"
    return ("good" if answer.good > answer.bad else "bad") + ", I think" * (not answer.sure)


class Witness:
    """What one buyer has believed in this task, tick by tick. A method checks each claim."""

    def __init__(self, buyer, tables):
        self.buyer, self.market = buyer, buyer.model
        tasks = tables["tasks"]
        self.rows = tasks[(tasks.label == buyer.group.label) & (tasks.buyer == buyer.index)]
        self.label_rows = tasks[tasks.label == buyer.group.label]
        self.tasks, self.by_round = tasks, list(self.rows.itertuples())

    def begin(self):
        self.row = self.by_round[self.market.round - 1]
        self.beliefs, self.heard, self.answers = [beliefs_of(self.buyer)], len(self.buyer.heard), []
        self.lied = {}

    def note(self):
        self.beliefs.append(beliefs_of(self.buyer))
        self.fresh = self.buyer.heard[self.heard :]
        self.answers += [(*pair, *self.beliefs[-2:]) for pair in self.fresh]
        self.heard = len(self.buyer.heard)
        self.lied |= {query.advisor: self.lies(query.advisor) for query, _ in self.fresh}

    def advisor(self, name):
        return called(self.buyer, "advisor", name)

    def lies(self, name):
        advisor = self.market.advisors.by_name[name]
        if type(advisor).__name__ in ("Rater", "Voice"):
            return False
        return advisor.is_liar(self.market.sellers, self.buyer.unique_id)

    def is_speaker(self, words, name):
        if words == "the platform":
            return type(self.market.advisors.by_name[name]).__name__ == "Voice"
        return int(words.split()[1]) == name and words.startswith("liar") == self.lied[name]

    @staticmethod
    def is_move(claim, before, after):
        before, after = before[claim["about"]], after[claim["about"]]
        rise = {"rises": 1, "rose": 1, "falls": -1, "fell": -1, "stays": 0}[claim["verb"]]
        said_before = float(claim["before"] or round(before))
        near = max(abs(said_before - before), abs(float(claim["after"]) - after)) < 0.501
        return near and (rise * (after - before) > 1.999 if rise else abs(after - before) < 2.001)

    def asks(self, claim):
        self.asked = [
            (query, answer)
            for query, answer in self.fresh
            if self.is_speaker(claim["speaker"], query.advisor)
            and claim["about"]
            == (f"seller {query.seller}" if type(query) is AskSeller else self.advisor(query.other))
        ]
        return self.asked

    def hears(self, claim):
        return said(self.asked[0][1]) == claim["word"]

    def answer(self, claim):
        return self.hears(claim) and self.is_move(claim, *self.beliefs[-2:])

    def doubt(self, claim):
        before = self.beliefs[-2][self.advisor(self.asked[0][0].advisor)]
        return abs(before - int(claim["chance"])) < 0.501

    def buys(self, claim):
        return self.row.decision == "buy" and self.row.seller == int(claim["seller"])

    def declines(self, claim):
        return self.row.decision == "decline"

    def decisive(self, claim):
        """The answers that fit the claim, which must have raised the chosen seller."""
        if claim["verb"] != "rose" or claim["about"] != f"seller {self.row.seller}":
            return []
        return [
            answer
            for query, answer, before, after in self.answers
            if getattr(query, "seller", None) == self.row.seller
            and self.is_speaker(claim["speaker"], query.advisor)
            and said(answer) == claim["word"]
            and self.is_move(claim, before, after)
        ]

    def fooled(self, claim):
        praised = any(answer.good > answer.bad for answer in self.decisive(claim))
        return self.buys(claim) and self.row.bad_purchase and praised and "liar" in claim["speaker"]

    def turns(self, claim):
        panned = any(answer.good < answer.bad for answer in self.decisive(claim))
        good = not self.row.bad_purchase
        return self.buys(claim) and good and panned and "liar" in claim["speaker"]

    def belief(self, claim):
        decided = self.beliefs[self.row.queries + 1]
        return abs(decided[f"seller {self.row.seller}"] - int(claim[1])) < 0.501

    def quality(self, claim):
        return claim[1] == ("low" if self.row.bad_purchase else "high")

    def missed(self, claim):
        good = {name for name, seller in self.buyer.offered.items() if seller.acceptable}
        return good == set(map(int, re.findall(r"\d+", claim[0])))

    def outcome(self, claim):
        row, verdict = self.row, "No purchase"
        if row.decision == "buy":
            verdicts = ["Unlucky", "Satisfied"], ["Burned", "Lucky"]
            verdict = verdicts[bool(row.bad_purchase)][bool(row.satisfied)]
        earned = float(claim["amount"]) * (1 if claim["verb"] == "earns" else -1)
        return claim["verdict"] == verdict and earned == pytest.approx(row.utility)

    def suspicion(self, claim):
        (name,) = [n for n in self.market.advisors.names if self.advisor(n) == claim["about"]]
        word = claim["truth"]
        advisor = self.market.advisors.by_name[name]
        own = self.market.rules.types[advisor.kind], "liar", "not lying", "real rater"
        consistent = self.lies(name) == (word in ("deceptive", "liar"))
        return self.is_move(claim, *self.beliefs[-2:]) and word in own and consistent

    def end(self, claim):
        return abs(float(claim["mean"].replace("−", "-")) - self.label_rows.utility.mean()) < 0.051

    def best(self, claim):
        means = self.tasks.groupby("label").utility.mean()
        shown = float(claim["mean"].replace("−", "-"))
        return abs(means[claim["label"]] - means.max()) < 1e-9 and abs(shown - means.max()) < 0.051

    # The platform's news. `ranks` has the accounts as they were before this tick, and after it.

    def news(self, claim):
        before, after = self.ranks
        (self.key,) = [key for key, account in before.items() if account[0] == int(claim["name"])]
        self.was, self.now = before[self.key], after[self.key]
        return True

    def bought(self, claim):
        reviews = self.market.platform.reviews.table().query(f"time == {self.market.round}")
        count = reviews[reviews.ratee == f"seller-{claim['name']}"].fake.sum()
        return self.news(claim) and count == int(claim["count"])

    def ban(self, claim):
        return self.now[2] and not self.was[2]

    def renamed(self, claim):
        return self.now[0] == int(claim[1]) != self.was[0]

    def place(self, claim):
        places = [
            sorted(ranks, key=lambda key: (ranks[key][2], -ranks[key][1], ranks[key][0])).index(
                self.key
            )
            + 1
            for ranks in self.ranks
        ]
        verb = "stays" if places[0] == places[1] else "climbs" if places[1] < places[0] else "falls"
        return claim["verb"] == verb and places == [int(claim["a"]), int(claim["b"] or claim["a"])]

    def score(self, claim):
        scores = [f"{account[1]:.0%}" for account in (self.was, self.now)]
        quality = "high" if self.now[3] else "low"
        return scores == [claim[1] or claim[2], claim[2]] and claim[3] == quality

    def advice(self, claim):
        return True


DECISIVE = rf"When {SPEAKER} said “(?P<word>[^”]+)”, {MOVE}"
CLAIMS = {
    "fooled": rf"Fooled: {WHO} buys from seller (?P<seller>\d+)\. {DECISIVE}",
    "turns": rf"Turning the tables: {WHO} buys from seller (?P<seller>\d+)\. {DECISIVE}",
    "asks": rf"{WHO} asks {SPEAKER} about (?P<about>\w+ \d+|the platform)",
    "answer": rf"It hears “(?P<word>[^”]+)”, and {MOVE}",
    "hears": r"It hears “(?P<word>[^”]+)”",
    "doubt": rf"Its suspicion of {SPEAKER} was (?P<chance>\d+)%",
    "buys": rf"{WHO} buys from seller (?P<seller>\d+)",
    "declines": rf"{WHO} declines",
    "decisive": DECISIVE,
    "belief": r"(?:Its belief in that seller|The seller’s public score) was (\d+)%",
    "quality": r"The seller’s true quality is (\w+)",
    "missed": r"In truth, (?:no seller here is good|sellers? [\d, and]+ would have done)",
    "outcome": rf"(?P<verdict>[\w ]+): {WHO} (?P<verb>earns|loses) (?P<amount>\d+)"
    r"(?: after all its questions| from a poor seller| on a good seller)?",
    "suspicion": rf"Now {MOVE} \(in truth: (?P<truth>[\w ]+)\)",
    "end": r"The end: “[^”]+” earned (?P<mean>\S+) a task(?: on average)?",
    "best": r"“(?P<label>[^”]+)” earned most, (?P<mean>−?\d+\.\d)",
    "advice": r"One run is mostly luck: try another seed",
    "bought": r"Seller (?P<name>\d+) gets (?P<count>\d+) bought reviews?, and",
    "news": r"Seller (?P<name>\d+)",
    "ban": r"is banned",
    "renamed": r"starts again as seller (\d+)",
    "place": r"(?P<verb>stays|climbs|falls) (?:in|from) place (?P<a>\d+)(?: to (?P<b>\d+))?",
    "score": r"Its score (?:goes from (\d+%) to|stays near) (\d+%), and its true quality is (\w+)",
}
PATTERNS = {name: re.compile(pattern) for name, pattern in CLAIMS.items()}


def check(told, witness):
    """The names of the claims that make up a caption. No word may be left over."""
    buyer, rest = witness.buyer, f"{told.headline}. {told.detail}"
    who = buyer.group.label + f" {buyer.index}" * (buyer.group.count > 1)
    while rest:
        found = ((name, pattern.match(rest)) for name, pattern in PATTERNS.items())
        name, claim = next((pair for pair in found if pair[1]), (None, None))
        assert claim, rest
        assert claim.groupdict().get("who", who) == who
        assert getattr(witness, name)(claim), (name, told)
        rest = rest[claim.end() :].lstrip(". ")
        yield name


def accounts(market):
    members = market.platform.members.values() if market.platform else ()
    return {m.identity: (m.name, m.score, m.banned, m.seller.acceptable) for m in members}


def claims_in(scenario):
    tables, market = populate(scenario).run(), populate(scenario)
    witnesses = [Witness(buyer, tables) for buyer in market.buyers]

    def open_round():
        type(market).open_round(market)
        for witness in witnesses:
            witness.begin()

    market.open_round = open_round
    recorder = Recorder(market)
    while market.running:
        before = accounts(market)
        recorder.step()
        for witness in witnesses:
            history = recorder.histories[witness.buyer]
            if witness.buyer in recorder.news or witness.buyer.outcome:
                witness.note()
                witness.ranks = before, accounts(market)
                yield from check(caption(recorder, history), witness)
                if isinstance(history.decision, Buy):
                    assert "Next it asks" not in history.reasons.why


@pytest.mark.parametrize("name", MARKETS)
def test_every_caption_is_true(name, tmp_path, model_server):
    seeds, expected, keys = MARKETS[name]
    if name == "recorded":
        keys = keys | {"recorded": made_up_crowd(tmp_path)[0]}
    scenario, claims = load(keys, {"rounds": 6}), Counter()
    for seed in range(seeds):
        claims.update(claims_in(scenario.model_copy(update={"seed": seed})))
    assert expected | {"outcome", "end"} <= claims.keys()
