"""What a study found, in plain words. Each figure is one that a table of the report shows."""

from collections.abc import Iterable, Iterator
from itertools import islice

import pandas as pd

from analysis.metrics import MAIN_METRIC, PARTS, Metric, Row, measured
from analysis.report.platform import gains_and_losses, sentences, verdict
from analysis.report.tables import gap_texts, needed_clause, wins_text
from analysis.sensitivity import gaps, ranked_keys
from analysis.study import Analysis
from analysis.text import coordinate_text, listed
from market.support.intervals import LEVEL

_MOST_NAMED = 4
_MOST_OF_A_KIND = 3
_ONE_REPLICATION = "One replication gives no intervals, so any difference here may be luck."
_DRAWN = (
    "The markets were drawn at random, so these intervals and tests are over markets, and speak of "
    "markets like these. All markets share the luck of a replication. "
)
_LUCK_COUNTED = "So narrower intervals take both more markets and more replications."
_LUCK_LEFT_OUT = "One replication cannot measure that luck, so the intervals are too narrow."


def findings(analysis: Analysis) -> list[tuple[str, list[str]]]:
    """A heading and its sentences, for the buyers, the bankers and the platform."""
    of_role = _sweep if analysis.axes else _single
    found = [(f"{role.capitalize()}s", list(of_role(analysis, role))) for role in analysis.roles]
    if analysis.has_platform:
        said = [verdict(analysis), *gains_and_losses(analysis), *sentences(analysis)]
        found.append(("Platform", list(filter(None, said))))
    return found


def headline(analysis: Analysis, role: str) -> tuple[str, list[str]]:
    """The main finding in words that need no definition, if any, and the labels to explain."""
    overall, main = analysis.overall, MAIN_METRIC[role]
    best, rivals = _best(overall, role), len(overall.rivals(role))
    named = list(best.label) if len(best) <= _MOST_NAMED else []
    if rivals < 2 and role == "buyer" and verdict(analysis):
        # An average over the points would hide what they compare.
        return "", named
    each = "for each attempt to buy" if role == "buyer" else "from a customer in a round"
    earned = f"{overall.money(role).show(best[main].iloc[0])} {each}"
    earned += f", averaged over all {analysis.unit}s" * bool(analysis.axes)
    among = f" among the {rivals:,} {role}s"
    among += " with no inside knowledge" * _has_oracle(overall, role)
    unclear = rivals > 1 and len(best) == 1 and not overall.leaders(role).clear.iloc[0]
    return _lead(overall, role, main, among, earned) + " Its lead may be luck." * unclear, named


def doubts(analysis: Analysis, role: str) -> str:
    """In brief, who ties with the leader or cannot be told apart from it."""
    if len(analysis.rivals(role)) < 2:
        return ""
    if not analysis.has_intervals:
        return _ONE_REPLICATION
    return " ".join([*_ties(analysis, role), *_undecided(analysis, role)])


def _names(labels: Iterable[str], last: str = "and") -> str:
    return listed((f"“{label}”" for label in labels), last, _MOST_NAMED)


def _has_oracle(analysis: Analysis, role: str) -> bool:
    return len(analysis.rivals(role)) < len(analysis.ranking(role))


def _best(analysis: Analysis, role: str, metric: str | None = None) -> pd.DataFrame:
    """The best rivals, or where only oracles play, the best of those."""
    return best if len(best := analysis.best(role, metric)) else analysis.ranking(role)[:1]


def _single(analysis: Analysis, role: str) -> Iterator[str]:
    ranking, rivals, main = analysis.ranking(role), analysis.rivals(role), MAIN_METRIC[role]
    money, best = analysis.money(role), _best(analysis, role).iloc[0]
    aside = ", the oracle aside" * _has_oracle(analysis, role)

    def lead(metric: str) -> str:
        first = _best(analysis, role, metric)
        earned = _amount(first.iloc[0], metric, money, interval=len(first) == 1)
        return _lead(analysis, role, metric, aside, earned)

    yield lead(main)
    if best.replications < 2:
        yield _ONE_REPLICATION
    elif len(rivals) > 1:
        yield from _undecided(analysis, role)
        yield from _wins(analysis, role)
        yield from _ties(analysis, role)
    if len(rivals) and pd.notna(best.get("regret")):
        yield (
            f"The regret of “{best.label}”, which is how much less it earns than the oracle, is "
            f"{_amount(best, 'regret', money)}."
        )
    if measured(ranking[:1], "ceiling"):
        ceiling = _amount(ranking.iloc[0], "ceiling", money)
        yield f"The ceiling, which a buyer who saw the sellers’ qualities would earn, is {ceiling}."
    if role == "buyer" and len(analysis.curves) and (last := analysis.curves["round"].max()) > 1:
        yield f"From round {last // 2 + 1} on, {lead('late_utility')}"


def _lead(analysis: Analysis, role: str, metric: str, among: str, earned: str) -> str:
    """Who has the highest mean. Only one that beats all its rivals is said to earn most."""
    best = _best(analysis, role, metric).label
    if len(analysis.rivals(role)) < 2:
        return f"{_names(best)} earns {earned}."
    if len(best) > 1:
        return f"{_names(best)} tie for the highest mean{among}: {earned}."
    clear = metric == MAIN_METRIC[role] and analysis.leaders(role).clear.iloc[0]
    return f"{_names(best)} {'earns most' if clear else 'has the highest mean'}{among}: {earned}."


def _leaders_pairs(analysis: Analysis, role: str) -> pd.DataFrame:
    """The leader against each rival with a lower mean, the nearest first."""
    pairs, best = analysis.contests(role), analysis.best(role).label
    return pairs[(pairs.label == best.iloc[0]) & ~pairs.other.isin(best) & (pairs.replications > 1)]


def _undecided(analysis: Analysis, role: str) -> Iterator[str]:
    """One sentence for all whom the leader does not beat."""
    pairs = _leaders_pairs(analysis, role)
    if (close := pairs[~pairs.distinct]).empty:
        return
    pair, whom = close.to_dict("records")[0], _names(close.other, "or")
    over = f" over “{pair['other']}”" * (len(close) > 1)
    gap = _gap(pair, analysis.money(role)) + needed_clause(pair)
    yield f"“{pair['label']}” cannot be told apart from {whom}. Its lead{over} is {gap}."


def _wins(analysis: Analysis, role: str) -> Iterator[str]:
    """One sentence for all whom the leader beats, with the gap to the nearest and its parts."""
    pairs, money = _leaders_pairs(analysis, role), analysis.money(role)
    if (beaten := pairs[pairs.distinct]).empty:
        return
    pair = beaten.to_dict("records")[0]
    said = f"“{pair['label']}” beats “{pair['other']}” by {_gap(pair, money)}, "
    said += f"and wins {wins_text(pair)} of {analysis.sampling_unit}s."
    if abs(pair.get("from_questions", 0)) > 0:
        bought, asked = (money.with_interval(name, pair) for name in PARTS)
        said += f" Its purchases account for {bought} of that, and its questions for {asked}."
    yield f"{said} It also beats {_names(beaten.other[1:])}." if len(beaten) > 1 else said


def _ties(analysis: Analysis, role: str) -> Iterator[str]:
    pairs = analysis.contests(role)
    same = pairs[(pairs.low == 0) & (pairs.high == 0)]
    groups = same[~same.label.isin(same.other)].groupby("label", sort=False).other
    for label, others in islice(groups, _MOST_OF_A_KIND):
        yield f"{_names([str(label), *others])} earn the same in every replication."


def _gap(pair: Row, money: Metric) -> str:
    gap, span = gap_texts(pair, money)
    return f"{gap} in each replication" if span == "–" else f"{gap} ({span})"


def _amount(row: pd.Series, name: str, money: Metric, interval: bool = True) -> str:
    span = money.span(name, row.to_dict()) * interval
    each = "a task" if money.paid_to == "buyer" else "a customer and round"
    return f"{money.show(row[name])} {each}" + f" (95% interval {span})" * bool(span)


def _sweep(analysis: Analysis, role: str) -> Iterator[str]:
    overall = analysis.overall
    if role in overall.roles:
        first, *rest = _single(overall, role)
        yield f"Averaged over all {analysis.unit}s, {first}"
        yield from rest
    if analysis.sampled:
        yield _DRAWN + (_LUCK_COUNTED if analysis.has_intervals else _LUCK_LEFT_OUT)
    if role == "buyer" and len(keys := ranked_keys(gaps(analysis))):
        yield from _deciding_keys(keys, overall.money(role))
    several = len(analysis.points) > 1 and analysis.rivals(role).label.nunique() > 1
    if several and analysis.varies(MAIN_METRIC[role]):
        yield from _where(analysis, role)


def _deciding_keys(keys: pd.DataFrame, money: Metric) -> Iterator[str]:
    lead, clear = f"lead of “{keys.label[0]}” over “{keys.other[0]}”", keys.p < 1 - LEVEL
    for place, key in enumerate(keys[clear][:_MOST_OF_A_KIND].itertuples()):
        yield (
            f"{'Next comes' if place else f'The {lead} depends most on'} {key.key}, which explains "
            f"{key.share:.0%} of its variance. The lead is {money.show(key.at_low)} in the lowest "
            f"third of that key, and {money.show(key.at_high)} in the highest."
        )
    if not clear.all():
        unclear = listed(keys.key[~clear], "or")
        yield f"These samples do not show that the {lead} depends on {unclear}."


def _where(analysis: Analysis, role: str) -> Iterator[str]:
    """Who leads at how many points, and where a lead is clear."""
    leaders, unit = analysis.leaders(role), analysis.unit
    wins = leaders.label[~leaders.tied].value_counts()
    counts = [f"“{label}” in {count:,}" for label, count in wins.items()]
    counts += [f"an exact tie in {leaders.tied.sum():,}"] * bool(leaders.tied.any())
    aside = ", the oracle aside," * _has_oracle(analysis, role)
    each = f"Taking the {len(leaders):,} {unit}s one by one"
    yield f"{each}, the highest mean{aside} goes to {listed(counts)}."
    if not analysis.has_intervals:
        return
    if (clear := leaders[leaders.clear]).empty:
        yield f"There is no {unit} in which one {role} beats all the others."
        return
    leads = listed(
        f"“{label}” in {count:,}{_places(clear[clear.label == label], analysis.axes)}"
        for label, count in clear.label.value_counts().items()
    )
    yield f"One {role} beats all the others in {len(clear):,} of the {unit}s: {leads}."
    if by_luck := round(len(leaders) * (1 - LEVEL)):
        yield f"Each {unit} is tested by itself, so luck alone could give about {by_luck:,}."


def _places(rows: pd.DataFrame, axes: list[str]) -> str:
    if len(axes) > 1 or len(rows) > _MOST_NAMED:
        return ""
    return f" ({axes[0]}: {'; '.join(map(coordinate_text, rows[axes[0]]))})"
