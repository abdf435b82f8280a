"""Time nnbox and its peers in turn, and print the tables of docs/performance.md.

    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python tests/benchmarks/run.py [WORD ...]

It needs the extra `benchmark` and full MNIST. Words pick the rows whose titles contain one of them.
Each contestant runs in a process of its own, so that its peak memory is its own and no thread pool disturbs another.
"""

import importlib
import itertools
import multiprocessing
import os
import platform
import resource
import statistics
import sys
import tempfile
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


def closed_loop(work, in_jax):
    return work, {"JAX": [("jax_narx", 20000, in_jax, hoisted) for hoisted in (False, True)]}, None


MINISOM_MODES = "train_batch", "train_batch_offline"
# The rows whose titles contain one of these are run with the extra `fast` too. It changes no other.
COMPILED = "closed-loop", "97.5%", "trainadam", "adapt on", "trainsgd on one sample, 13", "LVQ", "competlayer"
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
        {"PyTorch Rprop": [("torch_rprop", "double", 0.01)], "JAX": [("jax_rprop", 0.01)]},
        ("bare_rprop", "double"),
    ),
    "trainlm epoch, 31 weights x 94 samples": lm((1, 10, 94), 100, bare=False),
    "trainlm epoch, 301 x 5,000": lm((13, 20, 5000), 20, ("pyrenn", [("pyrenn_lm", (13, 20, 5000), 2)])),
    "trainlm epoch, 451 x 50,000": lm((13, 30, 50000), 5),
    "trainlm epoch, 20-20-5 x 5,000": lm((20, 20, 5000, 5), 5, bare=False),
    "trainlm epoch, 35-25-10 x 2,000": lm((35, 25, 2000, 10), 5, bare=False),
    "closed-loop trainlm epoch, 1,000 steps": (
        ("nnbox_narx", 1000, "closed"),
        {"pyrenn": [("pyrenn_narx", 1000)]},
        None,
    ),
    "closed-loop trainlm epoch, 20,000 steps": closed_loop(("nnbox_narx", 20000, "closed"), "trainlm"),
    "closed-loop gradient epoch, 20,000 steps": closed_loop(("nnbox_narx", 20000, "closed", "traingd", 20), "gradient"),
    "closed-loop sim, 20,000 steps": closed_loop(("nnbox_narx_sim", 20000), "sim"),
    "adapt on one step, 2-10-1": (("nnbox_adapt", 20000), {}, None),
    "trainsgd on one sample, 13-10-1": (("nnbox_small", "trainsgd", 20000), {}, None),
    "LVQ on one sample, 13-10-2": (("nnbox_small", "lvq", 20000), {}, None),
    "batch map epoch, 10 x 10, 20 x 50,000": (
        ("nnbox_map",),
        {"MiniSom": [("minisom_map", mode) for mode in MINISOM_MODES]},
        None,
    ),
    "newrb, 200 neurons from 5,000 samples": (
        ("nnbox_newrb",),
        {"scikit-learn's pursuit": [("sklearn_pursuit",)]},
        None,
    ),
    "time to 97.5% on MNIST": (
        ("nnbox_adam",),
        {"scikit-learn MLPClassifier": [("sklearn_adam",)], "PyTorch Adam": [("torch_adam",)]},
        None,
    ),
    "trainadam epoch of that run": (
        ("nnbox_adam_epoch",),
        {"PyTorch Adam": [("torch_adam_epoch",)], "JAX": [("jax_adam_epoch",)]},
        ("bare_adam_epoch",),
    ),
    "net(x) on one sample, 13-10-1": (
        ("nnbox_call", "sim"),
        {"scikit-learn predict": [("sklearn_call", "predict")]},
        None,
    ),
    "net.adapt, called for each sample, 13-10-1": (
        ("nnbox_call", "adapt"),
        {"scikit-learn partial_fit": [("sklearn_call", "partial_fit")]},
        None,
    ),
    "patternnet with its scaling, 784-20-10, 60,000 digits": (
        ("nnbox_classify",),
        {"scikit-learn predict_proba": [("sklearn_classify",)]},
        None,
    ),
    "readTable, 200,000 x 20": (("read_csv", "nnbox"), {"pandas.read_csv": [("read_csv", "pandas")]}, None),
    "newrbe, 8 x 2,000": (("nnbox_newrbe",), {"SciPy's RBFInterpolator": [("scipy_interpolator",)]}, None),
    "dist, 1,000 x 50 x 10,000": (("distances", "nnbox"), {"scikit-learn": [("distances", "sklearn")]}, None),
    "competlayer(3) on iris": (("nnbox_competlayer",), {}, None),
    "plotconfusion with tr, on the digits": (("nnbox_plotconfusion",), {}, None),
    "view of a 20-layer cascade": (("nnbox_view",), {}, None),
    "setwb and gradient, 13-10-1, 252 samples": (("nnbox_call", "gradient"), {}, None),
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
FIRST_CALLS = {
    "first closed-loop sim": (("nnbox_narx_sim", 20000), ("jax_narx", 20000, "sim")),
    "first closed-loop trainlm": (("nnbox_narx", 20000, "closed"), ("jax_narx", 20000, "trainlm")),
    "first adapt": (("nnbox_adapt", 20000), None),
    "first competlayer(3) on iris": (("nnbox_competlayer",), None),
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
    os.environ["NNBOX_FAST"] = "auto" if name.startswith("fast_") else "0"
    module = importlib.import_module("jax_contestants") if name.startswith("jax_") else contestants
    _trial = getattr(module, name.removeprefix("fast_"))(*arguments)


def with_fast(work):
    return f"fast_{work[0]}", *work[1:]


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


def in_turn(works, traced=False):
    """Each work's result. They take turns, trial by trial, so that a change in the machine's speed hits all alike."""
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = [stack.enter_context(ProcessPoolExecutor(1, spawn, prepare, work)) for work in works]
        allocated = [process.submit(warm_up, traced).result() for process in processes]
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
    fast = [with_fast(own)] if any(word in title for word in COMPILED) else []
    results = in_turn([*variants.values(), *fast, *itertools.chain(*peers.values()), *filter(None, [bare])])
    for (variant, work), (peer, settings) in itertools.product(variants.items(), peers.items() or [("", [])]):
        ours = [results[each] for each in (work, *fast)]
        best = min(map(results.get, settings), default=ours[0])  # with no peer, nnbox is compared with its plain self
        row(
            title + variant,
            " / ".join(duration(each.seconds) for each in ours),
            peer,
            duration(best.seconds) if settings else "",
            " / ".join(f"{best.seconds / each.seconds:.3g}x" for each in (ours if settings else ours[1:])),
            f"{ours[-1].peak:,.0f}" + (f" / {best.peak:,.0f}" if settings else ""),
            f"{results[bare].seconds / ours[-1].seconds:.0%}" if bare else "",
        )


def first_trial_excess():
    first, second = (contestants.timed(_trial)() for _ in range(2))
    return first - second


def first_call(title, work, peer):
    """What a new process waits for, beyond its usual time: with nothing on disk, then with the machine code there."""

    def excess(work):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prepare, work) as process:
            return duration(process.submit(first_trial_excess).result())

    with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        row(title, excess(with_fast(work)), excess(with_fast(work)), excess(peer) if peer else "")
    del os.environ["NUMBA_CACHE_DIR"]


def growth(title, name, size, *rest):
    small, large = in_turn([(name, count, *rest) for count in (size, 10 * size)], traced=True).values()
    row(
        title.removeprefix("growth of "),
        f"{size:,} / {10 * size:,}",
        f"{duration(small.seconds)} / {duration(large.seconds)}",
        f"{large.seconds / small.seconds:.1f}",
        f"{small.allocated:,.1f} / {large.allocated:,.1f}",
    )


def main(words):
    packages = (
        "numpy",
        "scipy",
        "numba",
        "jax",
        "torch",
        "torch-levenberg-marquardt",
        "pyrenn",
        "scikit-learn",
        "minisom",
    )
    kernels = {f"{info['internal_api']} {info['version']} ({info.get('architecture')})" for info in threadpool_info()}
    print(
        f"{contestants.THREADS} threads, {platform.machine()}, Python {platform.python_version()}, {', '.join(kernels)}"
    )
    print(", ".join(f"{package} {version(package)}" for package in packages))
    tables = [
        (RACES, race, ["work", "nnbox / with fast", "peer", "its time", "speed-up", "peak MB", "bare products"]),
        (FIRST_CALLS, first_call, ["work", "compiling", "from disk", "JAX's compiling"]),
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
