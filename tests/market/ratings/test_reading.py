import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from market import InputError
from market.ratings import raw
from market.ratings.reading import read_log, read_values

DAY = 86400
JANUARY_13 = 1705104000  # 2024, midnight UTC
ROWS = [
    ("ann", "Café", 5.0, JANUARY_13, True),
    ("bob", "Café", 4.5, JANUARY_13 + DAY, True),
    ("cy", "ann", 3.0, JANUARY_13 + DAY, False),
    ("ann", "NA", 1.0, JANUARY_13 + 19 * DAY, False),
]
UNIX = [row[3] for row in ROWS]
HEADER = "rater,ratee,rating,time\n"


def text(times=UNIX, ratings=(5, 4.5, 3, 1), sep=",", header=HEADER):
    lines = [
        sep.join(map(str, (*row[:2], rating, time)))
        for row, rating, time in zip(ROWS, ratings, times, strict=True)
    ]
    return header.replace(",", sep) + "\n".join(lines) + "\n"


def rows(log):
    return list(log.table().itertuples(index=False, name=None))


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        text(),
        text(header=""),
        text(sep="\t"),
        text(sep="  ", header="% from KONECT, with four columns\n"),
        text(sep=" | "),
        text(sep="::", header=""),
        text(sep=";", ratings=(5, "4,5", 3, 1)),
        text(header="Ratings export\nMade: today,,,\n\n" + HEADER),
        text(header="userId,movieId,Stars,created_at\n"),
        text(header="who,whom,how,then\n"),
        text(ratings=("★★★★★", "4.5 stars", "3/5", "1 star")),
        "\ufeff" + text().replace("\n", ",\r\n") + ",,,\r\n\r\n",
        text([45304, 45305, 45305, 45323], header="user,seller,stars,date\n"),
        text([time * 1000 for time in UNIX]),
        text([f'"{time:,}"' for time in UNIX]),
        text(["2024-01-13", "2024-01-14", "2024-01-14 00:00", "2024/02/01"]),
        text([f"2024-{day}T01:00+01:00" for day in ("01-13", "01-14", "01-14", "02-01")]),
        text(["13/01/2024", "14/01/2024", "14/01/2024", "01/02/2024"]),
        text(["1/13/24", "1/14/24", "1/14/24 12:00 AM", "2/1/24"]),
        text(["13 Jan 2024", '"January 14, 2024"', "14-Jan-24", "1 Feb 2024"]),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(read, content):
    assert rows(read(content)) == ROWS


def test_gzip_other_encodings_parquet_and_data_frames(read, tmp_path):
    frame = pd.DataFrame([row[:4] for row in ROWS], columns=["buyer", "seller", "score", "date"])
    dated = frame.assign(date=pd.to_datetime(frame["date"], unit="s", utc=True), note="x")
    dated.iloc[:, ::-1].to_parquet(tmp_path / "log.parquet")
    for log in [
        read(gzip.compress(text().encode()), "log.csv.gz"),
        read(text().encode("utf-16"), encoding="utf-16"),
        read_log(tmp_path / "log.parquet"),
        read_log(dated.set_index("date")),
        read_log(frame.set_axis(range(4), axis=1)),
        read_log(frame.set_axis(range(4), axis=1)[[1, 0, 3, 2]], rater=0, ratee=1, rating=2),
    ]:
        assert rows(log) == ROWS


def test_columns_go_by_option(read):
    log = read("x,a,b,c,d\n9,7,ann,bob,1\n9,8,cy,bob,1\n", rater="B", ratee=4, rating="d", time="a")
    assert rows(log)[0] == ("ann", "bob", 1, 7, True)


@pytest.mark.parametrize("form", [".1f", ".18e"])
def test_a_trader_is_the_same_as_rater_and_ratee_though_one_column_holds_floats(read, form):
    assert read(f"{60:{form}},2,1,1\n{2:{form}},60,0,2\n").names == ["60", "2"]


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.permutations([row[:4] for row in ROWS] + [("cy", "ann", 5.0, JANUARY_13 + DAY)]))
def test_the_order_of_rows_changes_nothing(shuffled):
    log = read_log(pd.DataFrame(shuffled))
    assert log.names == ["ann", "Café", "bob", "cy", "NA"]
    assert log.ratings.tolist() == [5, 4.5, 3, 5, 1]
    assert log.earlier.tolist() == [0, 1, 1, 1, 4]


@pytest.mark.parametrize(
    ("ratings", "options", "good", "stated"),
    [
        ((10, 1, 0, "−3"), {}, [1, 1, 0, 0], "signed scores from -3 to 10; above 0 is good"),
        ((5, 4, 3.5, 1), {}, [1, 1, 0, 0], "stars from 1 to 5; 4 and above is good"),
        ((1, 0, 1, 0), {}, [1, 0, 1, 0], "0 is bad and 1 is good"),
        (("Good", "bad", "neutral", "TRUE"), {}, [1, 0, 0, 1], "neutral is not good"),
        ((10, 7, 6, 1), {"good_from": 7}, [1, 1, 0, 0], "7 and above is good"),
    ],
)
def test_it_says_how_it_read_the_scale(read, ratings, options, good, stated):
    log = read(text([1, 2, 3, 4], ratings), **options)
    assert log.good.tolist() == good
    assert stated in repr(log)


def test_copies_and_skipped_titles_are_noted(read):
    log = read("My shop\na,b,1,1\na,b,1,1\na,b,1,2\n")
    assert len(log) == 2
    assert "repeat another, and are left out: 1" in repr(log)
    assert "Line 1 is above the table" in repr(log)


def test_an_option_settles_the_order_of_day_and_month(read):
    content = "a,b,1,01/02/2024\na,b,1,01/02/2025\n"
    assert read(content, day_first=True).times[0] == JANUARY_13 + 19 * DAY
    assert read(content, day_first=False).times[0] == JANUARY_13 - 11 * DAY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no ratings"),
        (HEADER, "holds no ratings"),
        ("a,1\nc,1\n", "2 of the three columns"),
        ('{"user": "a", "item": "b", "stars": 5}\n{"user"\n', "line 2: this is not JSON"),
        ("".join(f"i{n % 3},u{n},5,{n}\n" for n in range(20)), "--rater 2 --ratee 1"),
        (",x,5,1\n,x,4,2\n,y,1,3\n", "line 1: the rater is missing"),
        ("a,,5,1\nb,,5,2\nc,y,1,3\n", "line 1: the ratee is missing"),
        ("7,x,5,1\nNULL,x,4,2\n8,y,1,3\n", "line 2: the rater is missing"),
        ("7,x,5,1\n1.23457E+11,x,4,2\n", "line 2: the rater .* has been rounded"),
        ("seller,stars,date\nx,5,2024-01-13\n", "no column left for the rater"),
        ("a,b,five,1\n" + text(header=""), "line 1: the rating 'five'"),
        (text() + "\nbob,,5,1\n", "line 7: the ratee is missing"),
        (text() + "bob,Smith, Jones,5,1\n", "line 6: '1' is one cell more"),
        (text() + 'bob,"Smith, J,5,1\nann,cy,5,1\n', "line 6: .* quotation mark"),
        (text(ratings=(5, 4, "good", 1)), "line 4: .* words and numbers are mixed"),
        (text(ratings=(5, 55, 3, 1)), "line 3: with the rating '55' .* --good-from"),
        (text(ratings=(5, 4, -1, 1)), "line 4: with the rating '-1' .* --good-from"),
        (text(ratings=(1, 2, 3, 1)), "--good-from"),
        (text([*UNIX[:3], "soon"]), "line 5: the time 'soon'"),
        (text([*UNIX[:3], UNIX[3] * 1000]), "line 5: .* not in seconds"),
        (text(["01/02/2024", "01/03/2024"] * 2), "line 2: .* --day-first or --month-first"),
        (text(["13/01/2024"] * 3 + ["01/13/2024"]), "line 5: .* does not have the day first"),
        (text(["2024-01-13"] * 3 + ["2024-02-30"]), "line 5: the time '2024-02-30'"),
        (text(["2024-01-13"] * 3 + ["2024-13-01"]), "line 5: the time '2024-13-01'"),
        (text(["2024-01-13"] * 3 + ["10:30"]), "line 5: the time '10:30'"),
        (text(["2024-01-13 10:00"] * 3 + ["2024-01-13 10:00Z"]), "line 5: .* time zone"),
        ("buyer,user,seller,rating,time\na,b,c,1,1\n", "'buyer' or 'user'; choose with --rater"),
        ("1,a,b,5,1\n2,a,c,5,1\n", "the rater may be column 1 or column 2"),
        (text(ratings=(5, 4, 0, 1)), "line 4: with the rating '0' .* --unrated 0"),
        (text(["23-12-30", "24-01-02"] * 2), "line 2: .* the year first or last"),
        (text([202401151030] * 3 + [202413151030]), "line 5: the time '2024-13-15 1030'"),
        (text(["2024-01-13 10:00 EST", "2024-01-14 10:00 PST"] * 2), "line 2: the time"),
        ("user,product_category,rating\na,toys,5\n", "'product_category'; choose with --ratee"),
        ("user,item,helpful_vote\na,x,5\n", "'helpful_vote'; choose with --rating"),
        ("user,item,mark,vote\na,x,5,1\n", "'mark' or 'vote'; choose with --rating"),
        ("source,nick,item,stars\nweb,a,x,5\n", "'source' or 'nick'; choose with --rater"),
        ("user,item,stars,month,day\na,x,5,1,2\n", "'month' or 'day'; choose with --time"),
        ("user,item,stars,joined\na,x,5,2020-01-01\n", "'joined'; .* --time none"),
        (text().encode("cp1252"), "--encoding cp1252"),
    ],
)
def test_a_doubt_or_a_bad_row_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_misspelt_column_gets_a_suggestion(read):
    with pytest.raises(InputError, match="did you mean 'rating'"):
        read(text(), rating="ratng")


def test_a_gap_in_a_data_frame_is_named_by_its_row():
    with pytest.raises(InputError, match="row 2: the time is missing"):
        read_log(pd.DataFrame([("a", "b", 1, 1), ("a", "b", 1, None)]))


def test_a_log_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(raw, "MAX_RATINGS", 3)
    with pytest.raises(InputError, match="over 3 ratings"):
        read(text())


@pytest.mark.parametrize(
    ("name", "ratings", "raters", "items", "said"),
    [
        ("stray-quotes.tsv", 5, 5, 3, "rater = 'buyer'"),
        ("text-over-lines.csv", 3, 3, 2, "rater = 'buyer'"),
        ("double-colon.dat", 5, 3, 3, "rater = column 1, ratee = column 2"),
        ("reviews.jsonl", 3, 3, 2, "Verified purchases: 2"),
        ("no-times.csv", 5, 3, 3, "no order"),
        ("one-time.csv", 4, 4, 2, "no order"),
        ("users-and-items.csv", 4, 3, 3, "numbered apart"),
        ("one-blank.csv", 3, 3, 2, "have no rating, and are left out: 1, from line 3"),
        ("exported-twice.csv", 3, 3, 2, "repeat another, and are left out: 1, from line 3"),
    ],
)
def test_logs_as_people_hold_them(name, ratings, raters, items, said):
    log = read_log(Path(__file__).parent / "cases" / name)
    assert (len(log), len(set(log.raters)), len(set(log.ratees))) == (ratings, raters, items)
    assert len(log.names) == raters + items
    assert said in repr(log)
    assert log.timed == (said != "no order")


@pytest.mark.filterwarnings("error")
def test_json_workbooks_and_a_stated_delimiter(read):
    records = [dict(zip(["user", "seller", "stars", "ts"], row[:4], strict=True)) for row in ROWS]
    for log in [
        read("\n".join(map(json.dumps, records)), "log.json"),
        read(json.dumps(records, indent=1), "log.json"),
        read(text(sep="~"), delimiter="~"),
        read(text(sep="<>"), delimiter="<>"),
        read_log(Path(__file__).parent / "cases" / "titled.xlsx"),
    ]:
        assert rows(log) == ROWS


def test_quotation_marks_far_down_a_file_lose_no_row(read):
    lines = [f"u{n}\ts\t5\t{n}\tfine\n" for n in range(300)]
    lines[200], lines[203] = 'a\ts\t1\t1\t"Great\n', 'b\ts\t1\t1\tonly 12"\n'
    assert len(read("buyer\tseller\tstars\ttime\ttext\n" + "".join(lines))) == 300
    lines = [f"u{n},s,5,{n},fine\n" for n in range(300)]
    lines[200] = 'a,s,1,1,"late,\nand ""torn"""\n'
    assert len(read("buyer,seller,stars,time,text\n" + "".join(lines))) == 300


def test_amazon_ratings_are_read_with_the_item_first_or_second(read):
    first = read("B00004WKQ2,A1X7,5.0,1400000000\n0439893577,A2Y8,1.0,1400000001\n")
    second = read("A1X7,B00004WKQ2,5.0,1400000000\nA2Y8,0439893577,1.0,1400000001\n")
    assert list(first.table()["rater"]) == list(second.table()["rater"]) == ["A1X7", "A2Y8"]


def test_numbers_are_one_series_only_if_the_ratings_show_it(read):
    pairs = [(n * 7 % 40, n * n % 37) for n in range(200)]
    films = "".join(f"{a} {b} 5 {n}\n" for n, (a, b) in enumerate(pairs))
    trades = "".join(f"{a} {b} 5 {n}\n{b} {a} 5 {n}\n" for n, (a, b) in enumerate(pairs))
    assert "numbered apart" in repr(read(films))
    assert len(read(trades).names) == len(read(films, shared_names=True).names) == 40


@pytest.mark.parametrize("content", [",a,x,5\n,b,y,1\n", ",7,1,5\n,8,2,1\n,9,3,5\n"])
def test_an_empty_margin_is_passed_over(read, content):
    assert read(content).ratings.tolist()[:2] == [5, 1]


def test_decimal_commas_do_not_split_a_file_of_numbers(read):
    log = read("".join(f"2 25{n};3 744;-5;1 364 294 34{n},5\n" for n in range(9)), good_from=1)
    assert (log.names[:2], log.times[0]) == (["2 250", "3 744"], 1364294340.5)


def test_a_nul_in_a_review_is_no_obstacle(read):
    assert len(read("user,item,stars,text\na,x,5,so\0so\nb,x,1,bad\n")) == 2


def test_a_price_is_no_time_and_two_orders_are_no_repeat(read):
    assert not read("buyer,seller,stars,price\na,s,5,10\nb,s,1,12\n").timed
    assert len(read("order,buyer,seller,stars\n1,a,s,5\n2,a,s,5\n")) == 2


@pytest.mark.parametrize(("first", "second"), [("neutral", "good"), ("★★★★", "★★★★★")])
def test_a_first_row_that_holds_a_rating_is_no_header(read, first, second):
    assert len(read(f"ann,x,{first}\nbob,x,{second}\n")) == 2


def test_one_name_among_numbers_does_not_make_raters_and_items_one_series(read):
    films = "".join(f"{n * 7 % 40} {n * n % 37} 5 {n}\n" for n in range(200))
    assert "numbered apart" in repr(read(films + "guest 3 5 200\n"))


def test_rows_by_different_raters_are_no_repeats_though_their_column_has_no_title(read):
    assert len(read(",item,rating,time\nann,x,5,1\nbob,x,5,1\ncy,y,1,2\n")) == 3


def test_dates_of_eight_digits_are_dates(read):
    log = read(text(times=[20240113, 20240114, 20240114, 20240201]))
    assert (rows(log), log.dated) == (ROWS, True)


@pytest.mark.parametrize(
    ("header", "taken"),
    [
        ("rating review_date source reviewer_name product_id", "4 5 1 2"),
        ("user sku product_category rating date", "1 2 4 5"),
        ("user item grade helpful_vote date", "1 2 3 5"),
        ("userId movieId rating timestamp", "1 2 3 4"),
        ("overall vote reviewTime reviewerID asin reviewerName unixReviewTime", "4 5 1 7"),
        ("rating title asin parent_asin user_id timestamp helpful_vote", "5 3 1 6"),
        ("customer_id review_id product_id product_title star_rating review_date", "1 3 5 6"),
        ("Id ProductId UserId ProfileName HelpfulnessNumerator Score Time", "3 2 6 7"),
        ("review_id user_id business_id stars useful funny cool text date", "2 3 4 9"),
        ("User-ID ISBN Book-Rating", "1 2 3"),
        ("SOURCE TARGET RATING TIME comment", "1 2 3 4"),
        ("from to weight round", "1 2 3 4"),
        ("worker task label", "1 2 3"),
        ("question worker answer", "2 1 3"),
        ("username item_name stars created_at", "1 2 3 4"),
    ],
)
def test_well_known_headers_need_no_option(header, taken):
    titles = header.split()
    frame = pd.DataFrame({t: [5, 1] if "vote" in t else ["a", "b"] for t in titles})
    columns = [titles[int(number) - 1] for number in taken.split()]
    frame[columns[2:]] = [[5] * len(columns[2:]), [1] * len(columns[2:])]
    roles = zip(["rater", "ratee", "rating", "time"], columns, strict=False)
    assert f"Columns: {', '.join(f'{r} = {c!r}' for r, c in roles)}." in read_log(frame).notes


@pytest.mark.parametrize(
    ("time", "utc"),
    [
        ("202401151030", "10:30"),
        ("20240115103059", "10:30:59"),
        ("2024011510", "10:00"),
        ("2024/01/15 10:00:00 AM GMT+9", "01:00"),
        ("2024/01/15 10:00:00 AM GMT-8", "18:00"),
        ("2024-01-15 10:00 UTC+5:30", "04:30"),
        ("15/01/2024 10:00 GMT+01:00", "09:00"),
        ("Mon Jan 15 2024 10:00:00 GMT+0900 (Japan Standard Time)", "01:00"),
    ],
)
def test_times_of_day_and_zones(read, time, utc):
    log = read(f"{HEADER}a,x,5,{time}\nb,x,1,{time.replace('2024', '2025')}\n")
    assert log.times[0] == pd.Timestamp(f"2024-01-15 {utc}Z").timestamp()


def test_a_date_may_fill_three_columns(read):
    log = read("buyer,seller,stars,day,month,year\nann,a,5,14,1,2024\nbob,a,1,1,2,2024\n")
    assert log.times.tolist() == [JANUARY_13 + DAY, JANUARY_13 + 19 * DAY]


def test_options_answer_the_questions(read):
    assert read(text(ratings=(5, 4, 0, 1)), unrated=0).ratings.tolist() == [5, 4, 1]
    assert not read(text(), time="none").timed
    assert read(text(["13.01.24", "14.01.24"] * 2), day_first=True).times[0] == JANUARY_13


def test_rows_that_repeat_are_kept_where_there_are_no_times(read):
    assert len(read("rater,ratee,rating\na,x,1\na,x,1\na,x,0\n")) == 3


def test_names_that_a_workbook_has_rounded_are_refused():
    with pytest.raises(InputError, match=r"row 2: the rater .* has been rounded"):
        read_log(Path(__file__).parent / "cases" / "rounded-ids.xlsx")


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b[2:], lambda b: b[:10] + b"\7" * 9]
)
def test_a_damaged_gzip_file_is_named(read, damage):
    with pytest.raises(InputError, match=r"log\.gz is damaged"):
        read(damage(gzip.compress(text().encode())), "log.gz")


def test_quotation_marks_may_be_escaped_by_a_backslash(read):
    content = 'user,item,stars,text\na,"5\\" disk",5,"ok, fine"\nb,x,1,bad\n'
    assert read(content).names[1] == '5" disk'


@pytest.mark.parametrize(
    "content",
    [
        "6,1\n7,0\n",
        "rater,fraud\n6.0,yes\n7.0,0\n8.0,\n",
        "Settled cases\n\nname;fraud\n6;1,0\n7;0,0\n6;1,0\n",
        "6 1\n7 0\n",
        '{"rater": 6, "fraud": 1}\n{"rater": 7, "fraud": 0}\n',
    ],
)
def test_a_table_of_names_and_values(tmp_path, content):
    (tmp_path / "known.csv").write_text(content)
    assert read_values(tmp_path / "known.csv").to_dict() == {"6": 1, "7": 0}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,1\nb,maybe\n", "line 2: the value 'maybe'"),
        ("a,1\na,0\n", "line 2: 'a' has another value"),
        ("a,1\n,0\nc,1\n", "line 2: the name is missing"),
        ("a,1\nb,1\nTotal,2\n", "line 3: 'Total' is no name"),
        ("a,b,1\n", "should have 2 columns"),
        ("name,value\n", "holds no values"),
    ],
)
def test_a_bad_table_of_values_is_named(tmp_path, content, message):
    (tmp_path / "known.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_values(tmp_path / "known.csv")


def test_a_line_break_in_the_first_row_loses_no_rating(read):
    rest = "".join(f"u{n},x,fine,1\n" for n in range(20))
    assert len(read('user,item,text,stars\na,x,"late\nand torn",5\n' + rest)) == 21


def test_one_of_a_kind_is_counted_in_the_singular():
    log = read_log(pd.DataFrame({"user": ["a", "b"], "item": "x", "stars": [1, 5]}))
    assert log.notes[0] == "the table: 2 ratings by 2 raters of 1 ratee."
