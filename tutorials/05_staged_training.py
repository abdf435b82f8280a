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
# # 5. Training in stages, and overfitting
#
# Training need not be one long run. You can train a little, look, lower the learning rate, and go on from the weights
# that you have. In this way you will see *overfitting*: a network keeps improving on its training digits long after it
# has stopped improving on any others.
#
# The recipe and the published figures are from a tutorial that builds this network in a spreadsheet.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("5.1")` with the task's number. Later cells use your answers, so take the tasks in order.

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
# ## The data is a table
#
# The exercise starts from a worksheet with a header and one image per row: **the label first**, then 784 grey values
# from 0 to 255. This cell writes such a file, which you can open in a spreadsheet program. For full MNIST it is 110 MB.

# %%
digits = nn.loadDigits()

path = Path("nnbox-output", f"label-first-{len(digits.labels)}.csv")
if not path.exists():
    path.parent.mkdir(exist_ok=True)
    sheet = pd.DataFrame((255 * digits.x.T).round().astype("uint8"), columns=[f"pixel{k}" for k in range(1, 785)])
    sheet.insert(0, "label", digits.labels)
    sheet.to_csv(draft := path.with_suffix(".part"), index=False)
    draft.rename(path)  # only a complete file gets the name

# %% [markdown]
# A table has a sample in each row, and a network wants one in each column. `readTable` transposes it, and makes one-hot
# targets from the labels. It reads `.xlsx` workbooks in the same way. It never scales, so we do that.
#
# We *hold out* the last sixth of the rows, which is 10,000 of MNIST's 60,000. They never change a weight, so they show
# how the network does on digits that are new to it.

# %%
table = nn.readTable(path, targets="first")
split = len(table.labels) * 5 // 6

x, t, labels = table.x[:, :split] / 255, table.t[:, :split], table.labels[:split]
x_held, t_held, labels_held = table.x[:, split:] / 255, table.t[:, split:], table.labels[split:]
given(5, x_held=x_held, labels_held=labels_held)  # the checks keep their own copy
print(f"{len(labels):,} rows to train on, and {len(labels_held):,} held out")

# %% [markdown]
# ## The network
#
# It is small: 784 inputs, 10 hidden neurons and 10 outputs, all logistic, with biases.
#
# ### Task 5.1
#
# How many weights and biases is that? Calculate `count` on paper. Then build `net` with `nn.network`, and configure it
# for `x` and `t`.

# %% tags=["answer"]
count = YOUR_ANSWER
net = YOUR_ANSWER

# %%
check("5.1", count=count, net=net)

# %% tags=["solution"]
if needs_solution("5.1"):
    # The hidden layer has 10 x 784 weights and 10 biases, and the output layer 10 x 10 and 10.
    count = 10 * 784 + 10 + 10 * 10 + 10

    net = nn.network(1, 2, [1, 1], [[1], [0]], [[0, 0], [1, 0]], [0, 1])
    net.layers[0].size = 10
    net.layers[0].transferFcn = net.layers[1].transferFcn = "logsig"
    net = nn.configure(net, x, t)

# %%
nn.view(net)

# %% [markdown]
# A sum of $R$ independent random terms is about $\sqrt{R}$ times as large as one of them. So we draw the starting
# weights with the standard deviation
#
# $$\sigma = \frac{1}{\sqrt{R}} = \frac{1}{\sqrt{784}} = \frac{1}{28}$$
#
# This is *LeCun's initialisation*. It keeps the net inputs small, where `logsig` is steep and learns fast.

# %%
for part in [net.inputWeights[0, 0], net.layerWeights[1, 0], net.biases[0], net.biases[1]]:
    part.initFcn = "initnormal"
    part.initParam.std = 1 / 28
net = nn.init(net)

net.trainFcn = "trainsgd"
net.trainParam.batch_size = 10  # a step after every 10 digits; an epoch is one shuffled pass over them all
net.trainParam.showWindow = False

# %% [markdown]
# ## One stage
#
# `net.train(x, t)` changes the network in place and starts from the weights that it has, so calling it again simply
# continues. Our function runs one stage, keeps its record, and notes both accuracies.
#
# The exercise calls its error the *cost*. For one sample, it is
#
# $$C = \frac{1}{2} \sum_{k=1}^{10} (t_k - y_k)^2$$
#
# That is 5 times `mse`, so we multiply the exercise's rates by 5, as in lesson 4.

# %%
records: list[nn.TrainingRecord] = []
scores: dict[int, tuple] = {}  # both accuracies, by epoch


def stage(epochs, rate):
    net.trainParam.epochs = epochs
    net.trainParam.lr = 5 * rate
    records.append(net.train(x, t))  # MATLAB: [net, tr] = train(net, x, t)

    done = sum(record.num_epochs for record in records)
    y, y_held = net(x), net(x_held)
    training, held = np.mean(nn.vec2ind(y) == labels), np.mean(nn.vec2ind(y_held) == labels_held)
    scores[done] = training, held
    print(f"epoch {done:2}, rate {rate:.2f}: cost {5 * nn.mse(t, y):.4f}, training {training:.2%}, held out {held:.2%}")


# %% [markdown]
# ## Zero epochs first
#
# A run of 0 epochs changes nothing. It is a cheap check that all is as you think, before you spend time on training.
#
# ### Task 5.2
#
# Predict the cost of the untrained network, and its accuracy as a share from 0 to 1. Approximate values are enough.

# %% tags=["answer"]
first_cost = YOUR_ANSWER
first_accuracy = YOUR_ANSWER

# %%
check("5.2", first_cost=first_cost, first_accuracy=first_accuracy)

# %% tags=["solution"]
if needs_solution("5.2"):
    # With weights near 0, every output is near 0.5, and so is the size of each of the ten errors.
    first_cost = 10 * 0.5**2 / 2
    first_accuracy = 0.1  # that of a guess

# %%
stage(0, rate=0.8)
print(f"The input weights have mean {net.IW[0, 0].mean():.4f} and standard deviation {net.IW[0, 0].std():.4f}.")

# %% [markdown]
# ## Large steps, then smaller ones
#
# Far from a good answer, large steps save time. Close to one, they jump back and forth across it. So we start at a
# rate of 0.8, and continue at 0.5. Published for full MNIST after these 20 epochs: 94.58% and 93.11%.

# %%
stage(10, rate=0.8)
stage(10, rate=0.5)

# %% [markdown]
# ### Task 5.3
#
# Plan the rest. Training is to go on to epoch 50 in runs of 5 epochs, with rates that fall from 0.40 to 0.18. Make
# `rates`, a list with the rate of each run.

# %% tags=["answer"]
rates = YOUR_ANSWER

# %%
check("5.3", rates=rates)

# %% tags=["solution"]
if needs_solution("5.3"):
    # Thirty epochs are left, which is six runs.
    rates = [0.40, 0.35, 0.30, 0.25, 0.20, 0.18]

# %% [markdown]
# Watch both accuracies. Expect the first to rise slowly, and the second to stop rising or even to fall. Published:
# 95.08% and 93.21%. Run this cell only once, since each run adds its epochs.

# %%
for rate in rates:
    stage(5, rate)

# %% [markdown]
# ## The whole history
#
# `joinRecords` makes one history of all the stages. The training error falls in every stage.

# %%
nn.plotperform(nn.joinRecords(records))

# %% [markdown]
# But the two accuracies show that the later stages did not help on new digits.

# %%
epochs = list(scores)[1:]  # without the untrained network
training, held = 100 * np.array([scores[epoch] for epoch in epochs]).T
print(f"The gap grew from {training[0] - held[0]:.2f} points to {training[-1] - held[-1]:.2f}.")

figure, ax = plt.subplots(figsize=(6.4, 4), layout="constrained")
ax.plot(epochs, training, "o-", label="Training rows")
ax.plot(epochs, held, "s-", label="Held-out rows")
ax.fill_between(epochs, training, held, color="grey", alpha=0.15, label="The gap")
ax.set(xlabel="Epoch", ylabel="Accuracy (%)", title="The effect of further training")
ax.legend()

# %% [markdown]
# The widening gap is **overfitting**. The later epochs mostly fit the details of particular training digits, which are
# of no use for any other digit. Only the held-out figure says how good the network is.
#
# ## Look at single answers
#
# An accuracy hides what goes wrong. Here are the ten outputs for the first few held-out rows.

# %%
y = net(x_held)
given(5, y=y)
listing = pd.DataFrame(y.T.round(2)).assign(prediction=nn.vec2ind(y), label=labels_held)
print(listing.head(8).to_string())

# %% [markdown]
# ### Task 5.4
#
# Find `k`, the index of the first held-out row that is misread. Reshape its 784 values in `x_held` into `picture`, 28 x
# 28. This table lists the pixels of an image row by row.

# %% tags=["answer"]
k = YOUR_ANSWER
picture = YOUR_ANSWER

# %%
check("5.4", k=k, picture=picture)

# %% tags=["solution"]
if needs_solution("5.4"):
    k = np.flatnonzero(nn.vec2ind(y) != labels_held)[0]  # MATLAB: find(prediction ~= label, 1)
    picture = x_held[:, k].reshape(28, 28)

# %% [markdown]
# Look at the outputs for this digit. Is one of them large, are two large, or are all small?

# %%
nn.plotsample(picture, y[:, k], labels_held[k])

# %% [markdown]
# ## Going further
#
# More epochs will not help: after 60 more, the published figures are 95.36% and 93.16%. Try these instead, and judge
# each by the held-out accuracy.
#
# - **More hidden neurons.** Ten are too few to hold all the differences between digits. Try 30.
# - **More data.** Test the opposite: train on a tenth of the rows, and watch the gap.
# - **Other functions.** Try a `softmax` output layer with `net.performFcn = "crossentropy"`, and lower rates.

# %% [markdown]
# ## Your tasks

# %%
summary(5)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
