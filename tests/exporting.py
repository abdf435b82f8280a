"""Running what the exports write, and small networks that use one function each."""

import runpy

import numpy as np
import onnx
import onnxruntime

import nnbox as nn


def generated(net, folder, name="exported"):
    nn.genFunction(net, folder / f"{name}.py")
    return runpy.run_path(str(folder / f"{name}.py"))[name]


def in_onnxruntime(net, folder, precision="double"):
    """The exported model as a function like `sim`, of a matrix or a list of matrices with samples in columns."""
    nn.exportONNX(net, path := folder / "model.onnx", precision=precision)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    dtype = {"double": np.float64, "single": np.float32}[precision]

    def run(x):
        inputs = zip(session.get_inputs(), x if isinstance(x, list) else [x], strict=True)
        y = [each.T for each in session.run(None, {info.name: part.T.astype(dtype) for info, part in inputs})]
        return y if isinstance(x, list) else np.vstack(y)

    return run


def one_layer(transferFcn="purelin", size=3):
    """A network whose net input is its input."""
    net = nn.network(1, 1, [0], [1], [0], [1])
    net.inputs[0].size = net.layers[0].size = size
    net.layers[0].transferFcn, net.inputWeights[0, 0].weightFcn = transferFcn, "scalprod"
    net.IW[0, 0] = 1
    return net


def assert_same(got, wanted, tolerance=1e-11):
    """Matrices, lists of them or Cells, in the same form."""
    assert type(got) is type(wanted)
    if isinstance(wanted, nn.Cell):
        assert got.shape == wanted.shape
        got, wanted = got.signals(), wanted.signals()
    for a, b in zip(got, wanted, strict=True) if isinstance(wanted, list) else [(got, wanted)]:
        assert a.shape == b.shape
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)
