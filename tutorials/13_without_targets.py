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
# # 13. Learning without targets
#
# Most data comes with no right answers. A network can still find out what is typical of it. This is *unsupervised
# learning*. The main idea is simple: every neuron holds an example, its *prototype*, and the neuron nearest to the
# input wins. You will use it to find clusters, to draw a map of handwritten digits and, with a few labels, to read
# them. Last comes a memory that restores a whole picture from a damaged one.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("13.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
import matplotlib.pyplot as plt
import numpy as np

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, summary

nn.rng(SEED)

# %% [markdown]
# ## The winner learns
#
# In a *competitive layer*, each row of the weights `W` is a point in the space of the inputs. The neuron whose row is
# nearest to the input `p` wins, and it alone learns. By *Kohonen's rule*, the winner's row $w_i$ moves towards $p$:
#
# $$w_i \leftarrow w_i + \alpha \, (p - w_i)$$
#
# The learning rate $\alpha$ says which part of the way it moves. The distance is $\|p - w_i\|$, the length of the
# straight line between the two points.

# %%
W = np.array([[0.0, 1.0], [4.0, 4.0], [3.0, 0.0]])
p = np.array([2.0, 1.0])
given(13, W=W, p=p)  # the checks keep their own copy

# %% [markdown]
# ### Task 13.1
#
# Which neuron is the `winner`, counting from 0? Calculate `new_W`, the whole matrix after one step at a rate of 0.25.

# %% tags=["answer"]
winner = YOUR_ANSWER
new_W = YOUR_ANSWER

# %%
check("13.1", winner=winner, new_W=new_W)

# %% tags=["solution"]
if needs_solution("13.1"):
    winner = np.linalg.norm(W - p, axis=1).argmin()  # the distances are 2, 3.61 and 1.41
    new_W = W.copy()
    new_W[winner] += 0.25 * (p - W[winner])

# %% [markdown]
# Step by step, each prototype moves to the middle of the samples that it wins. A neuron that never wins would never
# learn, so `nn.competlayer(count)` gives each a *conscience*: a bias that grows while it loses.
#
# Here are 120 points in four clouds. The network is not told which is which.

# %%
centres = np.array([[0, 0, 3, 4], [0, 3, 4, 1]])
points = np.repeat(centres, 30, axis=1) + 0.4 * nn.randn(2, 120)
given(13, points=points)

# %% [markdown]
# ### Task 13.2
#
# Train `layer`, a competitive layer of four neurons, on `points` for 20 epochs. `nn.train` needs no targets for it.
# Then make `clusters`, the number of the neuron that wins each point. The layer's output is 1 for the winner and 0 for
# the others, and `nn.vec2ind` finds that row.

# %% tags=["answer"]
layer = YOUR_ANSWER
clusters = YOUR_ANSWER

# %%
check("13.2", layer=layer, clusters=clusters)

# %% tags=["solution"]
if needs_solution("13.2"):
    layer = nn.competlayer(4)
    layer.trainParam.epochs, layer.trainParam.showWindow = 20, False
    layer, tr = nn.train(layer, points)
    clusters = nn.vec2ind(layer(points))

# %%
figure, ax = plt.subplots(figsize=(4.8, 4.4), layout="constrained")
ax.scatter(points[0], points[1], c=clusters, cmap="tab10", vmax=10, s=14)
ax.plot(*layer.IW[0, 0].T, "k*", markersize=14)
ax.set(title="The prototypes, and what each wins", aspect="equal")

# %% [markdown]
# ## A map of the digits
#
# A *self-organising map* sets its neurons on a grid, and lets the winner's **neighbours on the grid** learn along with
# it. The neighbourhood starts wide and shrinks. So neighbours end with similar prototypes, and the grid becomes a flat
# map of data that has 784 dimensions.
#
# We show it 1,000 digits, without their labels. Each prototype has a weight for each pixel, so it can be drawn as an
# image.

# %%
digits = nn.digit_dataset()
x, labels = digits.x[:, :1000], digits.labels[:1000]
given(13, x=x, labels=labels, digits=digits)

som = nn.selforgmap([8, 8], 20, topologyFcn="gridtop")  # the neighbourhood shrinks over 20 epochs, of 40
som.trainParam.showWindow = False
som, tr = nn.train(som, x)
nn.plotimages(som.IW[0, 0].T[:, np.arange(64).reshape(8, 8)[::-1].ravel()], columns=8)  # neuron 0 at the bottom left

# %% [markdown]
# Nobody told it that there are ten digits. Follow a row, and watch one shape turn into another. Only now do we use the
# labels, to see which digits each neuron wins. Which share a border?

# %%
nn.plotsomhits(som, x, classes=labels)

# %% [markdown]
# If each neuron is named after the digit that it wins most often, the map can read.

# %%
votes = som(x) @ nn.ind2vec(labels, 10).T  # a row for each neuron, and a column for each digit
neuron_names = votes.argmax(axis=1)
given(13, som=som, neuron_names=neuron_names)

# %% [markdown]
# ### Task 13.3
#
# Let the map read `digits.x_test`: make `map_answers`, the name of the neuron that wins each image.

# %% tags=["answer"]
map_answers = YOUR_ANSWER

# %%
check("13.3", map_answers=map_answers)

# %% tags=["solution"]
if needs_solution("13.3"):
    map_answers = neuron_names[nn.vec2ind(som(digits.x_test))]

# %%
map_accuracy = np.mean(map_answers == digits.labels_test)
print(f"The map reads {map_accuracy:.1%} of the test digits.")

# %% [markdown]
# ## LVQ: prototypes with labels
#
# The map puts its prototypes where the data is, and does not care where one class ends. *Learning vector quantisation*
# does use targets. Each prototype belongs to a class, fixed in a second layer. The winner moves **towards** a sample of
# its own class, and **away** from any other:
#
# $$w_i \leftarrow w_i \pm \alpha \, (p - w_i)$$
#
# Ours has only 30 prototypes. They would all start at the same grey image, far from any digit, so we start each on a
# sample of its own class.

# %%
t = nn.ind2vec(labels, 10)
lvq = nn.configure(nn.lvqnet(30, 0.05), x, t)
owners = nn.vec2ind(lvq.LW[1, 0])  # the class of each prototype
given(13, owners=owners)
print(owners)

# %% [markdown]
# ### Task 13.4
#
# Make `prototypes`, a matrix for `lvq.IW[0, 0]`. Each of its 30 rows is an image from `x` of the digit that `owners`
# names, and no image is used twice. `x[:, labels == 7]` holds all the sevens.

# %% tags=["answer"]
prototypes = YOUR_ANSWER

# %%
check("13.4", prototypes=prototypes)

# %% tags=["solution"]
if needs_solution("13.4"):
    # Prototype k takes the image number k of its own digit, so none is taken twice.
    prototypes = np.array([x[:, labels == digit][:, k] for k, digit in enumerate(owners)])

# %%
lvq.IW[0, 0] = prototypes
accuracy_before = np.mean(nn.vec2ind(lvq(digits.x_test)) == digits.labels_test)

lvq.trainParam.epochs, lvq.trainParam.showWindow = 3, False
lvq, tr = nn.train(lvq, x, t)
lvq_accuracy = np.mean(nn.vec2ind(lvq(digits.x_test)) == digits.labels_test)
print(f"Test accuracy: {accuracy_before:.1%} at the start, and {lvq_accuracy:.1%} after training.")
nn.plotimages(lvq.IW[0, 0].T.clip(0, 1), owners, columns=10)

# %% [markdown]
# With half as many prototypes, it reads better than the map. A `patternnet` is better still, but this network can show
# its reason for every answer: "it looks most like this one".
#
# ## A Hopfield memory
#
# A *Hopfield network* has no input. Its one layer receives its own output, and has a neuron for each pixel. You set its
# *state* $a$ to a picture, and repeat this step until the state no longer changes:
#
# $$a(t) = \mathrm{satlins}(W a(t-1) + b)$$
#
# `satlins` limits each value to the range from -1 to 1. The weights are computed from the patterns $p_1, \dots, p_Q$
# that you want to store, with no training. The patterns must consist of -1 and 1. Hopfield used *Hebb's rule*, with
# $b = 0$ and the diagonal of $W$ set to 0:
#
# $$W = \sum_{q=1}^{Q} p_q \, p_q^T$$
#
# The weight between two pixels is positive if they are equal in most patterns, and negative if they differ. So each
# pixel moves the others towards a stored pattern.
#
# Hebb's rule fails for patterns that are very similar, as digits with the same background are. `newhop` therefore uses
# a *projection rule*, by Li, Michel and Porod:
#
# $$W = 1.16 \, M + 0.22 \, (I - M)$$
#
# $I$ is the identity matrix, and $M$ projects onto the differences between the patterns. So each step enlarges the part
# of the state that distinguishes the patterns, and shrinks the rest. The bias supplies what the patterns have in
# common.

# %%
originals = np.column_stack([x[:, labels == digit][:, 0] for digit in range(5)])
given(13, originals=originals)

# %% [markdown]
# ### Task 13.5
#
# Make `patterns` from the five columns of `originals`: 1 where a pixel is above 0.5, and -1 elsewhere.

# %% tags=["answer"]
patterns = YOUR_ANSWER

# %%
check("13.5", patterns=patterns)

# %% tags=["solution"]
if needs_solution("13.5"):
    patterns = np.where(originals > 0.5, 1, -1)

# %% [markdown]
# We flip a quarter of the pixels at random, and start the network from there.

# %%
memory = nn.newhop(patterns)
damaged = patterns * np.where(nn.rand(784, 5) < 0.25, -1, 1)
states = nn.sim(memory, [5, 40], [], damaged)  # five starts, 40 steps. MATLAB: sim(net, {5 40}, {}, {damaged})

wrong_pixels = np.sum(np.sign(states[-1]) != patterns)
print(np.sum(damaged != patterns), "pixels were wrong at the start, and", wrong_pixels, "are at the end.")
titles = np.repeat(["start", "1 step", "40 steps"], 5)
nn.plotimages((np.hstack([damaged, states[0], states[-1]]) + 1) / 2, titles, columns=5)

# %% [markdown]
# This is an *associative memory*: any large enough part of a picture brings back the rest. But it only recalls, and
# does not generalise. Another person's 3 comes back as the stored 3 at best.
#
# ## Going further
#
# - Give the competitive layer six neurons for the four clouds. Does it tell you that there are only four?
# - `nn.plotsomnd(som)` is dark where neighbours differ. Do its dark lines follow the borders between digits?
# - Flip 45% of the pixels, or store 50 digits. Look for *spurious* states: stable states that you never stored.

# %% [markdown]
# ## Your tasks

# %%
summary(13)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
