import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_isca.bounds import Sieve, certify, node_number

# A node is the list of its offspring.
trees = st.recursive(st.just([]), lambda nodes: st.lists(nodes, max_size=5), max_leaves=40)


def ancestries(tree):
    """For each node, how many offspring each of its ancestors has."""
    stack = [(tree, ())]
    while stack:
        node, above = stack.pop()
        yield above
        stack += [(child, (*above, len(node))) for child in node]


def nats(record):
    return certify([record], n_samples=100, n_errors=0).complexity


@given(trees)
def test_at_most_k_nodes_have_a_number_up_to_k(tree):
    numbers = sorted(map(node_number, ancestries(tree)))
    assert all(number >= rank for rank, number in enumerate(numbers, start=1))


def test_numbering_is_tight_on_a_regular_tree():
    assert node_number([]) == 1
    assert node_number([3] * 4) == (3**5 - 1) // 2
    assert node_number([10**6] * 50) == sum(10 ** (6 * depth) for depth in range(51))


@given(trees, st.integers(1, 5), st.integers(2, 4), st.integers(1, 8), st.integers(1, 3))
def test_sieve_weights_sum_to_at_most_one(tree, first, ratio, shells, classifiers):
    sieve = Sieve.geometric(first=first, ratio=ratio, shells=shells)
    records = [sieve.node(above, classifiers=classifiers) for above in ancestries(tree)]
    assert sum(classifiers * math.exp(-nats(record)) for record in records) <= 1 + 1e-12


def test_a_node_takes_the_first_shell_that_holds_it():
    sieve = Sieve((4, 10, 100), (0.5, 0.3, 0.2))
    assert nats(sieve.node([3])) == pytest.approx(math.log(4 / 0.5))
    assert nats(sieve.node([4])) == pytest.approx(math.log(10 / 0.3))
    assert nats(sieve.node([3, 2], classifiers=7)) == pytest.approx(math.log(70 / 0.3))
    assert certify([sieve.node([100])], n_samples=100, n_errors=0).bound == 1


@pytest.mark.parametrize(
    ("sizes", "shares", "cause"),
    [
        ((1, 2), (0.6, 0.6), "sum to at most 1"),
        ((2, 2), (0.5, 0.5), "increasing"),
        ((1, 2), (1.0,), "one share"),
        ((1, 2), (1.0, -0.5), "shares"),
    ],
)
def test_unsound_sieves_are_refused(sizes, shares, cause):
    with pytest.raises(ValueError, match=cause):
        Sieve(sizes, shares)


def test_an_ancestor_has_offspring():
    with pytest.raises(ValueError, match="at least one offspring"):
        node_number([2, 0])
