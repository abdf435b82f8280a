"""A network with its scores on some data, and the script that repeats it. Each job has its own kind of run."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

import nnbox as nn
from nnbox.apps.data import Data, amount
from nnbox.apps.recipes import Recipe, literal
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, warnings_sent_to
from nnbox.data.table_column import WIDE
from nnbox.model.structure import outputs_of
from nnbox.model.tables import name_ports
from nnbox.optim.problem import TRAINERS
from nnbox.training.findings import Finding
from nnbox.training.loop import USER_STOP

SPLIT = {"Training": "trainInd", "Validation": "valInd", "Test": "testInd"}
ALL, FURTHER = "All", "Further data"
DIGITS = ".5g"  # of a score, on the page and in the script
LEVEL = 0.9  # of intervals and bands


class Subset(NamedTuple):
    """Some columns of the data, with what a network should give for them, what it gives, and any naive guess."""

    data: Data
    columns: Array
    t: Array
    y: Array
    naive: Array | None = None

    @property
    def x(self) -> Array:
        return self.data.x if len(self.columns) == self.data.samples else self.data.x[:, self.columns]

    def part(self, members: Array) -> "Subset":
        naive = None if self.naive is None else self.naive[:, members]
        return Subset(self.data, self.columns[members], self.t[:, members], self.y[:, members], naive)


class Plot(NamedTuple):
    """`draw` takes the name of a subset, the row of a target, and the file to write."""

    draw: Callable[[str, int, Path], Any]
    uses_subset: bool = True
    uses_target: bool = False


class Score(NamedTuple):
    """A network's figures on one subset, over all targets. Those that its job does not have are None.

    `performance` is by the network's own performFcn, or a map's quantisation error. `error` is the share of samples
    in the wrong class, `r` the lowest correlation of an output with its target, and `naive` the naive forecast's mse.
    """

    samples: int
    performance: float
    error: float | None = None
    r: float | None = None
    mse: float | None = None
    naive: float | None = None


@dataclass(eq=False, repr=False)
class Run(ABC):
    """A run of the app follows a `recipe`, or is automatic. A network from elsewhere has the data that it was given."""

    name: str
    net: nn.Network
    data: Data
    tr: Any = None
    recipe: Recipe | None = None
    is_automatic: bool = False
    given: Data | None = None  # of which `data` may be a converted copy
    report: Any = None  # of fit or fitSeries
    seed: int = 0
    horizon: int = 24
    test_percentage: float = 0
    is_removed: bool = False
    split: dict[str, Array] = field(default_factory=dict)
    subsets: dict[str, Subset] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # the scores of each subset
    findings: list[Finding] | None = None  # None where the network was not diagnosed

    score: ClassVar[Callable[..., pd.DataFrame]]  # takes t, y and any naive guess. The script has its source.
    compared: ClassVar[str]  # the score that Compare lists
    about_scores: ClassVar[str]
    answers_name: ClassVar[str] = "Predictions"

    @staticmethod
    @abstractmethod
    def arguments(net: nn.Network, data: Data) -> tuple[Any, ...]:
        """The arguments of `nn.train` after the network. The first two are also those of `nn.configure`."""

    @abstractmethod
    def simulate(self, data: Data) -> Subset:
        """The outputs for all samples. A network that does not fit the data is refused."""

    @abstractmethod
    def predictions(self, data: Data) -> dict[str, Any]:
        """The columns that a download adds to the data's rows."""

    @abstractmethod
    def plots(self) -> dict[str, Plot]: ...

    @abstractmethod
    def script_lines(self) -> list[str]:
        """The lines that train the network, and fill a dict `subsets` with the arguments of `score`."""

    def search(self, callback: Callable[[int, int], bool]) -> None:
        """Choose and train a network, in the jobs that have Automatic."""
        raise NotImplementedError

    def details(self) -> dict[str, pd.DataFrame]:
        """Further tables for the Results tab."""
        return {"Candidates that were tried": self.report.candidates} if self.report else {}

    # Training

    def configure(self) -> None:
        """Size the network. One that would be too slow to stop is refused."""
        data = self.data
        net = self.net = nn.configure(self.net, *self.arguments(self.net, data)[:2], seed=self.seed)
        if TRAINERS[net.trainFcn].is_too_slow(net.numWeightElements, data.t.size):
            raise NNBoxError(
                f"With {net.numWeightElements:,} weights and {amount(data.samples, data.noun)}, {net.trainFcn} "
                "would need too much time or memory for each epoch, and Stop cannot cut one short. "
                "Choose trainscg as the Trainer, or fewer neurons on the Network tab."
            )

    def train(self, callback: Callable[..., bool]) -> None:
        data = self.data
        if self.is_automatic:
            self.search(callback)
        else:
            self.net, self.tr = nn.train(self.net, *self.arguments(self.net, data), seed=self.seed, callback=callback)
            if len(data.t):
                self.split = {name: self.tr[members] for name, members in SPLIT.items() if len(self.tr[members])}
        name_ports([port for port in self.net.inputs if port.feedbackOutput is None], data.columns)
        name_ports(outputs_of(self.net), data.targets if data.target_names or data.class_names else None)
        self.evaluate()

    def training_lines(self, *arguments: str) -> list[str]:
        stop = f", callback=lambda now: now.epoch == {self.tr.num_epochs}" if self.tr.stop == USER_STOP else ""
        sizing = ["table"] if self.data.is_table and arguments[0] == "x" else arguments[:2]
        return [
            f"net = nn.configure(net, {', '.join(sizing)}, seed={self.seed})",
            f"net, tr = nn.train(net, {', '.join(arguments)}, seed={self.seed}{stop})\n",
        ]

    # Results

    def evaluate(self) -> None:
        subsets = self.find_subsets()
        self.subsets, self.tables = subsets, {name: self.table_of(subset) for name, subset in subsets.items()}

    def find_subsets(self) -> dict[str, Subset]:
        whole = self.simulate(self.data)
        return {name: whole.part(members) for name, members in self.split.items()} | {ALL: whole}

    def test_on(self, further: Data | None) -> None:
        # New dicts, because a page may be reading the old ones.
        tables = {name: table for name, table in self.tables.items() if name != FURTHER}
        if further:
            self.subsets = self.subsets | {FURTHER: self.simulate(further)}
            tables[FURTHER] = self.table_of(self.subsets[FURTHER])
        self.tables = tables

    @property
    def scored_names(self) -> list[str]:
        """A name for each row that `score` gives."""
        return self.data.targets.row_names if len(self.data.t) and not self.data.classes else [""]

    def table_of(self, subset: Subset) -> pd.DataFrame:
        with warnings_sent_to(lambda _: None):  # of missing values, which training has told of once
            naive = () if subset.naive is None else (subset.naive,)
            return type(self).score(subset.t, subset.y, *naive).set_axis(self.scored_names)

    def beside(self, others: "list[Run]", name: str) -> pd.DataFrame:
        """The scores of a subset, as they can be compared with those of other runs."""
        return self.tables[name]

    @property
    def metrics(self) -> pd.DataFrame:
        """The scores of the Results tab, with a row for each subset and target."""
        return pd.concat(self.tables)

    @property
    def scores(self) -> dict[str, Score]:
        """The main figures of each subset."""
        plain, scores = nn.network(), {}
        plain.performFcn = self.net.performFcn if self.net.performFcn in nn.listFunctions("perform") else "mse"
        for name, table in self.tables.items():
            t, y = self.subsets[name].t, self.subsets[name].y
            known = np.where(np.isnan(y), np.nan, t)
            performance = nn.perform(plain, known, y) if len(self.data.t) else table[self.compared].item()
            error = table["error %"].item() / 100 if "error %" in table else None
            mse, naive = ((table[each] ** 2).mean() if each in table else None for each in ("rmse", "naive rmse"))
            scores[name] = Score(table.n.max(), performance, error, table.r.min() if "r" in table else None, mse, naive)
        return scores

    def answers(self, data: Data) -> pd.DataFrame:
        """The user's rows, with what the network makes of each."""
        rows = data.to_frame(WIDE if len(data.x) <= WIDE else 0) if data.rows is None else data.rows
        added = pd.DataFrame(self.predictions(data))
        for name, members in self.split.items() if data is self.data else ():
            added.loc[self.subsets[ALL].columns[members], "subset"] = name
        return pd.concat([rows, added], axis=1)

    @property
    def title(self) -> str:
        return f"{self.name} on {self.data.name}"

    @property
    def structure(self) -> str:
        sizes = [sum(port.size for port in self.net.inputs), *(layer.size for layer in self.net.layers)]
        return "automatic" if self.is_automatic else "-".join(map(str, sizes))

    @property
    def script(self) -> str:
        """Python that trains this network again, and prints its scores."""
        if self.given:
            raise NNBoxError(f"{self.name} was not trained in the app, so there is no script for it.")
        about = "Repeat a run of the nnbox app. Run it in the folder that holds it."
        if self.report and self.report.wasCutShort:
            about += "\n\nStop cut that search short. This one goes on to the end, so its figures may differ.\n"
        blocks = [
            f'"""{about}"""',
            "import nnbox as nn\nimport numpy as np\nimport pandas as pd",
            f"\n{inspect.getsource(type(self).score)}",
            "\n".join([*(self.data.further.code if self.data.further else ()), *self.data.code]),
            *([str(self.recipe)] if self.recipe else []),
            "\n".join(self.script_lines()),
            f"names = {literal(self.scored_names)}\n"
            "results = pd.concat({name: scores(*arrays).set_axis(names) for name, arrays in subsets.items()})\n"
            f'print(results.to_string(float_format="{{:{DIGITS}}}".format))\n',
        ]
        return "\n\n".join(blocks)

    def __repr__(self) -> str:
        return f"<{self.name}: {self.structure}, {self.net.trainFcn}, on {self.data.name}>"
