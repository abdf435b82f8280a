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
# # 11. A NARX model: from open loop to forecast
#
# So far, the order of the samples did not matter. In a time series it does: the recent values say most about the next
# one. A *NARX* network (nonlinear autoregressive network with exogenous inputs) predicts a series from its own recent
# values and from those of some outside inputs. You will train one on real weather, make it forecast a day ahead, and
# compare it with very simple forecasts. At the end, `nn.fitSeries` chooses a network for you.
#
# Each task has a cell for your answer, and then a `check` that says what is wrong with it. If you need help, run
# `hint("11.1")` with the task's number. Later cells use your answers, so take the tasks in order.

# %% tags=["parameters"]
SEED = 1

# %%
import matplotlib.pyplot as plt
import numpy as np

import nnbox as nn
from checks import YOUR_ANSWER, check, given, hint, needs_solution, summary

nn.rng(SEED)

# %% [markdown]
# ## The series
#
# A weather station of Justus Liebig University Giessen measured these values every hour through the summer of 2015. The
# inputs are sunshine and temperature, and the target is the air's humidity. Each column is now a time step.

# %%
x, t = nn.series_dataset()
print("x:", x.shape, " t:", t.shape)

figure, axes = plt.subplots(3, 1, figsize=(8, 5), sharex=True, layout="constrained")
for ax, row, name in zip(axes, [*x, *t], ["Sunshine (W/m²)", "Temperature (°C)", "Humidity (%)"], strict=True):
    ax.plot(np.arange(240) / 24, row[:240])
    ax.set_ylabel(name)
axes[-1].set_xlabel("Days since 1 June")

# %% [markdown]
# Humidity drops when the day warms up, so the inputs should help.
#
# We keep the last 23 days for testing. Never test on hours picked at random: each would have its neighbours in the
# training set, and the test would be far too easy.

# %%
split = 69 * 24
x_past, t_past = x[:, :split], t[:, :split]
x_test, t_test = x[:, split:], t[:, split:]
given(11, x=x, t=t, split=split, x_test=x_test, t_test=t_test)  # the checks keep their own copy

# %% [markdown]
# ## The open loop
#
# *Delays* say which earlier values the network sees. Ours gets the inputs of this hour and the two before, and the
# humidity of the two hours before. With the inputs $x$, the humidity $y$ and the hour $k$, the network is the function
# $f$ in
#
# $$\hat{y}(k) = f(x(k), x(k-1), x(k-2), y(k-1), y(k-2))$$
#
# where $\hat{y}$ is the prediction. The humidity cannot have a delay of 0: that is the answer.
#
# In the *open loop*, the measured humidity is fed in as a second input. Each hour is then an ordinary sample, so
# training is quick.

# %%
net = nn.narxnet([0, 1, 2], [1, 2], 6)  # MATLAB: narxnet(0:2, 1:2, 6)
net.divideFcn = "divideblock"  # validate on a later stretch, not on scattered hours
net.divideParam.trainRatio, net.divideParam.valRatio, net.divideParam.testRatio = 0.8, 0.2, 0
net.trainParam.showWindow = False
given(11, net=net)

# %% [markdown]
# The first hours have no past, so they can only fill the delays. `preparets` cuts the series into the inputs `Xs`, the
# starting contents of the delays `Xi` and `Ai`, and the targets `Ts`.
#
# ### Task 11.1
#
# We have 1,656 hours, numbered from 0. How many targets will there be, and which hour does the first stand for?

# %% tags=["answer"]
target_count = YOUR_ANSWER
first_hour = YOUR_ANSWER

# %%
check("11.1", target_count=target_count, first_hour=first_hour)

# %% tags=["solution"]
if needs_solution("11.1"):
    # The longest delay is 2, so hours 0 and 1 are used up.
    target_count = 1656 - 2
    first_hour = 2

# %% [markdown]
# Forget this, and your predictions look shifted in every plot. The result's `steps` says which hours they belong to.

# %%
prepared = nn.preparets(net, x_past, {}, t_past)  # MATLAB: preparets(net, con2seq(x), {}, con2seq(t))
Xs, Xi, Ai, Ts = prepared
print(len(prepared.steps), "targets, from hour", prepared.steps[0])

net, tr = nn.train(net, Xs, Ts, Xi, Ai)
given(11, net=net)
print(f"{tr.stop} Kept epoch {tr.best_epoch}.")
nn.view(net)

# %% [markdown]
# ## One hour ahead
#
# An error means little until you compare it with something. The simplest forecast of all is to repeat the last value,
# $\hat{y}(k) = y(k-1)$. It is called the *persistence* forecast. We measure both by the root mean squared error (RMSE),
# in percent of humidity.


# %%
def rms(targets, outputs):
    return np.sqrt(nn.mse(targets, outputs))


prepared = nn.preparets(net, x_test, {}, t_test)
Xs, Xi, Ai, Ts = prepared
Y = net(Xs, Xi, Ai)
given(11, Y=Y)

hour_error, hour_repeat_error = rms(Ts, Y), rms(t_test[:, prepared.steps], t_test[:, prepared.steps - 1])
print(f"RMSE of the network: {hour_error:.1f}. Of repeating the last value: {hour_repeat_error:.1f}.")
nn.plotresponse(Ts[:, :120], Y[:, :120], time=split + prepared.steps[:120])

# %% [markdown]
# That looks very good, but the task is easy: the network gets the true humidity every hour, so its errors cannot add
# up.
#
# If a model uses all the information in the past, its errors $e$ are unrelated from hour to hour. The *autocorrelation*
# measures this, for each distance in time, or *lag*, $\tau$:
#
# $$r(\tau) = \frac{1}{N} \sum_k e(k) \, e(k - \tau)$$
#
# At lag 0, it is the mean squared error. Any other bar that crosses a dotted line shows a pattern that more delays
# might use.

# %%
nn.ploterrcorr(nn.gsubtract(Ts, Y))

# %% [markdown]
# ## The closed loop
#
# To look further ahead, the network has to use its own predictions in place of measurements:
#
# $$\hat{y}(k) = f(x(k), x(k-1), x(k-2), \hat{y}(k-1), \hat{y}(k-2))$$
#
# `closeloop` changes the connections in this way, with the same weights. The second input is gone, and a connection
# runs from the output back to the first layer.

# %%
closed = nn.closeloop(net)
given(11, closed=closed)
nn.view(closed)

# %% [markdown]
# `preparets` still asks for the targets, but a closed loop reads only the first two, to fill its delays. The rest come
# back as `Ts`, for you to compare with.
#
# ### Task 11.2
#
# Run the closed loop through all 23 test days, and keep its outputs as `Y_closed`. Will its error be larger or smaller
# than the open loop's? Will it grow without limit?

# %% tags=["answer"]
Y_closed = YOUR_ANSWER

# %%
check("11.2", Y_closed=Y_closed)

# %% tags=["solution"]
if needs_solution("11.2"):
    Xs, Xi, Ai, Ts = nn.preparets(closed, x_test, {}, t_test)
    Y_closed = closed(Xs, Xi, Ai)

# %%
closed_error = rms(Ts, Y_closed)
print(f"23 days without a single measured humidity: the RMSE is {closed_error:.1f}.")
nn.plotresponse(Ts, Y_closed, time=split + prepared.steps)

# %% [markdown]
# Each error enters the next prediction. But the errors do not grow without limit here, because the measured sunshine
# and temperature correct the prediction.
#
# ## A forecast
#
# In practice you have a history up to now, and want the next steps. `forecast` fills the delays from the history,
# closes the loop and runs on. It is never given a future target, so the test is fair.
#
# It does need the future *inputs*. We pass the measured ones, as if the forecast of sunshine and temperature were
# perfect. With real forecasts of them, the errors would be larger.


# %%
def next_day(now):
    return nn.forecast(net, t[:, :now], 24, x=x[:, :now], xFuture=x[:, now : now + 24])


hours = np.arange(-48, 24)
figure, ax = plt.subplots(figsize=(8, 3.8), layout="constrained")
ax.plot(hours, t[0, split + hours], color="black", label="Measured")
ax.plot(hours[48:], next_day(split)[0], label="Forecast")
ax.plot(hours[48:], np.full(24, t[0, split - 1]), "--", label="The last value, repeated")
ax.axvspan(-48, -0.5, color="grey", alpha=0.15, label="History")
ax.set(xlabel="Hours from now", ylabel="Humidity (%)", xlim=(-48, 23))
figure.legend(loc="outside upper center", ncols=4)

# %% [markdown]
# ### Task 11.3
#
# One day can be good by chance. Make a forecast at each midnight of the test period, `range(split, t.shape[1], 24)`,
# and find the `rms` error over all its hours. Do the same for two baselines: repeating the whole of the day before, and
# repeating the last value before midnight.

# %% tags=["answer"]
network_error = YOUR_ANSWER
day_before_error = YOUR_ANSWER
last_value_error = YOUR_ANSWER

# %%
check("11.3", network_error=network_error, day_before_error=day_before_error, last_value_error=last_value_error)

# %% tags=["solution"]
if needs_solution("11.3"):
    midnights = range(split, t.shape[1], 24)
    network_error = rms(t_test, np.hstack([next_day(now) for now in midnights]))
    day_before_error = rms(t_test, t[:, split - 24 : -24])
    last_value_error = rms(t_test, np.repeat([t[0, now - 1] for now in midnights], 24))

# %%
print(f"RMSE of the network: {network_error:.1f}.")
print(f"Of repeating the day before: {day_before_error:.1f}. Of repeating the last value: {last_value_error:.1f}.")

# %% [markdown]
# ## The same in one call
#
# We chose the delays and the size by guessing. `nn.fitSeries` tries several, and compares their forecasts on later
# parts of the series that they have not trained on. The *horizon* is the number of steps that the forecasts must cover.
# The result is a closed loop, and a report on the candidates. To keep the search short, we give it only the last three
# weeks before the test.
#
# From the errors that it measured, `forecast` can also give a *prediction interval*: a band that should contain 90% of
# the true values.

# %%
recent = slice(-21 * 24, None)
chosen, report = nn.fitSeries(t_past[:, recent], x_past[:, recent], horizon=24, seed=0, showProgress=False)
print(report.candidates.round(2).to_string())

y, lower, upper = nn.forecast(chosen, t_past, 24, x=x_past, xFuture=x_test[:, :24], level=0.9)
nn.plotforecast(t_past[:, -48:], y, lower, upper, actual=t_test[:, :24])

# %% [markdown]
# In the report, `naive` repeats the last value. The network is a weighted mean of the candidates, with the weights
# under `share`. Here, linear models forecast best. We test it as in task 11.3. Compare its error with the three errors
# there.

# %%
starts = range(split, t.shape[1], 24)
days = [nn.forecast(chosen, t[:, :now], 24, x=x[:, :now], xFuture=x[:, now : now + 24]) for now in starts]
chosen_error = rms(t_test, np.hstack(days))
print(f"RMSE of the chosen network: {chosen_error:.1f}.")

# %% [markdown]
# ## Going further
#
# - Train the closed loop itself for a few epochs, with `preparets(closed, x_past, {}, t_past)`. It is slower, since the
#   hours now depend on each other, but it aims at the error that you care about. Does it help here?
# - Add a feedback delay of 24, so that the network sees the same hour of the day before.
# - How much do the inputs give? `nn.narnet([1, 2, 24], 6)` has only the humidity's own past.

# %% [markdown]
# ## Your tasks

# %%
summary(11)

# %% tags=["script"]
plt.show()  # keeps the figures open at the end of a script
