"""What a network keeps between calls never outlives the settings that it came from."""

import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnbox as nn

X, T = np.random.default_rng(0).random((2, 3, 12))
EDITS = {
    "transferFcn": lambda net: setattr(net.layers[0], "transferFcn", "logsig"),
    "performFcn": lambda net: setattr(net, "performFcn", "sse"),
    "performParam": lambda net: setattr(net.performParam, "regularization", 0.5),
    "learnParam": lambda net: setattr(net.biases[0].learnParam, "lr", 0.3),
    "learn": lambda net: setattr(net.biases[1], "learn", False),
    "mask in place": lambda net: net.biases[0].learn.fill(False),
    "values in place": lambda net: net.IW[0, 0].fill(0.3),
    "setwb": lambda net: setattr(net, "b", nn.setwb(net, nn.getwb(net) + 1).b),
    "processing": lambda net: net.configure(5 * X, T, seed=1),
    "tie": lambda net: setattr(net.layerWeights[1, 0], "tiedTo", net.inputWeights[0, 0].T),
}


def results(net):
    return np.hstack([net(X).ravel(), nn.gradient(net, X, T).wb, nn.getwb(nn.adapt(net, X, T).net)])


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_counts_at_once_and_leaves_the_copies_alone(edit):
    net = nn.fitnet(4).configure(X, T, seed=0)
    net.biases[0].learn = [1, 0, 1, 1]
    twin, before = net.copy(), results(net)
    edit(net)
    after = results(net)
    assert not np.array_equal(after, before)
    assert_array_equal(after, results(pickle.loads(pickle.dumps(net))))  # a pickle holds nothing that was kept
    assert_array_equal(results(twin), before)


def test_a_rate_that_one_run_lowers_stays_the_default_for_the_next():
    def trained(net, scale):
        return nn.getwb(nn.train(net, scale * X, T).net)

    net = nn.linearlayer().configure(X, T)
    net.trainParam.update({"epochs": 3, "showWindow": False})
    expected = trained(pickle.loads(pickle.dumps(net)), 1)
    trained(net, 40)
    assert_array_equal(trained(net, 1), expected)


def _streams():
    unlike = T * [[1], [100], [1]]
    masked = nn.fitnet(4).configure(X, T)
    masked.biases[0].learn = [1, 1, 1, 1]
    unfitted = nn.newlin(nn.minmax(X), 3)
    unfitted.performParam.normalization = "standard"
    return {
        "fitnet": (nn.fitnet(4).configure(X, unlike), X, unlike),
        "no scaling": (nn.newff(nn.minmax(500 * X), [4, 3], ["tansig", "purelin"]), 500 * X, T),
        "constant row": (nn.fitnet(4).configure(X * [[1], [0], [1]], T), X * [[1], [0], [1]] + (X > 0.9), T),
        "recurrent": (nn.layrecnet([1, 2], 3).configure(X, T), X, T),
        "unconfigured": (nn.linearlayer([0, 1]), X, T),
        "competitive": (nn.competlayer(3).configure(X), X, None),
        "mask": (masked, X, T),
        "no target range": (unfitted, X, T),
    }


@pytest.mark.parametrize("name", _streams())
@settings(max_examples=8)
@given(
    st.lists(st.sampled_from([None] * 6 + ["gap", "EW", "longer", "plain", "values", "mask"]), min_size=4, max_size=8)
)
def test_a_call_that_follows_others_gives_what_a_first_call_would(name, events):
    net, x, t = _streams()[name]
    for k, event in enumerate(events):
        columns = slice(k, k + 2 + (event == "longer"))
        xs, ts = x[:, columns].copy(), None if t is None else nn.con2seq(t[:, columns])
        if event == "gap":
            xs[0, 1] = np.nan
        elif event == "values":
            net.IW[0, 0][:1] *= 0.5
        elif event == "mask" and name == "mask":
            net.biases[0].learn[k % 4] = False
        data = {"EW": 0.5 if event == "EW" and ts else None}
        fresh = pickle.loads(pickle.dumps(net))
        with warnings.catch_warnings(action="ignore"):
            ours, first = (nn.adapt(each, nn.con2seq(xs), ts, adjust=event != "plain", **data) for each in (net, fresh))
        assert_allclose(nn.getwb(ours.net), nn.getwb(first.net), rtol=1e-9, atol=1e-12)
        assert_allclose(nn.cell2mat(ours.E), nn.cell2mat(first.E), rtol=1e-9, atol=1e-12)
        assert ours.ar.adjustments == first.ar.adjustments
        net = ours.net
        if ts:
            nets = net, pickle.loads(pickle.dumps(net))
            assert_array_equal(*(nn.gradient(each, nn.con2seq(xs), ts, **data).wb for each in nets))


def test_wrong_targets_are_refused_in_the_middle_of_a_stream():
    net = nn.patternnet(3).configure(X, T > 0.5)
    for k in range(3):
        net.adapt(X[:, [k]], 1.0 * (T[:, [k]] > 0.5))
    with pytest.raises(nn.NNBoxError, match="from 0 to 1"):
        net.adapt(X[:, [3]], 5 * T[:, [3]] - 6)
