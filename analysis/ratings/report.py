"""One page with all that a replay found."""

from base64 import b64encode

import pandas as pd
from matplotlib.figure import Figure

from analysis.ratings import figures
from analysis.ratings.replay import UNTIMED, Replay
from analysis.ratings.rings import FLAGGED, SUSPECT
from analysis.report.templating import TEMPLATES
from analysis.style import render
from analysis.text import true_minus, visible

MOST_RINGS, MOST_ROWS, MOST_NAMES = 20, 25, 100


def page(result: Replay, drawn: dict[str, Figure]) -> str:
    """The HTML report, which needs no other file. `drawn` holds the figures of the scores."""
    log, raters = result.log, result.raters
    rings = []
    for number, ring in enumerate(result.groups[:MOST_RINGS], 1):
        rows = result.rings[result.rings["ring"] == number]
        timeline = figures.timeline(log, ring.rows(log)) if log.timed else None
        rings.append(
            {
                "suspicion": ring.suspicion,
                "reasons": rows["reasons"].iloc[0],
                "targets": _cells(rows.loc[:, "target":"score_without"]),
                "members": [visible(log.names[member]) for member in ring.members],
                "timeline": timeline and _image(timeline),
            }
        )
    flagged = raters["suspicion"] > FLAGGED
    baselines = {
        title: int(flagged[raters[column].nlargest(flagged.sum()).index].sum())
        for column, title in {"burst": "the burst detector", "rev2": "REV2"}.items()
        if raters[column].notna().all()
    }
    ranks = raters[["burst", "rev2"]].rank(ascending=False, method="max").astype("Int64")
    ranked = raters[["rater", "suspicion", "ring", "ratings"]].join(ranks.add_suffix(" rank"))
    ranked = ranked.join(raters["reasons"])[raters["suspicion"] >= SUSPECT]
    return TEMPLATES.get_template("ratings.html").render(
        log=log,
        rings=rings,
        all_rings=len(result.groups),
        most_names=MOST_NAMES,
        flagged=int(flagged.sum()),
        rater_count=len(raters),
        baselines=baselines,
        raters=_cells(ranked.head(MOST_ROWS)),
        loners=_cells(ranked[ranked["ring"].isna()].head(MOST_ROWS // 2)),
        traders=_cells(result.traders.head(MOST_ROWS)),
        untimed=None if log.timed else UNTIMED,
        scores=_cells(result.scores[["model", "log_loss", "auc", "calibration_error"]], 4),
        figures={name: _image(figure) for name, figure in drawn.items()},
    )


def _image(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{b64encode(render(figure, 'svg')).decode()}"


def _cells(table: pd.DataFrame, digits: int = 2) -> dict[str, object]:
    """A table as text, without its empty columns. A score that nobody gave is shown as a dash."""

    def shown(cell: object) -> str:
        if pd.isna(cell):
            return "–"
        return true_minus(f"{cell:.{digits}f}") if isinstance(cell, float) else visible(cell)

    filled = (table.notna() & (table.astype(str) != "")).any()
    table = table.astype(object).loc[:, filled | (table.columns == "score_without")]
    titles = (
        name.replace("_", " ").replace("auc", "AUC").replace("rev2", "REV2") for name in table
    )
    return {
        "header": list(titles),
        "words": [any(isinstance(cell, str) for cell in column) for _, column in table.items()],
        "rows": table.map(shown).to_numpy().tolist(),
    }
