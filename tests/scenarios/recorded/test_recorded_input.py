"""What a [recorded] table takes, and what it refuses by name."""

import re
import tomllib

import pytest
from crowds import made_up_crowd

from market import InputError
from market.ratings import crowds
from scenarios import load, rating_log
from scenarios.browser.config import PageConfig
from scenarios.browser.controls.settings import Settings
from scenarios.runner.points import points_of

LOG = "rater,item,rating\n" + "".join(
    f"w{r},q{i},{(r + i) % 2}\n" for r in (1, 2) for i in range(6)
)
STARS = "rater,item,rating\n" + "".join(f"w1,q{i},{i % 5 + 1}\n" for i in range(6))
TRUTH = "".join(f"q{i},{i % 2}\n" for i in range(6))


def loaded(folder, ratings=LOG, truth=TRUTH, **overrides):
    (folder / "log.csv").write_text(ratings)
    (folder / "right.csv").write_text(truth or "")
    text = 'buyers = ["beta"]\n[recorded]\nratings = "log.csv"\n'
    (folder / "s.toml").write_text(text + 'truth = "right.csv"\n' * bool(truth))
    return load(folder / "s.toml", overrides)


@pytest.mark.parametrize(
    ("ratings", "truth", "message"),
    [
        (LOG, "a,1\nb,0\n", "no name in right.csv, such as 'a', is a ratee in log.csv"),
        (LOG, TRUTH + "q0,1\n", "right.csv, line 7: 'q0' has another value above"),
        (LOG, TRUTH.replace(",1", ",5"), "the scales differ: right.csv runs from 0 to 5"),
        (STARS, TRUTH, "right.csv runs from 0 to 1, and log.csv from 1 to 5"),
        (STARS, TRUTH.replace(",0", ",no"), "the scales differ"),
        (LOG, "q0,1\nq1,0\n", "too few ratings for one task: the ratees with a truth are 2"),
        ("item,small,large\nq0,0,1\nq1,1,1\n", TRUTH, "give every rating a row of its own"),
        (STARS, None, "too few ratings for one task"),
        (LOG + "w3,q1,70\n", TRUTH, "the lowest good rating with recorded.good_from"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, ratings, truth, message):
    with pytest.raises(InputError, match=f"s.toml: recorded: .*{re.escape(message)}"):
        loaded(tmp_path, ratings, truth)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sellers.count", 200),
        ("sellers.high_quality", 0),
        ("sellers.groups", [{"behaviour": "exit-scam"}]),
        ("advisors.answers", "independent"),
        ("advisors.coverage", 0.5),
        ("advisors.knowledge", "experience"),
        ("advisors.turnover", 0.1),
        ("beliefs.accuracy_about_advisors", 0.7),
        ("buyers.beta.advises", "honest"),
        ("platform", {"score": "beta"}),
    ],
)
def test_a_key_that_makes_no_sense_is_refused_by_name(tmp_path, key, value):
    with pytest.raises(InputError, match=rf"{key}: .*or \[recorded\]"):
        loaded(tmp_path, **{key: value})


def test_an_accuracy_needs_advisors_besides_the_raters(tmp_path):
    with pytest.raises(InputError, match=r"advisors\.accuracy: .* is beliefs\.accuracy"):
        loaded(tmp_path, **{"advisors.accuracy": 0.7})
    for added in {"advisors.honest": 2}, {"advisors.groups": ["liar"]}:
        assert loaded(tmp_path, **added, **{"advisors.accuracy": 0.7}).advisors.accuracy == 0.7


def test_the_page_may_set_an_accuracy_before_it_adds_advisors(tmp_path):
    settings = Settings(PageConfig(loaded(tmp_path)), {"advisors.accuracy": 0.7})
    assert settings.scenario.advisors.accuracy == 0.7


def test_other_mistakes_are_named(tmp_path):
    with pytest.raises(InputError, match=r"recorded: there is no file .*gone\.csv"):
        loaded(tmp_path, **{"recorded.truth": "gone.csv"})
    with pytest.raises(InputError, match="too few for the 3 levels"):
        loaded(tmp_path, **{"sellers.satisfaction": [0.2, 0.5, 0.8]})
    with pytest.raises(InputError, match="a recorded market has no ratings but"):
        rating_log(loaded(tmp_path))


@pytest.mark.parametrize("words", [("0", "1"), ("no", "yes"), ("-1", "1"), ("bad", "good")])
@pytest.mark.parametrize("in_log", [("0", "1"), ("no", "yes")])
def test_two_values_mean_the_same_however_each_file_writes_them(tmp_path, words, in_log):
    def rewritten(text, as_words):
        return re.sub(r",([01])\n", lambda match: f",{as_words[int(match[1])]}\n", text)

    crowd = loaded(tmp_path, rewritten(LOG, in_log), rewritten(TRUTH, words)).crowd
    assert crowd.truth.tolist() == [0, 1] * 3
    assert crowd.ratings.tolist() == [1, 0, 0, 1] * 3


def test_ratees_with_no_truth_are_left_out_and_counted(tmp_path):
    crowd = loaded(tmp_path, LOG + "w3,other,1\n", TRUTH + "unrated,1\n").crowd
    assert (len(crowd.truth), crowd.advisors) == (6, 2)
    assert "Ratees with no truth are left out: 1 of 7." in crowd.notes


@pytest.mark.parametrize("table", ["advisors", "sellers"])
@pytest.mark.parametrize("keys", [{}, None])
def test_replacing_a_whole_table_adds_nobody_to_the_crowd(tmp_path, table, keys):
    scenario = loaded(tmp_path, **{table: keys})
    assert (scenario.advisor_count, scenario.sellers.count) == (2, 0)


@pytest.mark.parametrize(("advisors", "added"), [({}, 0), ({"deceptive": 3}, 3)])
def test_a_sweep_may_be_the_first_to_name_a_log(tmp_path, advisors, added):
    (tmp_path / "log.csv").write_text(LOG)
    sweep = {"recorded.ratings": [str(tmp_path / "log.csv")]}
    (point,) = points_of(load({"buyers": ["beta"], "advisors": advisors, "sweep": sweep}))
    # The buyer takes the place of one of the two raters.
    assert point.scenario.advisor_count == 1 + added


def test_the_readers_options_are_keys(tmp_path):
    options = {"recorded.good_from": 2, "recorded.rater": "rater", "recorded.rating": 3}
    truth = STARS.replace("w1,", "").replace("rater,", "")
    assert loaded(tmp_path, STARS, truth, **options).crowd.truth.tolist() == [0, 1, 1, 1, 1, 0]


def test_a_written_scenario_loads_anywhere_as_the_same(tmp_path):
    scenario = loaded(tmp_path, **{"advisors.deceptive": 1})
    again = load(tomllib.loads(scenario.to_toml()))
    assert (again.to_toml(), again.advisor_count) == (scenario.to_toml(), 3)


def test_a_sweep_reads_each_file_once_and_goes_by_its_name(tmp_path, monkeypatch):
    for name in "ab":
        made_up_crowd(tmp_path, name=name)
    read, real = [], crowds.read_log
    monkeypatch.setattr(crowds, "read_log", lambda path, **keys: read.append(path) or real(path))
    (tmp_path / "s.toml").write_text(
        'buyers = ["beta"]\nrecorded.ratings = "a.csv"\n'
        '[sweep]\nrounds = [1, 2, 3]\nrecorded.ratings = ["a.csv", "b.csv"]\n'
    )
    points = points_of(load(tmp_path / "s.toml"))
    assert [point.coordinates["recorded.ratings"] for point in points] == ["a.csv", "b.csv"] * 3
    assert read == [str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]
