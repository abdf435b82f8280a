"""The work that is timed. Each function sets up its data, and returns a trial that gives seconds per unit of work.

Peers get the same network, starting weights, data, precision and threads as nnbox. nnbox is timed through its
public `train` and `sim`, so its set-up of each run (checks, the working copy) is part of its time; a peer's is not.
"""

import itertools
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

import nnbox as nn

THREADS = len(psutil.Process().cpu_affinity()) if hasattr(psutil.Process, "cpu_affinity") else psutil.cpu_count()
RPROP_EPOCHS = 40
DTYPES = {"double": np.float64, "single": np.float32}


def timed(work, units=1):
    def trial():
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) / units

    return trial


def full_run(net, epochs, *data, **options):
    """A trial of `train` on all the data that fails if the run stops early."""
    net.divideFcn = ""
    net.trainParam.update({"epochs": epochs, "showWindow": False})
    if "min_grad" in net.trainParam:
        net.trainParam.min_grad = 0

    def work():
        tr = nn.train(net, *data, **options).tr
        assert tr.num_epochs == epochs, tr.stop

    return timed(work, epochs)


def chain(sizes, transfers, trainFcn, biases=1):
    count = len(transfers)
    net = nn.network(1, count, [biases] * count, np.eye(count, 1), np.eye(count, k=-1), np.eye(count)[-1])
    net.inputs[0].size, net.trainFcn = sizes[0], trainFcn
    for layer, size, transfer in zip(net.layers, sizes[1:], transfers, strict=True):
        layer.size, layer.transferFcn = size, transfer
    return net.init(seed=1)


def as_torch(net, precision):
    import torch

    torch.set_num_threads(THREADS)
    kinds = {"logsig": torch.nn.Sigmoid, "tansig": torch.nn.Tanh, "poslin": torch.nn.ReLU}
    modules = []
    for i, layer in enumerate(net.layers):
        W = net.LW[i, i - 1] if i else net.IW[0, 0]
        linear = torch.nn.Linear(*W.shape[::-1])
        linear.weight.data, linear.bias.data = (torch.tensor(v.astype(DTYPES[precision])) for v in (W, net.b[i][:, 0]))
        modules += [linear, kinds.get(layer.transferFcn, torch.nn.Identity)()]
    return torch.nn.Sequential(*modules)


def rows(x, precision="double"):
    return np.ascontiguousarray(x.T, DTYPES[precision])


def tensors(precision, *arrays):
    import torch

    return [torch.from_numpy(rows(array, precision)) for array in arrays]


def on_all_threads(product, blocks):
    """The bare matrix products of an epoch, with nothing around them."""
    pool = ThreadPoolExecutor(THREADS)

    def work():
        with threadpool_limits(1):
            for _ in range(5):
                list(pool.map(lambda k: [product(block).shape for block in blocks[k::THREADS]], range(THREADS)))

    return timed(work, 5)


# trainrp on the digits


def digit_chain():
    return chain([784, 20, 20, 10], ["logsig"] * 3, "trainrp")


def digits_for_rprop(noise):
    """With noise no pixel is blank, so nnbox can skip none."""
    x, t = nn.mnist_dataset()[:2]
    return (x + np.random.default_rng(0).uniform(0, noise, x.shape[::-1]).T if noise else x), t


def nnbox_rprop(precision="double", order="C", noise=0):
    x, t = digits_for_rprop(noise)
    return full_run(digit_chain(), RPROP_EPOCHS, np.asarray(x, order=order), t, precision=precision)


def torch_rprop(precision="double", noise=0):
    import torch

    x, t = tensors(precision, *digits_for_rprop(noise))

    def work():
        model = as_torch(digit_chain(), precision)
        optimiser = torch.optim.Rprop(model.parameters(), lr=0.07)
        for _ in range(RPROP_EPOCHS):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(model(x), t).backward()
            optimiser.step()

    return timed(work, RPROP_EPOCHS)


def bare_rprop(precision="double"):
    x, W = rows(nn.mnist_dataset().x, precision), np.ones((20, 784), DTYPES[precision], order="F")
    return on_all_threads(lambda p: p.T @ (W @ p.T).T, np.split(x, 48))


# trainlm on a smooth function


def fitting_problem(inputs, hidden, samples, outputs=1):
    draw = np.random.default_rng(0)
    x = draw.uniform(-1, 1, (inputs, samples))
    waves = np.sin(3 * draw.normal(size=(outputs, 3, inputs)) @ x / inputs**0.5)
    t = waves.sum(axis=1) + 0.1 * draw.normal(size=(outputs, samples))
    return chain([inputs, hidden, outputs], ["tansig", "purelin"], "trainlm"), x, t


def nnbox_lm(shape, epochs):
    net, x, t = fitting_problem(*shape)
    return full_run(net, epochs, x, t)


def torch_lm(shape, epochs, solver):
    import torch_levenberg_marquardt as tlm

    net, *data = fitting_problem(*shape)
    x, t = tensors("double", *data)

    def work():
        trainer = tlm.training.LevenbergMarquardtModule(as_torch(net, "double"), solve_method=solver)
        for _ in range(epochs):
            trainer.training_step(x, t)

    return timed(work, epochs)


def pyrenn_run(layers, x, t, epochs, **delays):
    import pyrenn

    np.random.seed(0)
    return timed(lambda: pyrenn.train_LM(x, t, pyrenn.CreateNN(layers, **delays), k_max=epochs, E_stop=0), epochs)


def pyrenn_lm(shape, epochs):
    _, x, t = fitting_problem(*shape)
    return pyrenn_run([*shape[:2], 1], x, t, epochs)


def bare_lm(shape):
    net, x, _ = fitting_problem(*shape)
    J = np.ones((net.numWeightElements, 500))
    return on_all_threads(lambda J: J @ J.T, [J] * (x.shape[1] // 500))


# Series


def plant(steps):
    """Narendra and Parthasarathy's nonlinear plant, driven by noise."""
    u, y = np.random.default_rng(0).uniform(-1, 1, (1, steps + 2)), np.zeros((1, steps + 2))
    for k in range(1, steps + 2):
        y[0, k] = y[0, k - 1] / (1 + y[0, k - 1] ** 2) + u[0, k - 1] ** 3
    return u, y


def narx_problem(steps, mode="closed", trainFcn="trainlm"):
    net, (u, y) = nn.narxnet([1, 2], [1, 2], 10, mode, trainFcn), plant(steps)
    Xs, Xi, Ai, Ts = nn.preparets(net, u, {}, y)
    return nn.setwb(net.configure(Xs, Ts, seed=1), 0.1 * nn.getwb(net)), Xs, Ts, Xi, Ai


def nnbox_narx(steps, mode, trainFcn="trainlm", epochs=10):
    net, *data = narx_problem(steps, mode, trainFcn)
    return full_run(net, epochs, *data)


def nnbox_narx_sim(steps):
    net, Xs, _, Xi, Ai = narx_problem(steps)
    return repeated(lambda: net(Xs, Xi, Ai), 10)


def static_narx(steps):
    u, y = plant(steps)
    x, t = np.vstack([u[:, 1:-1], u[:, :-2], y[:, 1:-1], y[:, :-2]]), y[:, 2:]
    net = nn.fitnet(10).configure(x, t, seed=1)
    return full_run(nn.setwb(net, 0.1 * nn.getwb(net)), 10, x, t)


def pyrenn_narx(steps):
    u, y = plant(steps)
    return pyrenn_run([1, 10, 1], u[:, 2:], y[:, 2:], 5, dIn=[1, 2], dOut=[1, 2])


# Time to 97.5% on the test digits: 784-512-10, Adam at 0.002, batches of 200, float32, checked after each epoch

GOAL, MOST_EPOCHS = 0.975, 12


def until_accurate(learner):
    """`learner(seed, digits)` prepares a run and returns (one epoch, the test predictions). Only epochs are timed."""
    digits, seeds = nn.mnist_dataset(), itertools.count(1)

    def trial():
        epoch, predict = learner(next(seeds), digits)
        seconds = 0
        for _ in range(MOST_EPOCHS):
            seconds += timed(epoch)()
            if np.mean(predict() == digits.labels_test) >= GOAL:
                return seconds
        raise RuntimeError("The accuracy was not reached.")

    return trial


def wide_net(seed):
    net = chain([784, 512, 10], ["poslin", "softmax"], "trainadam")
    net.layers[:].initFcn, net.performFcn = "initglorot", "crossentropy"
    net.trainParam.update({"lr": 0.002, "batch_size": 200, "epochs": MOST_EPOCHS, "showWindow": False})
    return net.init(seed=seed)


def nnbox_adam():
    digits, seeds = nn.mnist_dataset(), itertools.count(1)

    def trial():
        checking = []

        def is_accurate(progress):
            start = time.perf_counter()
            accuracy = np.mean(nn.vec2ind(progress.net(digits.x_test)) == digits.labels_test)
            checking.append(time.perf_counter() - start)
            return accuracy >= GOAL

        net = wide_net(seed := next(seeds))
        start = time.perf_counter()
        tr = net.train(digits.x, digits.t, seed=seed, precision="single", callback=is_accurate)
        assert tr.stop == "User stop."
        return time.perf_counter() - start - sum(checking)

    return trial


def torch_learner(seed, digits):
    import torch

    torch.manual_seed(seed)
    model, labels = as_torch(wide_net(seed), "single"), torch.from_numpy(digits.labels).long()
    x, x_test = tensors("single", digits.x, digits.x_test)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.002, fused=True)

    def epoch():
        for batch in torch.randperm(len(x)).split(200):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(x[batch]), labels[batch]).backward()
            optimiser.step()

    return epoch, lambda: model(x_test).argmax(dim=1).numpy()


def torch_adam():
    return until_accurate(torch_learner)


def sklearn_adam():
    from sklearn.neural_network import MLPClassifier

    def learner(seed, digits):
        model = MLPClassifier([512], alpha=0, batch_size=200, learning_rate_init=0.002, random_state=seed)
        x, x_test = rows(digits.x, "single"), rows(digits.x_test, "single")
        return lambda: model.partial_fit(x, digits.labels, classes=range(10)), lambda: model.predict(x_test)

    return until_accurate(learner)


def nnbox_adam_epoch():
    return full_run(wide_net(1), 3, *nn.mnist_dataset()[:2], precision="single")


def torch_adam_epoch():
    return timed(torch_learner(1, nn.mnist_dataset())[0])


def bare_adam_epoch():
    p, W = np.ones((200, 784), np.float32), np.ones((512, 784), np.float32, order="F")
    return timed(lambda: [(p.T @ (W @ p.T).T).shape for _ in range(300)])


# One sample at a time: 784-700-10, logistic, no biases

ONE_BY_ONE = 10000


def nnbox_online():
    net, digits = chain([784, 700, 10], ["logsig"] * 2, "trainsgd", biases=0), nn.digit_dataset()
    net.trainParam.update({"batch_size": 1, "epoch_size": 100, "sampling": "replace", "lr": 0.5})
    per_epoch = full_run(nn.setwb(net, nn.getwb(net) / 784), ONE_BY_ONE // 100, digits.x, digits.t)
    return lambda: per_epoch() / 100


def blas_online():
    from scipy.linalg.blas import dgemv, dger

    x, t = map(rows, nn.digit_dataset()[:2])

    def work():
        W1, W2 = np.full((700, 784), 1e-3, order="F"), np.full((10, 700), 1e-3, order="F")
        for q in np.random.default_rng(0).integers(len(x), size=ONE_BY_ONE):
            a1 = 1 / (1 + np.exp(dgemv(-1, W1, x[q])))
            a2 = 1 / (1 + np.exp(dgemv(-1, W2, a1)))
            d2 = (a2 - t[q]) * a2 * (1 - a2)
            d1 = dgemv(1, W2, d2, trans=1) * a1 * (1 - a1)
            dger(-0.1, d2, a1, a=W2, overwrite_a=True)
            dger(-0.1, d1, x[q], a=W1, overwrite_a=True)

    return timed(work, ONE_BY_ONE)


# Small networks, one sample at a time


def nnbox_adapt(steps):
    net, (X, T) = nn.timedelaynet([1, 2], 10), map(nn.con2seq, plant(steps))
    net.configure(X, T, seed=1)
    return timed(lambda: nn.adapt(net, X, T), steps)


def nnbox_small(kind, samples):
    _, x, t = fitting_problem(13, 10, samples)
    if kind == "lvq":
        net, t = nn.lvqnet(10).configure(x, t := np.vstack([t > 0, t <= 0]), seed=1), 1.0 * t
    else:
        net = nn.fitnet(10, "trainsgd").configure(x, t, seed=1)
        net.trainParam.batch_size = 1
    per_epoch = full_run(net, 2, x, t)
    return lambda: per_epoch() / samples


# Maps and radial basis networks


def map_data():
    return np.random.default_rng(0).normal(size=(20, 50000))


def nnbox_map():
    return full_run(nn.selforgmap([10, 10]).configure(x := map_data(), seed=1), 20, x)


def minisom_map(mode):
    from minisom import MiniSom

    x, som = rows(map_data()), MiniSom(10, 10, 20, sigma=3, random_seed=1)
    return timed(lambda: getattr(som, mode)(x, 1 if "offline" in mode else len(x)))


def radial_problem():
    return fitting_problem(8, 1, 5000)[1:]


def nnbox_newrb():
    x, t = radial_problem()
    return timed(lambda: nn.newrb(x, t, 0, 1, 200, 0))


def sklearn_pursuit():
    """The candidates, a neuron on every sample, are made off the clock."""
    from sklearn.linear_model import OrthogonalMatchingPursuit

    x, t = radial_problem()
    candidates = nn.radbas(np.sqrt(np.log(2)) * nn.dist(x))
    return timed(lambda: OrthogonalMatchingPursuit(n_nonzero_coefs=200).fit(candidates, t[0]))


def nnbox_newrbe():
    x, t = fitting_problem(8, 1, 2000)[1:]
    return timed(lambda: nn.newrbe(x, t))


def scipy_interpolator():
    from scipy.interpolate import RBFInterpolator

    x, t = fitting_problem(8, 1, 2000)[1:]
    return timed(lambda: RBFInterpolator(x.T, t.T, kernel="gaussian", epsilon=np.sqrt(np.log(2)), degree=0))


def distances(library):
    from sklearn.metrics import euclidean_distances

    W, P = np.split(np.random.default_rng(0).normal(size=(11000, 50)), [1000])
    return timed(lambda: nn.dist(W, P.T) if library == "nnbox" else euclidean_distances(W, P))


def nnbox_competlayer():
    return timed(full_run(nn.competlayer(3), 500, nn.iris_dataset().x, seed=1))


# Using a network, reading data and drawing


def nnbox_classify():
    x, t = nn.mnist_dataset()[:2]
    net = nn.patternnet(20).configure(x, t, seed=1)
    return repeated(lambda: net(x), 3)


def sklearn_classify():
    from sklearn.neural_network import MLPClassifier

    digits = nn.mnist_dataset()
    x, model = rows(digits.x), MLPClassifier([20], activation="tanh")
    model.partial_fit(x[:200], digits.labels[:200], classes=range(10))
    return repeated(lambda: model.predict_proba(x), 3)


def read_csv(library):
    import pandas as pd

    folder, read = tempfile.TemporaryDirectory(), nn.readTable if library == "nnbox" else pd.read_csv
    values = np.random.default_rng(0).normal(size=(200_000, 20)).round(5)
    pd.DataFrame(values).add_prefix("x").to_csv(Path(folder.name, "table.csv"), index=False)
    return timed(lambda: read(Path(folder.name, "table.csv")))


def drawn(plot):
    """A trial that makes a figure and renders it."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")

    def work():
        (figure := plot()).canvas.draw()
        plt.close(figure)

    return timed(work)


def nnbox_plotconfusion():
    net, (x, t) = nn.patternnet(10), nn.digit_dataset()[:2]
    net.trainParam.update({"epochs": 30, "showWindow": False})
    tr, y = net.train(x, t, seed=1), net(x)
    return drawn(lambda: nn.plotconfusion(t, y, tr=tr))


def nnbox_view():
    return drawn(nn.cascadeforwardnet([5] * 19).view)


# The fixed cost of a call


def repeated(call, times):
    def work():
        for _ in range(times):
            call()

    return timed(work, times)


def nnbox_call(what):
    x, t = nn.bodyfat_dataset()
    net = nn.fitnet(10).configure(x, t)
    net.trainParam.update({"epochs": 0, "showWindow": False})
    sample, wb = x[:, :1], nn.getwb(net)
    calls = {
        "sim": lambda: net(sample),
        "setwb": lambda: nn.setwb(net, wb),
        "train": lambda: nn.train(net, x, t),
        "adapt": lambda: net.adapt(sample, t[:, :1]),
        "gradient": lambda: nn.gradient(nn.setwb(net, wb), x, t),
    }
    return repeated(calls[what], 200 if what == "train" else 3000)


def sklearn_call(what):
    from sklearn.neural_network import MLPRegressor

    x, t = nn.bodyfat_dataset()
    model, sample = MLPRegressor(hidden_layer_sizes=[10], activation="tanh").partial_fit(x.T, t[0]), rows(x[:, :1])
    if what == "partial_fit":
        return repeated(lambda: model.partial_fit(sample, t[0, :1]), 3000)
    return repeated(lambda: model.predict(sample), 3000)


def nnbox_import():
    script = "import time; start = time.perf_counter(); import nnbox; print(time.perf_counter() - start)"
    return lambda: float(subprocess.check_output([sys.executable, "-c", script]))


# Growth


def nnbox_samples(samples, trainFcn):
    net, x, t = fitting_problem(13, 10, samples)
    net.trainFcn = trainFcn
    return full_run(net, 5, x, t)


def nnbox_layers(layers):
    _, x, t = fitting_problem(10, 1, 2000)
    return full_run(chain([10] * layers + [1], ["tansig"] * layers, "trainrp"), 5, x, t)


def nnbox_mapped(samples):
    file = tempfile.TemporaryFile()  # noqa: SIM115  (the trial needs it open)
    x, net = np.memmap(file, np.uint8, "w+", shape=(784, samples), order="F"), digit_chain()
    return timed(lambda: net(x))
