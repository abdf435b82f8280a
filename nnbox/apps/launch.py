"""Opening the app, and the handle that brings its results back to Python."""

import atexit
import math
import os
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Any, Self

import numpy as np

import nnbox as nn
from nnbox.apps.browser import open_browser
from nnbox.apps.data import Data
from nnbox.apps.guests import Guest
from nnbox.apps.job import Job
from nnbox.apps.jobs import CLUSTERING, FITTING, PATTERNS, SERIES
from nnbox.apps.runs import Run
from nnbox.apps.workbench import Workbench
from nnbox.apps.workers import workers
from nnbox.base.arguments import choice, given, number, omitted, switch, whole
from nnbox.base.boundary import short_traceback
from nnbox.base.errors import NNBoxError, counted
from nnbox.base.extras import require
from nnbox.data.signals import read
from nnbox.data.tables import Table, is_table, paired
from nnbox.model.structure import outputs_of


class App:
    """An opened app, at the address `url`. Its results stay here after it has closed."""

    def __init__(self, bench: Workbench, port: Any, browser: Any) -> None:
        port, browser = whole(given(port, 0), "port", 0, 65535), switch(browser, "browser")
        require("nicegui", "app")
        from nnbox.apps.server import Server

        self._bench, self._closing = bench, threading.Lock()
        self._server = Server(bench, port, finish=lambda: workers().submit(self.close))
        self.url = self._server.url
        _open_apps().append(self)
        print(f"The nnbox app is at {self.url}", flush=True)
        self._opening_folder = open_browser(self.url, bench.visited) if browser else None

    @property
    def runs(self) -> list[Run]:
        """The runs trained so far. Each has a `name`, `net`, `tr`, its `metrics` and `scores`, and its `script`."""
        return [run for run in self._bench.runs if not run.is_removed]

    @property
    @short_traceback
    def net(self) -> nn.Network:
        """A copy of the network that is chosen on the page, and that Finish names. Until you choose, the latest run."""
        return self._chosen().net.copy()

    @property
    @short_traceback
    def tr(self) -> nn.TrainingRecord:
        """The training record of that network."""
        if (run := self._chosen()).tr is None:
            raise NNBoxError(f"{run.name} is chosen on the page, and has no training record.")
        return run.tr

    def _chosen(self) -> Run:
        if self._bench.result is None:
            raise NNBoxError(
                "No network has been trained in the app yet. Press Train on the page first. "
                "A script can wait for that with app.wait()."
            )
        return self._bench.result

    @short_traceback
    def wait(self, timeout: float | None = None) -> Self:
        """Block until Finish is pressed on the page, or Ctrl-C, which both close the app; or for `timeout` seconds."""
        deadline = time.monotonic() + number(given(timeout, math.inf), "timeout", low=0)
        try:
            # In short waits, because Windows does not let Ctrl-C interrupt one.
            while (left := deadline - time.monotonic()) > 0 and not self._bench.finished.wait(min(left, 0.25)):
                pass
        except KeyboardInterrupt:
            self.close()
        return self

    def close(self) -> None:
        """Stop training and serving, and delete the uploaded files."""
        with self._closing:
            if not self._bench.finished.is_set():
                self._server.close()
                if self._opening_folder:
                    self._opening_folder.cleanup()
                self._bench.close()
                _open_apps().remove(self)

    def _outlive_script(self) -> None:
        """Keep the app open after the script has ended, provided that somebody is there to use it."""
        has_left_prompt, has_failed = hasattr(sys, "ps1"), hasattr(sys, "last_value")
        is_attended = self._opening_folder or self._bench.visited.is_set() or (sys.stdin and sys.stdin.isatty())
        if not (self._bench.finished.is_set() or has_left_prompt or has_failed):
            if is_attended:
                print("The script has ended. The app stays open until you press Finish in it, or Ctrl-C.", flush=True)
                self.wait()
            else:
                print("The script has ended, and so has the app. To keep it open, call app.wait().")
        with suppress(KeyboardInterrupt):
            self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._bench.finished.is_set() else "open"
        return f"<nnbox app, {state}, with {counted(len(self.runs), 'run')}>"


@cache
def _open_apps() -> list[App]:
    apps, process = list[App](), os.getpid()

    def at_exit() -> None:
        for app in apps[:] if os.getpid() == process else ():
            app._outlive_script()

    # CPython's private hook runs while thread and process pools still work, which Automatic needs. atexit runs later.
    getattr(threading, "_register_atexit", atexit.register)(at_exit)
    return apps


def nprtool(
    x: Any = None,
    t: Any = None,
    net: Any = None,
    *,
    tr: Any = None,
    x_test: Any = None,
    t_test: Any = None,
    classes: Any = None,
    order: str = "C",
    port: int | None = None,
    browser: bool = True,
) -> App:
    """Open the app to recognise patterns, and return at once with a handle on it. It needs the extra "app".

    `app.net` and `app.tr` are what you trained there, and `app.runs` lists every run. `app.wait()` blocks until you
    press Finish on the page, and `app.close()` closes it from Python.

    Args:
        x: Inputs, one sample per column, or a table. Without them, choose an example or upload a file on the page.
        t: Targets with a row for each class, or one row of class numbers.
        net: A network of your own, to compare with those that the app trains.
        tr: That network's training record, for its epochs, time and split.
        x_test: Further inputs, to test every network on.
        t_test: Their targets.
        classes: A name for each class.
        order: For digits, "F" where each image's columns are stacked, as in MATLAB.
        port: The port on 127.0.0.1. By default, any free one.
        browser: Whether to open a browser.

    >>> app = nn.nprtool(*nn.iris_dataset(), browser=False)  # doctest: +ELLIPSIS
    The nnbox app is at http://127.0.0.1:...
    >>> app.close()
    >>> app.runs
    []
    """
    order = choice(order, "order", ("C", "F"))
    if data := _passed(PATTERNS, x, t, x_test, t_test, _classes_of(net, t)):
        data.order = order
        if not omitted(classes):
            names = [str(name) for name in classes]
            if isinstance(classes, str) or len(names) != len(data.labels):
                raise NNBoxError(f"classes must be a list of {len(data.labels)} names, one for each class.")
            data.class_names = names
    elif not omitted(classes) or (order != "C" and omitted(net)):
        raise NNBoxError("classes and order describe x and t. Pass those too, or choose the data on the page.")
    return App(_workbench(PATTERNS, data, net, tr, "F" if order == "F" else None), port, browser)


def nftool(
    x: Any = None,
    t: Any = None,
    net: Any = None,
    *,
    tr: Any = None,
    x_test: Any = None,
    t_test: Any = None,
    port: int | None = None,
    browser: bool = True,
) -> App:
    """Open the app to fit values, and return at once with a handle on it. See `nprtool` for the handle and arguments.

    >>> with nn.nftool(*nn.bodyfat_dataset(), browser=False) as app:  # doctest: +ELLIPSIS
    ...     app.runs
    The nnbox app is at http://127.0.0.1:...
    []
    """
    return App(_workbench(FITTING, _passed(FITTING, x, t, x_test, t_test), net, tr), port, browser)


def nctool(
    x: Any = None, net: Any = None, *, tr: Any = None, x_test: Any = None, port: int | None = None, browser: bool = True
) -> App:
    """Open the app to cluster samples with a self-organising map. See `nprtool` for the handle and arguments.

    >>> with nn.nctool(nn.iris_dataset().x, browser=False) as app:  # doctest: +ELLIPSIS
    ...     app.runs
    The nnbox app is at http://127.0.0.1:...
    []
    """
    if isinstance(net, np.ndarray):
        raise NNBoxError("Clustering takes no targets. Write nn.nctool(x).")
    return App(_workbench(CLUSTERING, _passed(CLUSTERING, x, None, x_test, None), net, tr), port, browser)


def ntstool(
    x: Any = None,
    t: Any = None,
    net: Any = None,
    *,
    tr: Any = None,
    x_test: Any = None,
    t_test: Any = None,
    port: int | None = None,
    browser: bool = True,
) -> App:
    """Open the app to predict the series `t`. See `nprtool` for the handle and the other arguments.

    `x` holds other series that may help. Each is a Cell, or a matrix with a column for each time step. One series
    alone, as in `nn.ntstool(t)`, is predicted from its own past.

    >>> with nn.ntstool(*nn.series_dataset(), browser=False) as app:  # doctest: +ELLIPSIS
    ...     app.runs
    The nnbox app is at http://127.0.0.1:...
    []
    """
    if omitted(t) and not (isinstance(x, Table) and x.targets):
        x, t = None, x
    for name, series in {"x": x, "t": t, "x_test": x_test, "t_test": t_test}.items():
        if isinstance(series, nn.Cell) and (signals := read(series, name)).steps > 1 and signals.samples > 1:
            raise NNBoxError(f"The app takes one series, but {name} holds {signals.samples} side by side.")
    return App(_workbench(SERIES, _passed(SERIES, x, t, x_test, t_test), net, tr), port, browser)


def nnstart(*, port: int | None = None, browser: bool = True) -> App:
    """Open the app on the choice of job: fitting, pattern recognition, clustering or time series.

    >>> with nn.nnstart(browser=False) as app:  # doctest: +ELLIPSIS
    ...     app.runs
    The nnbox app is at http://127.0.0.1:...
    []
    """
    return App(Workbench(), port, browser)


def _classes_of(net: Any, t: Any) -> list[int] | None:
    """The classes of the user's network, where it has outputs for more of them than `t` holds."""
    if not isinstance(net, nn.Network) or omitted(t) or is_table(t) or isinstance(t, str):
        return None
    count, t = sum(port.size for port in outputs_of(net)), read(t, "t").stacked()
    if len(t) > 1:
        return list(range(count)) if count > len(t) else None
    for classes in (list(range(count)), list(range(1, count + 1))):
        if count > 1 and np.isin(t, classes).all():
            return classes
    return None


def _passed(job: Job, x: Any, t: Any, x_test: Any, t_test: Any, classes: list[int] | None = None) -> Data | None:
    if isinstance(x, nn.Network) or isinstance(t, nn.Network):
        raise NNBoxError("The data comes before the network. To pass only a network, write net=net.")
    (x, t), (x_test, t_test) = paired(x, t), paired(x_test, t_test)
    has_test = not (omitted(x_test) and omitted(t_test))
    if omitted(x) and omitted(t) and not has_test:
        return None

    def read_pair(inputs: Any, targets: Any, **options: Any) -> Data:
        if (job.has_targets and omitted(targets)) or (omitted(inputs) and not job.is_series):
            raise NNBoxError("Pass inputs with their targets: x and t, and then, if you like, x_test and t_test.")
        return job.from_python(given(inputs, None), given(targets, None), **options)

    data = read_pair(x, t, classes=classes)
    if has_test:
        data.further = read_pair(x_test, t_test, like=data)
        data.tests = [data.further]
    return data


def _workbench(job: Job, data: Data | None, net: Any, tr: Any, order: str | None = None) -> Workbench:
    bench = Workbench(job)
    if data:
        bench.use(data)
    if not omitted(tr) and (omitted(net) or not isinstance(tr, nn.TrainingRecord)):
        raise NNBoxError("tr must be the record of net, from `net, tr = nn.train(...)`.")
    if not omitted(net):
        if not isinstance(net, nn.Network):
            raise NNBoxError(getattr(net, "instead_of_a_network", f"net must be a network, not {type(net).__name__}."))
        bench.add_guest(Guest("Your network", net.copy(), given(tr, None), data, order))
    return bench
