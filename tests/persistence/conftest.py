from ..inspection.conftest import deep_tree, tree

__all__ = ["deep_tree", "tree"]
