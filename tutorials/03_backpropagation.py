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
# # 3. Backpropagation by hand
#
# The data gives a target for the output neuron, but not for a hidden neuron. So how can a hidden neuron learn?
# *Backpropagation* computes how the error changes when each weight changes, in every layer. You will do one complete
# training step with paper and a calculator, and check that nnbox gets the same numbers. Then you will see that the size
# of the step matters as much as its direction.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("3.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
import matplotlib.pyplot as plt
import numpy as np

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, sliders, summary

nn.rng(SEED)

# %% [markdown]
# ## A network small enough for paper
#
# The network has one input $p$, two hidden neurons and one output neuron. We number the layers from 0, as nnbox does.
# Each neuron computes its *net input* $n$, and then its output.
#
# Layer 0 is the hidden layer. Each of its two neurons has its own weight $W_0$ and bias $b_0$, and computes
#
# $$n_0 = W_0 \, p + b_0, \qquad a_0 = \mathrm{logsig}(n_0) = \frac{1}{1 + e^{-n_0}}$$
#
# So $W_0$, $b_0$, $n_0$ and $a_0$ are each a list of two numbers, one for each hidden neuron.
#
# Layer 1 is the output layer. Its neuron has one weight for each hidden neuron. It is *linear*: its output $y$ is equal
# to its net input. As in Python, $[0]$ and $[1]$ mean the first and the second number of a list.
#
# $$n_1 = W_1[0] \, a_0[0] + W_1[1] \, a_0[1] + b_1, \qquad y = n_1$$
#
# Our sample has the input $p = 2$. Its *target*, the output that we want, is $t = 1$. The next cell gives the weights
# and biases. In the code, $W_0$ is written `W0`, and $t$ is written `target`.

# %%
p, target = 2.0, 1.0
W0, b0 = np.array([0.5, -0.5]), np.array([-0.5, 0.2])
W1, b1 = np.array([0.8, -0.6]), 0.1

net = nn.network(1, 2, [1, 1], [[1], [0]], [[0, 0], [1, 0]], [0, 1])  # lesson 1 explains these tables
net.inputs[0].size, net.layers[0].size, net.layers[1].size = 1, 2, 1
net.layers[0].name, net.layers[1].name = "Hidden", "Output"
net.layers[0].transferFcn, net.performFcn = "logsig", "mse"
net.IW[0, 0], net.b[0], net.LW[1, 0], net.b[1] = W0, b0, W1, b1
given(3, net=net, p=p, target=target, W0=W0, b0=b0, W1=W1, b1=b1)  # the checks keep their own copy
nn.view(net, style="neurons")

# %% [markdown]
# ## The forward pass
#
# In the *forward pass*, we compute the outputs of the layers, from the input to the output.
#
# ### Task 3.1
#
# Calculate `a0`, a list of the two hidden outputs, and then the output `y`. In tasks 3.1 to 3.4, give at least four
# decimal places. You may write numbers, or Python expressions.

# %% tags=["answer"]
a0 = YOUR_ANSWER
y = YOUR_ANSWER

# %%
check("3.1", a0=a0, y=y)

# %% tags=["solution"]
if needs_solution("3.1"):
    a0 = 1 / (1 + np.exp(-(W0 * p + b0)))  # the net inputs are 0.5 and -0.8
    y = W1 @ a0 + b1

# %% [markdown]
# If you give `view` an input, it shows the value at each neuron.

# %%
nn.view(net, style="neurons", x=p)

# %% [markdown]
# ## The backward pass
#
# The output is too low. We measure this by the *squared error*:
#
# $$F = (t - y)^2$$
#
# To lower $F$, we need its derivative with respect to every weight. We begin with an easier quantity. The *sensitivity*
# $s$ of a neuron is the derivative of $F$ with respect to the neuron's net input:
#
# $$s = \frac{\partial F}{\partial n}$$
#
# If $n$ increases by a small amount $\Delta n$, then $F$ changes by about $s \, \Delta n$. The symbol $\partial$ means
# a *partial derivative*: we change the net input of only this one neuron.
#
# **The output neuron.** Because $y = n_1$, its sensitivity is the derivative of $(t - y)^2$ with respect to $y$:
#
# $$s_1 = \frac{\partial F}{\partial n_1} = -2 \, (t - y)$$
#
# **A hidden neuron** changes the error in three steps: $n_0$ changes $a_0$, then $a_0$ changes $n_1$, and $n_1$ changes
# $F$. The *chain rule* says that we multiply the derivatives of the steps:
#
# $$s_0 = \frac{\partial a_0}{\partial n_0} \cdot \frac{\partial n_1}{\partial a_0}
# \cdot \frac{\partial F}{\partial n_1}$$
#
# The first factor is the derivative of `logsig`, which is $a_0 (1 - a_0)$. The second factor is the weight from this
# hidden neuron to the output neuron. The third factor is $s_1$. So for the hidden neuron $i$, where $i$ is 0 or 1:
#
# $$s_0[i] = a_0[i] \, (1 - a_0[i]) \cdot W_1[i] \cdot s_1$$
#
# We need $s_1$ before we can compute $s_0$. The calculation goes backwards through the network, and this gives
# backpropagation its name.
#
# ### Task 3.2
#
# Calculate `s1`, and then `s0`, a list of the two hidden neurons' sensitivities. Then think: why is one of the two
# positive, and the other negative?

# %% tags=["answer"]
s1 = YOUR_ANSWER
s0 = YOUR_ANSWER

# %%
check("3.2", s1=s1, s0=s0)

# %% tags=["solution"]
if needs_solution("3.2"):
    # The second neuron's outgoing weight is negative, so a larger net input there lowers y, and raises the error.
    s1 = -2 * (target - y)
    s0 = np.array(a0) * (1 - np.array(a0)) * W1 * s1

# %% [markdown]
# ## The gradient
#
# Now we use the chain rule once more. A weight $w$ changes the net input $n$ of its neuron, and $n$ changes $F$. Let
# $u$ be the value that the weight multiplies. Then $\partial n / \partial w = u$, and so
#
# $$\frac{\partial F}{\partial w} = s \cdot u, \qquad \frac{\partial F}{\partial b} = s$$
#
# **The derivative for a weight is the sensitivity of its neuron, times the value that the weight multiplies.** For a
# bias, it is the sensitivity alone. The list of the derivatives for all the weights and biases is the *gradient*.
#
# ### Task 3.3
#
# Calculate `dW0`, a list of the derivatives of $F$ with respect to the two weights in $W_0$. Then calculate `dW1`, the
# same for the two weights in $W_1$.

# %% tags=["answer"]
dW0 = YOUR_ANSWER
dW1 = YOUR_ANSWER

# %%
check("3.3", dW0=dW0, dW1=dW1)

# %% tags=["solution"]
if needs_solution("3.3"):
    dW0 = p * np.array(s0)
    dW1 = np.array(a0) * s1

# %% [markdown]
# `nn.gradient` does the same for any network. You can also test a derivative without the chain rule. Add a very small
# number $h$ to the weight, and measure how the error changes. This is a *finite difference*:
#
# $$\frac{\partial F}{\partial w} \approx \frac{F(w + h) - F(w)}{h}$$

# %%
g = nn.gradient(net, p, target)
print("yours:      ", np.ravel(dW0).round(4), np.ravel(dW1).round(4))
print("nn.gradient:", g.IW[0, 0].ravel().round(4), g.LW[1, 0].ravel().round(4))

changed = net.copy()
changed.IW[0, 0][0, 0] += 1e-6
print(f"The finite difference for the first weight is {(nn.mse(target, changed(p)) - g.perf) / 1e-6:.4f}.")

# %% [markdown]
# Finite differences need one run of the network for each weight. Backpropagation gets all the derivatives from one
# forward pass and one backward pass. This makes it possible to train large networks.
#
# If you give `view` a target, it also shows the sensitivities. `equations` prints the whole calculation. Find your own
# numbers in both. In the picture and the printed calculation, `W0` is called `IW[0, 0]`, `W1` is `LW[1, 0]`, and `a0`
# is `a[0]`. `Fdot` (an F with a dot above it) is not the error $F$. It holds the derivatives of a layer's *transfer
# function*, the function that turns $n$ into $a$, such as `logsig`.

# %%
nn.view(net, style="neurons", x=p, t=target)

# %%
nn.equations(net, x=p, t=target)

# %% tags=["script"]
print(nn.equations(net, x=p, t=target))

# %% [markdown]
# ## One step
#
# If a derivative is positive, a larger weight gives a larger error, so we should make the weight smaller. *Gradient
# descent* does this for every weight. The *learning rate* $\alpha$ is a small positive number that sets the size of the
# step:
#
# $$w_{\text{new}} = w - \alpha \, \frac{\partial F}{\partial w}$$
#
# ### Task 3.4
#
# Calculate `new_W0` and `new_W1`, the lists of weights after one step with $\alpha = 0.1$.

# %% tags=["answer"]
new_W0 = YOUR_ANSWER
new_W1 = YOUR_ANSWER

# %%
check("3.4", new_W0=new_W0, new_W1=new_W1)

# %% tags=["solution"]
if needs_solution("3.4"):
    new_W0 = W0 - 0.1 * np.ravel(dW0)
    new_W1 = W1 - 0.1 * np.ravel(dW1)

# %% [markdown]
# An *epoch* is one pass of training over all the samples. The training function `traingd` takes one step of gradient
# descent in each epoch. With several samples, it uses the mean of their gradients.

# %%
net.trainFcn = "traingd"
net.trainParam.lr, net.trainParam.epochs, net.trainParam.showWindow = 0.1, 1, False
stepped, tr = nn.train(net, p, target)
print("yours:  ", np.ravel(new_W0).round(4), np.ravel(new_W1).round(4))
print("traingd:", stepped.IW[0, 0].ravel().round(4), stepped.LW[1, 0].ravel().round(4))
print(f"The squared error fell from {tr.perf[0]:.4f} to {tr.perf[1]:.4f}.")

# %% [markdown]
# ## The error surface
#
# The *error surface* shows the error for every choice of the weights. Our network has seven weights and biases, which
# is too many to draw. So we take one linear neuron, with only one weight and one bias, and four samples $(p_j, t_j)$:
#
# $$y = w \, p + b, \qquad F = \frac{1}{4} \sum_{j=1}^{4} (t_j - y_j)^2$$
#
# The function `errsurf` computes this surface. It leaves out the division by 4, so its errors are 4 times larger, but
# the shape is the same. The left picture shows the error as a height. The right picture shows it from above: along each
# *contour line*, the error is constant.
#
# The surface is a long, narrow valley. Across the valley (from one side to the other), the error changes quickly. Along
# the valley (following its bottom), the error changes slowly, because a larger $w$ with a smaller $b$ gives almost the
# same outputs.

# %%
P, T = np.array([0.5, 1.0, 1.5, 2.0]), np.array([0.0, 0.5, 1.0, 1.5])
given(3, P=P, T=T)
ws, bs = np.linspace(-2, 3, 61), np.linspace(-3, 3, 61)
surface = nn.errsurf(P, T, ws, bs, "purelin")
nn.plotes(ws, bs, surface)

# %% [markdown]
# ## The learning rate
#
# The function `descend` takes 40 steps of gradient descent. It returns the *path*, which lists the bias and the weight
# at each step, and the last error. Its argument `momentum` is explained below, and is 0 for now. `setwb` puts a bias
# and a weight into the neuron. `nn.gradient(...).wb` gives their two derivatives, with the bias first. In the pictures,
# the path starts at the top left, and a star marks the minimum.

# %%
neuron = nn.configure(nn.linearlayer(), P, T)


def descend(rate, momentum=0.0):
    place, step = np.array([2.5, -1.5]), np.zeros(2)  # the bias, and then the weight
    path = [place]
    for _ in range(40):
        gradient = nn.gradient(nn.setwb(neuron, place), P, T).wb
        step = momentum * step - (1 - momentum) * rate * gradient
        place = place + step
        path.append(place)
    return np.array(path), nn.mse(T, nn.setwb(neuron, place)(P))


def draw(*settings):
    _, axes = plt.subplots(1, len(settings), figsize=(3.3 * len(settings), 3.6), sharey=True, layout="constrained")
    for ax, (rate, momentum) in zip(np.ravel(axes), settings, strict=True):
        path, error = descend(rate, momentum)
        path = path[abs(path).max(axis=1) < 10]  # very large steps would cover the picture
        ax.contour(ws, bs, surface, levels=np.geomspace(0.1, 200, 10), colors="lightgrey")
        ax.plot(path[:, 1], path[:, 0], ".-", linewidth=0.8)
        ax.plot(1, -0.5, "k*")
        ax.set(title=f"Rate {rate:.3g}, momentum {momentum:.2g}\nerror {error:.2g}", xlim=(-2, 3), ylim=(-3, 3))
        ax.set(xlabel="Weight w", ylabel="Bias b")
        ax.label_outer()


draw((0.02, 0), (0.2, 0), (0.5, 0))

# %% [markdown]
# With a small rate (left), the steps are safe but short, and the path ends far from the minimum. A medium rate (middle)
# gets nearer. With a large rate (right), each step crosses the valley and ends higher on the other side. The error
# grows without limit: training *diverges*.
#
# Move the slider for the rate, and watch the path and the error. Leave the momentum at 0.


# %%
def show_path(rate=0.3, momentum=0.0):
    draw((rate, momentum))


sliders(show_path, rate=(0.01, 1.5, 0.01), momentum=(0, 0.95, 0.05))

# %% [markdown]
# ### Task 3.5
#
# Find `best_rate`, the rate that gives the lowest error after the 40 steps with no momentum. Give two decimal places.
# Use the slider (the arrow keys move it by 0.01), or print `descend(rate)[1]` for several rates. What happens to the
# path when the rate is a little larger than the best?

# %% tags=["answer"]
best_rate = YOUR_ANSWER

# %%
check("3.5", best_rate=best_rate)

# %% tags=["solution"]
if needs_solution("3.5"):
    # With a slightly larger rate, the steps across the valley no longer shrink. Then they grow.
    best_rate = min(np.arange(20, 50) / 100, key=lambda rate: descend(rate)[1])

# %% [markdown]
# ## Momentum
#
# Across the valley, we need a small rate, or training diverges. Along the valley, we need a large rate, or training is
# slow. No single rate is good for both directions.
#
# *Momentum* solves this. A step $\Delta w$ is the change that we add to a weight. Each new step includes the previous
# step, multiplied by a number $\gamma$ between 0 and 1. In the code, $\gamma$ is `momentum`, and $\alpha$ is `rate`:
#
# $$\Delta w_{\text{new}} = \gamma \, \Delta w - (1 - \gamma) \, \alpha \, \frac{\partial F}{\partial w}$$
#
# So the step is an average over the recent gradients. Across the valley, the gradient changes its sign at each step,
# and the average is small. Along the valley, it keeps its sign, and the average stays large. We can therefore use a
# larger rate.
#
# ### Task 3.6
#
# Find a `rate`, and a `momentum` between 0 and 1, that bring the error below 0.00001 in the same 40 steps. Use both
# sliders above. The title of the picture shows the error, and `1e-05` there means 0.00001. In a script, call
# `show_path(rate, momentum)`.

# %% tags=["answer"]
rate = YOUR_ANSWER
momentum = YOUR_ANSWER

# %%
check("3.6", rate=rate, momentum=momentum)

# %% tags=["solution"]
if needs_solution("3.6"):
    # Without momentum, training would diverge at this rate.
    rate, momentum = 1.2, 0.6

# %%
draw((best_rate, 0), (rate, momentum))

# %% [markdown]
# In nnbox, gradient descent with momentum is `traingdm`. The rate is `trainParam.lr`, and the momentum is
# `trainParam.mc`. The error surface of a large network has many narrow valleys. All the training functions in lesson 6
# use the gradient that you calculated. They differ in how they choose a step from it.
#
# ## Going further
#
# - Set `W1` to `[0, 0]`, and print the gradient. Which weights cannot learn in the first step, and why?
# - Set `p` to 20. What happens to the hidden sensitivities? Lesson 10 shows how to prevent this.
# - Subtract the mean of `P` from `P`, and draw the surface again. How does the shape of the valley change?

# %% [markdown]
# ## Your tasks

# %%
summary(3)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
