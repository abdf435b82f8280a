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
# # 4. A two-layer perceptron, trained stochastically
#
# In lesson 1, the network saw every training digit before each change of its weights. That gives the exact gradient,
# but few steps. Here we do the opposite: draw **one** digit at random, correct the weights for it, and draw again. This
# is *stochastic gradient descent*. With the error $F_j$ of the drawn sample $j$, and the learning rate $\alpha$:
#
# $$w \leftarrow w - \alpha \frac{\partial F_j}{\partial w}$$
#
# One step is inexact. But steps are quick, and on average they follow the gradient of all the samples.
#
# The recipe and the published figures are from D. Stutz's seminar paper on recognising MNIST's digits (2014).
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("4.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, summary

nn.rng(SEED)

# %% [markdown]
# ## The data
#
# The exercise starts from MNIST's four files, so this cell writes them, unless lesson 1 already has.

# %%
digits = nn.loadDigits()

folder = Path("nnbox-output", f"idx-{len(digits.labels)}")
folder.mkdir(parents=True, exist_ok=True)
for name, pixels, answers in [("train", digits.x, digits.labels), ("t10k", digits.x_test, digits.labels_test)]:
    image_file, label_file = folder / f"{name}-images.idx3-ubyte", folder / f"{name}-labels.idx1-ubyte"
    if not (image_file.exists() and label_file.exists()):
        nn.saveMNISTdata(nn.columns2images(pixels), answers, image_file, label_file)

# %% [markdown]
# `loadMNISTImages` gives a column for each image, with the pixels already divided by 255.

# %%
x = nn.loadMNISTImages(folder / "train-images.idx3-ubyte")
t = nn.ind2vec(nn.loadMNISTLabels(folder / "train-labels.idx1-ubyte"), 10)  # MATLAB: full(ind2vec(labels' + 1))
x_test = nn.loadMNISTImages(folder / "t10k-images.idx3-ubyte")
test_labels = nn.loadMNISTLabels(folder / "t10k-labels.idx1-ubyte")
given(4, x_test=x_test, test_labels=test_labels)  # the checks keep their own copy
print("x:", x.shape, " t:", t.shape)

# %% [markdown]
# ## The activation function and its derivative
#
# *Activation function* is another name for a transfer function. Backpropagation needs its derivative, as you saw in
# lesson 3. The exercise uses the logistic function:
#
# $$a = \frac{1}{1 + e^{-n}}$$
#
# ### Task 4.1
#
# Derive $da/dn$ on paper, and write it using `a` alone. Both arguments are arrays.


# %% tags=["answer"]
def logistic_slope(n, a):
    return YOUR_ANSWER


# %%
check("4.1", logistic_slope=logistic_slope)

# %% tags=["solution"]
if needs_solution("4.1"):
    # The chain rule gives exp(-n) / (1 + exp(-n)) ** 2, and exp(-n) / (1 + exp(-n)) is 1 - a.
    def logistic_slope(n, a):
        return a * (1 - a)

# %% [markdown]
# The line that starts with `@` is a *decorator*. It hands the function below it to nnbox, together with your slope,
# and any layer can then use `"logistic"`. (nnbox has this one built in, as `logsig`. Writing it yourself shows how to
# add any other.)


# %%
@nn.transferFunction(logistic_slope, range=(0, 1))
def logistic(n):
    return 0.5 + 0.5 * np.tanh(n / 2)  # equals 1 / (1 + exp(-n)), and cannot overflow


# %% [markdown]
# ## The network
#
# It has one hidden layer and **no biases**. Each weight starts between 0 and 1, divided by the number of values that
# enter its layer. Every net input is then similar to an average, and stays near the steep middle of the curve.


# %%
def two_layer_perceptron(activation, hidden):
    net = nn.network(1, 2, biasConnect=[0, 0], inputConnect=[1, 0], layerConnect=[[0, 0], [1, 0]], outputConnect=[0, 1])
    net.layers[0].size = hidden
    net.layers[0].transferFcn = net.layers[1].transferFcn = activation
    net = nn.configure(net, x, t)
    net.IW[0, 0] = nn.rand(hidden, 784) / 784  # MATLAB: net.IW{1,1} = rand(hidden, 784) / 784
    net.LW[1, 0] = nn.rand(10, hidden) / hidden
    return net


nn.view(two_layer_perceptron("logistic", 700))

# %% [markdown]
# ## The training
#
# Words differ between authors, so read a recipe closely before you copy its numbers.
#
# | the exercise says | in nnbox |
# |---|---|
# | The weights change after every sample. | `batch_size = 1` |
# | An "epoch" is `batchSize` samples, not a pass over the data. | `epoch_size` |
# | Samples are drawn at random, and may come up again. | `sampling = "replace"` |
# | The error is half the *sum* of the ten squared errors. | `mse` is their *mean*: a fifth of that. |
#
# An error that is five times smaller has a gradient that is five times smaller. To take the same steps, we multiply the
# exercise's learning rate by 5.


# %%
def train_stochastically(net, rate, epochs=500, samples=100, callback=None):
    net.trainFcn = "trainsgd"
    net.trainParam.lr = 5 * rate
    net.trainParam.epochs = epochs
    net.trainParam.batch_size = 1
    net.trainParam.epoch_size = samples
    net.trainParam.sampling = "replace"
    net.trainParam.showWindow = False
    return nn.train(net, x, t, callback=callback, precision="single")  # float32 is quicker, and exact enough


# %% [markdown]
# The worked example has 700 hidden neurons, a rate of 0.1, and 500 epochs of 100 samples. A *callback* is a function
# that `train` calls after each epoch. Ours reports the error on the samples just used.


# %%
def report(progress):
    if progress.epoch % 100 == 0:
        print(f"epoch {progress.epoch:3}: mse {progress.perf:.4f}")


wide, wide_tr = train_stochastically(two_layer_perceptron("logistic", 700), rate=0.1, callback=report)
given(4, wide=wide)
nn.plotperform(wide_tr)

# %% [markdown]
# The curve is noisy because each point comes from only 100 digits, and some digits are harder than others. Notice the
# flat part near the start, a *plateau*. The hidden neurons begin almost equal, and the network learns little until they
# have become different.
#
# ## The result
#
# ### Task 4.2
#
# Write a function that returns two counts: the test digits that a network reads correctly, and those that it reads
# wrongly. The published accuracy for this network is 91.96% on full MNIST.


# %% tags=["answer"]
def right_and_wrong(net):
    return YOUR_ANSWER


# %%
check("4.2", right_and_wrong=right_and_wrong)

# %% tags=["solution"]
if needs_solution("4.2"):

    def right_and_wrong(net):
        is_right = nn.vec2ind(net(x_test)) == test_labels
        return is_right.sum(), (~is_right).sum()


# %%
right, wrong = right_and_wrong(wide)
wide_accuracy = right / (right + wrong)
print(f"700 neurons, rate 0.1: {right} right, {wrong} wrong, {wide_accuracy:.2%}")

# %% [markdown]
# ## Is bigger better?
#
# ### Task 4.3
#
# Train `narrow`, with only 100 hidden neurons, at the exercise's rate of 0.5, and keep its record as `narrow_tr`.
# Guess first: will it do better or worse?

# %% tags=["answer"]
narrow = YOUR_ANSWER
narrow_tr = YOUR_ANSWER

# %%
check("4.3", narrow=narrow, narrow_tr=narrow_tr)

# %% tags=["solution"]
if needs_solution("4.3"):
    narrow, narrow_tr = train_stochastically(two_layer_perceptron("logistic", 100), rate=0.5)

# %%
right, wrong = right_and_wrong(narrow)
narrow_accuracy = right / (right + wrong)
print(f"100 neurons, rate 0.5: {right} right, {wrong} wrong, {narrow_accuracy:.2%}")
print(f"Training took {narrow_tr.time[-1]:.0f} s, against {wide_tr.time[-1]:.0f} s for 700 neurons.")

# %% [markdown]
# The network with a seventh of the weights does better: the published figure is 94.81%. Both networks had the same
# 50,000 steps, and the larger rate went further in them. With a fixed number of steps, the rate can matter more than
# the size.
#
# A hidden neuron has a weight for each pixel, so its weights can be drawn as an image. Ink on the blue parts raises its
# output, and ink on the red parts lowers it. Nobody designed these patterns.

# %%
nn.plotweightimages(narrow, count=24, columns=8)

# %% [markdown]
# ## Going further
#
# - Why not use the large rate with a large network? Try 800 neurons at 0.5. The published accuracy is 10.32%, which is
#   guessing. So many hidden neurons change in the same direction that the first steps can move the outputs onto the
#   flat end of the curve, where the slope is nearly 0.
# - Train the small network for longer, with `epochs=2000, samples=200`. Published: 97.44%.
# - Pass `"tansig"` as the activation. Does the same rate still suit it?

# %% [markdown]
# ## Your tasks

# %%
summary(4)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
