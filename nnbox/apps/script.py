"""The script that repeats a run, and the archive that holds it with its data."""

import zipfile
from pathlib import Path

import numpy as np

from nnbox.apps.data import Data
from nnbox.apps.recipes import Recipe

_ERROR = "error {nn.confusion(t, y).c:.2%}"
_CORRELATION = """R {nn.regression(t, y, 'one').r:.5f}"""


def script_of(
    data: Data,
    recipe: Recipe,
    seed: int,
    subsets: dict[str, str],
    performFcn: str,
    is_series: bool,
    stopped_at: int | None,
) -> str:
    """`subsets` gives each subset's field in the record. `stopped_at` is the epoch at which the user pressed Stop."""
    loading = "\n".join([*data.code, *(data.further.code if data.further else ())])
    imports = "import nnbox as nn\nimport numpy as np"
    where = " Run it in the folder that holds it." if files_of(data) else ""

    def outputs(x: str) -> str:
        return f"nn.cell2mat(net(nn.con2seq({x})))" if is_series else f"net({x})"

    pair = "X, T" if is_series else "x, t"
    stop = "" if stopped_at is None else f", callback=lambda now: now.epoch == {stopped_at}"
    training = [
        *(["X, T = nn.con2seq(x), nn.con2seq(t)  # the samples are time steps"] if is_series else []),
        f"net = nn.configure(net, {pair}, seed={seed})",
        f"net, tr = nn.train(net, {pair}, seed={seed}{stop})" + "  # where Stop was pressed" * bool(stop),
    ]
    figure = _CORRELATION if data.classes is None else _ERROR
    report = (
        "def report(name, t, y):\n"
        "    samples = np.isfinite(t - y).any(axis=0).sum()\n"
        f'    performance = f"{performFcn} {{nn.{performFcn}(t, y):.6g}}"\n'
        f'    print(f"{{name}}: {{samples:,}} samples, {{performance}}, {figure}")'
    )
    reports = [
        f"y = {outputs('x')}",
        *(f'report("{name}", t[:, tr.{field}], y[:, tr.{field}])' for name, field in subsets.items()),
        'report("All", t, y)',
        *([f'report("Further data", t_test, {outputs("x_test")})'] if data.further else []),
    ]
    blocks = [f'"""Repeat a run of the nnbox app.{where}"""', imports, loading, str(recipe), "\n".join(training)]
    return "\n\n\n".join(["\n\n".join(blocks), report, "\n".join(reports)]) + "\n"


def files_of(data: Data) -> dict:
    return data.files | (data.further.files if data.further else {})


def write_archive(path: Path, script: str, data: Data) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("train.py", script)
        for name, source in files_of(data).items():
            if isinstance(source, Path):
                archive.write(source, name)
            else:
                with archive.open(name, "w", force_zip64=True) as member:
                    np.savez(member, **source)
