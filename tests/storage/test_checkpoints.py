"""The checkpoint file of a training run."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import nnbox as nn


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.nnbox"


def train(net=None, epochs=6, **options):
    net = net or nn.fitnet(4, "traingd")
    net.trainParam.update({"epochs": epochs, "showWindow": False})
    return nn.train(net, *nn.simplefit_dataset(), **options)


def weights(source):
    return nn.getwb(source if isinstance(source, nn.Network) else nn.load(source)).tolist()


def test_a_killed_run_goes_on_from_its_last_weights(path):
    script = """
import sys, nnbox as nn
nn.rng(5)
net = nn.fitnet(4, "traingd")
net.trainParam.update({"epochs": float("inf"), "max_fail": 0, "min_grad": 0, "lr": 1e-4, "showWindow": False})
nn.train(net, *nn.simplefit_dataset(), checkpointFile=sys.argv[1], checkpointDelay=0,
         callback=lambda progress: print(progress.perf, flush=True))
"""
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.PIPE, text=True) as process:
        try:
            history = [float(process.stdout.readline()) for _ in range(20)]
        finally:
            process.kill()
        history += map(float, process.stdout)
    assert process.returncode != 0

    _, tr = train(nn.load(path))
    nn.rng(5)
    net = nn.fitnet(4, "traingd")
    net.trainParam.update({"max_fail": 0, "lr": 1e-4})
    _, whole = train(net, epochs=len(history) + 6)
    assert tr.testInd.tolist() == whole.testInd.tolist()
    # The kill may fall between an epoch's checkpoint and its line of output.
    assert tr.perf.tolist() in (whole.perf[-8:-1].tolist(), whole.perf[-7:].tolist())


def test_with_no_delay_it_follows_each_epoch_and_ends_with_the_result(path):
    follows = []
    net, _ = train(
        checkpointFile=path, checkpointDelay=0, callback=lambda p: follows.append(weights(path) == weights(p.net))
    )
    assert follows == [True] * 7
    assert weights(path) == weights(net)


def test_an_earlier_checkpoint_stays_until_the_delay_has_passed(path):
    earlier, _ = train(checkpointFile=path)
    seen = []
    net, _ = train(checkpointFile=path, callback=lambda progress: seen.append(weights(path)))
    assert seen == [weights(earlier)] * 7
    assert weights(path) == weights(net) != weights(earlier)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "error"), [("absent/run.nnbox", FileNotFoundError), (".", IsADirectoryError), ("run.mat", nn.NNBoxError)]
)
def test_an_unusable_path_fails_before_training(name, error, tmp_path):
    epochs = []
    with pytest.raises(error):
        train(checkpointFile=tmp_path / name, callback=epochs.append)
    assert not epochs and not list(tmp_path.iterdir())


def test_userdata_that_cannot_be_saved_fails_before_training(path):
    net, epochs = nn.fitnet(2), []
    net.userdata = len
    with pytest.raises(nn.NNBoxError, match="userdata"):
        train(net, checkpointFile=path, callback=epochs.append)
    assert not epochs


def test_a_later_failure_warns_once_and_the_run_goes_on(tmp_path):
    folder = tmp_path / "drive"
    folder.mkdir()

    def unplug_for_a_while(progress):
        if progress.epoch == 1:
            shutil.rmtree(folder)
        if progress.epoch == 4:
            folder.mkdir()

    with pytest.warns(nn.NNBoxWarning, match="not updated at epoch 2") as caught:
        net, tr = train(checkpointFile=folder / "run", checkpointDelay=0, callback=unplug_for_a_while)
    assert (len(caught), tr.num_epochs, weights(folder / "run")) == (1, 6, weights(net))


def test_an_error_in_training_leaves_the_last_weights(path):
    seen = []

    def fail_at_3(progress):
        seen.append(weights(progress.net))
        return 1 / (3 - progress.epoch)

    with pytest.raises(ZeroDivisionError):
        train(checkpointFile=path, callback=fail_at_3)
    assert weights(path) == seen[3]


def test_weights_that_overflow_are_never_saved(path):
    net, finite = nn.fitnet(4, "traingd"), []
    net.trainParam.update({"lr": 1e307, "max_fail": 0})
    with pytest.warns(nn.NNBoxWarning, match="not finite"):
        train(
            net,
            checkpointFile=path,
            checkpointDelay=0,
            callback=lambda p: finite.append(np.isfinite(weights(path)).all()),
        )
    assert all(finite)
