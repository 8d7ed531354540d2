"""`emptor view`, driven in Chromium, and measured in Firefox too."""

import re
import tomllib
from contextlib import contextmanager
from itertools import pairwise

import psutil
import pytest

from agents.registry import STRATEGIES
from scenarios.loading import load
from scenarios.populate import populate

expect = pytest.importorskip("playwright.sync_api").expect

QUICK = "scenario=seller-categories&rounds=12"  # its buyers need no policy
EVERYBODY = "scenario=deceptive-majority&" + "&".join(f"with.{name}=true" for name in STRATEGIES)
FOUND = """
[[advisors.groups]]
label = "attackers"
behaviour = "attacker"
count = 70
praise_bad = 1.0
"""


def settle(page):
    page.wait_for_selector("[data-busy=false] .narration")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def choose(page, label, /, *value, **which):
    page.get_by_label(label, exact=True).select_option(*value, **which)
    settle(page)


def slide(page, label, value):
    page.get_by_role("slider", name=label, exact=True).fill(str(value))
    settle(page)


def expect_clock(page, pattern):
    expect(page.locator(".clock")).to_have_text(re.compile(pattern))


def download(page):
    with page.expect_download() as saved:
        press(page, "Download scenario")
    return saved.value.path().read_text(encoding="utf-8")


@contextmanager
def held_up(server):
    """The server answers nothing meanwhile, as when it rebuilds a large market."""
    process = psutil.Process(server.pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def test_stepping_and_looking_inside(new_tab):
    page = new_tab()
    expect(page.locator(".narration")).to_contain_text("Press Play")
    expect(page.locator(".buyer.chosen")).to_contain_text("adaptive")
    page.get_by_label("seed").fill("1")
    page.locator(".buyer", has_text="hierarchy").click()
    expect(page.locator(".buyer.chosen")).to_contain_text("hierarchy")
    press(page, "One tick")
    expect_clock(page, "tick 1$")
    expect(page.locator(".log")).to_contain_text("Asks advisor")
    expect(page.locator(".watched .question")).to_have_count(1)

    press(page, "One round")
    expect(page.locator(".narration")).to_contain_text("its suspicion of advisor")
    expect(page.locator(".belief.moved").first).to_be_visible()
    press(page, "Buyer’s beliefs")
    expect(page.locator(".market .key")).to_contain_text("taken for a liar")

    expect(page.locator(".inside")).to_contain_text("Weight of each model")
    page.get_by_label("Buyer", exact=True).select_option(label="random")
    expect(page.locator(".inside")).to_contain_text("It states no beliefs")

    press(page, "bank")
    expect(page.locator(".game tr", has_text="risky")).to_have_text("risky+30−100+1")
    expect(page.locator(".game")).to_contain_text("cheat (take it and break them)")
    expect(page.locator(".terms").last).to_contain_text("blended value is")
    page.get_by_label("Banker", exact=True).select_option(label="fixed 0.9")
    expect(page.locator(".inside table")).to_contain_text("0.90")
    expect(page.locator(".log")).to_contain_text("Round 1: offer “")
    assert page.evaluate("document.documentElement.scrollHeight") == 800
    expect(page).to_have_title("Emptor")


def test_playing_in_two_tabs(new_tab):
    page, other = new_tab(QUICK), new_tab(QUICK)
    press(other, "One tick")
    page.bring_to_front()  # a tab behind another paints once a second
    press(page, "Play")
    page.get_by_label("seed").fill("12")  # half typed, while frames arrive
    tick = int(page.locator(".emptor").get_attribute("data-tick"))
    page.wait_for_function(f"document.querySelector('.emptor').dataset.tick > {tick + 2}")
    assert page.get_by_label("seed").input_value() == "12"
    press(page, "Reset")
    expect_clock(page, "tick 0$")

    press(page, "Play")
    press(page, "Pause")
    press(page, "full")
    press(page, "Play")
    expect(page.locator(".narration")).to_contain_text("The end")
    expect_clock(page, "Round 12 of 12")
    expect(page.get_by_role("button", name="One tick")).to_be_disabled()
    expect_clock(other, "tick 1$")


def test_a_late_reply_changes_no_edit(new_tab, server):
    page = new_tab(QUICK)
    seed, honest, liars = (
        page.get_by_label(name, exact=True) for name in ("seed", "honest", "deceptive")
    )
    with held_up(server):
        honest.fill("3")
        seed.select_text()
        page.keyboard.type("20")
    settle(page)
    page.keyboard.type("24")
    expect(seed).to_have_value("2024")

    with held_up(server):
        honest.fill("4")
        page.get_by_role("checkbox", name="travos").check()
        liars.hover()
        page.mouse.down()  # half-way along, and not yet let go
    settle(page)
    expect(liars).to_have_value("30")
    page.mouse.up()
    expect(page.locator(".narration")).to_contain_text("30 of these 42 advisors lie")
    expect(page.locator(".comparison")).to_contain_text("travos")
    expect(seed).to_have_value("2024")


def test_the_download_has_a_seed_just_typed_and_reruns_to_the_totals_shown(new_tab, server):
    page, saved = new_tab(f"{QUICK}&attack=shill&with.brs=true"), []
    page.on("download", lambda file: saved.append(file))
    seed, button = page.get_by_label("seed"), page.get_by_role("button", name="Download scenario")
    seed.fill("-1")
    page.get_by_role("button", name="Play").hover()
    page.mouse.down()
    expect(page.get_by_role("alert")).to_be_visible()
    page.mouse.up()
    settle(page)
    expect(page.get_by_role("alert")).to_contain_text("seed: should be a whole number")
    expect_clock(page, "tick 0$")
    seed.fill("-2")
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("-2")
    expect(seed).to_have_value("1")
    with page.expect_download() as file, held_up(server):
        seed.fill("2024")
        button.click()
    assert saved == [file.value]
    assert file.value.suggested_filename.startswith("seller-categories")
    keys = tomllib.loads(file.value.path().read_text(encoding="utf-8"))
    assert keys["seed"] == 2024

    press(page, "full")
    press(page, "Play")
    expect(page.locator(".narration")).to_contain_text("The end")
    for label, total in populate(keys).run()["tasks"].groupby("label").utility.sum().items():
        shown = page.locator(".comparison .key div", has_text=label).locator("b").inner_text()
        assert float(shown.replace("−", "-").replace(",", "")) == total


def test_settings_outlast_another_point_and_a_reload(new_tab):
    page = new_tab("scenario=platform-verified&rounds=3&nonsense=1")
    expect(page.get_by_role("alert")).to_contain_text("nonsense: this market has no such control")
    slide(page, "honest", 4)
    page.get_by_role("checkbox", name="travos").check()
    choose(page, "attack", "whitewashing")
    choose(page, "Point of the sweep", index=1)
    choose(page, "Buyer", label="travos")
    before = download(page)
    keys = tomllib.loads(before)
    assert (keys["advisors"]["honest"], keys["platform"]["reviews"]) == (4, "verified")
    assert (keys["rounds"], keys["buyers"][-1]["label"]) == (3, "travos")

    page.reload()
    settle(page)
    assert download(page) == before
    expect(page.get_by_label("honest", exact=True)).to_have_value("4")
    expect(page.locator(".buyer.chosen")).to_contain_text("travos")


def test_a_log_stands_still_while_it_is_read(new_tab):
    page = new_tab("scenario=bank&rounds=99")
    log = page.locator(".log")
    seen = "log => [log.scrollTop, log.innerText]"

    def play(rounds):
        page.get_by_role("button", name="One round").evaluate(
            f"button => {{ for (let n = 0; n < {rounds}; n++) button.click() }}"
        )
        settle(page)

    play(35)
    expect(log.get_by_text("Round 35:")).to_be_in_viewport()
    log.evaluate("log => log.scrollTop = 40")
    before = log.evaluate(seen)
    play(3)
    assert log.evaluate(seen) == before
    expect(page.locator(".held")).to_be_visible()
    log.press("End")
    expect(log.get_by_text("Round 38:")).to_be_in_viewport()

    log.evaluate("log => log.scrollTop = 0")
    press(page, "Reset")  # the old run's lines would now be false
    expect(log).to_have_text("They have not met yet.")


# For each of 40 ticks: whom the caption names, and whose number is nearest the question's tip.
ASKED = """async button => {
    const pairs = [], page = document.querySelector(".emptor");
    for (let tick = 1; tick <= 40; tick++) {
        button.click();
        while (page.dataset.tick != tick) await new Promise(go => setTimeout(go, 2));
        const said = page.querySelector(".narration").innerText.match(/ asks \\w+ (\\d+)/);
        if (!said) continue;
        const tip = page.querySelector(".watched .question polygon").points[0];
        const away = ({x, y}) => Math.hypot(x.baseVal[0].value - tip.x, y.baseVal[0].value - tip.y);
        const names = [...page.querySelectorAll("text.name")].sort((a, b) => away(a) - away(b));
        pairs.push([said[1], names[0].textContent]);
    }
    return pairs;
}"""


def test_the_caption_names_the_advisor_that_the_picture_shows_being_asked(new_tab):
    page = new_tab(f"{QUICK}&advisors.deceptive=12&watch=no stereotypes")
    said, drawn = zip(*page.get_by_role("button", name="One tick").evaluate(ASKED), strict=True)
    assert said == drawn
    assert len(set(said)) > 2


def test_the_sliders_for_quality_change_the_sellers_of_each_category(new_tab):
    page = new_tab(QUICK)
    expect(page.get_by_role("slider", name="high-quality sellers")).to_have_count(0)
    expect(page.locator(".crowd path")).to_have_count(2)  # one for each colour
    slide(page, "high quality in “shops”", 1)
    slide(page, "high quality in “stalls”", 1)
    expect(page.locator(".crowd path")).to_have_count(1)


@pytest.mark.parametrize("scenario", ["seller-categories", "deceptive-majority"])  # it has a bank
def test_the_last_strategy_stays_ticked_and_the_page_says_why(new_tab, scenario):
    others = [buyer.label for buyer in load(scenario).buyers if buyer.label != "hierarchy"]
    page = new_tab("&".join([f"scenario={scenario}", *(f"with.{x}=false" for x in others)]))
    page.get_by_role("checkbox", name="hierarchy").click()
    expect(page.get_by_role("alert")).to_contain_text("The market needs a buyer")
    expect(page.get_by_role("checkbox", name="hierarchy")).to_be_checked()
    expect(page.locator(".market")).to_be_visible()


def test_word_of_mouth_shows_that_buyers_advise_each_other(new_tab):
    page = new_tab("scenario=word-of-mouth&with.adaptive=false&with.asks nobody=false")
    expect(page.locator(".narration")).to_contain_text("15 buyers advise each other")
    expect(page.locator(".picture")).to_contain_text("15 buyers as advisors")
    press(page, "One tick")
    expect(page.locator(".log")).to_contain_text(re.compile(r"Asks advisor \d+ \((a buyer|itself)"))


def test_attacks_and_levers_show_who_is_hurt(new_tab):
    page = new_tab("scenario=platform-fee&rounds=3")
    expect(page.locator(".harm")).to_have_count(0)
    slide(page, "account fee", 300)
    good = page.locator(".harms .bad", has_text="good (sellers)")
    expect(good).to_be_visible()

    choose(page, "attack", "sybil")
    slide(page, "attackers", 9)
    expect(page.locator(".picture")).to_contain_text("▲" * 9)
    expect(page.locator(".harm")).to_contain_text("with “account fee” set to 0")
    file = {"name": "found.toml", "mimeType": "text/plain", "buffer": FOUND.encode()}
    page.get_by_label("Open a file").set_input_files(file)
    expect(page.locator(".of-attack")).to_contain_text("praises all bad sellers")
    expect(page.get_by_label("attackers")).to_have_value("70")
    page.get_by_label("Open a file").set_input_files(file | {"buffer": b"rounds = 3"})
    expect(page.get_by_role("alert")).to_contain_text("found.toml holds no attack")


UNREACHED = """() =>
    [...document.querySelectorAll(".emptor :is(button, select, input, .buyer, .log)")]
    .filter(each => !each.reached).map(each => each.outerHTML)"""


def test_everything_is_reached_and_worked_by_keyboard(new_tab):
    page = new_tab(QUICK)
    page.evaluate("""() => addEventListener("focusin", ({target}) => {
        target.reached = getComputedStyle(target).outlineStyle != "none";
    })""")
    for scenario in ("bank", "platform-fee", "seller-categories"):
        choose(page, "Scenario", scenario)
        page.get_by_label("Scenario").focus()
        for _ in range(page.locator(".emptor :is(button, select, input, [tabindex])").count() + 2):
            page.keyboard.press("Tab")
        assert page.evaluate(UNREACHED) == [], scenario

    page.get_by_label("honest", exact=True).press("ArrowRight")
    expect(page.locator(".narration")).to_contain_text("of these 31 advisors")
    page.get_by_role("button", name="Play").press("Space")
    buyer = page.get_by_role("button", name="Look inside no stereotypes")
    buyer.press("Enter")
    expect(page.locator(".narration")).to_contain_text("no stereotypes")
    expect(buyer).to_be_focused()  # though the picture has been drawn again


# What a reader would wince at: small text, anything past the window's edge, and cut captions.
BLEMISHES = """() => {
    const found = [], wide = document.documentElement.clientWidth;
    for (const each of document.querySelectorAll(".emptor *:not(option, title, [type=file])")) {
        const text = [...each.childNodes].map(node => node.data ?? "").join("").trim();
        const scale = each.ownerSVGElement?.getScreenCTM().a ?? 1;
        const size = parseFloat(getComputedStyle(each).fontSize) * scale;
        const {left, right, width} = each.getBoundingClientRect();
        const stroked = each.matches("g, path");  // Firefox pads these by the longest mitre
        const cut = each.scrollHeight > each.clientHeight + 3
            || each.scrollWidth > each.clientWidth;
        if (text && size < 10) found.push("small: " + text);
        const outside = width && !stroked && (left < -1 || right > wide + 1);
        if (outside) found.push("outside: " + each.outerHTML);
        if (cut && each.matches(".narration, h2, .story ol")) found.push("cut: " + each.innerText);
    }
    return found;
}"""
BUYERS = """() => [...document.querySelectorAll(".buyer")].map(buyer => {
    const {left, right, top} = buyer.querySelector("rect").getBoundingClientRect();
    return {left, right, top, reward: buyer.querySelector(".reward")?.textContent};
})"""
SETTLED = 'document.querySelector("[data-busy=false] .narration")'
NEXT_FRAMES = "() => new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))"


@pytest.mark.parametrize("engine", ["browser", "firefox"])
def test_every_screen_is_legible_on_a_phone_a_tablet_and_a_laptop(engine, server, request):
    tab = request.getfixturevalue(engine)
    tab = tab.new_page() if engine == "browser" else tab

    def settled():
        tab.evaluate(NEXT_FRAMES)
        tab.wait_for_function(SETTLED)

    def at_each_width():
        for width in (390, 1024, 1440):
            tab.set_viewport_size({"width": width, "height": 800})
            settled()
            assert tab.evaluate(BLEMISHES) == [], width
            yield

    tab.goto(f"{server.url}/?{EVERYBODY}&rounds=2&attack=sybil")
    settled()
    tab.click(".transport button:nth-child(3)")
    tab.wait_for_function('document.querySelector(".harms")')
    for _ in at_each_width():
        buyers = tab.evaluate(BUYERS)
        assert len(buyers) == len(STRATEGIES)
        assert all(buyer["reward"] for buyer in buyers)
        # In one row, and apart, so that an arrow can come from only one of them.
        assert len({round(buyer["top"]) for buyer in buyers}) == 1
        assert all(a["right"] < b["left"] for a, b in pairwise(buyers))
    tab.click(".tab:last-child")
    assert len(list(at_each_width())) == 3
    assert tab.evaluate("document.querySelector('.game').innerText").startswith("How the bankers")

    tab.set_viewport_size({"width": 390, "height": 600})
    settled()
    tab.type("[name=seed]", "7")
    assert tab.evaluate("document.querySelector('button.main').getBoundingClientRect().top") >= 0
    tab.click(".transport button:nth-child(4)")
    tab.wait_for_function("/seed=(17|71)/.test(location.search)")

    tab.goto(f"{server.url}/?scenario=platform-fee&rounds=2&platform.ban_below=0.3")
    tab.wait_for_function('document.querySelector(".harms")')
    assert len(list(at_each_width())) == 3
    assert getattr(tab, "errors", []) == []
    tab.goto("about:blank")
