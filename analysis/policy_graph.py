"""A policy as a graph of beliefs, drawn as in the SALE paper's Figure 1."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agents.planning.episode import Episode, in_words
from agents.planning.policy import Policy
from analysis.graph_drawing import box_size, draw_arrow, draw_box, layered_layout
from analysis.style import FAINT, INK, new_figure, plain, styled
from market.actions import Buy
from market.support.errors import InputError

_GAP_INCHES = (0.18, 0.7)
_MOST_ANSWERS_FOLLOWED = 11
_GOOD, _BAD, _ASKING = "#0072B2", "#D55E00", "#f4f4f4"


@dataclass(eq=False)
class Node:
    """A belief that the policy reaches, or, with no `episode`, some branches that are folded.

    `visits` is how often a task comes here on average, and `edges` hold the answers that lead on.
    """

    episode: Episode | None
    visits: float = 0.0
    edges: "dict[Node, list[str]]" = field(default_factory=dict)


Box = tuple[np.ndarray, np.ndarray]
"""A centre and a size."""


def policy_graph(
    policy: Policy, most: int = 24, rare: float = 0.01, depth: int | None = None
) -> list[Node]:
    """The beliefs that a task most often reaches, the prior first, with equal ones merged.

    There are at most `most`, and each is within `depth` answers of the prior. The rest, and all
    with a chance below `rare`, are folded.
    """
    if depth is not None and depth < 0:
        raise InputError(f"depth: {depth} is not 0 or more")
    root, unfollowed = Node(start := policy.start(), visits=1), Node(None)
    met, shown, waiting = {start.situation: root}, list[Node](), [root]
    # This holds every belief that has been met, and an edge for each answer at those shown.
    graph = nx.MultiDiGraph({root: []})
    while waiting and len(shown) < max(most, 1):
        shown.append(node := max(waiting, key=lambda node: round(node.visits, 6)))
        for answer, chance, after in _branches(node, 0 if node is root else rare):
            target = met.setdefault(after.situation, Node(after)) if after else unfollowed
            graph.add_edge(node, target, answer, weight=chance)
        _count_visits(graph)
        near = nx.single_source_shortest_path_length(graph, root, depth)
        waiting = [n for n in near if n.episode and n not in shown and n.visits >= rare]

    folds: dict[Node, Node] = defaultdict(lambda: Node(None))
    for parent, target, answer, chance in graph.edges(keys=True, data="weight"):
        if target not in shown:
            target = folds[parent]
            target.visits += parent.visits * chance
        parent.edges.setdefault(target, []).append(answer)
    return [*shown, *folds.values()]


def _branches(node: Node, rare: float) -> Iterator[tuple[str, float, Episode | None]]:
    """Each answer, its chance, and where it leads. Of many answers, rare ones are not followed."""
    assert node.episode
    chances = {answer: chance for answer, chance in node.episode.answers.items() if chance > 0}
    followed = sorted(chances, key=chances.__getitem__, reverse=True)[:_MOST_ANSWERS_FOLLOWED]
    if len(chances) > 3:
        followed = [answer for answer in followed if node.visits * chances[answer] >= 2 * rare]
    for answer, chance in chances.items():
        yield answer, chance, node.episode.after(answer) if answer in followed else None


def _count_visits(graph: nx.MultiDiGraph) -> None:
    """The expected visits, v = e₀ + Pᵀv, with a slight leak in case the policy asks for ever."""
    identity, moves = np.eye(len(graph)), nx.to_numpy_array(graph).T * (1 - 1e-9)
    visits = np.linalg.solve(identity - moves, identity[0])
    for node, count in zip(graph, visits.tolist(), strict=True):
        node.visits = count


@styled()
def draw_policy(
    policy: Policy, most: int = 24, rare: float = 0.01, title: str = "", depth: int | None = None
) -> Figure:
    """Draw `policy_graph`: actions and marginals in the boxes, answers on the arrows."""
    nodes = policy_graph(policy, most, rare, depth)
    texts = {node: _texts(node) for node in nodes}
    sizes = {node: box_size(*texts[node]) for node in nodes}
    graph = nx.DiGraph({node: list(node.edges) for node in nodes})
    pitch = (np.max(list(sizes.values()), axis=0) + _GAP_INCHES) * (1, -1)
    tops = layered_layout(list(nx.bfs_layers(graph, nodes[:1])), pitch)
    boxes = {node: (tops[node] - size * (0, 0.5), size) for node, size in sizes.items()}
    corners = np.array([at + side * size / 2 for at, size in boxes.values() for side in (-1, 1)])
    low, high = corners.min(axis=0) - (0.45, 0.2), corners.max(axis=0) + np.array([0.45, 0.75])
    problem = policy.problem
    title = title or f"Policy for {problem.sellers} × {problem.advisors} (sellers × advisors)"
    key = "Each box is a belief and its action. Thick boxes decide."
    if not all(node.episode for node in nodes):
        key += " A dotted box has the share of tasks that go on."
    lacking = max(0, box_size([title], [key])[0] + 0.2 - (high - low)[0])
    low[0], high[0] = low[0] - lacking / 2, high[0] + lacking / 2

    figure = new_figure(*(high - low))
    figure.set_layout_engine("none")
    ax = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()
    ax.text(low[0] + 0.15, high[1] - 0.28, plain(title), size=11, weight="bold")
    ax.text(low[0] + 0.15, high[1] - 0.48, key, size=7.5, color=FAINT)
    wide = any(len(node.edges) > 3 for node in nodes)
    for node in nodes:
        draw_box(ax, boxes[node][0], *texts[node], **_style(node))
        for target, answers in node.edges.items():
            _draw_edge(ax, answers, wide, boxes[node], boxes[target])
    return figure


def _texts(node: Node) -> tuple[list[str], list[str]]:
    """A box's lines: its action, and its marginals."""
    if not node.episode:
        return [], [f"… {node.visits:.0%}" if node.visits >= 0.01 else "… <1%"]
    rules = node.episode.problem.rules
    sellers = _marginals("seller", node.episode.sellers[:, ::-1], rules.levels[::-1])
    advisors = _marginals("advisor", node.episode.advisors, rules.types)
    action = in_words(node.episode.action).capitalize().replace(" about", "\nabout")
    return action.split("\n"), [*sellers, *advisors]


def _marginals(noun: str, beliefs: np.ndarray, names: tuple[str, ...]) -> Iterator[str]:
    """A line for each row of `beliefs`. Of two alternatives the first says it all."""
    shown = [plain(name, 14, lines=1) for name in names[: 1 if len(names) == 2 else None]]
    for number, chances in enumerate(beliefs):
        yield f"{noun} {number}: " + ", ".join(map("{:.0%} {}".format, chances, shown))


def _style(node: Node) -> dict[str, Any]:
    if not node.episode:
        return {"fc": "white", "ec": FAINT, "lw": 0.7, "ls": ":"}
    if not node.episode.decided:
        return {"fc": _ASKING, "ec": FAINT, "lw": 0.7}
    return {"fc": "white", "ec": _GOOD if isinstance(node.episode.action, Buy) else _BAD, "lw": 2.4}


def _draw_edge(ax: Axes, answers: list[str], elbow: bool, source: Box, target: Box) -> None:
    """An arrow between two boxes. One that goes back is dashed.

    With an `elbow` it comes straight down to its end, so that its label is above the right box.
    """
    (start, start_size), (end, end_size) = source, target
    top, end_top = start[1] + start_size[1] / 2, end[1] + end_size[1] / 2
    side = 1 if end[0] >= start[0] else -1
    if np.array_equal(start, end):
        tail, head = (start + start_size * (0.5, rise) for rise in (-0.25, 0.25))
        bend = 1.6
    elif np.isclose(top, end_top):
        # Within a layer, it arches over the boxes between.
        tail, head = start + start_size * (0.35 * side, 0.5), end + end_size * (-0.35 * side, 0.5)
        bend = -side * min(0.5, 0.5 / abs(head[0] - tail[0]))
    elif end_top < top:
        lean = np.clip((end[0] - start[0]) / 6, -0.2, 0.2)
        tail, head, bend = start + start_size * (lean, -0.5), end + end_size * (0, 0.5), 0
    else:
        tail, head = start + start_size * (-0.3 * side, 0.5), end + end_size * (-0.5 * side, 0)
        head[1] -= 0.35 * end_size[1]
        bend = -0.25 * side
    colour = {"good": _GOOD, "bad": _BAD}.get(" ".join(answers), INK)
    descends = end_top < top - 0.01
    style: dict[str, Any] = {"color": colour, "lw": 0.9, "ls": "-" if descends else "--"}
    if elbow and not bend:
        corner = head + np.array([0, 0.42])
        ax.plot(*np.transpose([tail, corner]), **style)
        tail = corner
    few = len(answers) == 1 or len("".join(answers)) < 12
    label = " or ".join(answers) if few else f"{len(answers)} answers"
    draw_arrow(ax, tail, head, bend, plain(label, 20), **style)
