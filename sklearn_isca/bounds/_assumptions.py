"""What certificates list as assumed. Code reads an assumption's key, and people its sentence."""

import hashlib
import re
from collections.abc import Iterable

from ._costs import Costs
from ._fields import Assumption
from ._records import Groups, OrderCheck, Record

# The keys stand in users' files, so they never change. The sentences may.
WORDING = {
    "independent_rows": (
        "The rows are independent draws from the population that will be predicted: "
        "none was copied, oversampled or weighted."
    ),
    "independent_groups": (
        "The groups are independent draws from the population that will be predicted. "
        "Rows within one group may depend on each other."
    ),
    "nothing_upstream": "No earlier step learnt anything from these rows.",
    "blind_settings": (
        "The seed, the column types and the settings were chosen without looking at the data, "
        "except for tuning that the bound already covers."
    ),
    # The draw of rows. Only format 2 lists the three after the first.
    "keyed_draw": (
        "Rows are drawn with the seed and a hash of the whole table. Unless the rows stand in a "
        "random order, that hash is assumed to act as a random function."
    ),
    "order_says_nothing": (
        "The order of the rows says nothing about their values, since a fixed seed always sets "
        "the same positions aside."
    ),
    "seed_was_mixed": (
        "The order of the rows follows their labels, or groups are interleaved, so a digest of "
        "that order was mixed into the seed. That is assumed to act as a fresh random seed, which "
        "simulations support and no proof does. With random_state=None no such assumption is "
        "needed."
    ),
    "order_within_groups": (
        "Within a group, the order of the rows says nothing about their values, since a fixed seed "
        "spreads the counted rows evenly over the positions."
    ),
    "one_fit": (
        "This fit was not picked from several by their results. Without an integer random_state "
        "each fit draws other rows, so no parameter can be tuned by hand for free."
    ),
    "classes_from_all_rows": (
        "Every class of the population occurs in y. With no reference rows the class list was read "
        "from the counted rows, so the chance that one is absent adds to delta."
    ),
    # Wrapped estimators
    "row_by_row": (
        "The wrapped estimator learns only from the rows that its fit is handed, "
        "and its prediction for a row depends on that row alone."
    ),
    "frozen": "What is frozen in {} learnt nothing from these rows.",
    "fit_parameters": "The fit parameters {} carry nothing from the counted rows.",
    "unweighted": (
        "The bound is on the unweighted error rate. sample_weight shaped only the wrapped "
        "estimator's fit, and each counted row counts once."
    ),
    # What an estimator cannot check by itself. These also stand in front of the claim.
    "unchecked_steps": (
        "UNCHECKED: this estimator was fitted behind other steps of a pipeline, and its own bound "
        "is false if they learnt from the rows. Pass the whole pipeline to get_certificate."
    ),
    "unchecked_teacher": (
        "UNCHECKED: this bound is false if the frozen teacher learnt from these rows. If it did "
        "not, call get_certificate with independent=['teacher']."
    ),
    # Pipelines and searches
    "nothing_outside": (
        "Nothing outside the pipeline learnt anything from these rows. It was fitted as a whole, "
        "and no step was replaced, refitted or set again afterwards."
    ),
    "vouched_step": "The step {} works row by row, and learnt nothing from these rows.",
    "scaler_rounding": (
        "Rounding in the scaler {} neither merges two values nor moves one past a cut "
        "or a decision boundary."
    ),
    "one_search": (
        "The search's settings were listed without regard to the values, and no other search was "
        "tried on these rows."
    ),
    # Other metrics, and new rows
    "unseen_rows": (
        "The model learnt nothing from these rows and was not chosen by them, and its prediction "
        "for a row depends on that row alone."
    ),
    "blind_questions": (
        "Any metrics, positive class, costs, subgroups and edges of bands were chosen without "
        "looking at these rows."
    ),
    "unseen_by_rival": "The rival learnt nothing from these rows, and was not chosen by them.",
    "keyed_pairs": (
        "To compare two AUCs, the rows were paired at random with a seed that is a hash of their "
        "ranks. The hash is assumed to act as a random function."
    ),
    "every_class_occurs": "The population has no other classes than those that are listed.",
    "drawn_by_class": (
        "The rows of each class are independent draws from that class, and the population has the "
        "stated shares of the classes."
    ),
    "draw_acts_as_random": (
        "One row of each group was drawn with a seed made from the labels and predictions, which "
        "is assumed to act as a fresh random seed."
    ),
}

# Formats 1 and 2 stored no keys. These are the digests of the sentences that they did store.
_STORED_WITHOUT_KEYS = {
    "804a6c48557457f6": "independent_rows",
    "384ec33eba38e821": "independent_groups",
    "d46d955002b08e53": "nothing_upstream",
    "770925a47bac066d": "blind_settings",
    "7913f7f81da23aa8": "blind_settings",
    "4d26c7e4d7e8fcba": "order_says_nothing",
    "012dab66e9d149f4": "seed_was_mixed",
    "b98680bd781f643e": "order_within_groups",
    "a4bc12a6e6167180": "one_fit",
    "f95358a23a256a27": "classes_from_all_rows",
    "ebb16c0e131da690": "row_by_row",
    "20b37703f5d0d521": "frozen",
    "8db4b1f2dd962c53": "fit_parameters",
    "0d429d56d19fb5c5": "nothing_outside",
    "239088fcf07710ee": "vouched_step",
    "84f89b04c32402f3": "scaler_rounding",
    "c4fb322d7c3d660b": "one_search",
    "c3fcde67819e9723": "unseen_rows",
    "18ff6fc8f9becc43": "blind_questions",
    "fed6bbb13c2a8784": "draw_acts_as_random",
}
_QUOTED_NAME = re.compile(r"""\[.*\]|'.*'|".*\"""", re.DOTALL)


def assume(kind: str, about: object = None) -> Assumption:
    """One of ``WORDING``. ``about`` is the name, or the list of names, that fills its gap."""
    return _keyed(kind, "" if about is None else repr(about))


def _keyed(kind: str, about: str, sentence: str | None = None) -> Assumption:
    assumption = Assumption(WORDING[kind].format(about) if sentence is None else sentence)
    assumption.key = f"{kind}:{about}" if about else kind
    return assumption


def key_of(sentence: str) -> str | None:
    """None for a sentence of the user's own."""
    return sentence.key if isinstance(sentence, Assumption) else None


def kind_of(sentence: str) -> str | None:
    return (key := key_of(sentence)) and key.partition(":")[0]


def assumes(sentences: Iterable[str], kind: str) -> bool:
    return kind in map(kind_of, sentences)


def unchecked_in(sentences: Iterable[str]) -> list[str]:
    return [text for text in sentences if (kind_of(text) or "").startswith("unchecked_")]


def restored(sentence: str, key: str | None) -> str:
    """A stored assumption. Its key decides the words, so that no file can put others to it."""
    kind, _, about = (key or "").partition(":")
    return _keyed(kind, about) if kind in WORDING else sentence


def recognised(sentence: str) -> str:
    """A sentence of format 1 or 2, with its key if it has one."""
    about = found.group() if (found := _QUOTED_NAME.search(sentence)) else ""
    wording = sentence.replace(about, "{}") if about else sentence
    digest = hashlib.sha256(wording.encode(errors="replace")).hexdigest()[:16]
    kind = _STORED_WITHOUT_KEYS.get(digest)
    return sentence if kind is None else _keyed(kind, about, sentence)


STANDARD_ASSUMPTIONS = tuple(
    map(assume, ("independent_rows", "nothing_upstream", "blind_settings"))
)


def replaced(sentences: Iterable[str], kind: str, by: str) -> list[str]:
    return [assume(by) if kind_of(sentence) == kind else sentence for sentence in sentences]


def assumptions_for(ledger: Iterable[Record], assumptions: Iterable[str]) -> list[str]:
    """These assumptions, as the ledger's records change them."""
    sentences, records = list(assumptions), list(ledger)
    has_groups = any(isinstance(record, Groups) for record in records)
    if has_groups:
        sentences = replaced(sentences, "independent_rows", "independent_groups")
    for record in records:
        if isinstance(record, Costs):  # an unseen class has no row in the matrix
            sentences.append(assume("every_class_occurs"))
        if isinstance(record, OrderCheck):
            kind = "seed_was_mixed" if record.informative else "order_says_nothing"
            sentences += [assume(kind), *[assume("order_within_groups")] * has_groups]
    return sentences
