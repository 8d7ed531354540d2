"""How long a click on "One tick" takes to reach the screen. Needs Chromium; takes about a minute.

It is timed in the page, from the click to the first frame painted after the new picture is in.
The server's CPU time is given too, as a busy machine does not inflate it.
"""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from agents.registry import STRATEGIES

CLICKS = 40
EVERY_STRATEGY = "&".join(f"with.{name}=true" for name in STRATEGIES) + "&watch=adaptive"
TEN_TIMES = {
    "sellers.count": 2000,
    "advisors.honest": 90,
    "advisors.random": 30,
    "advisors.deceptive": 180,
}
PLATFORM = {"sellers.count": 190, "sellers.groups.fakers.count": 10}
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
# Returns the milliseconds until the next tick is painted.
CLICK_AND_WAIT = """button => new Promise(done => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(document.querySelector(".emptor"), {attributeFilter: ["data-tick"]});
    button.click();
})"""


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        sys.exit("There is no chromium on PATH.")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def opened(browser: Browser, name: str, arguments: list[str], link: str = "") -> Iterator[Page]:
    """A laptop's window on `emptor view` with these arguments."""
    command = [sys.executable, "-c", "from scenarios.cli import main; main()", "view"]
    command += ["--no-open", "--port=0", *arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.new_page(viewport={"width": 1440, "height": 800})
            page.goto(re.findall(r"http\S+", server.stdout.readline())[0] + "/?" + link)
            page.wait_for_selector("[data-busy=false] .narration", timeout=300_000)
            print(f"{name}: from the command to the market, {time.perf_counter() - start:.1f} s")
            yield page
            page.close()
        finally:
            server.kill()


def server_seconds() -> float:
    """The CPU time that the server has used."""
    (server,) = [child for child in psutil.Process().children() if "view" in child.cmdline()]
    return sum(server.cpu_times()[:2])


def time_clicks(page: Page) -> None:
    start = server_seconds()
    tick = page.get_attribute(".emptor", "data-tick")
    button = page.get_by_role("button", name="One tick")
    times = [button.evaluate(CLICK_AND_WAIT) for _ in range(CLICKS)]
    median, slow, slowest = np.percentile(times, [50, 90, 100])
    print(
        f"  {CLICKS} steps from tick {tick}: median {median:.0f} ms, "
        f"90% within {slow:.0f} ms, all within {slowest:.0f} ms; "
        f"{1000 * (server_seconds() - start) / CLICKS:.0f} ms of the server's CPU a step"
    )


def play_past(page: Page, tick: int) -> None:
    start = time.perf_counter()
    page.get_by_role("button", name="full").click()
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(f"document.querySelector('.emptor').dataset.tick >= {tick}", timeout=0)
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    ticks = int(page.get_attribute(".emptor", "data-tick")) - CLICKS
    print(f"  full speed: {ticks / (time.perf_counter() - start):.0f} ticks a second")


def setting(keys: dict[str, int]) -> list[str]:
    return [f"--set={key}={value}" for key, value in keys.items()]


def main() -> None:
    long = setting({"rounds": 1000})
    with chromium() as browser:
        with opened(browser, "The default page", []) as page:
            time_clicks(page)
        for name, arguments, link in [
            ("With 1,000 rounds", long, ""),
            ("And every strategy ticked", long, EVERY_STRATEGY),
            ("Or ten times the size", long + setting(TEN_TIMES), ""),
            ("A platform with 200 sellers", ["platform-faking", *long, *setting(PLATFORM)], ""),
        ]:
            with opened(browser, name, arguments, link) as page:
                time_clicks(page)
                play_past(page, 1000)
                time_clicks(page)


if __name__ == "__main__":
    main()
