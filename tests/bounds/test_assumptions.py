"""Code reads the keys of assumptions, so their sentences may be reworded."""

import json
import pickle

import pytest

from sklearn_isca import Certificate, GreedyTreeISCA, check_certificate, get_certificate
from sklearn_isca.bounds import certify
from sklearn_isca.bounds._assumptions import WORDING, assume, key_of, recognised

from ..persistence.make_saved import SAVED


def test_rewording_rejects_no_model(data, monkeypatch):
    stored = pickle.dumps(model := GreedyTreeISCA(random_state=None).fit(*data))
    for kind, sentence in WORDING.items():
        monkeypatch.setitem(WORDING, kind, f"In other words: {sentence}")
    assert check_certificate(model, *data)
    assert check_certificate(pickle.loads(stored), *data)
    assert get_certificate(model).bound == model.generalization_bound_


@pytest.mark.parametrize("version", [1, 2])
def test_the_sentences_of_earlier_formats_get_their_keys(version):
    models = json.loads((SAVED / f"format{version}" / "expected.json").read_text())["models"]
    for stored in (model["certificate"] for model in models.values()):
        certificate = Certificate.from_dict(stored)
        assert all(map(key_of, certificate.assumptions))
        assert certificate.to_dict() == stored


def test_a_name_in_a_sentence_is_part_of_its_key():
    sentence = 'What is frozen in "it\'s" learnt nothing from these rows.'
    assert key_of(recognised(sentence)) == assume("frozen", "it's").key
    assert key_of(recognised(sentence.replace("nothing", "all"))) is None


def test_a_file_cannot_put_other_words_to_a_key():
    sentences = (assume("independent_rows"), "The scale was calibrated.")
    stored = certify([], n_samples=9, n_errors=0, assumptions=sentences).to_dict()
    assert stored["assumption_keys"] == ["independent_rows", None]
    stored["assumptions"][0] = "Nothing is assumed."
    assert Certificate.from_dict(stored).assumptions == sentences
