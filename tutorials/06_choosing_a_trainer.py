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
# # 6. Choosing a trainer
#
# Every training function looks for weights with a small error. They differ in how much they compute before each step,
# and one can be a hundred times faster than another. You will compare five of them on one small problem, see that the
# lowest error does not give the best network, and then train a large one to read your own handwriting.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("6.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageDraw, ImageOps

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, sliders, summary

nn.rng(SEED)

# %% [markdown]
# ## One problem, five trainers
#
# We take 30 noisy measurements of a smooth curve. Since we made the curve ourselves, we can later check each network
# against the truth, which real data never allows. The network has 12 hidden neurons: far more than it needs.


# %%
def truth(x):
    return np.sin(x) + 0.1 * x


NOISE = 0.3
x = np.linspace(0, 10, 30)
t = truth(x) + NOISE * nn.randn(1, 30)

start = nn.configure(nn.fitnet(12), x, t)
start.divideFcn = "dividetrain"  # every sample trains, and nothing stops a run early
given(6, x=x, t=t)  # the checks keep their own copy
print(start.numWeightElements, "weights and biases for", len(x), "samples")

# %% [markdown]
# Below, $w$ is the vector of all weights and biases, $g$ is the gradient of the error $F$, and $\Delta w$ is the step.
#
# **Gradient descent**, `traingd`, multiplies the gradient by a fixed learning rate $\alpha$:
#
# $$\Delta w = -\alpha g$$
#
# **Rprop** (resilient backpropagation), `trainrp`, uses only the sign of each derivative:
#
# $$\Delta w_i = -\delta_i \, \mathrm{sign}(g_i)$$
#
# Each weight has its own step size $\delta_i$. It is multiplied by 1.2 when $g_i$ keeps its sign, and by 0.5 when the
# sign changes. So a very small gradient does not make learning slow.
#
# **Scaled conjugate gradient**, `trainscg`, adds a part of the last direction $d$ to the new one:
#
# $$d \leftarrow -g + \beta d$$
#
# It chooses $\beta$ so that a step does not undo the earlier steps, and it computes the length of the step by itself.
#
# **Levenberg-Marquardt**, `trainlm`, uses the vector $e$ of all the errors $t - y$. It also uses the *Jacobian matrix*
# $J$, which holds the derivative of each error with respect to each weight:
#
# $$\Delta w = -(J^T J + \mu I)^{-1} J^T e$$
#
# $I$ is the identity matrix. With a small $\mu$, this is the *Gauss-Newton* step, which goes directly to the minimum if
# the network is linear in its weights. With a large $\mu$, it is a short step of gradient descent. The trainer lowers
# $\mu$ after a step that reduces the error, and raises it otherwise.
#
# **Bayesian regularisation**, `trainbr`, takes the same steps, but adds a *penalty* for large weights to the error:
#
# $$F = c_e \sum_j e_j^2 + c_w \sum_i w_i^2$$
#
# It estimates the two factors $c_e$ and $c_w$ from the data.

# %%
TRAINERS = ["traingd", "trainrp", "trainscg", "trainlm", "trainbr"]
given(6, TRAINERS=TRAINERS)

# %% [markdown]
# ### Task 6.1
#
# Train a copy of `start` with each of them for 300 epochs. Collect the trained networks and their records in two dicts,
# so that `nets["trainlm"]` and `records["trainlm"]` belong to one run. Copy with `start.copy()`: in Python, unlike
# MATLAB, `net = start` is only a second name for the same network. `trainParam.showWindow = False` keeps a run quiet.
# Which trainer do you expect to reach the lowest error?

# %% tags=["answer"]
nets = YOUR_ANSWER
records = YOUR_ANSWER

# %%
check("6.1", nets=nets, records=records)

# %% tags=["solution"]
if needs_solution("6.1"):
    nets, records = {}, {}
    for trainer in TRAINERS:
        net = start.copy()
        net.trainFcn = trainer  # first, because it resets trainParam
        net.trainParam.epochs = 300
        net.trainParam.showWindow = False
        nets[trainer], records[trainer] = nn.train(net, x, t)

# %%
figure, ax = plt.subplots(figsize=(6.4, 4.2), layout="constrained")
for trainer, tr in records.items():
    ax.loglog(tr.epoch[1:], tr.perf[1:], label=trainer)
ax.axhline(NOISE**2, color="grey", linestyle=":", label="the noise")
ax.set(xlabel="Epoch", ylabel="Mean squared error on the samples", title="Five trainers from the same start")
ax.legend()

# %% [markdown]
# ## The lowest error is not the best network
#
# The dotted line is the error that the true curve itself would score, on average. A network far below it has fitted
# the noise. Let us measure each one against the truth, on points between the samples.

# %%
between = np.linspace(0, 10, 500)
true_errors = {trainer: nn.mse(truth(between), net(between)) for trainer, net in nets.items()}

print(f"{'':10}{'on the samples':>16}{'against the truth':>19}{'seconds':>9}")
for trainer, tr in records.items():
    print(f"{trainer:10}{tr.best_perf:16.4f}{true_errors[trainer]:19.4f}{tr.time[-1]:9.2f}")

figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for ax, trainer in zip(axes, ["trainlm", "trainbr"], strict=True):
    ax.plot(x, t[0], ".", color="black", label="samples")
    ax.plot(between, truth(between), "--", color="grey", label="truth")
    ax.plot(between, nets[trainer](between)[0], label="network")
    ax.set(title=trainer, xlabel="x")
axes[1].legend()

# %% [markdown]
# `trainlm` did what we asked, and came very near to the noisy samples. That is **overfitting**. Sharp bends need large
# weights, so the penalty of `trainbr` removes them. It also estimates the *effective number of parameters*, which is
# how many the data really determines:

# %%
tr = records["trainbr"]
print(f"trainbr uses about {tr.gamk[tr.best_epoch]:.0f} of {start.numWeightElements} parameters.")

# %% [markdown]
# ## The size of the hidden layer
#
# A smaller network cannot bend so often. Each hidden neuron gives one S-shaped curve, and the output is a weighted sum
# of these curves:
#
# $$y = b + \sum_i v_i \tanh(w_i x + b_i)$$
#
# Move the slider. How many neurons does the true curve need? From which size does the network follow the noise?


# %%
def show_size(neurons=4):
    net = nn.fitnet(neurons)
    net.divideFcn = "dividetrain"
    net.trainParam.epochs, net.trainParam.showWindow = 100, False
    net = nn.train(net, x, t, seed=SEED).net

    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    left.plot(between, nn.activations(net, between).a[0].T)
    left.set(title="The output of each hidden neuron", xlabel="x")
    right.plot(x, t[0], ".", color="black")
    right.plot(between, truth(between), "--", color="grey")
    right.plot(between, net(between)[0])
    error = nn.mse(truth(between), net(between))
    right.set(title=f"The network: mse {error:.3f} against the truth", xlabel="x", ylim=(-2, 3))


sliders(show_size, neurons=(1, 12, 1))

# %% [markdown]
# ## The validation stop
#
# A third way to prevent overfitting is *early stopping*. Keep some samples out of training, and watch the error on
# them. It falls while the network learns the curve, and rises once it learns the noise. After `max_fail` epochs without
# a new best, `train` stops and returns the best. The ready-made networks do this by default; we switched it off above.
#
# ### Task 6.2
#
# Train a copy of `start` with `trainlm` again, with a quarter of the samples for validation and the rest for training.
# The `divideFcn` named `"divideint"` gives the samples to the sets in turn, so that both sets cover the whole curve.
# Its ratios are in `divideParam`, which you can print. Keep the results as `stopped` and `stopped_tr`.

# %% tags=["answer"]
stopped = YOUR_ANSWER
stopped_tr = YOUR_ANSWER

# %%
check("6.2", stopped=stopped, stopped_tr=stopped_tr)

# %% tags=["solution"]
if needs_solution("6.2"):
    stopped = start.copy()
    stopped.divideFcn = "divideint"
    stopped.divideParam.trainRatio, stopped.divideParam.valRatio, stopped.divideParam.testRatio = 0.75, 0.25, 0
    stopped.trainParam.showWindow = False
    stopped, stopped_tr = nn.train(stopped, x, t)

# %%
stopped_error = nn.mse(truth(between), stopped(between))
print(f"{stopped_tr.stop} Kept epoch {stopped_tr.best_epoch} of {stopped_tr.num_epochs}.")
print(f"Against the truth: {stopped_error:.4f}. Without the stop: {true_errors['trainlm']:.4f}.")
nn.plotperform(stopped_tr)

# %% [markdown]
# The stop works with any trainer, but it costs samples, and so few validation samples give an inexact measure. Try
# other seeds: `trainbr` usually does best here, though it can also flatten the curve altogether. As a guide:
#
# | your problem | start with |
# |---|---|
# | Fitting, with up to a few thousand weights | `trainlm` |
# | The same, with few or noisy samples | `trainbr` |
# | Classes, or too many weights for `trainlm` | `trainscg`, or `trainrp` |
# | Tens of thousands of samples, and a large network | `trainadam` |
#
# ## 98% on MNIST
#
# The next network has 400,000 weights. `trainlm` would need a table of 400,000 x 400,000 numbers, which is more than a
# terabyte. At this size, many simple steps are better than a few exact ones. Four choices matter:
#
# - **Mini-batches.** A step after every 200 digits gives 300 steps in one pass over MNIST, in place of one.
# - **`poslin`**, also called ReLU, is $f(n) = \max(0, n)$. It does not become flat for large inputs. *He's
#   initialisation* gives starting weights that suit it.
# - **`softmax` with `crossentropy`** has sensitivities in proportion to $y - t$, so it learns most from the worst
#   mistakes.
# - **A lower rate at the end** makes the last steps small.

# %%
digits = nn.loadDigits()

reader = nn.network(1, 2, [1, 1], [[1], [0]], [[0, 0], [1, 0]], [0, 1])
reader.layers[0].size = 512
reader.layers[0].transferFcn, reader.layers[1].transferFcn = "poslin", "softmax"
reader.layers[0].initFcn, reader.layers[1].initFcn = "inithe", "initglorot"
reader.performFcn = "crossentropy"
reader = nn.init(nn.configure(reader, digits.x, digits.t))

reader.trainFcn = "trainadam"
reader.trainParam.batch_size = 200
reader.trainParam.epochs = 10
reader.trainParam.lr = 0.002
reader.trainParam.lr_schedule = {8: 0.0003}  # the rate after 8 epochs
reader.trainParam.showWindow = False
reader, reader_tr = nn.train(reader, digits.x, digits.t, precision="single")

y = reader(digits.x_test)
accuracy = np.mean(nn.vec2ind(y) == digits.labels_test)
print(f"Test accuracy: {accuracy:.2%}, after {reader_tr.time[-1]:.0f} s of training")
nn.plotmisread(digits.x_test, digits.t_test, y, count=16, columns=8)

# %% [markdown]
# Expect about 98% on full MNIST. The bundled digits give about 94%: the same recipe, with a fifteenth of the data.
#
# ## Your own handwriting
#
# Write one digit with a thick pen on plain paper, take a photo, and put the file's name in `MY_PICTURE`. Until you do,
# the cell draws an example.

# %%
MY_PICTURE = None  # such as "my_digit.jpg"

if MY_PICTURE:
    photo = ImageOps.exif_transpose(Image.open(MY_PICTURE))  # phones often store photos on their side
else:
    photo = Image.new("RGB", (640, 480), "ivory")
    stroke = [(400, 110), (450, 80), (500, 100), (495, 145), (445, 175), (505, 200), (510, 250), (455, 285), (395, 260)]
    ImageDraw.Draw(photo).line(stroke, fill="navy", width=9, joint="curve")

figure, ax = plt.subplots(figsize=(4, 3), layout="constrained")
ax.imshow(photo, cmap="gray")
ax.set(title="The picture", xticks=[], yticks=[])

# %% [markdown]
# The network has only ever seen white digits on black, 20 pixels high, in the middle of a 28 x 28 square. It cannot
# read anything else, even if you can. `digitFromPicture` finds the ink and prepares it as MNIST's was.

# %%
column = nn.digitFromPicture(photo)
outputs = reader(column)
print(f"The network reads a {outputs.argmax()}.")
nn.plotsample(column, outputs)

# %% [markdown]
# ## Going further
#
# - Write all ten digits. If a 1 with a long upstroke or a crossed 7 is misread, look at how MNIST's American writers
#   made theirs.
# - In `show_size`, use `nn.fitnet(neurons, "trainbr")`. Does the size still matter as much?
# - `nn.trainBest(nn.fitnet(), x, t, hiddenSizes=[2, 4, 8])` tries several sizes and starts, and keeps the best.

# %% [markdown]
# ## Your tasks

# %%
summary(6)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
