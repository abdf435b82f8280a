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
# # 10. Your own data, from a table to a report
#
# Sooner or later the data is your own: a table of measurements in mixed units, with few rows, and a reader who wants to
# know what the network does with them. You will watch a first attempt fail, find out why, repair it, and test whether
# the result is useful. At the end, `nn.fit` does these steps in one call.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("10.1")` with the task's number. Later cells use your answers, so take the tasks in order.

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
# ## The table
#
# Body fat is measured by weighing a person under water, which is difficult. Is a tape measure enough? Penrose, Nelson
# and Fisher measured 252 men both ways. This cell writes their figures as a CSV file, with a running number in front,
# as a clinic might keep them. Later, put a file of your own in its place.

# %%
path = Path("nnbox-output", "bodyfat.csv")
if not path.exists():
    path.parent.mkdir(exist_ok=True)
    girths = ["neck", "chest", "abdomen", "hip", "thigh", "knee", "ankle", "biceps", "forearm", "wrist"]
    sheet = pd.DataFrame(np.vstack(nn.bodyfat_dataset()).T, columns=["age", "weight", "height", *girths, "fat"])
    sheet.to_csv(path, index_label="patient")

print(nn.readTable(path, preview=True).iloc[:4].to_string())

# %% [markdown]
# The numbers at the far left are the file's line numbers, not a column.
#
# A table has a sample in each row, and a network wants one in each column. `nn.readTable` transposes it. Its argument
# `targets` names the column to predict, and `ignore` lists columns that are no inputs.
#
# ### Task 10.1
#
# Read the file into `table`, to predict `fat`. One column says nothing about a man's body, and must not be an input.

# %% tags=["answer"]
table = YOUR_ANSWER

# %%
check("10.1", table=table)

# %% tags=["solution"]
if needs_solution("10.1"):
    # A network would also learn from the running number, which tells nothing about the next patient.
    table = nn.readTable(path, targets="fat", ignore=["patient"])

# %% [markdown]
# Before anything else, set some men aside for the final test. Then look at the ranges: ages in years, weights in
# pounds, heights in inches, and the rest in centimetres.

# %%
names = table.inputNames
order = nn.randperm(table.x.shape[1])
x, t = table.x[:, order[:-60]], table.t[:, order[:-60]]
x_test, t_test = table.x[:, order[-60:]], table.t[:, order[-60:]]
given(10, names=names, x=x, t=t, x_test=x_test, t_test=t_test)  # the checks keep their own copy

print(pd.DataFrame(nn.minmax(table.x), names, ["least", "most"]).T.to_string())

# %% [markdown]
# One man is 29.5 inches tall. Real tables have such mistakes, and a look at the ranges finds them. We leave him in for
# now.
#
# ## A first attempt
#
# Three `tansig` neurons feed a linear output. `fitted` trains with Levenberg-Marquardt, and keeps every fifth of its
# samples to decide when to stop. Those are the *validation* set. It returns the network and a record `tr`, in which
# `best_vperf` is the lowest error on them. We judge by the *root mean squared error*, which has the target's unit, here
# percent of body fat:
#
# $$\mathrm{RMSE} = \sqrt{\frac{1}{N} \sum_{j=1}^{N} (t_j - y_j)^2}$$
#
# We pass `adjust=False`, to see what plain training does, as in MATLAB. Otherwise a safeguard of nnbox would notice the
# fault that this lesson is about, and avoid it.


# %%
def chain():
    net = nn.network(1, 2, [1, 1], [[1], [0]], [[0, 0], [1, 0]], [0, 1])
    net.layers[0].size, net.layers[0].transferFcn = 3, "tansig"
    net.layers[0].name, net.layers[1].name = "Hidden", "Output"
    return net


def fitted(net):
    net = nn.init(nn.configure(net, x, t))
    net.trainFcn, net.divideFcn = "trainlm", "divideint"
    net.divideParam.trainRatio, net.divideParam.valRatio, net.divideParam.testRatio = 0.8, 0.2, 0
    net.trainParam.showWindow = False
    return nn.train(net, x, t, adjust=False)


def rms(targets, outputs):
    return np.sqrt(np.mean((targets - outputs) ** 2))


# %% [markdown]
# To judge an error, you need a *baseline*: the error of a very simple method.
#
# ### Task 10.2
#
# Compute `mean_error`: the `rms` error on the test men, if you always answer the mean body fat of the training men.

# %% tags=["answer"]
mean_error = YOUR_ANSWER

# %%
check("10.2", mean_error=mean_error)

# %% tags=["solution"]
if needs_solution("10.2"):
    mean_error = rms(t_test, t.mean())

# %% [markdown]
# Now the network. Expect a warning.

# %%
raw, raw_tr = fitted(chain())
raw_error = rms(t_test, raw(x_test))
print(f"The RMSE of the network is {raw_error:.1f}, and that of the mean {mean_error:.1f}.")

# %% [markdown]
# It has learnt almost nothing. More neurons or more epochs will not help. `diagnose` measures what happens inside the
# network. Repair its first finding first, because that often causes the others.

# %%
print(nn.diagnose(raw, x, t, raw_tr))

# %% [markdown]
# ## Scaling
#
# `tansig` bends only between about -2 and 2. Starting weights near 1, times a body weight of 180, give net inputs in
# the hundreds. Every neuron then gives 1 or -1 for every man, and has a derivative of 0, so it cannot learn. It is
# *saturated*.
#
# The solution is to *standardise* each input. Subtract its mean $\mu$, and divide by its standard deviation $\sigma$:
#
# $$z = \frac{x - \mu}{\sigma}$$
#
# Both must come from the training samples, and be used unchanged on every later one. A single new patient has no mean
# or spread of his own.
#
# ### Task 10.3
#
# Make `z_test`: the test inputs, standardised in that way. `x.mean(axis=1, keepdims=True)` is a column with the mean
# of each row, and `x.std` works alike.

# %% tags=["answer"]
z_test = YOUR_ANSWER

# %%
check("10.3", z_test=z_test)

# %% tags=["solution"]
if needs_solution("10.3"):
    z_test = (x_test - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)

# %% [markdown]
# Scaling by hand is easy to forget on the day that the network is used. So let the network carry it. Each input and
# output has a list of `processFcns`. `"mapstd"` standardises, and `"mapminmax"` maps each row onto -1 to 1.
# `configure` measures the data for them, and from then on you give and get the table's own units. Ready-made networks
# such as `fitnet` come with this, but a custom network does not.

# %%
scaled = chain()
scaled.inputs[0].processFcns = ["mapstd"]  # MATLAB: net.inputs{1}.processFcns = {'mapstd'}
scaled.outputs[1].processFcns = ["mapstd"]  # an output has the number of its layer
scaled, scaled_tr = fitted(scaled)

scaled_error = rms(t_test, scaled(x_test))
print(f"With scaling, the RMSE is {scaled_error:.1f}.")
print(nn.diagnose(scaled, x, t, scaled_tr))

# %% [markdown]
# ## A skip connection
#
# A larger body measurement means more fat, so much of this problem is a straight line. A connection from the input
# straight to the output layer can carry that line, and leave only the bends to the hidden neurons. In `inputConnect`,
# the row is the layer that receives, and the column is the input that sends.
#
# ### Task 10.4
#
# Make `design`: a `chain()` that is scaled at both ends, and has that connection. Do not train it yet.

# %% tags=["answer"]
design = YOUR_ANSWER

# %%
check("10.4", design=design)

# %% tags=["solution"]
if needs_solution("10.4"):
    design = chain()
    design.inputs[0].processFcns = ["mapstd"]
    design.outputs[1].processFcns = ["mapstd"]
    design.inputConnect[1, 0] = 1

# %% [markdown]
# With so few men, one run proves little. We train five, and choose by the **validation** error: choosing by the test
# error would make the test a part of training. The second baseline is the best straight line, which `newlind` finds in
# one step.

# %%
runs = [fitted(design) for _ in range(5)]
net, tr = min(runs, key=lambda run: run.tr.best_vperf)
skip_error, line_error = rms(t_test, net(x_test)), rms(t_test, nn.newlind(x, t)(x_test))
given(10, net=net)

print("Five starts:", ", ".join(f"{rms(t_test, run.net(x_test)):.1f}" for run in runs))
print(f"The RMSE of the chosen network is {skip_error:.1f}, and that of a straight line {line_error:.1f}.")
nn.plotregression(t_test, net(x_test), "Test")

# %% [markdown]
# Each dot is a test man. Perfect answers would lie on the dashed line, with R = 1. "Fit" is the trend of the dots.
#
# The network is far better than the mean, and about as good as a straight line. That is a finding, and an honest report
# says so: these men show almost no sign of a curved relation.
#
# ## Which inputs matter?
#
# The sizes of the weights do not tell, since paths through the network can cancel. So ask by experiment. Shuffle one
# input among the men, which keeps its values but destroys its meaning, and see how much the error grows.
# `nn.importance(net, inputs, targets)` does so for each input in turn. This is *permutation importance*:
#
# $$\text{importance}_i = \mathrm{mse}(\text{input } i \text{ shuffled}) - \mathrm{mse}(\text{nothing shuffled})$$
#
# ### Task 10.5
#
# Make `scores`, the importance of each input on the test men. Which input matters most? Give its name from `names` as
# `most_important`.

# %% tags=["answer"]
scores = YOUR_ANSWER
most_important = YOUR_ANSWER

# %%
check("10.5", scores=scores, most_important=most_important)

# %% tags=["solution"]
if needs_solution("10.5"):
    scores = nn.importance(net, x_test, t_test)
    most_important = names[scores.argmax()]

# %%
nn.plotimportance(scores, inputNames=names)

# %% [markdown]
# A score is the rise in the mean *squared* error, and a small negative one is chance.
#
# This says what *this network* depends on, and not what causes fat. Weight, chest and hip rise and fall together, so
# the network can use any of them, and one with a low score may still be useful by itself.
#
# ## For the report
#
# A reader should be able to rebuild your network. Give a diagram and the equations, numbered from 1 as in textbooks,
# and keep the network itself.

# %%
net.name, net.inputs[0].name, net.outputs[1].name = "Body fat", "Measurements", "Fat"
nn.save(net, path.with_name("bodyfat.nnbox"))
nn.view(net, weightNames=True, origin=1, file=path.with_name("bodyfat.svg"))

# %%
equations = nn.equations(net, origin=1)  # values=True adds every weight
path.with_name("bodyfat.tex").write_text(equations.latex, encoding="utf-8")
equations

# %% tags=["script"]
print(equations)

# %% [markdown]
# The three files are in `nnbox-output`. State with them how many samples trained and tested, the test error in real
# units, and what the mean and the straight line scored.
#
# ## The same in one call
#
# You scaled the data, tried several starts, chose one on validation samples, and compared it with a line. `nn.fit` does
# all this, for several sizes of network. It compares them by *cross-validation*: it divides the samples into five
# parts, trains on four, and measures the error on the fifth. Each part has its turn, so every sample is used once for
# measuring.
#
# The result is a *committee*, whose output is a weighted mean of the outputs $y_m$ of the best networks:
#
# $$y = \sum_m c_m \, y_m, \qquad \sum_m c_m = 1$$
#
# ### Task 10.6
#
# Call `nn.fit` with the inputs, the targets and `seed=0`. It returns two things: keep them as `committee` and `report`.
# Choose the data so that the test men remain a fair test.

# %% tags=["answer"]
committee = YOUR_ANSWER
report = YOUR_ANSWER

# %%
check("10.6", committee=committee, report=report)

# %% tags=["solution"]
if needs_solution("10.6"):
    committee, report = nn.fit(x, t, seed=0, showProgress=False)

# %% [markdown]
# The report lists the candidates, with their errors in cross-validation and their shares $c_m$. `nn.interval` uses
# those errors to give a *prediction interval*: a range that should contain the true value for 90% of new men.

# %%
committee_error = rms(t_test, committee(x_test))
lower, upper = nn.interval(committee, x_test, level=0.9)
covered = np.mean((lower <= t_test) & (t_test <= upper))

print(report)
print(f"\nOn the test men, the RMSE is {committee_error:.1f}, and {covered:.0%} lie inside their intervals.")

# %% [markdown]
# ## Going further
#
# - Drop the man of 29.5 inches, or correct his height to 69.5. What changes?
# - Read only the three inputs that matter most, with `inputs=[...]`. How much worse is a network that needs only those?
# - Change `SEED`, so that other men are tested. Which of your conclusions still hold?
# - Use your own table: `nn.fit(nn.readTable("my.csv", targets="name of a column"))`. The target may also be a class.

# %% [markdown]
# ## Your tasks

# %%
summary(10)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
