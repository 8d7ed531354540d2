"""Redraws the README's picture: the default page, as its buyer turns the tables. Needs Chromium."""

import sys
from pathlib import Path

from browser import CLICK_AND_WAIT, chromium, opened

PICTURE = Path(__file__).parents[1] / "docs" / "figures" / "browser.png"
ROUNDS = 8  # that are over by then, so that the charts have something to show


def main() -> None:
    with chromium() as browser, opened(browser, "The default page", []) as page:
        tick, headline = page.get_by_role("button", name="One tick"), page.locator(".narration h2")
        for _ in range(ROUNDS):
            page.get_by_role("button", name="One round").evaluate(CLICK_AND_WAIT)
        while not headline.inner_text().startswith("Turning the tables"):
            if tick.is_disabled():
                sys.exit(f"The buyer does not turn the tables after round {ROUNDS}.")
            tick.evaluate(CLICK_AND_WAIT)
        page.screenshot(path=PICTURE, animations="disabled")
        print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
