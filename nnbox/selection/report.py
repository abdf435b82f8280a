"""What `fit` and `fitSeries` return."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from nnbox.api.network import Network
from nnbox.api.verbs import NotANetwork
from nnbox.base.arguments import Array

_MOST_ROWS = 14  # of the scores, in print. All the candidates are shown.


class Report(NamedTuple):
    """How a model was chosen, and how well it does on data that it has not seen."""

    candidates: pd.DataFrame  # each one's held-out scores, and its share in the committee
    scores: pd.DataFrame  # the committee's held-out scores, for each target or class, or for each step ahead
    y: Array | pd.DataFrame | None  # from `fit`: each sample's held-out output
    wasCutShort: bool  # by `time` or Ctrl-C, so that some candidates were not tried

    def _sections(self) -> dict[str, pd.DataFrame]:
        title = "Candidates, until the search was cut short" if self.wasCutShort else "Candidates"
        return {title: self.candidates, "Held-out scores of the committee": self.scores}

    def __repr__(self) -> str:
        return "\n\n".join(
            f"{title}\n{table.to_string(float_format='{:.4g}'.format, max_rows=rows)}"
            for (title, table), rows in zip(self._sections().items(), (None, _MOST_ROWS), strict=True)
        )

    def _repr_html_(self) -> str:
        sections = self._sections().items()
        return "".join(
            f"<h4>{title}</h4>{table.to_html(float_format='{:.4g}'.format, max_rows=40)}" for title, table in sections
        )


class _Fitted(NamedTuple):
    net: Network
    report: Report


class Fitted(NotANetwork, _Fitted):
    instead_of_a_network = "This is the pair that nn.fit and nn.fitSeries return. Write `net, report = nn.fit(...)`."

    def __repr__(self) -> str:
        return f"(net, report)\n{self.report!r}"

    if TYPE_CHECKING:  # Jedi cannot unpack a named tuple without this

        def __iter__(self) -> Iterator[Network | Report]: ...
