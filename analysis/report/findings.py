"""What a study found, in plain words. Each figure is one that a table of the report shows."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

import pandas as pd

from analysis.metrics import MAIN_METRIC, METRICS, PARTS, Metric, Row, measured
from analysis.report.platform import gains_and_losses, sentences, verdict
from analysis.report.tables import gap_texts, needed_clause, wins_text
from analysis.sensitivity import gaps, ranked_keys
from analysis.study import Analysis
from analysis.text import coordinate_text, listed, place_text
from market.support.intervals import LEVEL

_MOST_NAMED, _NAMED_OF_MANY = 5, 3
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
    overall = analysis.overall
    best, rivals = _best(overall, role), overall.rivals(role)
    amount = METRICS[MAIN_METRIC[role]].sized(overall.ranking(role))
    each = "for each attempt to buy" if role == "buyer" else "from a customer in a round"
    earned = f"{amount.show(best[MAIN_METRIC[role]].iloc[0])} {each}"
    earned += f", averaged over all {analysis.unit}s" * bool(analysis.axes)
    named = list(best.label) if len(best) <= _MOST_NAMED else []
    if len(rivals) < 2:
        if role == "buyer" and verdict(analysis):
            # An average over the points would hide what they compare.
            return "", named[:1]
        return f"The {role} “{best.label.iloc[0]}” earns {earned}.", named[:1]
    among = " with no inside knowledge" * (len(rivals) < len(overall.ranking(role)))
    start = f"Of the {len(rivals):,} {role}s{among}, {_names(best.label)}"
    if len(best) > 1:
        return f"{start} tie for first place, with {earned}.", named
    if overall.leaders(role).clear.iloc[0]:
        return f"{start} earns most: {earned}.", named
    return f"{start} has the highest mean: {earned}. Its lead may be luck.", named


def doubts(analysis: Analysis, role: str) -> str:
    """In brief, who ties with the leader or cannot be told apart from it."""
    if len(analysis.rivals(role)) < 2:
        return ""
    if not analysis.has_intervals:
        return _ONE_REPLICATION
    return " ".join([*_ties(analysis, role), *_undecided(analysis, role)])


def _names(labels: Iterable[str], last: str = "and") -> str:
    quoted = [f"“{label}”" for label in labels]
    if len(quoted) > _MOST_NAMED:
        quoted[_NAMED_OF_MANY:] = [f"{len(quoted) - _NAMED_OF_MANY:,} others"]
    return listed(quoted, last)


def _best(analysis: Analysis, role: str, metric: str | None = None) -> pd.DataFrame:
    """The best rivals, or where only oracles play, the best of those."""
    return best if len(best := analysis.best(role, metric)) else analysis.ranking(role)[:1]


def _single(analysis: Analysis, role: str) -> Iterator[str]:
    ranking, rivals, main = analysis.ranking(role), analysis.rivals(role), MAIN_METRIC[role]
    money, best = METRICS[main].sized(ranking), _best(analysis, role).iloc[0]
    yield _lead(analysis, role, main, money)
    if best.replications < 2:
        yield _ONE_REPLICATION
    elif len(rivals) > 1:
        yield from _undecided(analysis, role)
        yield from _wins(analysis, role, money)
        yield from _ties(analysis, role)
    if role != "buyer":
        return
    if len(rivals) and pd.notna(best.get("regret")):
        yield (
            f"The regret of “{best.label}”, which is how much less it earns than the oracle, is "
            f"{_amount(best, 'regret', money)}."
        )
    if measured(ranking[:1], "ceiling"):
        ceiling = _amount(ranking.iloc[0], "ceiling", money)
        yield f"The ceiling, which a buyer who saw the sellers’ qualities would earn, is {ceiling}."
    if len(analysis.curves) and (last := analysis.curves["round"].max()) > 1:
        yield f"From round {last // 2 + 1} on, {_lead(analysis, role, 'late_utility', money)}"


def _lead(analysis: Analysis, role: str, metric: str, money: Metric) -> str:
    best, rivals = _best(analysis, role, metric), analysis.rivals(role)
    aside = ", the oracle aside" * (len(rivals) < len(analysis.ranking(role)))
    earnings = _amount(best.iloc[0], metric, money, interval=len(best) == 1)
    if len(best) > 1:
        return f"{_names(best.label)} tie for the highest mean{aside}: {earnings}."
    if len(rivals) < 2:
        return f"{_names(best.label)} earns {earnings}."
    clear = metric == MAIN_METRIC[role] and analysis.leaders(role).clear.iloc[0]
    verb = "earns most" if clear else "has the highest mean"
    return f"{_names(best.label)} {verb}{aside}: {earnings}."


def _leaders_pairs(analysis: Analysis, role: str) -> pd.DataFrame:
    """The leader against each rival with a lower mean, the nearest first."""
    pairs, best = analysis.contests(role), analysis.best(role).label
    return pairs[(pairs.label == best.iloc[0]) & ~pairs.other.isin(best) & (pairs.replications > 1)]


def _undecided(analysis: Analysis, role: str) -> Iterator[str]:
    """One sentence for all whom the leader does not beat."""
    pairs = _leaders_pairs(analysis, role)
    if (close := pairs[~pairs.distinct]).empty:
        return
    pair, others = close.to_dict("records")[0], len(analysis.rivals(role)) - 1
    whom = f"any other {role}" if len(close) == others > _MOST_NAMED else _names(close.other, "or")
    over = f" over “{pair['other']}”" * (len(close) > 1)
    gap = _gap(pair, analysis.metric(MAIN_METRIC[role], pair["point"])) + needed_clause(pair)
    yield f"“{pair['label']}” cannot be told apart from {whom}. Its lead{over} is {gap}."


def _wins(analysis: Analysis, role: str, money: Metric) -> Iterator[str]:
    """Whom the leader beats, and the first few clear steps further down the ranking."""
    pairs = _leaders_pairs(analysis, role)
    beaten = pairs[pairs.distinct]
    for pair in beaten[:1].to_dict("records"):
        also = f" It also beats {_names(beaten.other[1:])}." if len(beaten) > 1 else ""
        yield _beats(pair, money, analysis) + _split(pair, money) + also
    distinct = analysis.contests(role).loc[lambda rows: rows.distinct]
    clear = {(pair["label"], pair["other"]): pair for pair in distinct.to_dict("records")}
    below = analysis.rivals(role).label[len(analysis.best(role)) :]
    steps = (clear[step] for step in pairwise(below) if step in clear)
    yield from (_beats(pair, money, analysis) for pair in islice(steps, _MOST_OF_A_KIND))


def _ties(analysis: Analysis, role: str) -> Iterator[str]:
    pairs = analysis.contests(role)
    same = pairs[(pairs.low == 0) & (pairs.high == 0)]
    groups = same[~same.label.isin(same.other)].groupby("label", sort=False).other
    for label, others in islice(groups, _MOST_OF_A_KIND):
        yield f"{_names([str(label), *others])} earn the same in every replication."


def _beats(pair: Row, money: Metric, analysis: Analysis) -> str:
    return (
        f"“{pair['label']}” beats “{pair['other']}” by {_gap(pair, money)}, "
        f"and wins {wins_text(pair)} of {analysis.sampling_unit}s."
    )


def _split(pair: Row, money: Metric) -> str:
    if not abs(pair.get("from_questions", 0)) > 0:
        return ""
    purchases, questions = (money.with_interval(name, pair) for name in PARTS)
    return f" Its purchases account for {purchases} of that, and its questions for {questions}."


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
        yield from _deciding_keys(keys, METRICS["expected_utility"].sized(overall.ranking(role)))
    several = len(analysis.points) > 1 and analysis.rivals(role).label.nunique() > 1
    if several and analysis.varies(MAIN_METRIC[role]):
        yield from _where(analysis, role)
    if role == "buyer" and analysis.has_platform and len(overall.ranking(role)) == 1:
        # What the only buyer earns is already the first of the platform's answers.
        return
    if role in overall.roles and len(best := overall.best(role).label):
        for axis in analysis.axes:
            if axis not in analysis.sampled:
                others = ", averaged over the other keys," * (len(analysis.axes) > 1)
                yield from _effect(analysis.over(axis), role, best.iloc[0], others)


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
    named = wins[: _MOST_NAMED + (len(wins) == _MOST_NAMED + 1)]
    counts = [f"“{label}” in {count:,}" for label, count in named.items()]
    counts += [f"others in {wins.sum() - named.sum():,}"] * (len(wins) > len(named))
    counts += [f"an exact tie in {leaders.tied.sum():,}"] * bool(leaders.tied.any())
    aside = ", the oracle aside," * (len(analysis.rivals(role)) < len(analysis.ranking(role)))
    each = f"Taking the {len(leaders):,} {unit}s one by one"
    yield f"{each}, the highest mean{aside} goes to {listed(counts)}."
    if analysis.has_intervals:
        clear = leaders[leaders.clear]
        leads = [
            f"“{label}” in {count:,}{_places(clear[clear.label == label], analysis.axes)}"
            for label, count in clear.label.value_counts().items()
        ]
        yield (
            f"One {role} beats all the others in {len(clear):,} of the {unit}s: {listed(leads)}."
            if leads
            else f"There is no {unit} in which one {role} beats all the others."
        )
        if leads and (by_luck := round(len(leaders) * (1 - LEVEL))):
            yield f"Each {unit} is tested by itself, so luck alone could give about {by_luck:,}."


def _places(rows: pd.DataFrame, axes: list[str]) -> str:
    if len(axes) > 1 or len(rows) > _MOST_NAMED:
        return ""
    return f" ({axes[0]}: {'; '.join(map(coordinate_text, rows[axes[0]]))})"


def _effect(analysis: Analysis, role: str, label: str, remark: str) -> Iterator[str]:
    (axis,), main = analysis.axes, MAIN_METRIC[role]
    rows = analysis.ranking(role).loc[lambda rows: rows.label == label].sort_values(main)
    if rows[main].nunique() > 1:
        worst, best = (
            f"{analysis.metric(main, row.point).show(row[main])} ({place_text(axis, row[axis])})"
            for row in (rows.iloc[0], rows.iloc[-1])
        )
        yield f"What “{label}” earns{remark} ranges from {worst} to {best}."
