"""Draw the README's picture: ``python doc/images/make_readme.py``."""

from pathlib import Path

from sklearn.datasets import load_breast_cancer

from sklearn_isca import GreedyTreeISCA

data = load_breast_cancer(as_frame=True)
tree = GreedyTreeISCA().fit(data.data, data.target_names[data.target])

ax = tree.plot()
width, height = ax.figure.get_size_inches()
ax.figure.set_size_inches(width, height + 0.4)
ax.set_title(str(tree.certificate_).splitlines()[0], loc="left", fontsize=10.5, weight="bold")
ax.figure.savefig(Path(__file__).with_name("readme.png"), dpi=120, bbox_inches="tight")
