from itertools import combinations

import pytest
from matplotlib.patches import FancyBboxPatch

from analysis.policy_graph import draw_policy, policy_graph
from market import Buy, Decline, InputError
from scenarios.solving import solve


def test_figure_1a_has_five_beliefs_and_returns_to_the_first():
    root, *others = policy_graph(solve(advisors=1, advisor_prior=(1, 0, 0), seconds=60).policy)
    assert len(others) == 4
    assert all(root in node.edges for node in root.edges)
    ends = {node.episode.action: node.visits for node in others if node.episode.decided}
    assert ends == pytest.approx({Buy(0): 0.5, Decline(): 0.5})


def test_asking_for_ever_is_one_box_with_a_loop():
    (node,) = policy_graph(solve(advisors=1, advisor_prior=(0, 1, 0), seconds=60).policy)
    assert node.edges == {node: ["bad", "good"]}


@pytest.mark.parametrize(("depth", "beliefs", "going_on"), [(0, 1, 1), (1, 3, 1), (2, 5, 0)])
def test_a_depth_cuts_the_graph_and_folds_the_tasks_that_go_on(depth, beliefs, going_on):
    """Figure 1a decides once two more answers are good than bad, or the other way round."""
    policy = solve(advisors=1, advisor_prior=(1, 0, 0), seconds=60).policy
    nodes = policy_graph(policy, depth=depth)
    assert sum(node.episode is not None for node in nodes) == beliefs
    assert sum(node.visits for node in nodes if not node.episode) == pytest.approx(going_on)
    with pytest.raises(InputError, match="depth: -1"):
        draw_policy(policy, depth=-1)


def test_decisions_and_folded_branches_account_for_every_task_and_no_boxes_overlap():
    policy = solve(advisors=1, seconds=60, precision=0.1).policy
    nodes = policy_graph(policy, most=12)
    assert sum(node.episode is not None for node in nodes) == 12
    assert sum(node.visits for node in nodes if not node.edges) == pytest.approx(1)
    (ax,) = draw_policy(policy, most=12).axes
    boxes = [patch.get_bbox() for patch in ax.patches if isinstance(patch, FancyBboxPatch)]
    assert len(boxes) == len(nodes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert {"good", "bad", "seller 0: 70% high"} <= {text.get_text() for text in ax.texts}
