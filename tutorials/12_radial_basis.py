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
# # 12. Radial basis networks
#
# A `tansig` neuron divides the whole input space in two, so a change to it has an effect everywhere. A *radial basis*
# neuron answers only near one point, its *centre*. Its output has the shape of a bell. A network of such neurons needs
# no gradient descent: put the bells on the samples, and one set of linear equations gives their heights. You will
# choose how wide they should be and how many, and find out where this simple method fails.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("12.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
import matplotlib.pyplot as plt
import numpy as np

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, sliders, summary

nn.rng(SEED)

# %% [markdown]
# ## One neuron
#
# Its weights $w$ are its centre. It takes the **distance** from the input $p$ to the centre, and **multiplies** that by
# its bias $b$. Its transfer function, `radbas`, is the *Gaussian*:
#
# $$n = b \, \|p - w\|, \qquad a = e^{-n^2}$$
#
# So the bias sets the width.
#
# It is easier to give the *spread*: the distance at which the output has fallen to one half.

# %%
line = np.linspace(-3, 5, 300)
figure, ax = plt.subplots(figsize=(6.4, 3.2), layout="constrained")
for bias in [0.5, 1, 3]:
    ax.plot(line, nn.radbas(abs(line - 1) * bias), label=f"bias {bias}")
ax.axhline(0.5, color="grey", linestyle=":")
ax.set(xlabel="Input", ylabel="Output", title="A neuron with its centre at 1")
ax.legend()

# %% [markdown]
# ### Task 12.1
#
# Calculate the `bias` that gives a spread of 2, to three decimals. Then calculate that neuron's `response` to the point
# (4, 5), if its centre is (1, 1).

# %% tags=["answer"]
bias = YOUR_ANSWER
response = YOUR_ANSWER

# %%
check("12.1", bias=bias, response=response)

# %% tags=["solution"]
if needs_solution("12.1"):
    # exp(-(2 * bias) ** 2) = 0.5 gives the bias. The point lies 3 across and 4 up, at a distance of 5.
    bias = np.sqrt(np.log(2)) / 2
    response = np.exp(-((5 * bias) ** 2))

# %% [markdown]
# ## A neuron on every sample
#
# We take 40 noisy measurements of a curve to design with, and 40 more to validate with. `newrbe` puts a neuron on each
# of the first 40. A linear layer adds the outputs $a_i$ of the neurons:
#
# $$y = c + \sum_i v_i \, a_i$$
#
# It has a weight $v_i$ for each sample, so it can reach every target exactly.


# %%
def truth(x):
    return np.sin(x) + 0.1 * x


NOISE = 0.15
x, x_val = np.linspace(0, 10, 40), np.linspace(0.1, 9.9, 40)
t, t_val = truth(x) + NOISE * nn.randn(1, 40), truth(x_val) + NOISE * nn.randn(1, 40)
given(12, NOISE=NOISE, x=x, t=t, x_val=x_val, t_val=t_val)  # the checks keep their own copy

exact = nn.newrbe(x, t, 0.25)
print(f"mse on its own samples: {nn.mse(t, exact(x)):.4f}, and on the others: {nn.mse(t_val, exact(x_val)):.4f}")
nn.view(exact)

# %% [markdown]
# A perfect score on noisy samples is a bad sign: the network has learnt the noise. Fewer neurons cannot do that.
#
# ## The spread
#
# `nn.newrb(x, t, goal, spread, MN)` *grows* a network. It keeps adding the neuron that lowers the error most, until the
# error is below `goal` or there are `MN` neurons. `DF=0` stops it from printing. Here are six neurons, at three
# spreads. The samples end at 0 and 10, and the pictures go further.

# %%
between, beyond = np.linspace(0, 10, 400), np.linspace(-6, 16, 400)


def draw(nets):
    _, axes = plt.subplots(1, len(nets), figsize=(9.6, 3.2), sharey=True, layout="constrained")
    for ax, (title, net) in zip(axes, nets.items(), strict=True):
        ax.plot(x, t[0], ".", color="black", label="samples")
        ax.plot(beyond, truth(beyond), "--", color="grey", label="truth")
        ax.plot(beyond, net(beyond)[0], label="network")
        ax.set(title=title, xlabel="x", ylim=(-3, 5))
    axes[0].legend(loc="upper left", ncols=2)


draw({f"Spread {spread}": nn.newrb(x, t, 0, spread, 6, DF=0) for spread in [0.15, 1, 5]})

# %% [markdown]
# Narrow bells (left) leave gaps, where the output is a constant. Very wide bells (right) are almost equal, so the
# network needs huge weights to make the curve from their small differences. That works between the samples, but outside
# them the output soon leaves the picture.
#
# Move the slider. The thin lines are the six neurons, each multiplied by its output weight.


# %%
def show_spread(spread=1.0):
    net = nn.newrb(x, t, 0, spread, 6, DF=0)
    _, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    ax.plot(beyond, (net.LW[1, 0].T * nn.activations(net, beyond).a[0]).T, color="grey", linewidth=0.8)
    ax.plot(x, t[0], ".", color="black")
    ax.plot(beyond, net(beyond)[0], linewidth=2)
    ax.set(title=f"Spread {spread:.2g}: the largest weight is {abs(net.LW[1, 0]).max():,.1f}", xlabel="x", ylim=(-3, 5))


sliders(show_spread, spread=(0.2, 5, 0.1))

# %% [markdown]
# ### Task 12.2
#
# Grow six neurons at each of the `SPREADS`. Make `errors`, a list with each network's `nn.mse` on the samples that can
# judge it fairly, and choose a `best_spread`. If several have nearly the same error, any of them is right.

# %%
SPREADS = [0.15, 0.3, 0.6, 1.2, 2.4, 4.8]
given(12, SPREADS=SPREADS)

# %% tags=["answer"]
errors = YOUR_ANSWER
best_spread = YOUR_ANSWER

# %%
check("12.2", errors=errors, best_spread=best_spread)

# %% tags=["solution"]
if needs_solution("12.2"):
    errors = [nn.mse(t_val, nn.newrb(x, t, 0, spread, 6, DF=0)(x_val)) for spread in SPREADS]
    best_spread = SPREADS[np.argmin(errors)]

# %%
for spread, error in zip(SPREADS, errors, strict=True):
    size = abs(nn.newrb(x, t, 0, spread, 6, DF=0).LW[1, 0]).max()
    print(f"spread {spread:4}: validation mse {error:.4f}, largest weight {size:,.1f}")

# %% [markdown]
# The three widest spreads have nearly the same error, so look at the weights too. Of these, a narrower one is safer:
# huge weights that cancel on the samples need not cancel anywhere else.
#
# ## Growth
#
# Now hold the spread at 0.8, and let the network grow. The error on its own samples can only fall. The error on the
# validation samples stops falling much after a few neurons, and that is the time to stop.

# %%
sizes = range(1, 21)
family = [nn.newrb(x, t, 0, 0.8, size, DF=0) for size in sizes]

figure, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
ax.semilogy(sizes, [nn.mse(t, net(x)) for net in family], "o-", label="Its own samples")
ax.semilogy(sizes, [nn.mse(t_val, net(x_val)) for net in family], "s-", label="Validation samples")
ax.set(xlabel="Neurons", ylabel="Mean squared error", xticks=sizes[1::2])
ax.legend()

# %% [markdown]
# Often you have no samples for validation, but know how exact your instrument is. Then there is no sense in asking for
# a lower error than the true curve itself would score.
#
# ### Task 12.3
#
# The noise has the standard deviation `NOISE`. What mean squared error would the true curve score, on average? Take
# that as the `goal`, and make `grown` with a spread of 0.8 and no limit on its size.

# %% tags=["answer"]
goal = YOUR_ANSWER
grown = YOUR_ANSWER

# %%
check("12.3", goal=goal, grown=grown)

# %% tags=["solution"]
if needs_solution("12.3"):
    goal = NOISE**2
    grown = nn.newrb(x, t, goal, 0.8, DF=0)

# %% [markdown]
# Here are the parts of the result: each thin line is one neuron times its output weight. Their sum, plus the output
# layer's bias, is the network.

# %%
bells = grown.LW[1, 0].T * nn.activations(grown, between).a[0]
figure, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
ax.plot(between, bells.T, color="grey", linewidth=0.8)
ax.plot(x, t[0], ".", color="black")
ax.plot(between, grown(between)[0], linewidth=2)
ax.set(xlabel="x", title=f"{grown.layers[0].size} neurons, and their sum")

# %% [markdown]
# ## Against `fitnet`
#
# A `fitnet` moves and stretches its neurons as it trains, so it needs fewer. But it depends on its random start.


# %%
def trained_fitnet(x, t, hidden):
    net = nn.fitnet(hidden, "trainlm")
    net.divideFcn = "dividetrain"
    net.trainParam.epochs, net.trainParam.showWindow = 50, False
    return nn.train(net, x, t).net


fits = [trained_fitnet(x, t, 4) for _ in range(3)]
for name, net in [("newrbe", exact), ("newrb", grown), *[("fitnet", fit) for fit in fits]]:
    print(
        f"{name:7}{net.numWeightElements:4} weights, mse against the truth {nn.mse(truth(between), net(between)):.4f}"
    )

# %% [markdown]
# ### Task 12.4
#
# Predict `far_output`, what `grown` gives at x = 1000. Read it from the network's weights and biases, `IW`, `LW` and
# `b`, without running it.

# %% tags=["answer"]
far_output = YOUR_ANSWER

# %%
check("12.4", far_output=far_output)

# %% tags=["solution"]
if needs_solution("12.4"):
    # Far from every centre, all the bells are 0. Only the output layer's bias is left.
    far_output = grown.b[1].item()

# %%
draw({"newrb": grown, "fitnet": fits[0]})

# %% [markdown]
# Neither knows the curve beyond its samples. But the radial network can tell that it does not know: no neuron responds
# there.
#
# Local neurons also have a disadvantage. Let us give both networks five more inputs, which are pure noise, and 200
# samples.

# %%
wide, wide_test = 10 * nn.rand(6, 200), 10 * nn.rand(6, 500)
wide_t = truth(wide[:1]) + NOISE * nn.randn(1, 200)


def wide_error(net):
    return nn.mse(truth(wide_test[:1]), net(wide_test))


radial_error = min(wide_error(nn.newrb(wide, wide_t, 0, spread, 60, DF=0)) for spread in [3, 6, 12])
fitnet_error = min(wide_error(trained_fitnet(wide, wide_t, 4)) for _ in range(3))
print(f"The best of three: {radial_error:.3f} with 60 radial neurons, and {fitnet_error:.3f} with 4 tansig neurons.")

# %% [markdown]
# A `tansig` neuron can learn to give a useless input the weight 0. A distance counts every input alike, and in six
# dimensions 200 samples are all far apart. This is called the *curse of dimensionality*. Use radial basis networks for
# a few inputs that all matter, and scale those to similar ranges first.
#
# ## Going further
#
# - Give `newrbe` a spread of 2, and read its warning. How large are its weights?
# - `nn.newgrnn(x, t, spread)` answers with a mean of the nearby targets, and solves no equations. Find its best spread.
# - `nn.newpnn` does the same for classes. Try it on `nn.iris_dataset()`.

# %% [markdown]
# ## Your tasks

# %%
summary(12)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
