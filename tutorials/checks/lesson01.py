"""A custom network, step by step."""

import numpy as np

import nnbox as nn

from .judging import indices, match, misses, need, network, numbers, outputs, record, share, trained, wiring


def task_1(third, first_images, labels):
    """`images` has three axes: row, column and image. A colon takes the whole of an axis."""
    is_one_row = numbers("third", third).shape == (28, len(labels))
    need(not is_one_row, "`third`: this is one row of every image. The images lie along the last axis.")
    slips = {"this is the fourth image. Python counts from 0.": first_images[:, :, 3]}
    match("third", third, first_images[:, :, 2], slips)


def task_2(x, t, first_images, labels):
    """Reshape all the images at once, as `tiny` was. For `t`, start from `np.zeros`, and set one 1 in each column."""
    x = numbers("x", x)
    need(np.shape(x) != (len(labels), 784), "`x` is transposed: it should have one image in each column.")
    need(np.shape(x) == (784, len(labels)), f"`x` should be 784 x N, and has the shape {np.shape(x)}.")
    pixels = nn.images2columns(first_images, order="F")  # a copy of all the images would take 380 MB
    by_rows = "the pixel order is wrong. Each image was read along its rows, and not down its columns."
    match("x", x[:, : pixels.shape[1]], pixels, {by_rows: nn.images2columns(first_images)})
    targets = nn.ind2vec(labels, 10)
    slips = {
        "each 1 is a row too high. Rows count from 0, so the label needs no shift.": np.roll(targets, -1, axis=0),
        "each 1 is a row too low. Rows count from 0, so the label needs no shift.": np.roll(targets, 1, axis=0),
        "these are the labels themselves. Each needs a column of ten numbers.": labels,
        "whole rows were set. Give each label's column as well as its row.": np.ones_like(targets),
    }
    match("t", t, targets, slips)


def task_3(net):
    """Start from the code of `chain`. Every table loses a layer, and `layerConnect` loses a row and a column."""
    chain = np.eye(3, k=-1)
    wiring("net", net, layerConnect=chain, inputConnect=[1, 0, 0], biasConnect=[1, 1, 1], outputConnect=[0, 0, 1])
    need(len({layer.name for layer in net.layers}) == 3, "The wiring is right. Now give each layer a name of its own.")


def task_4(net):
    """A layer's properties are in `net.layers[i]`, and the others in `net` itself. `configure` returns a copy."""
    task_3(net)
    need([layer.size for layer in net.layers][:2] == [20, 20], "Each hidden layer should have 20 neurons.")
    for i, layer in enumerate(net.layers):
        need(layer.transferFcn == "logsig", f"`net.layers[{i}].transferFcn` is '{layer.transferFcn}'.")
    for name, right in {"performFcn": "mse", "trainFcn": "trainrp", "divideFcn": "dividerand"}.items():
        need(getattr(net, name) == right, f"`net.{name}` does not have the value that the table gives.")
    need(net.input.size, "`net` has not seen the data. Keep what `nn.configure` returns.")
    need((net.input.size, net.output.size) == (784, 10), "Configure `net` with `x` first, and `t` second.")


def task_5(net):
    """There are three matrices and three biases. Stretch `nn.rand`'s values to a width of 2, and then shift them."""
    task_3(net)
    need(nn.getwb(net).any(), "All the weights are still 0.")
    parts = {"IW[0, 0]": net.IW[0, 0], "LW[1, 0]": net.LW[1, 0], "LW[2, 1]": net.LW[2, 1]}
    for name, values in (parts | {f"b[{i}]": net.b[i] for i in range(3)}).items():
        need(values.any(), f"`net.{name}` is still 0.")
        need(np.unique(values).size > values.size / 2, f"`net.{name}` repeats its values. Each needs one of its own.")
        need(abs(values).max() <= 1, f"`net.{name}` has values outside -1 to 1.")
    for name, values in (parts | {"b": np.vstack([net.b[i] for i in range(3)])}).items():
        need(values.min() < 0, f"`net.{name}` has no negative values. `nn.rand` alone gives 0 to 1.")
        need(values.min() < -0.5 and values.max() > 0.5, f"`net.{name}` fills only a part of the range -1 to 1.")


def task_6(answers, accuracy, net, x_test, test_labels):
    """`answers == test_labels` is true or false for each digit, and the mean of such an array is a share."""
    y = outputs("net", net, x_test)
    indices("answers", answers, nn.vec2ind(y), {"these are all ten outputs. Find the row of the largest.": y})
    share("accuracy", accuracy, nn.vec2ind(y) == test_labels)


def task_7(standard, standard_tr, x, t, first_images, labels, x_test, test_labels):
    """Make the network, set `trainParam.epochs`, and call `nn.train` as in Part 6. It configures the network itself."""
    network("standard", standard)
    record("standard_tr", standard_tr)
    need([layer.transferFcn for layer in standard.layers][-1:] == ["softmax"], "`standard` is not a `patternnet`.")
    need([layer.size for layer in standard.layers][:-1] == [20], "`standard` should have one hidden layer of 20.")
    is_trained = standard.input.size == 784 and misses("standard", standard, x_test, test_labels) < 0.3
    need(is_trained, "`standard` is not trained on `x` and `t`. `nn.train` returns a trained copy: keep that.")
    task_2(x, t, first_images, labels)
    trained("standard", standard, standard_tr, x, t)
