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
# # 9. Custom topologies
#
# The *topology* of a network says which layers it has, and how they are connected. So far, the layers formed a simple
# chain. If you know something about a problem, you can put that knowledge into the topology. The network then does not
# have to learn it from data.
#
# You will build networks in two ways: first from their connection matrices, and then from their equations. The last
# network, called a *gated cell*, can remember a value. `train` computes the gradient for all these networks.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("9.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
import matplotlib.pyplot as plt
import numpy as np

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, summary

nn.rng(SEED)

# %% [markdown]
# ## Reading the connection matrices
#
# The matrices `inputConnect` and `layerConnect` follow one rule: **the row receives, and the column sends.** A 1 in
# `layerConnect[i, j]` means that layer $i$ receives the output $a_j$ of layer $j$, through the weight matrix
# `LW[i, j]`. A 1 in `inputConnect[i, k]` means that layer $i$ receives the input $p_k$, through `IW[i, k]`. The layer
# adds all that it receives, and applies its transfer function $f_i$:
#
# $$a_i = f_i(n_i), \qquad n_i = \sum_k \mathrm{IW}_{i,k} \, p_k + \sum_j \mathrm{LW}_{i,j} \, a_j + b_i$$
#
# The first sum has one term for each 1 in row $i$ of `inputConnect`. The second sum has one term for each 1 in row $i$
# of `layerConnect`. Here is an example, with one input and the layers 0, 1 and 2.

# %%
puzzle = nn.network(
    numInputs=1,
    numLayers=3,
    biasConnect=[1, 1, 0],
    inputConnect=[[1], [1], [0]],
    layerConnect=[[0, 0, 0], [0, 0, 0], [1, 1, 0]],
    outputConnect=[0, 0, 1],
)
given(9, puzzle=puzzle)  # the checks keep their own copy

# %% [markdown]
# ### Task 9.1
#
# Draw `puzzle` on paper. Make `see_the_input`, a list of the numbers of the layers that receive the input. Make
# `feed_layer_2`, a list of the layers that send their output to layer 2.

# %% tags=["answer"]
see_the_input = YOUR_ANSWER
feed_layer_2 = YOUR_ANSWER

# %%
check("9.1", see_the_input=see_the_input, feed_layer_2=feed_layer_2)

# %% tags=["solution"]
if needs_solution("9.1"):
    # Layers 0 and 1 are parallel. Layer 2 has no bias, so its net input is LW[2, 0] @ a0 + LW[2, 1] @ a1.
    see_the_input = [0, 1]
    feed_layer_2 = [0, 1]

# %%
nn.view(puzzle)

# %% [markdown]
# We train most of the networks below with the function `fitted`. It *configures* a network: it sets the sizes of the
# inputs and outputs to match the data. Then it chooses random starting weights, and trains with the Levenberg-Marquardt
# method from lesson 6. The function `chain` makes an ordinary network with one hidden layer.


# %%
def fitted(net, x, t):
    net = nn.init(nn.configure(net, x, t))
    net.trainFcn, net.divideFcn = "trainlm", "dividetrain"
    net.trainParam.epochs = 100
    net.trainParam.showWindow = False
    net, tr = nn.train(net, x, t)
    print(f"{net.name}: mse {tr.best_perf:.2g}")
    return net


def chain(name, hidden):
    net = nn.network(1, 2, [1, 1], [[1], [0]], [[0, 0], [1, 0]], [0, 1])
    net.name = name
    net.layers[0].size, net.layers[0].transferFcn = hidden, "tansig"
    return net


# %% [markdown]
# ## A skip connection
#
# *What we know: the data is a straight line, with a small, sudden rise (a step) in the middle.*
#
# The transfer function `tansig` is $\tanh$, which is flat for large inputs. So a chain can follow a line only over a
# limited range. A *skip connection* goes from the input directly to the output layer. It adds the term $U x$:
#
# $$h = \tanh(W x + b_h), \qquad y = V h + U x + b_y$$
#
# Here $x$ is the input, $h$ is the output of the hidden layer, and $W$, $V$ and $U$ are weight matrices. The term $U x$
# can learn the straight line, so the hidden neurons need to learn only the step.
#
# ### Task 9.2
#
# Build `skip` with `nn.network`, from these equations. Layer 0 is $h$, and layer 1 is $y$. Give only the six arguments
# that we gave for `puzzle`. A 1 in `biasConnect` gives a layer a bias, and a 1 in `outputConnect` makes it an output.
# The cell after the check sets the size and the transfer function.

# %% tags=["answer"]
skip = YOUR_ANSWER

# %%
check("9.2", skip=skip)

# %% tags=["solution"]
if needs_solution("9.2"):
    # Both layers receive the input, so both rows of inputConnect have a 1.
    skip = nn.network(1, 2, [1, 1], [[1], [1]], [[0, 0], [1, 0]], [0, 1])


# %%
def line_with_step(x):
    return x + 0.5 * np.tanh(6 * x)


x = np.linspace(-1, 1, 101)
t = line_with_step(x) + 0.02 * nn.randn(1, 101)
plain = fitted(chain("Chain", 2), x, t)

# %%
skip.name, skip.layers[0].size, skip.layers[0].transferFcn = "Skip", 2, "tansig"
skip = fitted(skip, x, t)
nn.view(skip)

# %% [markdown]
# Both networks fit the samples. Far from the samples, the chain becomes flat, and the skip network continues the line.

# %%
wide = np.linspace(-15, 15, 600)
figure, ax = plt.subplots(figsize=(6.4, 4), layout="constrained")
ax.axvspan(-1, 1, color="grey", alpha=0.15, label="Training data")
ax.plot(wide, plain(wide)[0], label="Chain")
ax.plot(wide, skip(wide)[0], label="Skip")
ax.plot(wide, line_with_step(wide), "k:", label="Truth")
ax.set(xlabel="Input", ylabel="Output", title="Beyond the training data")
ax.legend()

# %% [markdown]
# ## Two inputs, and a product layer
#
# *What we know: the answer is one quantity times another.*
#
# In a shop, the bill is the number of kilograms $k$, times the price of one kilogram. The price depends on the quality
# $q$ of the goods, in a way that we do not know. So two layers learn the price, and a third layer multiplies:
#
# $$h = \tanh(W q + b_h), \qquad \text{price} = V h + b_p$$
#
# $$\text{bill} = (A \cdot \text{price}) \cdot (B \cdot k)$$
#
# $A$ and $B$ are the weights of the third layer. A layer normally adds what it receives. With
# `netInputFcn = "netprod"`, it multiplies.
#
# ### Task 9.3
#
# Build `shop` with `nn.network`. Input 0 is the quality, and input 1 is the kilograms, so `inputConnect` has two
# columns. Layers 0, 1 and 2 are $h$, the price and the bill. The bill has no bias, and is the only output. Then set
# `shop.layers[2].netInputFcn`.

# %% tags=["answer"]
shop = YOUR_ANSWER

# %%
check("9.3", shop=shop)

# %% tags=["solution"]
if needs_solution("9.3"):
    shop = nn.network(2, 3, [1, 1, 0], [[1, 0], [0, 0], [0, 1]], [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [0, 0, 1])
    shop.layers[2].netInputFcn = "netprod"

# %% [markdown]
# The data for several inputs is a list, with one matrix for each input. No training sample is above 2 kg. But the
# topology makes the bill proportional to the kilograms, so the network is also right for 100 kg.

# %%
quality, kilograms = nn.rand(1, 200), 2 * nn.rand(1, 200)
bill = kilograms * (1 + 3 * quality**2)

# %%
shop.name, shop.inputs[0].name, shop.inputs[1].name = "Shop", "Quality", "Kilograms"
shop.layers[0].name, shop.layers[1].name, shop.layers[2].name = "Hidden", "Price", "Bill"
shop.layers[0].size, shop.layers[0].transferFcn, shop.layers[1].size = 3, "tansig", 1

shop = fitted(shop, [quality, kilograms], bill)  # MATLAB: train(net, {quality; kilograms}, bill)
big_bill = shop([[0.5], [100]]).item()  # one sample: the quality, and then the kilograms
print(f"100 kg of quality 0.5 cost {big_bill:.0f}. The true bill is 175.")
nn.view(shop)

# %% [markdown]
# ## Two outputs
#
# *What we know: the answers to two questions depend on the same property of the input.*
#
# For a point in the plane, we ask how far it is from the centre, and whether it lies inside a circle. The first answer
# is a number, so it needs a linear layer. The second is yes or no, so it needs `logsig`. Both can use the same hidden
# layer:
#
# $$h = \tanh(W x + b_h), \qquad y_1 = V_1 h + b_1, \qquad y_2 = \mathrm{logsig}(V_2 h + b_2)$$
#
# ### Task 9.4
#
# Build `fork` with `nn.network`. Layers 0, 1 and 2 are $h$, $y_1$ and $y_2$. Both $y_1$ and $y_2$ are outputs. Again,
# give only the six arguments that we gave for `puzzle`.

# %% tags=["answer"]
fork = YOUR_ANSWER

# %%
check("9.4", fork=fork)

# %% tags=["solution"]
if needs_solution("9.4"):
    fork = nn.network(1, 3, [1, 1, 1], [[1], [0], [0]], [[0, 0, 0], [1, 0, 0], [1, 0, 0]], [0, 1, 1])

# %% [markdown]
# The targets are now a list too. Training lowers the mean error over both outputs, so the two targets should have
# values of a similar size.

# %%
points = nn.rands(2, 400)
distance = np.linalg.norm(points, axis=0, keepdims=True)

# %%
fork.name = "Fork"
fork.layers[0].size, fork.layers[0].transferFcn = 8, "tansig"
fork.layers[0].name = "Shared"
fork.layers[1].name = "Distance"
fork.layers[2].name, fork.layers[2].transferFcn = "Inside", "logsig"

fork = fitted(fork, points, [distance, distance < 0.7])

fork_answers = fork([[0.3, 0.6], [0.4, 0.8]])  # the points (0.3, 0.4) and (0.6, 0.8); a row for each output
print("distance:", fork_answers[0].round(2), " inside:", fork_answers[1].round(2))
nn.view(fork)

# %% [markdown]
# ## Frozen weights
#
# *What we know: some of the weights are right already.*
#
# The hidden layer of `fork` has learnt to describe the distance from the centre. That is also useful for a smaller
# circle. So we *freeze* this layer: with `learn = False`, training does not change a weight matrix or a bias. Only the
# output layers must learn again, and a few samples are enough for that. This is called *transfer learning*.

# %%
reused = fork.copy()
reused.inputWeights[0, 0].learn = False  # MATLAB: net.inputWeights{1,1}.learn = false
reused.biases[0].learn = False

reused = nn.init(reused)  # frozen weights keep their values, and the others start afresh
reused, tr = nn.train(reused, points[:, :60], [distance[:, :60], distance[:, :60] < 0.55])

reused_accuracy = np.mean((reused(points[:, 60:])[1] > 0.5) == (distance[0, 60:] < 0.55))
print("The hidden weights are unchanged:", np.array_equal(reused.IW[0, 0], fork.IW[0, 0]))
print(f"After 60 samples of the smaller circle, {reused_accuracy:.0%} of the other points are placed correctly.")
nn.view(reused)

# %% [markdown]
# ## Masks
#
# *What we know: the target is the sum of two parts, and each part depends on only one input value.*
#
# $$\text{target} = g_1(x_1) + g_2(x_2)$$
#
# We do not know the functions $g_1$ and $g_2$. But each hidden neuron needs only one of the two values. `learn` can be
# a *mask*: a matrix of `True` and `False` with the shape of the weight matrix. The matrix has one row for each neuron,
# and one column for each input value. Each `False` freezes the weight at the same position. A weight that is frozen at
# 0 is the same as no connection. (MATLAB freezes only whole matrices.)
#
# A frozen weight keeps the value that it has, so **the order matters**:
#
# 1. `nn.configure` gives the weight matrix its shape, and fills it with zeros.
# 2. You assign the mask to `net.inputWeights[0, 0].learn`.
# 3. `nn.init` gives random values to the weights that are not frozen.

# %%
total = np.sin(3 * points[0]) + points[1] ** 2
given(9, points=points, total=total)

# %% [markdown]
# ### Task 9.5
#
# Make `masked`. Start from `chain("Masked", 4)`, and configure it for `points` and `total`. Set a mask so that two
# hidden neurons receive only $x_1$, and the other two only $x_2$. Then train it with `fitted`, which calls `nn.init`
# for you.

# %% tags=["answer"]
masked = YOUR_ANSWER

# %%
check("9.5", masked=masked)

# %% tags=["solution"]
if needs_solution("9.5"):
    masked = nn.configure(chain("Masked", 4), points, total)
    masked.inputWeights[0, 0].learn = np.array([[True, False], [True, False], [False, True], [False, True]])
    masked = fitted(masked, points, total)

# %%
print(masked.IW[0, 0].round(2))
print(np.sum(masked.IW[0, 0] == 0), "of 8 input weights are 0")
nn.view(masked)

# %% [markdown]
# ## Your own transfer function
#
# *What we know: the signal repeats.*
#
# A few `tansig` neurons cannot make a signal that repeats for ever, but a sine can. A new transfer function needs its
# formula and its derivative:
#
# $$a = \sin n, \qquad \frac{da}{dn} = \cos n$$
#
# As in lesson 4, the derivative is written as a function of `n` and `a`.


# %%
@nn.transferFunction(lambda n, a: np.cos(n), range=(-1, 1))
def sine(n):
    return np.sin(n)


def signal(time):
    return np.sin(time + 1) + 0.5 * np.sin(2 * time)


time = np.linspace(-6, 6, 120)
waves = chain("Sine", 2)
waves.layers[0].transferFcn = "sine"

# %% [markdown]
# The input weight of a sine neuron is its frequency. Training can find a frequency only if it starts near the right
# value. We know that the frequencies are near 1 and 2, so we set them by hand. We train twice. The first time, we
# freeze the frequencies, because the first training steps are large and could move them too far. The second time, all
# the weights can change.

# %%
waves = nn.init(nn.configure(waves, time, signal(time)))
waves.IW[0, 0] = [0.9, 2.1]
waves.trainFcn = "trainlm"
waves.trainParam.showWindow = False
for is_free in [False, True]:
    waves.inputWeights[0, 0].learn = is_free
    waves, tr = nn.train(waves, time, signal(time))
print("frequencies:", waves.IW[0, 0].ravel().round(3))
nn.view(waves)

# %% [markdown]
# An ordinary network with ten `tansig` neurons also fits the training data. But it cannot continue the signal.

# %%
s_curves = nn.fitnet(10)
s_curves.name = "Ten tansig neurons"
s_curves = fitted(s_curves, time, signal(time))

later = np.linspace(-6, 20, 600)
figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
ax.axvspan(-6, 6, color="grey", alpha=0.15, label="Training data")
ax.plot(later, s_curves(later)[0], label="10 tansig neurons")
ax.plot(later, waves(later)[0], label="2 sine neurons")
ax.plot(later, signal(later), "k:", label="Truth")
ax.set(xlabel="Time", ylabel="Output", ylim=(-3, 3))
figure.legend(loc="outside upper center", ncols=4)

# %% [markdown]
# ## From equations, with `wire`
#
# For each network above, you translated equations into matrices. `nn.wire` does this for you. It reads the equations as
# text, with one line for each layer:
#
# | you write | it means |
# |---|---|
# | `W @ x` | A weight matrix `W`, times `x`. Give each matrix its own name. |
# | `+ bh` | A bias. Its name must start with `b`. |
# | `a * c` | The product of two inputs or layer outputs, element by element. It has no weights. |
# | `tansig(...)`, `logsig(...)` | A transfer function. |
# | `h(t-1)` | The value of `h` one time step earlier. |
#
# `inputs` and `outputs` name the inputs and the outputs. `sizes` gives the number of neurons in the hidden layers. Here
# is the skip network again. Compare its matrices with your answer to task 9.2.

# %%
wired = nn.wire(
    """
    h = tansig(W @ x + bh)
    y = V @ h + U @ x + by
    """,
    inputs="x",
    outputs="y",
    sizes={"h": 2},
)
print("inputConnect:", wired.inputConnect, " layerConnect:", wired.layerConnect)

# %% [markdown]
# ### Task 9.6
#
# Build the shop again with `nn.wire`, and call it `wired_shop`. Name its layers `h`, `price` and `bill`, and give `h` 3
# neurons. Choose names for the two inputs, and pass them as a list in `inputs`, with the quality first. This time, do
# not use the weights $A$ and $B$: the bill is the price times the kilograms. Do not train it yet.

# %% tags=["answer"]
wired_shop = YOUR_ANSWER

# %%
check("9.6", wired_shop=wired_shop)

# %% tags=["solution"]
if needs_solution("9.6"):
    wired_shop = nn.wire(
        """
        h = tansig(W @ quality + bh)
        price = V @ h + bp
        bill = price * kilograms
        """,
        inputs=["quality", "kilograms"],
        outputs="bill",
        sizes={"h": 3},
    )

# %% [markdown]
# The layer `price` now gives the real price of one kilogram, although the data had only the bills.

# %%
wired_shop.name = "Wired shop"
wired_shop = fitted(wired_shop, [quality, kilograms], bill)
names = [layer.name for layer in wired_shop.layers]
price = nn.activations(wired_shop, [[0.5], [1]]).a[names.index("price")].item()
print(f"At quality 0.5, the price is {price:.2f}. The true price is 1.75.")

# %% [markdown]
# ## A gated cell that remembers
#
# *What we know: the network must keep a value until an input tells it to store a new one.*
#
# Now the data is a sequence in time, and $t$ is the number of the time step. At each step, the input $x$ has two
# numbers: a random *value*, and a *mark* that is 0 or 1. At each step, the target is the most recent value that had the
# mark 1.
#
# | | step 0 | step 1 | step 2 | step 3 | step 4 |
# |---|---|---|---|---|---|
# | value | 0.7 | -0.2 | 0.4 | -0.9 | 0.1 |
# | mark | 1 | 0 | 0 | 1 | 0 |
# | target | 0.7 | 0.7 | 0.7 | -0.9 | -0.9 |
#
# A network can remember only if it is *recurrent*: a layer receives its own output from the step before. The simplest
# such network is
#
# $$h(t) = \tanh(W x(t) + U h(t-1) + b_h), \qquad y(t) = V h(t) + b_y$$
#
# We train it on a sequence in which about one value in four has the mark 1. `con2seq` makes a sequence from a matrix:
# each column becomes one time step.


# %%
def sequence(marks):
    values = nn.rands(1, len(marks))[0]
    last_marked = np.maximum.accumulate(np.where(marks, np.arange(len(marks)), 0))
    return nn.con2seq(np.array([values, marks])), nn.con2seq(values[last_marked])


X, T = sequence(np.append(True, nn.rand(1, 199) < 0.25))
X_long, T_long = sequence(np.arange(2000) % 400 == 0)  # for a test: only one mark in 400 steps

simple = nn.wire(
    """
    h = tansig(W @ x + U @ h(t-1) + bh)
    y = V @ h + by
    """,
    inputs="x",
    outputs="y",
    sizes={"h": 3},
)
simple.name = "Simple recurrent"
simple = fitted(simple, X, T)

# %% [markdown]
# Here the stored value goes through $U$ and $\tanh$ at every step, and each step changes it a little. A *gated cell*
# can keep it unchanged. It has a *gate* $z$, which is between 0 and 1, and a *candidate* $c$, the new value that the
# cell may store:
#
# $$z(t) = \mathrm{logsig}(W_z \, x(t) + b_z), \qquad c(t) = W_c \, x(t)$$
#
# $$y(t) = (1 - z(t)) \cdot y(t-1) + z(t) \cdot c(t)$$
#
# When $z = 0$, the gate is closed, and $y$ keeps its old value. When $z = 1$, the gate is open, and $y$ becomes the
# candidate. The well-known GRU (gated recurrent unit) and LSTM (long short-term memory) networks use the same idea.
#
# ### Task 9.7
#
# Build `cell` with `nn.wire`, from these three equations. Keep the names `x`, `z`, `c` and `y`. In your equations,
# leave out every `(t)`: for example, write `x` for $x(t)$. Write `y(t-1)` for the previous output. Each layer has one
# neuron. Pass `sizes={"z": 1}`, and `wire` finds the other sizes. Do not train it yet.

# %% tags=["answer"]
cell = YOUR_ANSWER

# %%
check("9.7", cell=cell)

# %% tags=["solution"]
if needs_solution("9.7"):
    cell = nn.wire(
        """
        z = logsig(Wz @ x + bz)
        c = Wc @ x
        y = (1 - z) * y(t-1) + z * c
        """,
        inputs="x",
        outputs="y",
        sizes={"z": 1},
    )

# %% [markdown]
# The gate must start half open, with $z = 0.5$. When $z$ is near 0 or 1, the derivative of `logsig` is almost 0, and
# the gate cannot learn. So its weights and bias must start at 0. `initFcn` names the function that chooses the starting
# values. For the weights and the bias, we use `initzero`, which gives zeros. For the layer, we use `initwb`, which lets
# each weight matrix and bias use its own `initFcn`. In the diagram, the small circles are the sums and products of the
# last equation. Find the loop that carries $y(t-1)$.

# %%
cell.name, cell.layers["z"].initFcn = "Gated cell", "initwb"
cell.inputWeights["z", "x"].initFcn = cell.biases["z"].initFcn = "initzero"
cell = fitted(cell, X, T)
print("gate:", cell.IW["z", "x"].round(1), cell.b["z"].round(1), " candidate:", cell.IW["c", "x"].round(2))
nn.view(cell)

# %% [markdown]
# Look at the printed weights. The gate has two weights, and the candidate also has two. In each pair, the first
# multiplies the value, and the second multiplies the mark. The gate has a negative bias, so it is normally closed, and
# the mark opens it. The candidate copies the value.
#
# Now we test both networks on a much harder sequence, where they must remember each value for 400 steps.

# %%
figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
for net in simple, cell:
    ax.plot(nn.cell2mat(net(X_long))[0], label=f"{net.name}, {net.numWeightElements} weights and biases")
ax.plot(nn.cell2mat(T_long)[0], "k:", label="Target")
ax.set(xlabel="Time step", ylabel="Output")
figure.legend(loc="outside upper center", ncols=3)

# %% [markdown]
# The simple network slowly loses the value, and the gated cell keeps it.
#
# Each network in this lesson worked well because the knowledge in its topology was true. If the topology assumes
# something false, more data cannot correct that.
#
# ## Going further
#
# - Add a fixed amount for delivery to every bill. Can the network still fit the bills? What would you add to it?
# - `nn.cascadeforwardnet([4, 4])` has every skip connection. Write down its matrices, then print them.
# - In the gated cell, write `y` in place of `y(t-1)`, and read the error. Why does a loop need a delay?
# - Change the cell so that it adds up all the marked values. Which factor of the last equation must you remove?

# %% [markdown]
# ## Your tasks

# %%
summary(9)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
