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
# # 1. A custom network, step by step
#
# You will teach a network to read handwritten digits, and you will build it yourself: you say which layers exist, how
# they are connected, what each computes and where the weights start. Ready-made networks hide these choices. Here you
# see the whole process once. Lessons 2 and 3 then explain how the learning works.
#
# The eight parts follow a MATLAB course exercise by J. E. Nielsen. Where the MATLAB line differs, a comment gives it.
# The difference to remember is that **Python counts from 0**: MATLAB's `net.layers{1}` is `net.layers[0]`.
#
# Starting weights are random. The seed makes a run repeatable; change it later to see how much of the result is chance.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("1.1")` with the task's number. Later cells use your answers, so take the tasks in order. The function `given`
# only hands the checks a copy of the data. The [glossary](glossary.md) explains the terms.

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
# ## Part 1. Load the digits
#
# MNIST is a collection of handwritten digits, each a grey image of 28 x 28 pixels with a label that says which digit it
# is. One set of files is for learning. The other, named `t10k`, is not used until Part 7: only digits that a network
# has never seen can tell us whether it has learnt to read.
#
# A course would hand you the four files. This cell writes them instead, from full MNIST if it is available, and
# otherwise from the 5,000 digits that come with nnbox.

# %%
digits = nn.loadDigits()

folder = Path("nnbox-output", f"idx-{len(digits.labels)}")
folder.mkdir(parents=True, exist_ok=True)
for name, pixels, answers in [("train", digits.x, digits.labels), ("t10k", digits.x_test, digits.labels_test)]:
    image_file, label_file = folder / f"{name}-images.idx3-ubyte", folder / f"{name}-labels.idx1-ubyte"
    if not (image_file.exists() and label_file.exists()):
        nn.saveMNISTdata(nn.columns2images(pixels), answers, image_file, label_file)

# %% [markdown]
# Now read the training files, and look at the data before you do anything else with it.

# %%
images, labels = nn.loadMNISTdata(folder / "train-images.idx3-ubyte", folder / "train-labels.idx1-ubyte")
given(1, first_images=images[:, :, :100], labels=labels)  # the checks keep their own copy
print("images:", images.shape, " labels:", labels.shape)
print("pixels run from", images.min(), "to", images.max())

nn.plotimages(images, labels, count=3)  # MATLAB: imagesc(images(:,:,1)), colormap gray, title(num2str(labels(1)))

# %% [markdown]
# The files hold grey levels from 0 to 255, and the reader has divided them by 255. Networks learn badly from large
# inputs. Lesson 7 shows why.
#
# ### Task 1.1
#
# Pick the third image out of `images`, as a 28 x 28 array. Write your expression in place of `YOUR_ANSWER`, run that
# cell, and then run the check below it.

# %% tags=["answer"]
third = YOUR_ANSWER

# %%
check("1.1", third=third)

# %% tags=["solution"]
if needs_solution("1.1"):
    # The first image has the index 0, so the third has 2.
    third = images[:, :, 2]  # MATLAB: images(:, :, 3)

# %% [markdown]
# ## Part 2. Turn images into columns, and labels into targets
#
# A network takes **one sample per column**, so each image must become a column of 784 numbers.
#
# The labels need a change too. If a single output had to give the number itself, a digit that might be a 3 or a 5
# would come out as a 4. So each digit gets an output of its own, and the target is 1 for the right one and 0 for the
# other nine. This is called a *one-hot* target.
#
# Two tools of numpy do the work. `reshape` puts the numbers of an array into a new shape. It reads along the rows,
# unless `order="F"` makes it read down the columns, as MATLAB does. Either order trains equally well, but a network can
# only read the one that it was trained on.
#
# And two lists in one index pick single elements: the first holds their rows, and the second their columns.

# %%
tiny = np.array([[1, 2, 3], [4, 5, 6]])
print("along the rows:  ", tiny.reshape(6))
print("down the columns:", tiny.reshape(6, order="F"))

tiny[[1, 0, 1], np.arange(3)] = 0  # row 1 of column 0, row 0 of column 1, and row 1 of column 2
print(tiny)

# %% [markdown]
# ### Task 1.2
#
# Make `x`, 784 x N, by stacking the 28 columns of each image on top of each other. Make `t`, 10 x N, whose first row
# stands for the digit 0. N is `len(labels)`, and `np.zeros((2, 3))` makes a 2 x 3 matrix of zeros. To see your target
# for the first image, type `print(labels[0], t[:, 0])`.

# %% tags=["answer"]
x = YOUR_ANSWER
t = YOUR_ANSWER

# %%
check("1.2", x=x, t=t)

# %% tags=["solution"]
if needs_solution("1.2"):
    N = len(labels)
    x = images.reshape(784, N, order="F")  # MATLAB: reshape(images, 784, N)
    t = np.zeros((10, N))
    t[labels, np.arange(N)] = 1  # MATLAB: t(labels(k) + 1, k) = 1 for each k

# %% [markdown]
# From now on, nnbox's `images2columns` and `ind2vec` will do this for you.
#
# ## Part 3. Wire the layers
#
# `nn.network` takes the number of inputs, the number of layers, and four tables of 0 and 1 that say what is connected.
# An *input* here is a whole vector, so our 784 pixels are one input.
#
# | table | a 1 means |
# |---|---|
# | `biasConnect[i]` | layer `i` has a bias |
# | `inputConnect[i, j]` | layer `i` receives input `j` |
# | `layerConnect[i, j]` | layer `i` receives the output of layer `j` |
# | `outputConnect[i]` | layer `i` is an output of the network |
#
# **The row receives, and the column sends.** Here is a chain of four layers.

# %%
# MATLAB: network(1, 4, [1;1;1;1], [1;0;0;0], [0 0 0 0; 1 0 0 0; 0 1 0 0; 0 0 1 0], [0 0 0 1])
chain = nn.network(
    numInputs=1,
    numLayers=4,
    biasConnect=[1, 1, 1, 1],
    inputConnect=[[1], [0], [0], [0]],
    layerConnect=[
        [0, 0, 0, 0],  # layer 0 receives from no layer
        [1, 0, 0, 0],  # layer 1 receives from layer 0
        [0, 1, 0, 0],  # layer 2 receives from layer 1
        [0, 0, 1, 0],  # layer 3 receives from layer 2
    ],
    outputConnect=[0, 0, 0, 1],
)
chain.layers[0].name = "Hidden Layer 1"  # MATLAB: chain.layers{1}.name = 'Hidden Layer 1'
chain.layers[1].name = "Hidden Layer 2"
chain.layers[2].name = "Hidden Layer 3"
chain.layers[3].name = "Output Layer"
nn.view(chain)

# %% [markdown]
# A *layer* is a group of *neurons*. It multiplies its input $p$ by its *weight matrix* $W$, and adds its *bias* $b$.
# The result is the *net input* $n$. The *transfer function* $f$ turns that into the layer's output $a$:
#
# $$n = W p + b, \qquad a = f(n)$$
#
# $W$ has one row for each neuron. So far every size is 0, and every transfer function is `purelin`, $f(n) = n$.
#
# ### Task 1.3
#
# Build `net` as a chain of two hidden layers and an output layer, all with biases, and give each layer a name.

# %% tags=["answer"]
net = YOUR_ANSWER

# %%
check("1.3", net=net)

# %% tags=["solution"]
if needs_solution("1.3"):
    net = nn.network(1, 3, [1, 1, 1], [[1], [0], [0]], [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [0, 0, 1])
    net.layers[0].name = "Hidden Layer 1"
    net.layers[1].name = "Hidden Layer 2"
    net.layers[2].name = "Output Layer"

# %%
nn.view(net)

# %% [markdown]
# ## Part 4. Choose sizes and functions
#
# Printing a network lists its properties. Look under *functions*: most are still `(none)`. You can print any part in
# the same way, as in `print(net.layers[0])`.

# %%
print(net)

# %% [markdown]
# Linear layers in a row are no better than one, because a product of matrices is just another matrix. The power of a
# network comes from transfer functions that are not linear. You can choose from these:

# %%
print(nn.listFunctions("transfer"))  # MATLAB: help nntransfer

# %% [markdown]
# We use the *logistic* function, `logsig`. It is smooth, and it runs from 0 to 1, as our targets do:
#
# $$\mathrm{logsig}(n) = \frac{1}{1 + e^{-n}}$$
#
# Training makes one number small, which is called the *performance* or the *loss*. Ours is the *mean squared error*,
# `mse`. It compares each of the $K$ outputs $y$ with its target $t$, for each of the $N$ samples:
#
# $$F = \frac{1}{K N} \sum_{k=1}^{K} \sum_{j=1}^{N} (t_{kj} - y_{kj})^2$$
#
# ### Task 1.4
#
# Give `net` the properties in this table. You set a property by assigning to it, as in `net.layers[0].size = 5` or
# `net.performFcn = "sse"`.
#
# | property | value | why |
# |---|---|---|
# | `size` of each hidden layer | `20` | It is enough to read most digits, and quick to train. |
# | `transferFcn` of all three layers | `"logsig"` | See above. |
# | `performFcn` | `"mse"` | See above. |
# | `trainFcn` | `"trainrp"` | Rprop (lesson 6) still learns where `logsig` is nearly flat. |
# | `divideFcn` | `"dividerand"` | 70% of the samples train, 15% *validate* (decide when to stop), and 15% test. |
#
# The input and the output still have size 0, because the network has not seen the data. So end with
# `net = nn.configure(net, x, t)`, which reads these sizes from the data.

# %% tags=["answer"]
# Your answer: set the properties here, and then configure the network.

# %%
check("1.4", net=net)

# %% tags=["solution"]
if needs_solution("1.4"):
    net.layers[0].size = 20  # MATLAB: net.layers{1}.size = 20
    net.layers[1].size = 20
    for layer in net.layers:
        layer.transferFcn = "logsig"
    net.performFcn = "mse"
    net.trainFcn = "trainrp"
    net.divideFcn = "dividerand"
    net = nn.configure(net, x, t)

# %% [markdown]
# The diagram now shows 784 inputs and 10 outputs. `plotFcns` lists the plots that training will offer.

# %%
net.plotFcns = ["plotperform", "plottrainstate", "ploterrhist", "plotconfusion", "plotroc"]
nn.view(net)

# %% [markdown]
# ## Part 5. Give the weights a start
#
# The weights are kept in three tables of matrices, arranged like the connection tables. `IW[i, j]` holds the weights
# into layer `i` from input `j`, `LW[i, j]` those into layer `i` from layer `j`, and `b[i]` the biases of layer `i`. So
# `net.LW[2, 1]` is the 10 x 20 matrix into the output layer. Where there is no connection, the entry is empty.

# %%
print(net.IW, net.LW, net.b, sep="\n")
print("Weights and biases:", net.numWeightElements, " Not zero:", np.count_nonzero(nn.getwb(net)))

# %% [markdown]
# They are all zero, and that start cannot work. The neurons of a layer would all compute the same thing, get the same
# correction, and stay copies of each other for ever. Twenty neurons would do the work of one. Random values make them
# different from the first step.
#
# ### Task 1.5
#
# Fill every entry of `net.IW`, `net.LW` and `net.b` that is not empty with random values between -1 and 1.
# `nn.rand(shape)` gives values between 0 and 1, and a matrix knows its own shape, as in `net.LW[2, 1].shape`.

# %% tags=["answer"]
# Your answer: assign to the entries here, as in net.LW[2, 1] = ...

# %%
check("1.5", net=net)

# %% tags=["solution"]
if needs_solution("1.5"):
    net.IW[0, 0] = -1 + 2 * nn.rand(net.IW[0, 0].shape)  # MATLAB: net.IW{1,1} = -1 + 2*rand(size(net.IW{1,1}))
    net.LW[1, 0] = -1 + 2 * nn.rand(net.LW[1, 0].shape)
    net.LW[2, 1] = -1 + 2 * nn.rand(net.LW[2, 1].shape)
    for i in range(3):
        net.b[i] = -1 + 2 * nn.rand(net.b[i].shape)

# %% [markdown]
# Next time, `net = nn.init(net)` does this for you.
#
# MATLAB handouts often reach these matrices with a single index, which counts down the columns of the table. That
# works here too, from 0: MATLAB's `LW{6}` is `LW[5]`, the same matrix as `LW[2, 1]`.
#
# ## Part 6. Train
#
# In each *epoch*, `train` runs all the training samples through the network, computes how each weight affects the
# error, and changes every weight a little to lower it. It stops after 200 epochs, or sooner if the error on the
# validation samples has not improved for six epochs.
#
# `train` returns two things: the trained network, and a record `tr` of what happened. While it runs, you see the
# training window, MATLAB's `nntraintool`. From a script on a desktop, its buttons open the five plots, which follow the
# run. A notebook shows the first plot, and a terminal with no display shows a progress bar.

# %%
net.trainParam.epochs = 200
net, tr = nn.train(net, x, t)  # MATLAB: [net, tr] = train(net, x, t)

# %% [markdown]
# **Performance** is the first plot. All three curves fall at first. Where the training curve goes on down without the
# others, the network is memorising its own samples. That is *overfitting*, so `train` keeps the epoch with the best
# validation error.
#
# `nntraintool` draws the other four for the last run. The **training state** shows the size of the *gradient*, which
# says how strongly the error depends on the weights, and the count of epochs in a row without a better validation
# error.

# %%
nn.nntraintool("plottrainstate")

# %% [markdown]
# The **error histogram** counts target minus output. Nearly all errors are close to 0. The rare ones near 1 and -1,
# whose bars may be too low to see, are outputs that were completely wrong.

# %%
nn.nntraintool("ploterrhist")

# %% [markdown]
# The **confusion matrix** has a column for each true digit and a row for each answer, so the diagonal is right and all
# else is wrong. There is one for each of `dividerand`'s three sets, and one for all. Which two digits does your network
# confuse most?

# %%
nn.nntraintool("plotconfusion")

# %% [markdown]
# A **ROC curve** treats one output as a detector for its digit. As its threshold is lowered, it finds more of them
# (up) and raises more false alarms (right). A perfect detector reaches the top left corner.

# %%
nn.nntraintool("plotroc")

# %% [markdown]
# ## Part 7. Test on digits that it has never seen
#
# Load the `t10k` files, and prepare them exactly as before. To use a network, call it like a function. The largest of
# its ten outputs is its answer.

# %%
test_images, test_labels = nn.loadMNISTdata(folder / "t10k-images.idx3-ubyte", folder / "t10k-labels.idx1-ubyte")
x_test = nn.images2columns(test_images, order="F")
given(1, x_test=x_test, test_labels=test_labels)

# %%
first = net(x_test[:, 0])  # MATLAB: net(x_test(:, 1))
print(f"The label is {test_labels[0]}. The network says {first.argmax()}, with an output of {first.max():.4f}.")
nn.plotsample(test_images[:, :, 0], first, test_labels[0])

# %% [markdown]
# ### Task 1.6
#
# Make `answers`, the digit that the network reads in each test image, and `accuracy`, the share of them that is right,
# from 0 to 1. You need no loop: `net` takes all the columns at once, and `nn.vec2ind` finds the largest row of each.

# %% tags=["answer"]
answers = YOUR_ANSWER
accuracy = YOUR_ANSWER

# %%
check("1.6", answers=answers, accuracy=accuracy)

# %% tags=["solution"]
if needs_solution("1.6"):
    answers = nn.vec2ind(net(x_test))  # MATLAB: vec2ind(net(x_test)) - 1
    accuracy = np.mean(answers == test_labels)

# %%
print(f"Test accuracy: {accuracy:.2%}")
nn.plotmisread(test_images, test_labels, answers, count=6)

# %% [markdown]
# Full MNIST gives about 92%, and the bundled digits about 80%. Would you have read these six correctly yourself?
#
# ## Part 8. Compare with the app
#
# Most people do not wire a classifier by hand. They open the pattern-recognition app, `nprtool`, which builds a
# standard one. Is yours as good?
#
# Set `OPEN_THE_APP` to `True` and run the cell. It needs the `app` extra (`pip install ".[app]"` in your clone of
# nnbox), and opens a page in your browser with your digits and your network already in it.

# %% tags=["ungraded"]
OPEN_THE_APP = False

if OPEN_THE_APP:
    app = nn.nprtool(x, t, net, tr=tr, x_test=x_test, t_test=nn.ind2vec(test_labels, 10), order="F")
    app.wait()  # until you press Finish on the page

# %% [markdown]
# In the app:
#
# 1. Under **Network**, choose 20 hidden neurons. Under **Train**, start the training.
# 2. Under **Compare**, set its network beside yours: structure, training function, time and accuracy.
# 3. Train once or twice more. Is the difference between the two networks larger than that between two runs?
# 4. Under **Draw**, write a digit with the mouse, and see what is read.
#
# ### Task 1.7
#
# The app builds `nn.patternnet(20)`, so the comparison can also be scripted. Train such a network on `x` and `t` for
# up to 200 epochs. Keep it as `standard`, and its record as `standard_tr`.

# %% tags=["answer"]
standard = YOUR_ANSWER
standard_tr = YOUR_ANSWER

# %%
check("1.7", standard=standard, standard_tr=standard_tr)

# %% tags=["solution"]
if needs_solution("1.7"):
    standard = nn.patternnet(20)
    standard.trainParam.epochs = 200
    standard.trainParam.showWindow = False
    standard, standard_tr = nn.train(standard, x, t)

# %%
standard_accuracy = np.mean(nn.vec2ind(standard(x_test)) == test_labels)

rivals = {"yours": (net, tr, accuracy), "patternnet": (standard, standard_tr, standard_accuracy)}
print(f"{'':12}{'layers':34}{'trainer':10}{'performance':14}{'epochs':>6}{'seconds':>9}{'accuracy':>10}")
for name, (network, record, score) in rivals.items():
    layers = ", ".join(f"{layer.size} {layer.transferFcn}" for layer in network.layers)
    print(f"{name:12}{layers:34}{network.trainFcn:10}{network.performFcn:14}", end="")
    print(f"{record.num_epochs:6}{record.time[-1]:9.1f}{score:10.2%}")
nn.view(standard)

# %% [markdown]
# The standard network has one hidden layer fewer, and it scales its inputs by itself. It also makes two choices that
# suit classes. Its output layer is a *softmax*, and its performance is the *cross-entropy*:
#
# $$y_k = \frac{e^{n_k}}{e^{n_1} + \dots + e^{n_K}}$$
#
# $$F = -\frac{1}{K N} \sum_{k=1}^{K} \sum_{j=1}^{N} t_{kj} \ln y_{kj}$$
#
# Softmax makes the ten outputs positive, with a sum of 1, so you can read them as probabilities. With one-hot targets,
# the cross-entropy counts only the output of the correct digit. It grows without limit as that output goes to 0, while
# a squared error is never above 1.
#
# ## Going further
#
# - Give your own network a `softmax` output layer and `crossentropy`. What does that gain?
# - Train on `255 * x`, and test on `255 * x_test`. How much did the scaling in Part 1 matter?
# - Keep your network with `nn.save(net, "digits.nnbox")`, and get it back with `nn.load`.

# %% [markdown]
# ## Your tasks

# %%
summary(1)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
