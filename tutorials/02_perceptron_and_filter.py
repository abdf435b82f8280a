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
# # 2. The perceptron and the linear filter
#
# The two oldest learning machines each have a single neuron, and a rule so simple that you can follow it by hand.
# Rosenblatt's perceptron (1958) sorts points into two classes. Widrow and Hoff's linear neuron (1960) is still used to
# remove echoes and noise. Seeing what one neuron cannot do also explains why networks have layers.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("2.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
import matplotlib.pyplot as plt
import numpy as np

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, sliders, summary

nn.rng(SEED)

# %% [markdown]
# ## One neuron and its decision boundary
#
# A *neuron* multiplies each of its inputs $p_i$ by a *weight* $w_i$, and adds the products and its *bias* $b$. This sum
# is the *net input* $n$. A *transfer function* turns it into the output $a$:
#
# $$n = w_1 p_1 + w_2 p_2 + b, \qquad a = \mathrm{hardlim}(n)$$
#
# The perceptron's transfer function, `hardlim`, gives 1 where $n \ge 0$, and 0 elsewhere.
#
# Here is such a neuron. The columns of `P` are the four cases of two truth values, and `AND` and `XOR` are answers that
# we might want for them.

# %%
P = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
AND, XOR = [0, 0, 0, 1], [0, 1, 1, 0]
given(2, P=P, AND=AND, XOR=XOR)  # the checks keep their own copy

by_hand = nn.configure(nn.perceptron(), P, AND)
by_hand.IW[0, 0] = [2, -1]  # the weights. MATLAB: net.IW{1,1} = [2 -1]
by_hand.b[0] = 0.5
nn.view(by_hand, style="neurons")

# %% [markdown]
# In Python, that is `a = hardlim(W @ p + b)`. The sign `@` is Python's matrix product, MATLAB's `*`. For a row of
# weights and a column of inputs, it gives `w1 * p1 + w2 * p2`. For a matrix of inputs, it does so for each column.

# %%
W, b = by_hand.IW[0, 0], by_hand.b[0]
print("sums:   ", W @ P + b)
print("answers:", nn.hardlim(W @ P + b), "and from the network:", by_hand(P))

# %% [markdown]
# The *decision boundary* is the line between the two answers:
#
# $$w_1 p_1 + w_2 p_2 + b = 0$$
#
# The vector of the weights (the arrow) is at a right angle to this line, and points to the side that answers 1. The
# bias moves the line without turning it. Move the sliders to see this. The markers show the targets of AND.


# %%
def show_neuron(w1=2.0, w2=-1.0, b=0.5):
    _, ax = plt.subplots(figsize=(5.6, 4.2), layout="constrained")
    nn.plotpv(P, AND, ax=ax)
    p1, p2 = np.meshgrid(np.linspace(-1, 2, 300), np.linspace(-1, 2, 300))
    ax.contourf(p1, p2, w1 * p1 + w2 * p2 + b, [-1e-9, 100], colors="orange", alpha=0.2)
    ax.quiver(0.5, 0.5, w1, w2, angles="xy", scale_units="xy", scale=3)
    wrong = np.sum(nn.hardlim(w1 * P[0] + w2 * P[1] + b) != AND)
    ax.set(title=f"1 in the coloured region: {wrong} of 4 wrong", xlim=(-1, 2), ylim=(-1, 2))
    ax.set(xlabel="p1", ylabel="p2", aspect="equal")


sliders(show_neuron, w1=(-3, 3, 0.25), w2=(-3, 3, 0.25), b=(-3, 3, 0.25))

# %% [markdown]
# ### Task 2.1
#
# Choose a list of two `weights` and a `bias` by hand, so that the neuron computes AND: 1 only where both inputs are 1.

# %% tags=["answer"]
weights = YOUR_ANSWER
bias = YOUR_ANSWER

# %%
check("2.1", weights=weights, bias=bias)

# %% tags=["solution"]
if needs_solution("2.1"):
    # The inputs add up to 0, 1 or 2, so a threshold of 1.5 will do. So would any line that cuts off that corner.
    weights = [1, 1]
    bias = -1.5

# %%
by_hand.IW[0, 0], by_hand.b[0] = weights, bias
print(by_hand(P))

nn.plotpv(P, AND)
nn.plotpc(by_hand.IW[0, 0], by_hand.b[0])

# %% [markdown]
# ## The perceptron rule
#
# The neuron can find such a line by itself. Give it one sample $p$ with the target $t$, and compute the error $e$. The
# *perceptron rule* is:
#
# $$e = t - a, \qquad W \leftarrow W + e \, p^T, \qquad b \leftarrow b + e$$
#
# The arrow means "is replaced by", and $p^T$ is the sample written as a row. A right answer changes nothing. If it said
# 0 and should have said 1, adding `p` to the weights raises the sum for this sample. If it said 1 and should have said
# 0, subtracting `p` lowers it.
#
# ### Task 2.2
#
# Start with the weights and the bias at 0, and apply the rule on paper to the four cases of AND in turn. Remember that
# `hardlim(0)` is 1. What are the two weights and the bias after this one pass?

# %% tags=["answer"]
W_after = YOUR_ANSWER
b_after = YOUR_ANSWER

# %%
check("2.2", W_after=W_after, b_after=b_after)

# %% tags=["solution"]
if needs_solution("2.2"):
    # (0, 0) gives 1 in place of 0, so b becomes -1. The next two are right. (1, 1) gives 0 in place of 1.
    W_after = [1, 1]
    b_after = 0

# %% [markdown]
# `adapt` applies the rule after each step of a sequence, and `con2seq` turns columns into such steps. Compare its
# errors with your own.

# %%
learner, Y, E, *_ = nn.adapt(nn.perceptron(), nn.con2seq(P), nn.con2seq(AND))  # MATLAB: [net, Y, E] = adapt(...)
print("answers:", nn.cell2mat(Y)[0], " errors:", nn.cell2mat(E)[0])
print(f"W = {learner.IW[0, 0][0]}, b = {learner.b[0][0]}")

# %% [markdown]
# One pass is not enough. `train` repeats passes, called *epochs*, until there is no mistake left. It returns the
# trained network, and a record `tr` of the run. If the classes are *linearly separable*, which means that a line can
# separate them, the rule is certain to find one in a finite number of steps.

# %%
learner.trainParam.showWindow = False
learner, tr = nn.train(learner, P, AND)
print(f"{tr.stop} After {tr.num_epochs} more passes, W = {learner.IW[0, 0][0]}, b = {learner.b[0][0]}")
print(learner(P))

# %% [markdown]
# The line may go exactly through a sample, since the rule stops as soon as nothing is wrong. Here it learns a larger
# set. A *callback*, which `train` calls after each pass, keeps the network. The number of mistakes can rise before it
# falls to 0.

# %%
points = 2 * nn.rands(2, 60)
sides = (points[0] + 2 * points[1] > 1).astype(int)  # a rule that the neuron is not told

passes: list[nn.Network] = []


def keep(progress):
    passes.append(progress.net)


sorter = nn.perceptron()
sorter.trainParam.showWindow = False
sorter, tr = nn.train(sorter, points, sides, callback=keep)

figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained")
for ax, epoch in zip(axes, [1, len(passes) // 2, len(passes) - 1], strict=True):
    nn.plotpv(points, sides, ax=ax)
    nn.plotpc(passes[epoch].IW[0, 0], passes[epoch].b[0], ax=ax)
    ax.set_title(f"Pass {epoch}: {np.sum(passes[epoch](points) != sides)} wrong")

# %% [markdown]
# ## Why XOR fails
#
# ### Task 2.3
#
# XOR is 1 where exactly one input is 1. Train a perceptron on it, with `trainParam.epochs` set to 100, and keep the
# results as `stuck` and `stuck_tr`. Expect a warning that training ended no better than a constant answer: it is true,
# and you have made no mistake. Would a million passes help? Answer `True` or `False`.

# %% tags=["answer"]
stuck = YOUR_ANSWER
stuck_tr = YOUR_ANSWER
more_would_help = YOUR_ANSWER

# %%
check("2.3", stuck=stuck, stuck_tr=stuck_tr, more_would_help=more_would_help)

# %% tags=["solution"]
if needs_solution("2.3"):
    stuck = nn.perceptron()
    stuck.trainParam.epochs = 100
    stuck.trainParam.showWindow = False
    stuck, stuck_tr = nn.train(stuck, P, XOR)
    more_would_help = False

# %%
print(stuck_tr.stop, "It answers", stuck(P)[0], "in place of", XOR)

# %% [markdown]
# Suppose that a line separated the classes. The two cases that must give 1 need $w_1 + b \ge 0$ and $w_2 + b \ge 0$.
# The two that must give 0 need $b < 0$ and $w_1 + w_2 + b < 0$. Add each pair:
#
# $$w_1 + w_2 + 2b \ge 0 \qquad \text{and} \qquad w_1 + w_2 + 2b < 0$$
#
# Both cannot be true, so no such line exists.
#
# A hidden layer draws several lines, and the output neuron combines them. The perceptron rule cannot train it, since
# nobody gives a hidden neuron its target. Training it needs transfer functions that have a derivative. The method is
# *backpropagation*, and lesson 3 works through it by hand.

# %%
layered = nn.patternnet(4)
layered.divideFcn = "dividetrain"  # with four samples, all are needed for training
layered.trainParam.showWindow = False
layered, tr = nn.train(layered, P, XOR)
print(layered(P).round(2))

nn.plotpv(P, XOR)
nn.plotpc(layered)

# %% [markdown]
# ## An adaptive filter
#
# Without `hardlim`, the neuron is *linear*: $a = W p$. The *Widrow-Hoff rule*, also called the least mean squares (LMS)
# rule, is the perceptron rule with a small *learning rate* $\alpha$:
#
# $$W \leftarrow W + \alpha \, e \, p^T$$
#
# Each such step makes the squared error $e^2$ of that sample smaller.
#
# Here is a use for it. A pilot's microphone records a voice, together with the engine's noise and its echoes in the
# cabin. A second microphone at the engine hears only the noise. We cannot just subtract that, because the echoes have
# changed it.

# %%
steps = np.arange(1500)
voice = 0.5 * np.sin(steps / 8) * np.sin(steps / 90)
engine = nn.randn(1, len(steps))[0]

ECHOES = [0.9, -0.6, 0.3]  # how much of the noise arrives at once, one step later and two steps later
given(2, ECHOES=ECHOES)
microphone = voice + np.convolve(engine, ECHOES)[: len(steps)]

# %% [markdown]
# Give a linear neuron the engine's last three values, through *delays* of 0, 1 and 2 steps, and ask it to predict the
# pilot's microphone:
#
# $$a(t) = w_0 \, p(t) + w_1 \, p(t-1) + w_2 \, p(t-2)$$
#
# Here $t$ is the time step. The engine says nothing about the voice, so the neuron can only learn the noise. What it
# cannot predict, its **error**, is the voice.

# %%
canceller = nn.linearlayer([0, 1, 2], 0.01)  # MATLAB: linearlayer(0:2, 0.01)
canceller.biasConnect[0] = 0  # echoes add no constant
canceller, Y, E, *_ = nn.adapt(canceller, nn.con2seq(engine), nn.con2seq(microphone))
cleaned = nn.cell2mat(E)[0]
nn.view(canceller)

# %%
figure, axes = plt.subplots(2, 1, figsize=(9, 4.6), sharex=True, sharey=True, layout="constrained")
axes[0].plot(microphone, linewidth=0.6)
axes[0].set_title("What the microphone hears")
axes[1].plot(cleaned, linewidth=0.8, label="The filter's error")
axes[1].plot(voice, "k:", linewidth=1, label="The voice")
axes[1].set(title="What is left", xlabel="Time step", xlim=(0, 900))
axes[1].legend(loc="upper right", ncols=2)

# %% [markdown]
# There was no training phase: the filter learnt while it worked, within a few hundred steps.
#
# ### Task 2.4
#
# Predict the filter's three weights, for the delays 0, 1 and 2, before the next cell prints them.

# %% tags=["answer"]
predicted = YOUR_ANSWER

# %%
check("2.4", predicted=predicted)

# %% tags=["solution"]
if needs_solution("2.4"):
    # To cancel the echoes, it had to become a model of them.
    predicted = ECHOES

# %%
print("weights:", canceller.IW[0, 0][0].round(2))
noise_before, noise_after = nn.mse(voice[-500:], microphone[-500:]), nn.mse(voice[-500:], cleaned[-500:])
print(f"The noise's power fell from {noise_before:.2f} to {noise_after:.4f}.")

# %% [markdown]
# ## Going further
#
# - Try rates of 0.001 and 0.1. A fast learner follows a changing cabin sooner, but the voice disturbs its weights more.
# - Change `ECHOES` halfway through the recording, and watch the filter recover.
# - With all the data at hand, `nn.newlind` finds the best linear weights in one step, by least squares.

# %% [markdown]
# ## Your tasks

# %%
summary(2)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
