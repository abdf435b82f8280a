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
# # 8. Image folders, grid features and Rprop
#
# Your own data will rarely come as a tidy matrix. More often it is a folder of pictures for each class. Here you go
# from such folders to a trained network. On the way, you shrink each picture from 784 pixels to 35 *features*, so that
# a very small network can do the job.
#
# The recipe is from a MATLAB blog exercise, and uses the older `newff` that many handouts still do.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("8.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, summary

nn.rng(SEED)

# %% [markdown]
# ## First, one neuron
#
# As in lesson 2, a `hardlim` neuron answers 1 where its net input is 0 or more, and 0 elsewhere. Its *decision
# boundary* is
#
# $$W p + b = 0$$
#
# That is a line for two inputs, a plane for three, and a *hyperplane* for more.
#
# This neuron has the weights 1 and 2, and the bias -2. The columns of `points` are (0, 0), (1, 0), (0, 2) and (2, 1).

# %%
W, b = np.array([[1, 2]]), -2
points = np.array([[0, 1, 0, 2], [0, 0, 2, 1]])
given(8, W=W, b=b, points=points)  # the checks keep their own copy

# %% [markdown]
# ### Task 8.1
#
# List the neuron's four `answers`. Then list its two `crossings`: the $p_1$ at which its boundary crosses the first
# axis, and the $p_2$ at which it crosses the second. Use paper, or numpy, where the matrix product is written `@`.

# %% tags=["answer"]
answers = YOUR_ANSWER
crossings = YOUR_ANSWER

# %%
check("8.1", answers=answers, crossings=crossings)

# %% tags=["solution"]
if needs_solution("8.1"):
    answers = nn.hardlim(W @ points + b)  # MATLAB: hardlim(W * points + b)
    crossings = [2, 1]  # the boundary is p1 + 2 p2 - 2 = 0

# %%
nn.plotpv(points, answers)
nn.plotpc(W, b)

# %% [markdown]
# One neuron makes one straight boundary. To separate ten kinds of digit we need many boundaries, and a second layer
# that combines them.
#
# ## The folders
#
# The exercise has ten folders, named 0 to 9, with 500 images in each. This cell makes them, and adds a file that is no
# image, as real folders often have.

# %%
digits = nn.loadDigits()

folder = Path("nnbox-output", f"images-from-{len(digits.labels)}")
pixels, known = np.hstack([digits.x, digits.x_test]), np.hstack([digits.labels, digits.labels_test])
for digit in range(10):
    (folder / str(digit)).mkdir(parents=True, exist_ok=True)
    (folder / str(digit) / "Desktop_1.ini").touch()
    for k in np.flatnonzero(known == digit)[:500]:
        if not (file := folder / str(digit) / f"{k}.png").exists():
            Image.fromarray((255 * pixels[:, k]).round().astype("uint8").reshape(28, 28)).save(file)

# %% [markdown]
# `readImages` takes each subfolder as a class, and ignores whatever is not an image.

# %%
images, labels, classes, files = nn.readImages(folder)  # MATLAB: a loop over dir(...) and imread
print("images:", images.shape, " classes:", classes)
nn.plotimages(images[:, :, ::250], labels[::250], columns=10)

# %% [markdown]
# ## From pixels to features
#
# Whether one pixel is white says little, since a stroke may pass just beside it. How much ink lies in a *region* says
# more. The exercise measures that in three steps.
#
# 1. Make the image black and white. Otsu's method finds the grey level that best separates ink from background.
# 2. Resize it to 70 rows by 50 columns, and cut it into boxes of 10 x 10: seven rows of five.
# 3. For each box, take 1 minus its share of white pixels.

# %%
image = images[:, :, 1500]
threshold = nn.graythresh(image)
binary = nn.imbinarize(image, threshold)  # older MATLAB: im2bw(image, threshold)
resized = nn.imresize(binary, (70, 50))
given(8, image=image)
print(f"Otsu's threshold for this image is {threshold:.2f}.")

# %% [markdown]
# ### Task 8.2
#
# Do step 3 on `resized`. Make `boxes`, a 7 x 5 array with the feature of each box.

# %% tags=["answer"]
boxes = YOUR_ANSWER

# %%
check("8.2", boxes=boxes)

# %% tags=["solution"]
if needs_solution("8.2"):
    # Two loops would do. Shorter: split each axis into "which box" and "where in the box", and average over the second.
    boxes = 1 - resized.reshape(7, 10, 5, 10).mean(axis=(1, 3))

# %%
figure, axes = plt.subplots(1, 4, figsize=(8, 2.8), layout="constrained")
steps = {"Grey": image, "Black and white": binary, "70 x 50": resized, "35 features": boxes}
for ax, (title, picture) in zip(axes, steps.items(), strict=True):
    ax.imshow(picture, cmap="gray", vmin=0, vmax=1)
    ax.set(title=title, xticks=[], yticks=[])

# %% [markdown]
# The features are a coarse negative of the digit: 1 where a box is empty, and less where it holds ink.
# `nn.gridFeatures` does all three steps, for any number of images.
#
# ## Set some images aside
#
# The images are sorted by class, so the last 500 are all nines. We must shuffle before we take 500 to test on.

# %%
features, targets = nn.gridFeatures(images), nn.ind2vec(labels, 10)

order = nn.randperm(len(labels))
training, test = order[:-500], order[-500:]  # MATLAB: order(1:4500) and order(4501:5000)
P, T = features[:, training], targets[:, training]
given(8, features=features, labels=labels, test=test)
print("P:", P.shape, " T:", T.shape)

# %% [markdown]
# ## The network, and a trap
#
# `newff(P, T, 25)` makes a network with 25 `tansig` neurons and a linear output layer, sized and scaled for the data.

# %%
net = nn.newff(P, T, 25)
nn.view(net)

# %% [markdown]
# ### Task 8.3
#
# The exercise goes on with these four lines. For how many epochs may the network then train? You may try things out on
# a copy, `trial = net.copy()`.
#
# ```matlab
# net.trainParam.epochs = 1;
# net.trainParam.lr = 0.1;
# net.trainParam.goal = 0.001;
# net.trainFcn = 'trainrp';
# ```

# %% tags=["answer"]
epochs_allowed = YOUR_ANSWER

# %%
check("8.3", epochs_allowed=epochs_allowed)

# %% tags=["solution"]
if needs_solution("8.3"):
    # The last line puts every parameter back to the default of trainrp.
    epochs_allowed = 1000

# %% [markdown]
# Now run the four lines, and expect two warnings. One points out that `newff`'s first trainer, `trainlm`, has no
# learning rate. The other is the trap.

# %%
net.trainParam.epochs = 1
net.trainParam.lr = 0.1
net.trainParam.goal = 0.001
net.trainFcn = "trainrp"
print("epochs:", net.trainParam.epochs, " goal:", net.trainParam.goal)

# %% [markdown]
# Each training function has its own parameters, so choosing one **resets them all**. MATLAB does that silently. nnbox
# does the same, so that old scripts give the same results, but it warns you. Here the mistake helps, because one epoch
# would teach the network almost nothing. In your own code, set `trainFcn` first.
#
# ## Train with Rprop
#
# Rprop needs no learning rate, because each weight $w_i$ has its own step size $\delta_i$:
#
# $$\Delta w_i = -\delta_i \, \mathrm{sign} \frac{\partial F}{\partial w_i}$$
#
# While the derivative keeps its sign, the step size grows by a factor of 1.2. When the sign changes, the weight has
# passed a minimum, and the step size is halved.
#
# A `newff` network divides what it is given once more, and uses a part to decide when to stop. The plot's "Test" curve
# belongs to that division, and not to our 500 images.

# %%
net.trainParam.showWindow = False
net, tr = nn.train(net, P, T)
given(8, net=net)
print(f"{tr.stop} Kept epoch {tr.best_epoch} of {tr.num_epochs}.")
nn.plotperform(tr)

# %% [markdown]
# ### Task 8.4
#
# Run the 500 test images through the network with `nn.sim(net, inputs)`, and keep the outputs as `y`. Let the largest
# output win, and work out the `accuracy`, from 0 to 1.

# %% tags=["answer"]
y = YOUR_ANSWER
accuracy = YOUR_ANSWER

# %%
check("8.4", y=y, accuracy=accuracy)

# %% tags=["solution"]
if needs_solution("8.4"):
    y = nn.sim(net, features[:, test])
    accuracy = np.mean(nn.vec2ind(y) == labels[test])  # MATLAB: [~, winner] = max(y)

# %%
print(f"Test accuracy: {accuracy:.1%}, with {net.numWeightElements:,} weights and biases")
nn.plotconfusion(targets[:, test], y, "Test", classes=classes)

# %% [markdown]
# Lesson 1's network had 16,330 weights and biases, so good features make a network much smaller. They also lose
# information: look for the pairs of digits that are confused most, and think what they look like in 35 boxes.
#
# ## Going further
#
# - Use a finer grid: `nn.gridFeatures(images, box=5)` gives 140 features.
# - Replace `newff` by `nn.patternnet(25)`, which is made for classes.
# - Point `readImages` at folders of your own. With `size=(28, 28)` the pictures may have any size.

# %% [markdown]
# ## Your tasks

# %%
summary(8)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
