"""Time nnbox and its peers in turn, and print the tables of docs/performance.md.

    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python tests/benchmarks/run.py [WORD ...]

It needs the extra `benchmark` and full MNIST. Words pick the rows whose titles contain one of them.
Each contestant runs in a process of its own, so that its peak memory is its own and no thread pool disturbs another.
"""

import itertools
import multiprocessing
import platform
import resource
import statistics
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from importlib.metadata import version
from typing import NamedTuple

import contestants
from threadpoolctl import threadpool_info

TRIALS = 5


def lm(shape, epochs, *more_peers, bare=True):
    peers = {"torch-levenberg-marquardt": [("torch_lm", shape, epochs, solver) for solver in ("qr", "cholesky")]}
    return ("nnbox_lm", shape, epochs), peers | dict(more_peers), ("bare_lm", shape) if bare else None


# A title, then nnbox's work, each peer's settings (its best counts), and the bare matrix products.
RACES = {
    "trainrp epoch, 784-20-20-10, 60,000 samples": (
        {", C order": ("nnbox_rprop", "double", "C"), ", Fortran order": ("nnbox_rprop", "double", "F")},
        {"PyTorch Rprop": [("torch_rprop", "double")]},
        ("bare_rprop", "double"),
    ),
    "trainrp epoch, the same in single precision": (
        ("nnbox_rprop", "single", "C"),
        {"PyTorch Rprop, float32": [("torch_rprop", "single")]},
        ("bare_rprop", "single"),
    ),
    "trainrp epoch, float64, with noise on every pixel": (
        ("nnbox_rprop", "double", "F", 0.01),
        {"PyTorch Rprop": [("torch_rprop", "double", 0.01)]},
        ("bare_rprop", "double"),
    ),
    "trainlm epoch, 31 weights x 94 samples": lm((1, 10, 94), 100, bare=False),
    "trainlm epoch, 301 x 5,000": lm((13, 20, 5000), 20, ("pyrenn", [("pyrenn_lm", (13, 20, 5000), 2)])),
    "trainlm epoch, 451 x 50,000": lm((13, 30, 50000), 5),
    "closed-loop trainlm epoch, 1,000 steps": (
        ("nnbox_narx", 1000, "closed"),
        {"pyrenn": [("pyrenn_narx", 1000)]},
        None,
    ),
    "time to 97.5% on MNIST": (
        ("nnbox_adam",),
        {"scikit-learn MLPClassifier": [("sklearn_adam",)], "PyTorch Adam": [("torch_adam",)]},
        None,
    ),
    "trainadam epoch of that run": (
        ("nnbox_adam_epoch",),
        {"PyTorch Adam": [("torch_adam_epoch",)]},
        ("bare_adam_epoch",),
    ),
    "net(x) on one sample, 13-10-1": (("nnbox_call", "sim"), {"scikit-learn predict": [("sklearn_call",)]}, None),
    "trainsgd on one sample, 784-700-10": (("nnbox_online",), {"a hand-written BLAS loop": [("blas_online",)]}, None),
    "open-loop trainlm epoch, 20,000 steps": (
        ("nnbox_narx", 20000, "open"),
        {"nnbox, the equivalent static network": [("static_narx", 20000)]},
        None,
    ),
    "setwb, 13-10-1": (("nnbox_call", "setwb"), {}, None),
    "train for 0 epochs, 13-10-1": (("nnbox_call", "train"), {}, None),
    "import nnbox": (("nnbox_import",), {}, None),
}
# A title, then the function, its usual size, and its other arguments.
GROWTH = {
    "growth of a trainscg epoch, samples": ("nnbox_samples", 60000, "trainscg"),
    "growth of a trainlm epoch, samples": ("nnbox_samples", 60000, "trainlm"),
    "growth of an open-loop trainlm epoch, steps": ("nnbox_narx", 2000, "open"),
    "growth of a closed-loop trainlm epoch, steps": ("nnbox_narx", 2000, "closed", "trainlm", 3),
    "growth of a closed-loop trainscg epoch, steps": ("nnbox_narx", 2000, "closed", "trainscg", 3),
    "growth of a trainrp epoch, layers": ("nnbox_layers", 20),
    "growth of sim on a memory-mapped 784-row file, samples": ("nnbox_mapped", 60000),
}


_trial = None  # in each contestant's process


def prepare(name, *arguments):
    global _trial
    sys.stdout = sys.stderr  # a peer's chatter stays out of the tables
    _trial = getattr(contestants, name)(*arguments)


def run_trial():
    return _trial()


def warm_up(traced):
    """One trial that does not count, and the peak that it allocates, in MB."""
    if traced:
        contestants.nnbox_lm((1, 2, 20), 1)()  # so that imports are not counted
        tracemalloc.start()
    _trial()
    allocated = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return allocated


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


class Result(NamedTuple):
    seconds: float
    peak: float
    allocated: float


def in_turn(works):
    """Each work's result. They take turns, trial by trial, so that a change in the machine's speed hits all alike."""
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = [stack.enter_context(ProcessPoolExecutor(1, spawn, prepare, work)) for work in works]
        allocated = [
            p.submit(warm_up, w[0].startswith("nnbox")).result() for p, w in zip(processes, works, strict=True)
        ]
        rounds = []
        for _ in range(TRIALS):
            rounds.append([])
            for process in processes:
                time.sleep(0.2)  # for the last one's threads to stop spinning
                rounds[-1].append(process.submit(run_trial).result())
        peaks = [process.submit(peak_memory).result() for process in processes]
    return dict(
        zip(works, map(Result, map(statistics.median, zip(*rounds, strict=True)), peaks, allocated), strict=True)
    )


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def race(title, own, peers, bare):
    variants = own if isinstance(own, dict) else {"": own}
    results = in_turn([*variants.values(), *itertools.chain(*peers.values()), *filter(None, [bare])])
    for (variant, work), (peer, settings) in itertools.product(variants.items(), peers.items() or [("", [])]):
        seconds, peak, allocated = results[work]
        against = ["", "", f"{peak:,.0f}"]
        if settings:
            best = min(map(results.get, settings))
            against = [duration(best.seconds), f"{best.seconds / seconds:.2f}x", f"{peak:,.0f} / {best.peak:,.0f}"]
        floor = f"{results[bare].seconds / seconds:.0%}" if bare else ""
        row(title + variant, duration(seconds), peer, *against, f"{allocated:,.0f}", floor)


def growth(title, name, size, *rest):
    small, large = in_turn([(name, count, *rest) for count in (size, 10 * size)]).values()
    row(
        title.removeprefix("growth of "),
        f"{size:,} / {10 * size:,}",
        f"{duration(small.seconds)} / {duration(large.seconds)}",
        f"{large.seconds / small.seconds:.1f}",
        f"{small.allocated:,.1f} / {large.allocated:,.1f}",
    )


def main(words):
    packages = "numpy", "scipy", "torch", "torch-levenberg-marquardt", "pyrenn", "scikit-learn"
    kernels = {f"{info['internal_api']} {info['version']} ({info.get('architecture')})" for info in threadpool_info()}
    print(
        f"{contestants.THREADS} threads, {platform.machine()}, Python {platform.python_version()}, {', '.join(kernels)}"
    )
    print(", ".join(f"{package} {version(package)}" for package in packages))
    tables = [
        (RACES, race, ["work", "nnbox", "peer", "its time", "speed-up", "peak MB", "allocated MB", "bare products"]),
        (GROWTH, growth, ["work", "sizes", "times", "ratio", "allocated MB"]),
    ]
    for table, report, headings in tables:
        print()
        row(*headings)
        row(*["---"] * len(headings))
        for title, work in table.items():
            if not words or any(word in title for word in words):
                report(title, *work)


if __name__ == "__main__":
    main(sys.argv[1:])
