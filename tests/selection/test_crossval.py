"""Cross-validation: the folds, and outputs that have not seen their targets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import nnbox as nn
from nnbox.base.stream import stream_for
from nnbox.selection.folds import class_numbers, fold_numbers


def quiet(net, epochs=20):
    net.trainParam.update({"showWindow": False, "epochs": epochs})
    return net


def linear():
    net = quiet(nn.fitnet([]))
    net.divideFcn = ""
    return net


@given(st.lists(st.integers(0, 3), min_size=6, max_size=60), st.integers(2, 6), st.integers(0, 99))
def test_the_folds_share_out_each_class(labels, folds, seed):
    fold = fold_numbers(class_numbers(np.eye(4)[:, labels]), folds, None, stream_for(seed))
    counts = pd.crosstab(np.array(labels), fold).reindex(columns=range(folds), fill_value=0)
    assert np.ptp(counts.to_numpy(), axis=1).max() <= 1
    assert np.ptp(counts.sum()) <= 1


@given(st.lists(st.integers(0, 9), max_size=50), st.integers(2, 4), st.integers(0, 99))
def test_a_group_stays_in_one_fold_and_no_fold_is_empty(groups, folds, seed):
    groups = [f"batch {k}" for k in [0, 1, 2, 3, *groups]]
    fold = fold_numbers(np.zeros(len(groups), int), folds, groups, stream_for(seed))
    assert (pd.Series(fold).groupby(groups).nunique() == 1).all()
    assert set(fold) == set(range(folds))


def test_held_out_outputs_are_those_of_least_squares_on_the_other_folds():
    x, t = nn.randn(3, 40), nn.randn(1, 40) * 0.5
    t += x[0]
    y, nets, fold = nn.crossval(linear(), x, t, 4, seed=0)
    design = np.vstack([x, np.ones(40)]).T
    for k, net in enumerate(nets):
        weights = np.linalg.lstsq(design[fold != k], t[0, fold != k])[0]
        np.testing.assert_allclose(y[0, fold == k], design[fold == k] @ weights, atol=1e-6)
        np.testing.assert_array_equal(net.input.range[:, 1], x[:, fold != k].max(axis=1))


def test_a_network_that_has_memorised_the_noise_starts_afresh():
    x, t, net = nn.randn(5, 30), nn.randn(1, 30), quiet(nn.fitnet(10), 30)
    net.divideFcn = ""
    net, _ = nn.train(net, x, t)
    assert nn.mse(t, net(x)) < 1e-6
    assert nn.metrics(t, nn.crossval(net, x, t, 3, seed=0).y).r2.iloc[0] < 0


def test_frozen_weights_keep_their_values_and_their_scaling():
    x, t = nn.simplefit_dataset()
    net, _ = nn.train(quiet(nn.fitnet(6)), x, t)
    net.inputWeights[0, 0].learn = net.biases[0].learn = False
    for each in nn.crossval(net, x, t, 3, seed=0).nets:
        np.testing.assert_array_equal(each.IW[0, 0], net.IW[0, 0])
        np.testing.assert_array_equal(each.input.range, net.input.range)
        assert not np.array_equal(each.LW[1, 0], net.LW[1, 0])


def test_a_table_gives_a_table_with_its_index():
    frame = pd.DataFrame({"dose": np.arange(30.0), "kind": ["a", "b"] * 15}, index=np.arange(30) * 10)
    frame["effect"] = 2 * frame.dose + 5 * (frame.kind == "b")
    result = nn.crossval(linear(), frame, "effect", seed=0)
    pd.testing.assert_frame_equal(result.y, frame[["effect"]], atol=1e-4)
    assert result.nets[0](frame[["kind", "dose"]]).columns.tolist() == ["effect"]


def test_one_series_is_cut_into_blocks_whose_targets_are_not_read():
    net, x = quiet(nn.timedelaynet([0, 1], [])), nn.randn(1, 61)
    Xs, Xi, _, Ts = nn.preparets(net, x, x + np.roll(x, 1) + 0.1 * nn.randn(1, 61))
    y, _, fold = nn.crossval(net, Xs, Ts, 3, Xi=Xi, seed=0)
    assert np.count_nonzero(np.diff(fold)) == 2
    assert nn.metrics(Ts, y).r2.iloc[0] > 0.95
    changed = nn.crossval(net, Xs, nn.con2seq(nn.cell2mat(Ts) + 0.3 * (fold == 0)), 3, Xi=Xi, seed=0).y
    np.testing.assert_array_equal(nn.cell2mat(changed)[:, fold == 0], nn.cell2mat(y)[:, fold == 0])


def test_the_gaps_of_one_series_are_counted_without_the_held_out_steps():
    net, x = quiet(nn.timedelaynet([0, 1, 2], []), 2), nn.randn(1, 32)
    t = x[:, 2:].copy()
    t[0, [4, 20]] = np.nan
    with pytest.warns(nn.NNBoxWarning) as caught:
        nn.crossval(net, nn.con2seq(x[:, 2:]), nn.con2seq(t), 3.0, Xi=x[:, :2], seed=0)
    assert [str(each.message) for each in caught] == [
        "NaN in the inputs or targets of 2 time steps: what it touches is left out."
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds"),
        ({"groups": [0, 1]}, "a label for each of the 10 samples"),
        ({"groups": [0, 1] * 5}, "2 groups cannot fill 5 folds"),
    ],
)
def test_impossible_folds_are_refused(options, message):
    with pytest.raises(nn.NNBoxError, match=message):
        nn.crossval(linear(), nn.randn(1, 10), nn.randn(1, 10), **options)
