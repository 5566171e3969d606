"""Saving and loading models."""

import json
import zipfile

import numpy as np
import pytest
from scipy import sparse
from support import made_up

import recbench
from recbench import InputError

DATA = made_up()


@pytest.fixture
def saved(tmp_path):
    recbench.ALS().fit(DATA).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:5000], lambda b: b[:9000] + b"??" + b[9002:], lambda b: b"a,b"],
)
def test_a_damaged_model_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(InputError, match="damaged, or not a model file"):
        recbench.load_model(saved)


def test_a_newer_model_file_is_refused(saved):
    np.savez(saved, outline=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        recbench.load_model(saved)


def test_a_model_file_holds_no_pickle_and_a_failed_save_keeps_it(saved):
    before = saved.read_bytes()
    with zipfile.ZipFile(saved) as archive:
        assert all(
            np.load(archive.open(name), allow_pickle=False) is not None
            for name in archive.namelist()
        )
    model = recbench.load_model(saved)
    model.extra = {1, 2}
    with pytest.raises(InputError, match="a set cannot be saved"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_shape_that_lost_a_bit_is_caught(tmp_path):
    path = tmp_path / "model.npz"
    recbench.BiasedMF().fit(DATA).save(path)
    path.write_bytes(path.read_bytes().replace(b"(60, 96)", b"(20, 96)"))
    with pytest.raises(InputError, match="damaged"):
        recbench.load_model(path)


def test_sparse_matrices_are_saved(saved):
    model = recbench.load_model(saved)
    model.extra = sparse.csc_matrix(np.triu(np.ones((2, 3))))
    model.save(saved)
    loaded = recbench.load_model(saved).extra
    assert (type(loaded), loaded.toarray().tolist()) == (sparse.csc_matrix, [[1, 1, 1], [0, 1, 1]])
