"""The upper bound's search: a graph of beliefs, in which mirror images share a node.

A trial follows the queries whose bounds are highest, towards the leaves with most excess
uncertainty, opens one, and backs the values up, as in HSVI (Smith and Simmons, 2004):
U(b) = max(best decision at b, max over queries of −cost + γ Σₒ P(o | b, query) U(bₒ)).
Every number is a bound at all times, so it can stop anywhere.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planning.kernels import helper, kernel
from agents.planning.layout import Layout, as_points, is_spent, layout_of, observe, sort_point
from agents.planning.problem import Problem
from agents.solvers.lower.backups import MULTIPLIER, uniform
from agents.solvers.upper.paired import Pairs, paired_value
from market.support.arrays import Floats, Ints

# Beliefs may share a node if all their chances agree this closely.
CELL = 2.0**-40
TRIAL_DEPTH = 400
# The nodes may take this many bytes, and their edges as many. Only what is used is touched.
_MEMORY = 2**29
NODE = np.dtype(
    [
        ("key", np.int64),  # the hash of its belief
        ("value", np.float64),  # its bound
        ("deciding", np.float64),  # the value of its best decision
        ("excess", np.float32),  # how much is still to be gained below it, roughly; 0 once solved
        ("opened", np.int32),  # its row among the open nodes, or -1 for a leaf
    ]
)

# These are the places in `Graph.counters`. The random state comes after them.
NODES, _OPENED, _REFRESHED, _WORK = range(4)
_WORK_BETWEEN_PAUSES = 2**18
_IMPOSSIBLE, ROOT = 0, 1


class Graph(NamedTuple):
    """The beliefs met so far, and room to work in."""

    slots: NDArray[np.int32]  # a hash table of nodes
    nodes: NDArray[np.void]  # [node]: a `NODE`
    points: Floats  # [node, width]
    bounds: Floats  # [open node, query]
    child: NDArray[np.int32]  # [open node, answer of any query]
    chance: Floats  # [open node, answer of any query]
    counters: Ints
    rewards: Floats  # [decision, state]
    margin: float
    path: Ints  # [depth]: the trial's nodes
    unsorted: Floats  # [width]: at first the prior


def margin_of(problem: Problem) -> float:
    """What covers rounding, and the difference between beliefs that share a node."""
    return float(4 * np.abs(problem.rewards).max() * problem.states * CELL)


def look_ahead(problem: Problem, pairs: Pairs) -> Iterator[float]:
    """Ever lower bounds at the prior, one every few milliseconds, until the memory is full."""
    layout = layout_of(problem)
    prior = as_points(layout, problem.prior)
    rows, queries = len(problem.likelihoods), len(problem.queries)
    nodes = _MEMORY // (prior.nbytes + NODE.itemsize)
    opened = min(nodes, _MEMORY // (12 * rows + 8 * queries))
    graph = Graph(
        slots=np.zeros(2 << nodes.bit_length(), np.int32),
        nodes=np.zeros(nodes, NODE),
        points=np.zeros((nodes, len(prior))),
        bounds=np.zeros((opened, queries)),
        child=np.zeros((opened, rows), np.int32),
        chance=np.zeros((opened, rows)),
        counters=np.array([ROOT, 0, 0, 0, 0]),
        rewards=np.ascontiguousarray(problem.rewards),
        margin=margin_of(problem),
        path=np.zeros(TRIAL_DEPTH, np.int64),
        unsorted=prior,
    )
    has_room = True
    while has_room:
        has_room = _search(layout, pairs, graph)
        yield float(graph.nodes[ROOT]["value"])


@kernel
def _search(layout: Layout, pairs: Pairs, graph: Graph) -> bool:
    """Run trials for a few milliseconds. Returns False once the graph is full."""
    counters = graph.counters
    if counters[NODES] == ROOT:
        _node(layout, pairs, graph)
    counters[_WORK] = 0
    while counters[_WORK] < _WORK_BETWEEN_PAUSES:
        if counters[NODES] + len(layout.likelihoods) > len(graph.nodes):
            return False
        node = ROOT
        for depth in range(TRIAL_DEPTH):
            graph.path[depth] = node
            counters[_WORK] += 4 + len(layout.likelihoods) // len(layout.parties)
            if graph.nodes[node].opened < 0:
                if counters[_OPENED] == len(graph.bounds):
                    return False
                _open(layout, pairs, graph, node)
                break
            node = _draw_child(layout, graph, node, _update(layout, graph, node))
            if node == _IMPOSSIBLE:
                break
        for back in range(depth, -1, -1):
            _update(layout, graph, graph.path[back])
    # A trial updates only one of a node's parents, so all are updated now and then.
    if counters[NODES] > 1.2 * counters[_REFRESHED]:
        counters[_REFRESHED] = counters[NODES]
        for node in range(counters[NODES] - 1, _IMPOSSIBLE, -1):
            if graph.nodes[node].opened >= 0:
                _update(layout, graph, node)
    return True


@helper
def _node(layout: Layout, pairs: Pairs, graph: Graph) -> int:
    """The node of the belief in `graph.unsorted`, which is a new leaf if need be."""
    node = graph.counters[NODES]
    point, key = graph.points[node], 0
    sort_point(layout, graph.unsorted, layout.order, point)
    for s in range(len(point)):
        key = (key + int(point[s] / CELL + 0.37)) * MULTIPLIER
    graph.counters[_WORK] += len(point) + 16

    slot = (key >> 32) & (len(graph.slots) - 1)
    while graph.slots[slot]:
        other = graph.slots[slot]
        if graph.nodes[other].key == key and _agree(point, graph.points[other]):
            return other
        slot = (slot + 1) & (len(graph.slots) - 1)
    graph.slots[slot] = node
    graph.counters[NODES] += 1

    leaf = graph.nodes[node]
    leaf.key, leaf.opened, leaf.deciding = key, -1, -np.inf
    for decision in range(len(graph.rewards)):
        reward = graph.margin
        for s in range(layout.states):
            reward += graph.rewards[decision, s] * point[s]
        leaf.deciding = max(leaf.deciding, reward)
    leaf.value = paired_value(pairs, point) + graph.margin
    leaf.excess = max(leaf.value - leaf.deciding - graph.margin, 0.0) ** 0.5
    return node


@helper
def _agree(point: Floats, other: Floats) -> bool:
    apart = 0
    for s in range(len(point)):
        apart += abs(point[s] - other[s]) > CELL
    return apart == 0


@helper
def _open(layout: Layout, pairs: Pairs, graph: Graph, node: int) -> None:
    """Give a leaf a child for each answer to each query that is not spent."""
    opened = graph.nodes[node].opened = graph.counters[_OPENED]
    graph.counters[_OPENED] += 1
    point = graph.points[node]
    for query in range(len(layout.parties)):
        if is_spent(layout, point, query):
            graph.bounds[opened, query] = -np.inf
            continue
        graph.bounds[opened, query] = np.inf
        for row in range(layout.first_answer[query], layout.first_answer[query + 1]):
            mass = observe(layout, point, query, layout.likelihoods[row], graph.unsorted)
            graph.chance[opened, row] = mass
            graph.child[opened, row] = _node(layout, pairs, graph) if mass > 0 else _IMPOSSIBLE


@helper
def _update(layout: Layout, graph: Graph, node: int) -> int:
    """Apply Bellman's equation to an open node. Returns its best query, or -1 if it should decide.

    Only the highest bound matters. It may fall when it is worked out anew, and then another's is.
    """
    here, query = graph.nodes[node], -1
    opened = here.opened
    bounds, children, chances = graph.bounds[opened], graph.child[opened], graph.chance[opened]
    while True:
        best, most = -1, here.deciding
        for other in range(len(bounds)):
            if bounds[other] > most:
                best, most = other, bounds[other]
        here.value = min(here.value, most)
        if best < 0:
            here.excess = 0
        if best < 0 or best == query:
            return best
        query, value, excess = best, 0.0, 0.0
        for row in range(layout.first_answer[query], layout.first_answer[query + 1]):
            child, chance = graph.nodes[children[row]], chances[row]
            value += chance * child.value
            # The chance is squared, to favour one likely leaf over many unlikely ones.
            excess += chance * chance * child.excess
        bounds[query] = layout.discount * value - layout.cost + graph.margin
        here.excess = excess


@helper
def _draw_child(layout: Layout, graph: Graph, node: int, query: int) -> int:
    """A child by the query that was just updated, drawn by its share of the node's excess."""
    if query < 0:
        return _IMPOSSIBLE
    opened, chosen = graph.nodes[node].opened, _IMPOSSIBLE
    draw = uniform(graph.counters) * graph.nodes[node].excess
    for row in range(layout.first_answer[query], layout.first_answer[query + 1]):
        share = graph.chance[opened, row] ** 2 * graph.nodes[graph.child[opened, row]].excess
        if draw >= 0 and share > 0:
            draw, chosen = draw - share, graph.child[opened, row]
    return chosen
