"""The digit exercises on full MNIST: published figures beside those that the tutorials' own code reaches.

python tests/benchmarks/exercises.py                     # the table of docs/exercises.md
python tests/benchmarks/exercises.py --sweeps sweeps.png # lesson 4's published sweeps beside ours
"""

import argparse
import contextlib
import io
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt

import nnbox as nn
from nnbox import course

SEEDS = 1, 2, 3

# Stutz (2014): accuracy in percent by rate and hidden units, and at rate 0.5 by samples per epoch and epochs.
BY_SIZE = {
    0.5: {100: 94.81, 300: 95.43, 400: 95.56, 500: 95.08, 600: 94.76, 700: 91.99, 750: 11.35, 800: 10.32},
    0.1: {300: 92.53, 400: 92.84, 500: 92.09, 600: 91.51, 700: 91.96, 750: 91.58, 800: 91.32},
}
BY_LENGTH = {
    100: {100: 91.44, 500: 94.81, 1000: 95.67, 2000: 96.36},
    200: {100: 93.66, 500: 96.30, 1000: 96.71, 2000: 97.44},
}


def follow(number, seed, until):
    """The variables of a tutorial, run with another seed as far as the cell that defines `until`."""
    print(f"Tutorial {number}, seed {seed}", file=sys.stderr)
    (source,) = course.SOURCES.glob(f"{number:02}_*.py")
    names = {}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        for cell in course.worked(source):
            if not cell.is_markdown and until not in names:
                exec(compile(cell.source, source.name, "exec"), names)
                if "parameters" in cell.tags:
                    names["SEED"] = seed
    plt.close("all")
    return names


def figures(number, until, read):
    """For each figure that `read` takes from a run, its values over the seeds."""
    return zip(*(read(follow(number, seed, until)) for seed in SEEDS), strict=True)


def row(name, published, values, form="{:.2%}"):
    print(
        f"| {name} | {published} | {form.format(median(values))} | {', '.join(map(form.format, values))} |", flush=True
    )


def table():
    print("| lesson | published | measured | seeds 1, 2, 3 |\n|---|---|---|---|")
    (accuracy,) = figures(1, "accuracy", lambda run: [run["accuracy"]])
    row("1. Custom network", "", accuracy)

    wide, narrow = figures(4, "narrow_accuracy", lambda run: [run["wide_accuracy"], run["narrow_accuracy"]])
    row("4. 700 units, rate 0.1", "91.96%", wide)
    row("4. 100 units, rate 0.5", "94.81%", narrow)

    training, held, training_50, held_50 = figures(5, "held", lambda run: [*run["scores"][20], *run["scores"][50]])
    row("5. Training, 20 epochs", "94.58%", training)
    row("5. Held out, 20 epochs", "93.11%", held)
    row("5. Training, 50 epochs", "95.08%", training_50)
    row("5. Held out, 50 epochs", "93.21%", held_50)
    growth = [100 * ((c - d) - (a - b)) for a, b, c, d in zip(training, held, training_50, held_50, strict=True)]
    row("5. Growth of the gap, in points", "0.40", growth, "{:.2f}")

    accuracy, seconds = figures(6, "accuracy", lambda run: [run["accuracy"], run["reader_tr"].time[-1]])
    row("6. 784-512-10 with Adam", "", accuracy)
    row("6. Its training time", "", seconds, "{:.0f} s")

    first, others, repaired = figures(
        7, "repaired_accuracy", lambda run: [run["accuracy"], run["others"], run["repaired_accuracy"]]
    )
    starts = [[one, *more] for one, more in zip(first, others, strict=True)]
    row("7. As published", "85.01%", first)
    row("7. As published, worst of five starts", "", [min(five) for five in starts])
    row("7. As published, best of five starts", "", [max(five) for five in starts])
    row("7. Repaired", "", repaired)

    (accuracy,) = figures(8, "accuracy", lambda run: [run["accuracy"]])
    row("8. Grid features", "", accuracy)


def sweeps(picture):
    run = follow(4, SEEDS[0], "right_and_wrong")

    def accuracies(hidden, rate, samples, epochs):
        """The accuracy in percent after each of these numbers of epochs, along one run."""
        found = []

        def measure(progress):
            if progress.epoch in epochs:
                right, wrong = run["right_and_wrong"](progress.net)
                found.append(100 * right / (right + wrong))
                print(f"| {hidden} | {rate} | {progress.epoch} x {samples} | {found[-1]:.2f}% |", flush=True)

        run["train_stochastically"](
            run["two_layer_perceptron"]("logistic", hidden), rate, max(epochs), samples, measure
        )
        return found

    def compare(ax, label, published, ours):
        (line,) = ax.plot(list(published), ours, "o-", label=f"{label}, nnbox")
        ax.plot(list(published), list(published.values()), "x:", color=line.get_color(), label=f"{label}, published")
        ax.legend()

    print("| hidden units | rate | epochs x samples | accuracy |\n|---|---|---|---|")
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for rate, published in BY_SIZE.items():
        compare(left, f"Rate {rate}", published, [accuracies(hidden, rate, 100, [500])[0] for hidden in published])
    for samples, published in BY_LENGTH.items():
        compare(right, f"{samples} samples an epoch", published, accuracies(100, 0.5, samples, published))
    left.set(title="500 epochs of 100 samples", xlabel="Hidden units", ylabel="Test accuracy (%)")
    right.set(title="100 hidden units, rate 0.5", xlabel="Epochs")
    figure.savefig(picture, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sweeps", metavar="PICTURE", type=lambda name: Path(name).resolve())
    picture = parser.parse_args().sweeps
    if picture and not picture.parent.is_dir():
        parser.error(f"The folder {picture.parent} does not exist.")
    # Without full MNIST, stop here. The tutorials run in another folder, so they need its absolute path.
    os.environ["NNBOX_DATA"] = str(nn.mnist_files().images.resolve().parents[1])
    sys.path.insert(0, str(course.SOURCES))  # for the checks
    plt.switch_backend("agg")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sweeps(picture) if picture else table()


if __name__ == "__main__":
    main()
