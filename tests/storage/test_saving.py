"""Networks and records come back exactly: from a file, from a copy, and from another process."""

import copy
import json
import multiprocessing
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as arrays
from topologies import random_case

import nnbox as nn
from nnbox.functions.pipeline import Pipeline
from nnbox.storage import archive

FIXTURES = Path(__file__).parents[1] / "fixtures"
DERIVED = {"_net", "_parts", "_outputs", "_worked_out", "_scaled_for"}


def assert_same(ours, theirs):
    """Equal in type and value, to the last bit."""
    assert type(ours) is type(theirs)
    if isinstance(ours, nn.Network):
        # Every attribute counts, so that one which the file format forgets is noticed.
        assert ours._parts.keys() == theirs._parts.keys()
        for one, other in [(ours, theirs), *((part, theirs._parts[key]) for key, part in ours._parts.items())]:
            for name in (vars(one).keys() | vars(other).keys()) - DERIVED:
                assert_same(getattr(one, name), getattr(other, name))
    elif isinstance(ours, Pipeline):
        assert_same(ours.settings, theirs.settings)
    elif isinstance(ours, Mapping):
        assert_same(list(ours.items()), list(theirs.items()))
    elif isinstance(ours, list | tuple | nn.Cell):
        assert getattr(ours, "shape", None) == getattr(theirs, "shape", None)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(ours, np.ndarray):
        assert (ours.shape, ours.dtype, ours.tobytes()) == (theirs.shape, theirs.dtype, theirs.tobytes())
    else:
        assert repr(ours) == repr(theirs)


@pytest.fixture
def again(tmp_path):
    def through_a_file(value):
        nn.save(value, tmp_path / "saved.nnbox")
        return nn.load(tmp_path / "saved.nnbox")

    return through_a_file


def trained(net=None, x=None, t=None, epochs=3):
    net = net or nn.fitnet(4)
    net.trainParam.update({"epochs": epochs, "showWindow": False})
    return nn.train(net, *(nn.simplefit_dataset() if x is None else (x, t)))


@pytest.mark.parametrize("seed", range(25))
def test_any_topology_comes_back(seed, again):
    net, X, _, Xi, Ai = random_case(seed, kinks=True)
    for twin in again(net), pickle.loads(pickle.dumps(net)), copy.deepcopy(net):
        assert_same(twin(X, Xi, Ai), net(X, Xi, Ai))
        assert_same(nn.getwb(nn.revert(twin)), nn.getwb(nn.revert(net)))
        assert_same(twin, net)


@pytest.mark.parametrize(
    "make", [nn.network, nn.patternnet, nn.narxnet, nn.narnet, nn.layrecnet, nn.perceptron, nn.linearlayer]
)
def test_an_unconfigured_network_comes_back(make, again):
    assert_same(again(make()), make())


def test_an_unconfigured_patternnet_still_follows_its_classes(again):
    assert nn.configure(again(nn.patternnet(2)), [[1, 2, 3]], [[0, 1, 1]]).layers[1].transferFcn == "logsig"


def test_training_goes_on_as_if_never_saved(again):
    net, tr = trained()
    (ours, our_tr), (theirs, _) = trained(again(net)), trained(net)
    assert_same(our_tr.testInd, tr.testInd)
    assert_same(nn.getwb(ours), nn.getwb(theirs))


def test_special_values_masks_and_settings(again):
    x = [[1, np.nan, 3, 4], [5, 5, 5, 5], [1, 0, 2, 7], [3, 1, 4, 1]]
    net = nn.feedforwardnet(2, "trainrp")
    net.input.processFcns = ["fixunknowns", "removeconstantrows", "removerows", "mapstd"]
    net.input.processParams[2].ind = [3]
    net.input.exampleInput = x
    net.configure("outputs", [[1, 2, 3, 5]])
    net.IW[0, 0] = [[np.nan, np.inf, -0.0], [-np.inf, 5e-324, 0.1]]
    net.inputWeights[0, 0].learn = [[1, 0, 1], [0, 0, 1]]
    net.biases[1].learn = False
    net.trainParam.update({"show": np.nan, "epochs": np.inf})
    net.divideFcn, net.divideParam = "divideind", {"trainInd": [0, 3], "valInd": [1]}
    net.name, net.layers[0].name = 'Rete "è" 網\n</b>', "$array"
    twin = again(net)
    assert_same(twin, net)
    assert_same(twin.IW[0, 0], net.IW[0, 0])
    assert twin.inputWeights[0, 0].learn.tolist() == [[True, False, True], [False, False, True]]
    twin.IW[0, 0][0, 0] = 1  # its arrays are its own to edit
    assert twin.IW[0, 0][0, 0] == 1


def test_a_closed_loop_opens_again(again):
    x, t = nn.con2seq(nn.rand(1, 20)), nn.con2seq(nn.rand(1, 20))
    net = nn.narxnet([1], [1, 2], 3)
    X, Xi, Ai, T = nn.preparets(net, x, None, t)
    closed = again(nn.closeloop(net.configure(X, T)))
    assert closed.output.feedbackMode == "closed"
    assert_same(nn.openloop(closed)(X, Xi, Ai), net(X, Xi, Ai))


PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | arrays.from_dtype(np.dtype("float32")).map(np.float32)
    | arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text() | st.integers() | st.sampled_from(["$array", "$float"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(PLAIN)
def test_userdata_comes_back(again, data):
    net = nn.network(1, 1)
    net.userdata.data = data
    assert_same(again(net).userdata.data, data)


def test_userdata_holds_nnbox_values_too(again):
    net, tr = trained()
    scaling = nn.mapminmax([[1, 2]]).settings
    net.layers[0].userdata = [tr, scaling, nn.con2seq([1, 2]), nn.Cell([["a", [1, 2]]]), nn.cell(0, 5), np.int64(3)]
    assert_same(again(net).layers[0].userdata, net.layers[0].userdata)


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (len, "builtin_function"),
        ({1}, "set"),
        (np.array([None]), "array of object"),
        (np.ma.masked_array([1]), "MaskedArray"),
        (nn.network(), "Network"),
    ],
)
def test_other_userdata_is_refused_by_name_and_the_file_stays(value, named, tmp_path):
    net, path = nn.fitnet(2), tmp_path / "net.nnbox"
    path.write_text("earlier")
    net.layers[1].userdata.extra = [0, value]
    with pytest.raises(nn.NNBoxError, match=rf"net\.layers\[1\]\.userdata\.extra\[1\].*{named}"):
        net.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_refusal_names_a_weight_by_its_place(tmp_path):
    net = nn.fitnet(2)
    net.layerWeights[1, 0].userdata = len
    with pytest.raises(nn.NNBoxError, match=r"net\.layerWeights\[1, 0\]\.userdata"):
        net.save(tmp_path / "net")


def test_userdata_that_holds_itself_is_refused(tmp_path):
    net = nn.network()
    net.userdata.me = net.userdata
    with pytest.raises(nn.NNBoxError, match="holds itself"):
        net.save(tmp_path / "net")


def test_the_deepest_userdata_that_saves_also_loads(again):
    net = nn.network()
    with pytest.raises(nn.NNBoxError, match="Cannot save"):
        while True:
            net.userdata = {1: again(net).userdata.copy()}


@pytest.mark.parametrize("mode", ["sample", "time", "sampletime", "all"])
def test_a_record_comes_back(mode, again):
    net = nn.fitnet(2)
    net.divideMode = mode
    _, tr = trained(net, nn.con2seq(nn.rand(1, 144), 12), nn.con2seq(nn.rand(2, 144), 12))
    assert_same(again(tr), tr)
    assert_same(again(tr + tr), tr + tr)


def test_masks_are_saved_compactly(tmp_path):
    t = nn.rand(50, 2000)
    _, tr = trained(nn.fitnet(1, "trainrp"), nn.rand(1, 2000), t, epochs=1)
    nn.save(tr, tmp_path / "tr")
    assert (tmp_path / "tr").stat().st_size < t.nbytes / 20


def test_matlab_order_and_equal_files(tmp_path):
    net, _ = trained()
    nn.save(str(tmp_path / "first"), net)
    nn.save(nn.load(tmp_path / "first"), tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_mistakes_in_a_call(tmp_path):
    net = nn.fitnet(2)
    for arguments, message in [
        ((net, tmp_path / "net.MAT"), r"MATLAB cannot open.*net\.nnbox"),
        ((tmp_path / "net", "net"), "not its name"),
        ((net, net), "name or a Path"),
        ((np.zeros(2), tmp_path / "net"), "network"),
        ((trained(), tmp_path / "net"), "net, tr"),
        ((nn.TrainingRecord(), tmp_path / "net"), "num_epochs"),
    ]:
        with pytest.raises(nn.NNBoxError, match=message):
            nn.save(*arguments)
    assert not list(tmp_path.iterdir())


def test_what_could_not_be_loaded_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_ARRAY_BYTES", 1000)
    net = nn.network()
    net.userdata.data = np.zeros(200)
    with pytest.raises(nn.NNBoxError, match="past the limit of 1,000"):
        net.save(tmp_path / "net")


def test_a_write_that_fails_leaves_the_earlier_file(tmp_path, monkeypatch):
    def disk_full(*arguments, **options):
        raise OSError("No space left on device")

    nn.save(nn.fitnet(2), tmp_path / "net")
    monkeypatch.setattr(np.lib.format, "write_array", disk_full)
    with pytest.raises(OSError, match="No space"):
        nn.save(nn.fitnet(3), tmp_path / "net")
    assert [nn.load(file).layers[0].size for file in tmp_path.iterdir()] == [2]


def test_own_functions_are_named_in_a_process_that_lacks_them(tmp_path):
    script = """
import nnbox as nn, numpy as np
@nn.trainFunction
def trainmine(problem, w, *, pace=0.5):
    yield nn.Step(w, problem.value(w))
@nn.transferFunction(derivative=lambda n, a: np.cos(n))
def wave(n):
    return np.sin(n)
net = nn.configure(nn.fitnet(2, "trainmine"), [[1, 2]], [[3, 4]])
net.save("trainer.nnbox")
net.layers[0].transferFcn = "wave"
net.save("transfer.nnbox")
assert nn.load("transfer.nnbox")(1) == net(1)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    with pytest.raises(nn.FileFormatError, match=r"transfer\.nnbox.*'wave'.*@nn\.transferFunction"):
        nn.load(tmp_path / "transfer.nnbox")
    net = nn.load(tmp_path / "trainer.nnbox")
    assert (net.trainFcn, net.trainParam.pace, net(1).shape) == ("trainmine", 0.5, (1, 1))
    with pytest.raises(nn.NNBoxError, match="trainmine"):
        nn.train(net, [[1, 2]], [[3, 4]])


def test_a_deep_copy_shares_nothing():
    net, _ = trained()
    net.userdata.notes = ["first"]
    before, twin = pickle.dumps(net), copy.deepcopy(net)
    twin.IW[0, 0][:] = 0
    twin.userdata.notes.append("second")
    twin.trainParam.epochs, twin.input.processParams[1].ymin, twin.layers[0].size = 9, 0, 7
    assert_same(net, pickle.loads(before))


def test_joblib_may_hand_the_arrays_over_as_memory_maps(tmp_path, again):
    joblib = pytest.importorskip("joblib")
    net, _ = trained()
    joblib.dump(net, tmp_path / "dump")
    assert_same(again(joblib.load(tmp_path / "dump", mmap_mode="r")), net)


def test_a_network_trains_in_a_spawned_process():
    net, _ = trained()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        theirs, their_tr = pool.submit(nn.train, net, *nn.simplefit_dataset()).result()
    ours, our_tr = trained(net)
    assert_same(theirs, ours)
    assert_same([their_tr.perf, their_tr.testMask], [our_tr.perf, our_tr.testMask])


def test_files_of_format_1_always_load():
    """Never write these files anew: they stand for those that users have."""
    expected = json.loads((FIXTURES / "format1-expected.json").read_text())
    net, tr = nn.load(FIXTURES / "format1-network.nnbox"), nn.load(FIXTURES / "format1-record.nnbox")
    np.testing.assert_allclose(nn.cell2mat(net(nn.con2seq(expected["x"]))), expected["y"], rtol=0, atol=1e-12)
    assert nn.getwb(nn.revert(net)).tolist() == expected["revert"]
    assert (net.output.feedbackMode, nn.openloop(net).numInputs) == ("closed", 2)
    assert net.layerWeights[1, 0].learn.tolist() == [[True, False, True]]
    assert_same(dict(net.userdata), {"limits": (-np.inf, np.float32(1.5)), "classes": {0: "low"}})
    assert (tr.perf.tolist(), tr.testInd.tolist()) == (expected["perf"], expected["testInd"])
    assert np.flatnonzero(nn.cell2mat(tr.testMask) == 1).tolist() == expected["testInd"]
    _, more = trained(net, nn.con2seq(expected["x"]), nn.con2seq(expected["y"]), epochs=0)
    assert more.testInd.tolist() == expected["testInd"]


def test_files_of_format_2_always_load():
    """A checkpoint from epoch 4 of 8, beside the record of the same run without a stop. Never write these anew."""
    net = nn.load(FIXTURES / "format2-checkpoint.nnbox")
    expected = json.loads((FIXTURES / "format2-expected.json").read_text())
    np.testing.assert_allclose(net.train(*nn.simplefit_dataset()).perf, expected["perf"], rtol=1e-9)


def test_files_of_format_3_always_load():
    """Names, a tie, bounds, columns, known samples and held-out errors. Never write these files anew."""
    expected = json.loads((FIXTURES / "format3-expected.json").read_text())
    frame = pd.DataFrame(expected["frame"])
    wired, committee, forecaster = (nn.load(FIXTURES / f"format3-{name}.nnbox") for name in expected["names"])
    np.testing.assert_allclose(wired(frame).effect, expected["wired"], rtol=1e-12)
    assert wired.layerWeights["y", "g"].bounds == (0, np.inf)
    wired.weights["W"] = W = np.arange(6.0).reshape(2, 3)
    assert_same(wired.LW["g", "h"].copy(), W.T.copy())  # the transpose has followed
    assert wired.train(frame[::-1], "effect").testInd.tolist() == sorted(29 - k for k in expected["testInd"])
    np.testing.assert_allclose(nn.interval(committee, frame).upper.effect, expected["interval"], rtol=1e-9)
    np.testing.assert_allclose(nn.forecast(forecaster, frame.effect, 3, level=0.8).upper, expected["band"], rtol=1e-9)


def test_the_file_opens_without_nnbox(tmp_path):
    net, _ = trained()
    net.save(tmp_path / "net")
    with zipfile.ZipFile(tmp_path / "net") as file:
        weight = json.loads(file.read("nnbox.json"))["network"]["layerWeights"][0]
        assert (weight["layer"], weight["source"]) == (1, 0)
        assert_same(np.load(file.open(f"arrays/{weight['value']['$array']}.npy")), net.LW[1, 0])


def test_a_file_of_format_2_keeps_its_balance_and_its_samples():
    """train had set "balanced" in it. Never write this file anew."""
    net, (x, t) = nn.load(FIXTURES / "format2-balanced.nnbox"), nn.simplefit_dataset()
    assert "'balanced'" in repr(net.performParam) and "'balanced' (default)" not in repr(net.performParam)
    with zipfile.ZipFile(FIXTURES / "format2-balanced.nnbox") as file:
        place = json.loads(file.read("nnbox.json"))["network"]["division"]["testInd"]["$array"]
        tested = np.load(file.open(f"arrays/{place}.npy"))
    order = nn.randperm(94).ravel()
    tr = pickle.loads(pickle.dumps(net)).train(x[:, order], np.vstack([t, 100 * x])[:, order])
    assert set(order[tr.testInd]) == set(tested)


def test_a_tied_matrix_keeps_its_momentum(tmp_path):
    x = np.array([[1.0, 2, -1], [0, 1, 3]])
    net = nn.wire("h = tanh(W @ x + b1)\ny = W.T @ h + b2", sizes={"h": 3}).configure(x, x, seed=1)
    net.adapt(x, x)
    nn.save(net, tmp_path / "net.nnbox")
    loaded, unbroken = (nn.getwb(nn.adapt(each, x, x).net) for each in (nn.load(tmp_path / "net.nnbox"), net))
    assert loaded.tolist() == unbroken.tolist()


@pytest.mark.parametrize("hidden", [3, 5])
def test_a_tied_matrix_drops_its_momentum_when_it_starts_afresh(tmp_path, hidden):
    x = np.array([[1.0, 2, -1], [0, 1, 3]])
    used, unused = (
        nn.wire("h = tanh(W @ x + b1)\ny = W.T @ h + b2", sizes={"h": 3}).configure(x, x, seed=1) for _ in range(2)
    )
    used.adapt(x, x)
    for net in used, unused:
        net.layers["h"].size = hidden
        nn.save(net.init(seed=2), tmp_path / "net.nnbox")
        net.adapt(x, x)
        assert nn.getwb(nn.adapt(nn.load(tmp_path / "net.nnbox"), x, x).net).tolist() == nn.getwb(net).tolist()
    assert nn.getwb(used).tolist() == nn.getwb(unused).tolist()


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("USERPROFILE", raising=False)  # by which Windows would guess another user's folder
    monkeypatch.delenv("HOMEPATH", raising=False)
    nn.save(nn.fitnet(3), "~draft.nnbox")
    assert (tmp_path / "~draft.nnbox").is_file()
    assert nn.load("~draft.nnbox").layers[0].size == 3
