"""One page with all that a replay found."""

from base64 import b64encode

import pandas as pd
from matplotlib.figure import Figure

from analysis.ratings import figures
from analysis.ratings.replay import UNTIMED, Replay, as_text
from analysis.report.templating import TEMPLATES
from analysis.style import render

MOST_RINGS, MOST_ROWS, MOST_RATINGS = 20, 25, 200


def page(result: Replay, drawn: dict[str, Figure]) -> str:
    """The HTML report, which needs no other file. `drawn` holds the figures of the scores."""
    log, overview = result.log, result.overview()[:MOST_RINGS]
    rings = overview.to_dict("records")
    for ring in rings:
        targets = result.rings[result.rings["ring"] == ring["ring"]]
        ratings = result.ring_ratings[result.ring_ratings["ring"] == ring["ring"]]
        shown = ratings.drop(columns="ring").sort_values("rater", kind="stable")[:MOST_RATINGS]
        ring.update(
            reasons=targets["reasons"].iloc[0].removesuffix(".").split(". "),
            targets=_cells(targets.loc[:, "target":"score_without"]),
            ratings=_cells(shown.assign(rating=shown["rating"].map("{:g}".format))),
            all_ratings=len(ratings),
            timeline=_image(figures.timeline(log, ratings.index.to_numpy())) if log.timed else None,
        )
    return TEMPLATES.get_template("ratings.html").render(
        log=log,
        summary=result.summary(),
        overview=_cells(overview),
        rings=rings,
        all_rings=result.rings["ring"].nunique(),
        known=result.known is not None,
        loners=_cells(result.suspects_in_no_ring()[:MOST_ROWS]),
        traders=_cells(result.traders[:MOST_ROWS].drop(columns=[] if log.timed else "latest")),
        untimed=None if log.timed else UNTIMED,
        scores=_cells(result.scores[["model", "log_loss", "auc", "calibration_error"]], 4),
        figures={name: _image(figure) for name, figure in drawn.items()},
    )


def _image(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{b64encode(render(figure, 'svg')).decode()}"


def _cells(table: pd.DataFrame, digits: int = 2) -> dict[str, object]:
    """A table as text, and which of its columns hold words."""
    text, numbers = as_text(table, digits), as_text(table.select_dtypes(["number", "bool"]))
    words = [title not in numbers for title in text]
    return {"header": list(text), "words": words, "rows": text.to_numpy().tolist()}
