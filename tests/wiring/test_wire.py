"""wire builds the network that its equations describe, and its errors point into them."""

import numpy as np
import pytest
from builders import quiet, r2
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnbox as nn

LSTM = """
    i = logsig(Wi @ x + Ui @ h(t-1) + bi)
    f = logsig(Wf @ x + Uf @ h(t-1) + bf)
    o = logsig(Wo @ x + Uo @ h(t-1) + bo)
    g = tansig(Wg @ x + Ug @ h(t-1) + bg)
    c = f * c(t-1) + i * g
    h = o * tansig(c)
    y = V @ h + b
"""
FUNCTIONS = {
    "tanh": np.tanh,
    "sigmoid": lambda n: 1 / (1 + np.exp(-n)),
    "relu": lambda n: np.maximum(n, 0),
    "exp": np.exp,
    "softmax": lambda n: np.exp(n) / np.exp(n).sum(),
}


class Signal(np.ndarray):
    """The present value of an input or a line, which can be called with times for its past ones."""

    def __call__(self, *times):
        return np.vstack([self.history[time] if time >= 0 else 0 * self.history[0] for time in times])


def evaluated(lines, weights, x):
    """The lines by Python and numpy themselves, step by step. Each line reads only earlier ones without a delay."""
    histories = {name: np.zeros((x.shape[1], 2, 1)) for name in ("x", *lines)}
    histories["x"] = x.T[:, :, None]
    for t in range(x.shape[1]):
        for name, line in lines.items():
            signals = {each: history[t].view(Signal) for each, history in histories.items()}
            for each, signal in signals.items():
                signal.history = histories[each]
            histories[name][t] = eval(line, {"t": t, **FUNCTIONS, **weights, **signals})
    return histories["y"][:, :, 0].T


def expressions(earlier):
    """Text for vectors of two values."""
    signals = st.sampled_from([*earlier, "x(t-1)", "h(t-1)", "y(t-2)", "g(t-1)", "D @ x(t, t-2)", "D @ h(t-1, t-2)"])
    forms = [
        *("({} + {})", "({} - {})", "({} * {})", "{} * {} * 2", "({} / (2 + tanh({})))", "(0.5 * {} + k * {})"),
        *("(W @ {} + U @ {} + b)", "(W @ {} - W.T @ {} - bias)", "(1 - {} + 2 - {} / 4)", "(k - {} * k * m + {})"),
        *("-tanh({} - {})", "(-2 * W @ {} + W @ U @ {})", "3 * ({} - {} + 1)", "(b + {} + bias + 1 + {})"),
        *("(sigmoid({}) * U @ x + relu({}))", "softmax(tanh({} / k) + exp(-sigmoid({})))", "(k * W @ {} * {})"),
        *("({} - (W @ x + b) + 2 * (b * 3 - {}))", "(1 / exp(tanh({})) + exp(k) * {})", "(m * (U @ {}) - k * {})"),
    ]
    return st.recursive(
        signals,
        lambda inner: st.builds(
            lambda form, a, b: form.format(f"({a})", f"({b})"), st.sampled_from(forms), inner, inner
        ),
        max_leaves=4,
    )


@settings(max_examples=120)
@given(h=expressions(["x"]), g=expressions(["x", "h"]), y=expressions(["x", "h", "g"]), order=st.permutations("hgy"))
def test_random_equations_compute_what_numpy_does(h, g, y, order):
    lines = {"h": f"tanh({h} + W @ x)", "g": f"tanh({g})", "y": y}
    text = "\n".join(f"{name} = {lines[name]}" for name in order)
    words = set(text.replace("(", " ").replace(")", " ").split())
    scalars = {name: start for name, start in (("k", 0.7), ("m", -0.4)) if name in words}
    try:
        net = nn.wire(text, sizes=dict.fromkeys("xhgy", 2), parameters=scalars)
    except nn.NNBoxError as error:  # as for the middle of W @ U @ x, where nothing else says what U gives
        assert error.kind == "unknown size"
        return
    assert all(net.weights[name] == start for name, start in scalars.items())
    net = nn.setwb(net, 0.3 + 0.5 * nn.rand(net.numWeightElements, 1))
    assert net.numWeightElements == sum(W.size for W in net.weights.values())
    x = nn.rands(2, 4)
    assert_allclose(nn.cell2mat(net(nn.con2seq(x))), evaluated(lines, net.weights, x), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "added"),
    [
        (LSTM, ["f * c(t-1)", "i * g", "tansig(c)"]),
        ("h = tanh(W @ x + b); y = x + V @ h + 1", []),
        ("h = W @ x; y = 2 * (x - h / 4 + 1)", []),
        ("h = W @ x; y = -3 * h * (V @ x)", []),
        ("h(t) = sigmoid(W @ x)  # a comment\ny = (1 - h) * y(t-1) + h", ["1 - h", "(1 - h) * y(t-1)"]),
        ("h = W @ x; y = 1 / (h + x)", []),
        ("h = W @ x; y = U @ tanh(h) + tanh(h) * x", ["tanh(h)", "tanh(h) * x"]),
    ],
)
def test_a_layer_is_added_only_for_what_its_line_cannot_hold(text, added):
    names = nn.wire(text, sizes={"h": 2}).layers[:].name
    assert sorted(name for name in names if not name.isidentifier()) == sorted(added)


def test_an_lstm_learns_to_remember():
    marks = np.sign(nn.randn(1, 40))
    X = nn.Cell([[marks, *(0.1 * nn.randn(1, 40) for _ in range(7))]])
    net = quiet(nn.wire(LSTM, sizes={"h": 3}), epochs=30)
    net, _ = nn.train(net, X, nn.Cell([[marks] * 8]))
    assert net.weights["Ui"].shape == (3, 3) and abs(net(X)[0, 7] - marks).max() < 0.1
    net.weights["V"] = np.zeros(3)
    assert_array_equal(net(X)[0, 7], np.full((1, 40), net.weights["b"]))


def test_inputs_and_outputs_come_in_the_order_given():
    net = nn.wire("a = 2 * u; z = v + 1; b = a * z", ["v", "u"], ["b", "a"], sizes={"u": 1})
    assert [each.item() for each in net([[[3]], [[5]]])] == [40, 10]


def test_any_left_side_may_name_the_time():
    assert nn.wire("h(t) = x; y(t) = h(t-1)").layerWeights["y", "h"].delays == [1]


def test_a_grey_box_model_finds_its_constant():
    u = nn.rand(1, 80)
    level = np.zeros(81)
    for k in range(80):
        level[k + 1] = level[k] + 0.25 * (u[0, k] - level[k])
    net = nn.wire("y = y(t-1) + k * (u - y(t-1))", "u", parameters={"k": 0.9}, bounds={"k": (0, 1)})
    net, _ = nn.train(quiet(net), nn.con2seq(u), nn.con2seq(level[1:]))
    assert net.weights["k"] == pytest.approx(0.25) and nn.init(net).weights["k"] == 0.9


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("h = tanh(W @ x + b1); y = V @ h + b2", {}),
        ("h = relu(W @ x + b1); y = V @ h + b2", {}),
        ("h = tanh(W @ x + b1); y = V @ h + b2", {"W": (0, None), "V": (0, None)}),
        ("h = tanh(W @ x + b1); g = sigmoid(U @ x + b3); y = V @ (g * h) + b2", {}),
    ],
)
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1000, 5e4), (1e-3, 0)])
def test_the_start_suits_the_data(text, bounds, gain, offset):
    line = np.linspace(-1, 1, 60)[None]
    x, t = gain * line + offset, gain * (line**3 + np.tanh(5 * line)) + offset
    fits = [
        r2(nn.train(quiet(nn.wire(text, sizes={"h": 10}, bounds=bounds), epochs=60), x, t, seed=k).net, x, t)
        for k in range(3)
    ]
    assert np.median(fits) > 0.99


def test_a_softmax_output_trains_as_a_classifier():
    x, t = nn.iris_dataset()
    net, tr = nn.train(quiet(nn.wire("h = tanh(W @ x + b); y = softmax(V @ h + bv)", sizes={"h": 5})), x, t)
    assert (tr.trainFcn, tr.performFcn) == ("trainscg", "crossentropy") and nn.confusion(t, net(x)).c < 0.06


def test_a_function_of_ones_own_works_and_a_layer_hides_it():
    @nn.transferFunction(lambda n, a: np.cos(n))
    def sin(n):
        return np.sin(n)

    assert nn.wire("y = sin(x)", sizes={"x": 1})([[1]]) == np.sin(1)
    assert nn.wire("sin = 2 * x; y = sin(t-1)", sizes={"x": 1})(nn.con2seq([1, 5]))[1] == 2


@pytest.mark.parametrize(
    ("text", "sizes", "cause", "marked"),
    [
        ("hid = tanh(W @ x)\ny = V @ hidd", {"hid": 2}, "hidd is not defined.*line 2.*Did you mean 'hid'", "hidd"),
        ("é = tansg(W @ x); y = é", {}, "Did you mean 'tansig'", "tansg"),
        ("y = x * b", {}, "b is not defined", "b"),
        ("h = W @ x; g = U @ x; y = h + g", {"h": 2, "g": 3}, "3 values, but y has 2", "g"),
        ("h = W @ x; g = W @ h; y = V @ g", {"x": 2, "h": 3}, "W is 3 x 2 elsewhere", "W @ h"),
        ("h = tanh(W @ x)\ny = V @ h", {}, "size of h is unknown", "h"),
        ("y = V @ tanh(W @ x)", {}, "line of its own", "tanh(W @ x)"),
        ("h = tanh(W @ x + U @ y)\ny = h", {}, "loop .* has no delay", "h|U @ y"),
        ("y = x(t+1)", {}, "no time in the past", "t+1"),
        ("y = x ** 2", {}, "notation", "x ** 2"),
        ("y = x\ny = 2 * x", {}, "twice", "y"),
        ("y = x @ x", {}, "no weight matrix", "x"),
        ("y = b @ x + b", {}, "both", "b"),
        ("y = x / 0", {}, "divides by 0", "0"),
        ("x = 2 * y; y = x", {}, "x is an input", "x"),
        ("y = W x", {}, "cannot be read", "x"),
        ("import os", {}, "no equation", "import os"),
        ("y = __import__('os').system('exit')", {}, "not defined", "__import__('os').system"),
    ],
)
def test_an_error_points_at_its_place(text, sizes, cause, marked):
    with pytest.raises(nn.NNBoxError, match=f"(?s){cause}") as caught:
        nn.wire(text, sizes=sizes)
    line, marks = caught.value.cause.splitlines()[2:4]
    assert "".join(letter for letter, mark in zip(line, marks, strict=False) if mark == "^") in marked.split("|")


@pytest.mark.parametrize(
    "text",
    [
        "y = " + "(" * 5000 + "x" + ")" * 5000,
        "y = " + "-" * 9000 + "x",
        "y = x" + " + x" * 4000,
        "y = x + " + "tanh(" * 150 + "x" + ")" * 150,
        "y = x # " + "a" * 10**6,
        "y = x\n" + "\n".join(f"a{k} = x" for k in range(400)),
        "y = x\0",
        "y = x * 1" + "0" * 400,
    ],
    ids=range(8),
)
def test_text_past_the_limits_is_refused(text):
    with pytest.raises(nn.NNBoxError):
        nn.wire(text)


@pytest.mark.parametrize(
    "options",
    [
        {"sizes": {"hh": 2}},
        {"bounds": {"w": (0, 1)}},
        {"parameters": {"k": 1}},
        {"outputs": "z"},
        {"inputs": ["x", "u"]},
    ],
)
def test_a_name_that_the_equations_lack_is_refused(options):
    with pytest.raises(nn.NNBoxError, match="which the equations do not"):
        nn.wire("y = W @ x", **options)
