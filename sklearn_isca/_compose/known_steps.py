"""What each of scikit-learn's transformers learns from its rows.

Types are matched exactly, because a subclass may learn anything. Where the fitted state tells
what happened, it is read as well as the parameters, which can be set again after the fit.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from sklearn import feature_extraction, impute, preprocessing, random_projection
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.kernel_approximation import AdditiveChi2Sampler, RBFSampler
from sklearn.utils.validation import check_is_fitted


class Effect(Enum):
    IDENTITY = auto()
    FIXED = auto()  # a row-by-row map that the rows did not shape
    RESCALES = auto()  # a * x + b in each column, with a > 0 and b learnt from the rows
    LEARNS = auto()
    UNKNOWN = auto()


class Verdict(NamedTuple):
    effect: Effect
    fault: str = ""  # completes "The step ..."
    remedy: str = ""


_FIXED = Verdict(Effect.FIXED)
_SHAPE_ALONE = {"n_features_in_", "feature_names_in_", "is_fitted_"}


def judge(step: Any) -> Verdict:
    if type(step) in _JUDGES:
        return _JUDGES[type(step)](step)
    if type(step).__module__.startswith("sklearn."):
        return Verdict(Effect.LEARNS, "may learn from the rows that it is fitted on")
    if learnt := _fitted_state(step):
        return Verdict(Effect.LEARNS, f"is of an unknown type, and its fit set {learnt[0]!r}")
    return Verdict(Effect.UNKNOWN, "is of an unknown type, and may learn from the rows")


def _fitted_state(step: Any) -> list[str]:
    names = [name for name in getattr(step, "__dict__", ()) if name.endswith("_")]
    return [name for name in names if name[:2] != "__" and name not in _SHAPE_ALONE]


def _scaler(step: Any) -> Verdict:
    check_is_fitted(step)
    if getattr(step, "clip", False):
        return Verdict(Effect.LEARNS, "clips at a range that it learnt", "Set clip=False.")
    scale = 1.0 if step.scale_ is None else step.scale_
    if not np.all(np.isfinite(scale) & (scale > 0)):
        fault = "learnt a scale that is not a positive number"
        return Verdict(Effect.LEARNS, fault, "Remove the scaler, or the columns without values.")
    return Verdict(Effect.RESCALES)


def _encoder(step: Any) -> Verdict:
    check_is_fitted(step)
    is_declared = not isinstance(step.categories, str) and (
        list(map(len, step.categories)) == list(map(len, step.categories_))
    )
    if not is_declared:
        remedy = (
            "Declare them with categories=[...], or remove the encoder: the trees and the "
            "histogram read strings as they are."
        )
        return Verdict(Effect.LEARNS, "learns its lists of categories from the rows", remedy)
    if hasattr(step, "infrequent_categories_"):
        remedy = "Leave min_frequency and max_categories unset."
        return Verdict(Effect.LEARNS, "learns which categories are rare", remedy)
    return _FIXED


def _imputer(step: Any) -> Verdict:
    check_is_fitted(step)
    fills = (0, "missing_value") if step.fill_value is None else (step.fill_value,)
    # Unless it is kept, a column without values is dropped, and has NaN here.
    fills_nan = step.keep_empty_features and step.fill_value != step.fill_value
    is_constant = step.strategy == "constant" and all(
        value != value if fills_nan else any(value == fill for fill in fills)
        for value in step.statistics_
    )
    if is_constant and step.indicator_ is None:
        return _FIXED
    remedy = (
        "Use strategy='constant' with keep_empty_features=True and no indicator, or remove the "
        "imputer: the trees and the histogram accept missing values."
    )
    return Verdict(Effect.LEARNS, "learns what to fill in, or which columns have gaps", remedy)


def _indicator(step: Any) -> Verdict:
    check_is_fitted(step)
    if step.features == "all" and len(step.features_) == step.n_features_in_:
        return _FIXED
    return Verdict(Effect.LEARNS, "learns which columns have gaps", "Set features='all'.")


def _word_counter(step: Any) -> Verdict:
    check_is_fitted(step)
    if step.fixed_vocabulary_:
        return _FIXED
    remedy = "Declare it with vocabulary=[...], or use HashingVectorizer."
    return Verdict(Effect.LEARNS, "learns its vocabulary from the rows", remedy)


def _random_features(step: Any) -> Verdict:
    if isinstance(step.gamma, str):
        return Verdict(Effect.LEARNS, "learns gamma from the rows", "Set gamma to a number.")
    return _FIXED


def _function(step: Any) -> Verdict:
    function = step.func
    if function is None:
        return Verdict(Effect.IDENTITY)
    # `np.frompyfunc` makes a ufunc of anything, so it must be the library's own.
    is_elementwise = isinstance(function, np.ufunc) and any(
        getattr(library, function.__name__, None) is function for library in (np, special)
    )
    if is_elementwise and not step.kw_args:
        return _FIXED
    return Verdict(Effect.UNKNOWN, "calls a function that may look at several rows at once")


_STATELESS = (
    preprocessing.Binarizer,
    preprocessing.Normalizer,
    preprocessing.PolynomialFeatures,
    feature_extraction.FeatureHasher,
    HashingVectorizer,
    AdditiveChi2Sampler,
    random_projection.GaussianRandomProjection,  # these two read only the shape
    random_projection.SparseRandomProjection,
)
_JUDGES: dict[type, Callable[[Any], Verdict]] = {
    **dict.fromkeys(_STATELESS, lambda step: _FIXED),
    preprocessing.MaxAbsScaler: _scaler,
    preprocessing.MinMaxScaler: _scaler,
    preprocessing.RobustScaler: _scaler,
    preprocessing.StandardScaler: _scaler,
    preprocessing.OneHotEncoder: _encoder,
    preprocessing.OrdinalEncoder: _encoder,
    preprocessing.FunctionTransformer: _function,
    CountVectorizer: _word_counter,
    RBFSampler: _random_features,
    impute.SimpleImputer: _imputer,
    impute.MissingIndicator: _indicator,
}
