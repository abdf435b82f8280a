# ---
# jupyter:
#   jupytext:
#     text_representation:
#       extension: .py
#       format_name: percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. A CSV table, ELU and Adam, and a recipe to repair
#
# Recipes that you find online do not always work as well as they seem to. This one, from an example for Julia's Flux
# library, reports 85.01% on MNIST. You will follow it exactly, see that its result depends on chance, find out why, and
# repair it. Finding out why a network learns badly is a skill that you will need more often than any other.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("7.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, summary

nn.rng(SEED)

# %% [markdown]
# ## The table
#
# The example reads `mnist_784.csv`: the columns `pixel1` to `pixel784` and then `class`, so **the label is last**. The
# training digits come first, and the test digits after them. This cell writes such a file. For full MNIST it is 128 MB.

# %%
digits = nn.loadDigits()

pixels, known = np.hstack([digits.x, digits.x_test]), np.hstack([digits.labels, digits.labels_test])
path = Path("nnbox-output", f"label-last-{len(known)}.csv")
if not path.exists():
    path.parent.mkdir(exist_ok=True)
    sheet = pd.DataFrame((255 * pixels.T).round().astype("uint8"), columns=[f"pixel{k}" for k in range(1, 785)])
    sheet["class"] = known
    sheet.to_csv(draft := path.with_suffix(".part"), index=False)
    draft.rename(path)  # only a complete file gets the name

# %% [markdown]
# The first 80% of the rows train, which is 56,000 of MNIST's 70,000, and the rest test. The recipe does **not scale**
# the pixels.

# %%
table = nn.readTable(path, targets="class")
split = len(table.labels) * 4 // 5

x, t = table.x[:, :split], table.t[:, :split]
x_test, test_labels = table.x[:, split:], table.labels[split:]
given(7, x=x.astype(np.uint8), test_labels=test_labels)  # the checks keep their own copy
print(f"x: {x.shape}, from {x.min():.0f} to {x.max():.0f}.  x_test: {x_test.shape}")

# %% [markdown]
# ## The network
#
# In Flux's notation it is `Chain(Dense(784, 15, elu), Dense(15, 10, sigmoid), softmax)`.
#
# - `elu` is the *exponential linear unit*: $f(n) = n$ for $n > 0$, and $f(n) = e^n - 1$ otherwise.
# - `sigmoid` is our `logsig`.
# - The `softmax` is a step with no weights. In nnbox that is a layer with no bias, whose "weight" is a single number
#   (`scalprod`) that we set to 1 and freeze.
# - Weights start by *Glorot's initialisation*, which suits inputs of about 1. Biases start at 0.


# %%
def published_network():
    net = nn.network(1, 3, [1, 1, 0], [[1], [0], [0]], [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [0, 0, 1])
    for layer, size, transfer in zip(net.layers, [15, 10, 10], ["elu", "logsig", "softmax"], strict=True):
        layer.size, layer.transferFcn = size, transfer
    net.layers[0].initFcn = net.layers[1].initFcn = "initglorot"
    net.layerWeights[2, 1].weightFcn = "scalprod"
    net.LW[2, 1] = 1
    net.layerWeights[2, 1].learn = False
    return nn.init(nn.configure(net, x, t))


start = published_network()
given(7, start=start)
nn.view(start)

# %% [markdown]
# ### Task 7.1
#
# How many numbers can training change? Count them on paper.

# %% tags=["answer"]
trainable = YOUR_ANSWER

# %%
check("7.1", trainable=trainable)

# %% tags=["solution"]
if needs_solution("7.1"):
    # The single weight of the softmax step is frozen, and does not count.
    trainable = 15 * 784 + 15 + 10 * 15 + 10

# %% [markdown]
# ## Train with Adam
#
# For each weight, *Adam* keeps a moving average $m$ of the derivative $g$, and a moving average $v$ of its square:
#
# $$m \leftarrow 0.9 \, m + 0.1 \, g, \qquad v \leftarrow 0.999 \, v + 0.001 \, g^2$$
#
# $$\Delta w = -\alpha \frac{\hat{m}}{\sqrt{\hat{v}} + \epsilon}$$
#
# Both averages start at 0, and $\hat{m}$ and $\hat{v}$ are corrected for that. The tiny number $\epsilon$ prevents a
# division by 0. The division makes every weight move at a similar speed, whether its derivative is large or small.
#
# The recipe takes 50 steps at a rate of 0.01, each on the whole training set, in single precision, with `mse` as the
# loss. An epoch's loss is measured on the way, just before its step. A start that fails ends with a warning that a
# layer is saturated. We come to that below.


# %%
def train_with_adam(net, x, callback=None):
    if net.trainFcn != "trainadam":  # setting it again would reset trainParam, with a warning
        net.trainFcn = "trainadam"
    net.trainParam.lr = 0.01
    net.trainParam.batch_size = None  # all samples at once
    net.trainParam.epochs = 50
    net.trainParam.showWindow = False
    return nn.train(net, x, t, precision="single", callback=callback)


def accuracy_of(net, x_test):
    return np.mean(nn.vec2ind(net(x_test)) == test_labels)


def report(progress):
    print(f"epoch {progress.epoch:2}: loss {progress.perf:.4f}, test accuracy {accuracy_of(progress.net, x_test):.2%}")


net, tr = train_with_adam(start, x, callback=report)
accuracy = accuracy_of(net, x_test)

# %% [markdown]
# The published run ends with a loss of 0.0699 and 85.01%. Here are our loss curve, and one digit with its outputs.

# %%
nn.plotperform(tr)

# %%
y = net(x_test[:, 0])
print(y.ravel().round(3))
nn.plotsample(x_test[:, 0], y, test_labels[0])

# %% [markdown]
# ## Was that luck?
#
# One run proves little. Let us try four more, which differ only in their random starting weights.

# %%
others = [accuracy_of(train_with_adam(published_network(), x).net, x_test) for _ in range(4)]
print("Five starts:", ", ".join(f"{score:.1%}" for score in [accuracy, *others]))

# %% [markdown]
# A good recipe gives nearly the same result from any start. This one has two faults.
#
# ### Task 7.2
#
# Even the largest output above is small. Remember the softmax:
#
# $$y_k = \frac{e^{n_k}}{e^{n_1} + \dots + e^{n_{10}}}$$
#
# What is the largest value that a softmax can give, when its ten inputs all lie between 0 and 1? And what is then the
# lowest possible `mse`? `nn.softmax` computes the softmax of a column. Give four decimals.

# %% tags=["answer"]
largest_output = YOUR_ANSWER
lowest_loss = YOUR_ANSWER

# %%
check("7.2", largest_output=largest_output, lowest_loss=lowest_loss)

# %% tags=["solution"]
if needs_solution("7.2"):
    # At best the logsig layer gives one 1 and nine 0s. The softmax turns that 1 into e / (e + 9).
    ideal = nn.ind2vec([0], 10)
    best = nn.softmax(ideal)
    largest_output, lowest_loss = best.max(), nn.mse(ideal, best)

# %%
print(f"The output is at most {np.round(largest_output, 3)}, and the loss at least {np.round(lowest_loss, 4)}.")

# %% [markdown]
# **Two functions limit the output**, first `logsig` and then `softmax`, so the network can never come near its target
# of 1. The published loss is close to this lowest value.
#
# ### Task 7.3
#
# `nn.activations(start, x)` gives each layer's net inputs `n` and outputs `a`: those of the first layer are `.n[0]`
# and `.a[0]`. Before training, what share of the `logsig` outputs is stuck below 0.01 or above 0.99? What if the
# pixels are divided by 255? Give both shares from 0 to 1.

# %% tags=["answer"]
stuck_raw = YOUR_ANSWER
stuck_scaled = YOUR_ANSWER

# %%
check("7.3", stuck_raw=stuck_raw, stuck_scaled=stuck_scaled)

# %% tags=["solution"]
if needs_solution("7.3"):

    def stuck(inputs):
        a = nn.activations(start, inputs).a[1]
        return np.mean((a < 0.01) | (a > 0.99))

    stuck_raw, stuck_scaled = stuck(x), stuck(x / 255)

# %%
print(f"Stuck at an end: {stuck_raw:.0%} with raw pixels, and {stuck_scaled:.0%} with scaled ones.")

# %% [markdown]
# **The inputs are 255 times too large** for the starting weights. Most `logsig` neurons begin on the flat ends of their
# curve, where the derivative $a (1 - a)$ is nearly 0. They are *saturated*, and backpropagation passes almost nothing
# through them. It is chance whether such a neuron ever starts to learn.
#
# ## The repair
#
# ### Task 7.4
#
# Repair both faults, and set `performFcn` to `crossentropy`, the loss that is made for softmax outputs. Keep the 15
# hidden neurons, and train with `train_with_adam`. `repaired` is the trained network, and `x_scaled` and
# `x_test_scaled` are the pixels as it takes them.

# %% tags=["answer"]
x_scaled = YOUR_ANSWER
x_test_scaled = YOUR_ANSWER
repaired = YOUR_ANSWER

# %%
check("7.4", x_scaled=x_scaled, x_test_scaled=x_test_scaled, repaired=repaired)

# %% tags=["solution"]
if needs_solution("7.4"):
    # Scale the pixels, and let the second layer be the softmax itself. The number of parameters stays the same.
    x_scaled, x_test_scaled = x / 255, x_test / 255

    repaired = nn.network(1, 2, [1, 1], [[1], [0]], [[0, 0], [1, 0]], [0, 1])
    repaired.layers[0].size = 15
    repaired.layers[0].transferFcn, repaired.layers[1].transferFcn = "elu", "softmax"
    repaired.layers[0].initFcn = repaired.layers[1].initFcn = "initglorot"
    repaired.performFcn = "crossentropy"
    repaired = nn.init(nn.configure(repaired, x_scaled, t))
    repaired, _ = train_with_adam(repaired, x_scaled)

# %%
repaired_accuracy = accuracy_of(repaired, x_test_scaled)
print(f"Test accuracy: {repaired_accuracy:.2%}")
nn.plotsample(x_test[:, 0], repaired(x_test_scaled[:, 0]), test_labels[0])

# %% [markdown]
# Now the network can be sure of an answer. And every start gives nearly the same result:

# %%
repaired_others = [accuracy_of(train_with_adam(nn.init(repaired), x_scaled).net, x_test_scaled) for _ in range(4)]
print("Five starts:", ", ".join(f"{score:.1%}" for score in [repaired_accuracy, *repaired_others]))

# %% [markdown]
# ## Going further
#
# - Make one repair at a time. Which matters most?
# - Fifty epochs were only fifty steps. Set `batch_size` to 100, and see how few epochs you then need.

# %% [markdown]
# ## Your tasks

# %%
summary(7)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
