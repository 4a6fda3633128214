"""A fitted tree as people should read it: without the splits that decide nothing."""

from .._models.conditions import Condition, Sum
from .._models.decisions import Answer, Forks
from .wording import Wording

Path = dict[int | Sum, Condition]  # what is known of each feature, in the order of first mention


class Outline:
    """Skips a split that no value can pass on one side, and folds a subtree with one label.

    Nodes keep the tree's numbers.
    """

    def __init__(self, forks: Forks, wording: Wording) -> None:
        self.forks, self.wording = forks, wording
        self.children: dict[int, tuple[int, int]] = {}
        self.paths: dict[int, Path] = {}
        self.label: dict[int, int] = {}  # of the leaves that have no formula
        self.cells: dict[int, list[int]] = {}  # the tree's leaves that each leaf stands for
        self.root = self._skip_idle_splits()
        self._fold()

    def walk(self, top: int | None = None) -> list[int]:
        """The nodes from ``top`` down: a parent, then its left side, then its right."""
        found, stack = [], [self.root if top is None else top]
        while stack:
            found.append(stack.pop())
            stack += reversed(self.children.get(found[-1], ()))
        return found

    def leaves(self, top: int | None = None) -> list[int]:
        return [node for node in self.walk(top) if node not in self.children]

    def _skip_idle_splits(self) -> int:
        root = self._next_real_node(0, {})
        stack = [root]
        while stack:
            node = stack.pop()
            path = self.paths[node]
            if sides := self._sides(node, path):
                left, right = (
                    self._next_real_node(child, {**path, side.feature: side})
                    for child, side in sides
                )
                self.children[node] = left, right
                stack += left, right
        return root

    def _next_real_node(self, node: int, path: Path) -> int:
        while len(sides := self._sides(node, path)) == 1:
            node = sides[0][0]
        self.paths[node] = path
        return node

    def _sides(self, node: int, path: Path) -> list[tuple[int, Condition]]:
        """The children that some value reaches, each with what is then known of the feature."""
        if node not in self.forks.sides:
            return []
        feature = self.forks.sides[node][0].feature
        known = path.get(feature, Condition(feature))
        sides = [self.wording.simplified(known & side) for side in self.forks.sides[node]]
        pairs = zip(self.forks.children[node], sides, strict=True)
        return [(child, side) for child, side in pairs if not side.is_empty]

    def _fold(self) -> None:
        for node in reversed(self.walk()):
            if node in self.children:
                left, right = (self.label.get(child) for child in self.children[node])
                if left is not None and left == right:
                    self.label[node] = left
                    first, second = map(self.cells.pop, self.children.pop(node))
                    self.cells[node] = first + second
            else:
                self.cells[node] = [node]
                if isinstance(end := self.forks.ends[node], Answer):
                    self.label[node] = end.label
