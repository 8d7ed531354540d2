"""The upper bound's search: a graph of beliefs, in which mirror images share a node.

A trial follows the queries whose bounds are highest, towards the leaves with most excess
uncertainty, opens one, and backs the values up, as in HSVI (Smith and Simmons, 2004):
U(b) = max(best decision at b, max over queries of −cost + γ Σₒ P(o | b, query) U(bₒ)).
Every number is a bound at all times, so it can stop anywhere.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planning.kernels import helper, kernel
from agents.planning.plans import Dynamics
from agents.planning.symmetry import Layout, Order, is_spent, sort_point
from agents.solvers.lower.backups import MULTIPLIER, observe, uniform
from agents.solvers.upper.paired import Pairs, paired_sums, paired_value
from agents.solvers.upper.revealed import OracleGrid, oracle_value
from market.support.arrays import Floats, Ints

# Beliefs may share a node if all their chances agree this closely.
CELL = 2.0**-40
TRIAL_DEPTH = 400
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
NODES, _OPENED, _, _WORK = range(4)
_WORK_BETWEEN_PAUSES = 2**18
_IMPOSSIBLE, ROOT, _UNASKED = 0, 1, -1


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
    margin: float  # covers rounding, and the difference between beliefs that share a node
    path: Ints  # [depth, 2]: the trial's node and query
    unsorted: Floats  # [width]: at first the prior
    order: Order


class Leaves(NamedTuple):
    """The two bounds that hold at any belief."""

    oracle: OracleGrid
    pairs: Pairs


@kernel
def search(layout: Layout, dynamics: Dynamics, leaves: Leaves, graph: Graph) -> bool:
    """Run trials for a few milliseconds. Returns False once the graph is full."""
    counters = graph.counters
    if counters[NODES] == ROOT:
        _node(layout, leaves, graph)
    counters[_WORK] = 0
    while counters[_WORK] < _WORK_BETWEEN_PAUSES:
        node = ROOT
        for depth in range(TRIAL_DEPTH):
            here = graph.nodes[node]
            fresh = here.opened < 0
            if fresh:
                if counters[_OPENED] == len(graph.bounds):
                    return False
                _open(layout, dynamics, leaves, graph, node)
            query, best = -1, _best_query(graph, node)
            # A stale bound may fall once it is looked at, and then another query is the best.
            while best >= 0 and best != query:
                query = best
                if graph.child[here.opened, dynamics.first_answer[query]] == _UNASKED:
                    answers = dynamics.first_answer[query + 1] - dynamics.first_answer[query]
                    if counters[NODES] + answers > len(graph.nodes):
                        return False
                    _ask(layout, dynamics, leaves, graph, node, query)
                best = _update(dynamics, graph, node, query)
            counters[_WORK] += 4 + len(dynamics.likelihoods) // len(layout.parties)
            if fresh or best < 0:
                break
            graph.path[depth, 0], graph.path[depth, 1] = node, query
            node = _draw_child(dynamics, graph, node, query)
            if node == _IMPOSSIBLE:
                break
        for back in range(depth - 1, -1, -1):
            _update(dynamics, graph, graph.path[back, 0], graph.path[back, 1])
    return True


@kernel
def refresh(dynamics: Dynamics, graph: Graph) -> None:
    """Update every open node, newest first, as a trial updates only one of a node's parents."""
    for node in range(graph.counters[NODES] - 1, _IMPOSSIBLE, -1):
        opened = graph.nodes[node].opened
        query, best = -1, _best_query(graph, node) if opened >= 0 else -1
        while best >= 0 and best != query:
            query = best
            if graph.child[opened, dynamics.first_answer[query]] != _UNASKED:
                best = _update(dynamics, graph, node, query)


@helper
def _node(layout: Layout, leaves: Leaves, graph: Graph) -> int:
    """The node of the belief in `graph.unsorted`, which is a new leaf if need be."""
    node = graph.counters[NODES]
    point, key = graph.points[node], 0
    sort_point(layout, graph.unsorted, graph.order, point)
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
    leaf.value = min(oracle_value(leaves.oracle, point), paired_value(leaves.pairs, point))
    leaf.value += graph.margin
    leaf.excess = max(leaf.value - leaf.deciding - graph.margin, 0.0) ** 0.5
    return node


@helper
def _agree(point: Floats, other: Floats) -> bool:
    apart = 0
    for s in range(len(point)):
        apart += abs(point[s] - other[s]) > CELL
    return apart == 0


@helper
def _open(layout: Layout, dynamics: Dynamics, leaves: Leaves, graph: Graph, node: int) -> None:
    """Give a leaf its first bounds. An answer about an advisor would teach the oracle nothing."""
    leaf, point = graph.nodes[node], graph.points[node]
    leaf.opened = graph.counters[_OPENED]
    graph.counters[_OPENED] += 1
    bounds, oracle = graph.bounds[leaf.opened], oracle_value(leaves.oracle, point)
    paired_sums(leaves.pairs, point, layout.parties, bounds)
    for query in range(len(bounds)):
        asked, subject = layout.parties[query, 0], layout.parties[query, 1]
        after = bounds[query]
        if subject >= layout.sellers and subject != asked:
            after = min(after, oracle)
        bounds[query] = min(leaf.value, dynamics.discount * after - dynamics.cost + graph.margin)
        if is_spent(layout, point, query):
            bounds[query] = -np.inf
        graph.child[leaf.opened, dynamics.first_answer[query]] = _UNASKED


@helper
def _best_query(graph: Graph, node: int) -> int:
    """The query with the highest bound, or -1 if deciding beats it. Tightens the node's bound."""
    here = graph.nodes[node]
    best, most = -1, here.deciding
    for query in range(graph.bounds.shape[1]):
        if graph.bounds[here.opened, query] > most:
            best, most = query, graph.bounds[here.opened, query]
    here.value = min(here.value, most)
    if best < 0:
        here.excess = 0
    return best


@helper
def _ask(
    layout: Layout, dynamics: Dynamics, leaves: Leaves, graph: Graph, node: int, query: int
) -> None:
    """Give an open node the edges of one query."""
    opened, belief = graph.nodes[node].opened, graph.unsorted
    for row in range(dynamics.first_answer[query], dynamics.first_answer[query + 1]):
        observe(layout, graph.points[node], query, dynamics.likelihoods[row], belief)
        mass = 0.0
        for s in range(layout.states):
            mass += belief[s]
        for s in range(layout.states):
            belief[s] /= mass
        graph.chance[opened, row] = mass
        graph.child[opened, row] = _node(layout, leaves, graph) if mass > 0 else _IMPOSSIBLE


@helper
def _update(dynamics: Dynamics, graph: Graph, node: int, query: int) -> int:
    """Apply Bellman's equation to one query of a node, and return the node's best query."""
    here = graph.nodes[node]
    value = excess = 0.0
    for row in range(dynamics.first_answer[query], dynamics.first_answer[query + 1]):
        child, chance = graph.nodes[graph.child[here.opened, row]], graph.chance[here.opened, row]
        value += chance * child.value
        # The chance is squared, to favour one likely leaf over many unlikely ones.
        excess += chance * chance * child.excess
    bound = dynamics.discount * value - dynamics.cost + graph.margin
    graph.bounds[here.opened, query] = min(graph.bounds[here.opened, query], bound)
    here.excess = excess
    best = _best_query(graph, node)
    # Another query is now the best. Its excess is unknown, so invite another visit.
    if best >= 0 and best != query:
        here.excess = max(excess, 1e-3 * (here.value - here.deciding))
    return best


@helper
def _draw_child(dynamics: Dynamics, graph: Graph, node: int, query: int) -> int:
    """A child by the query that was just updated, drawn by its share of the node's excess."""
    opened, chosen = graph.nodes[node].opened, _IMPOSSIBLE
    draw = uniform(graph.counters) * graph.nodes[node].excess
    for row in range(dynamics.first_answer[query], dynamics.first_answer[query + 1]):
        share = graph.chance[opened, row] ** 2 * graph.nodes[graph.child[opened, row]].excess
        if draw >= 0 and share > 0:
            draw, chosen = draw - share, graph.child[opened, row]
    return chosen
