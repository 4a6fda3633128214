"""
A decision table
================

The projection histogram asks every row the same few questions, so the whole model is one table.
"""

from sklearn.datasets import load_breast_cancer

from sklearn_isca import ProjectionHistogramISCA

data = load_breast_cancer(as_frame=True)
table = ProjectionHistogramISCA().fit(data.data, data.target_names[data.target])
print(table.export_text())
print(table.certificate_)

# %%
# Each line is a cell. A filled square is a yes.

table.plot()
