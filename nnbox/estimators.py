"""Networks as scikit-learn estimators, with samples in rows. They need the extra `sklearn`."""

import pickle
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nnbox.api.network import Network
from nnbox.base.arguments import Array, given, number, numeric
from nnbox.base.errors import NNBoxError, dims, warnings_sent_to
from nnbox.base.extras import require
from nnbox.base.params import assigned
from nnbox.base.registry import Function, Registry
from nnbox.base.stream import stream_for
from nnbox.model.properties import switch_trainer
from nnbox.model.structure import outputs_of
from nnbox.optim.problem import TRAINERS
from nnbox.presets.static import fitnet, patternnet
from nnbox.training.loop import USER_STOP

require("sklearn", "sklearn")

from joblib import wrap_non_picklable_objects  # noqa: E402
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils import check_random_state, column_or_1d  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, is_multilabel  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["NetworkClassifier", "NetworkRegressor"]

_VALIDATION_RATIO = 0.15
# With fewer samples, the two or three held out stop training at random.
_FEWEST_TO_DIVIDE = 20
# Their outputs sum to 1, so one neuron alone says nothing.
_COMPETING = ("softmax", "compet", "radbasn")


_received: set[Function] = set()


class _OwnFunctions:
    """Pickles the user's registered functions by value, since the workers of `n_jobs` never run the user's script."""

    def __reduce__(self) -> tuple[Any, ...]:
        pickles = {}
        for kind, registry in Registry.kinds.items():
            for function in (each for each in registry if not each.is_built_in):
                with suppress(Exception):  # a worker names the function that it lacks
                    pickles[kind, function.name] = pickle.dumps(wrap_non_picklable_objects(function, False))
        return _register, (pickles,)


def _register(pickles: dict[tuple[str, str], bytes]) -> None:
    """Add the functions that this process has not defined itself. A reused worker gets the latest definitions."""
    for (kind, name), pickled in pickles.items():
        if name not in (registry := Registry.kinds[kind]) or registry[name] in _received:
            with suppress(Exception):  # code from another Python version may not load
                registry.add(pickle.loads(pickled))
                _received.add(registry[name])


class _NetworkEstimator(BaseEstimator):
    def __init__(
        self,
        hiddenSizes: ArrayLike | None = None,
        trainFcn: str | None = None,
        *,
        network: Network | None = None,
        trainParam: Mapping[str, Any] | None = None,
        valRatio: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hiddenSizes = hiddenSizes
        self.trainFcn = trainFcn
        self.network = network
        self.trainParam = trainParam
        self.valRatio = valRatio
        self.random_state = random_state

    def __getstate__(self) -> dict[str, Any]:
        return {"_functions": _OwnFunctions(), **super().__getstate__()}  # first, as the networks need them

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in state.items() if name != "_functions"})

    def _untrained(self, preset: Callable[[Any], Network]) -> Network:
        """A network that is the estimator's own to change."""
        net = self.network
        if isinstance(self.hiddenSizes, Network):
            raise NNBoxError(f"Pass a ready network by name: {type(self).__name__}(network=net).")
        if net is None:
            net = preset(self.hiddenSizes)
            net.trainFcn = ""  # chosen once the sizes are known
            return net
        if not isinstance(net, Network):
            raise NNBoxError(f"network must be an nnbox Network, such as nn.fitnet(5), not a {type(net).__name__}.")
        if self.hiddenSizes is not None:
            raise NNBoxError("Give hiddenSizes or network, not both: a ready network has its own layer sizes.")
        if net.numInputDelays or net.numLayerDelays:
            raise NNBoxError("The network has delays, but scikit-learn's samples have no order in time. Use nn.train.")
        if not net.numOutputs:
            raise NNBoxError("The network has no output. Put a 1 in net.outputConnect.")
        return net.copy()

    def _train(self, net: Network, X: Array, T: Array, sample_weight: Any, strata: Array) -> Self:
        weights = _checked_weights(sample_weight, len(X))
        # Samples of weight 0 must shape neither the scaling nor the division, unless that counts on their places.
        if not weights.all() and net.divideFcn != "divideind":
            X, T, strata, weights = (each[weights > 0] for each in (X, T, strata, weights))
        starting, dividing, training = self._seeds()
        if varies := np.ptp(X, axis=0).any() and np.ptp(T, axis=0).any():
            net.configure(X.T, T.T, seed=starting).init(seed=starting)
        self._set_trainer(net, len(X))
        self._divide(net, strata, dividing)
        if not varies:  # there is nothing to learn but the mean
            net = _constant_network(X.shape[1], np.average(T - T[0], axis=0, weights=weights) + T[0])
        errors = None if sample_weight is None else weights[None] / weights.mean()
        messages: list[str] = []
        with warnings_sent_to(messages.append):
            record = net.train(X.T, T.T, EW=errors, seed=training)
        for message in messages:
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if record.stop == USER_STOP:  # train keeps the best weights on Ctrl-C, but a search must end
            raise KeyboardInterrupt
        self.network_, self.record_ = net, record
        return self

    def _choose_trainer(self, net: Network, samples: int) -> None:
        net.trainFcn = "trainscg"

    def _set_trainer(self, net: Network, samples: int) -> None:
        if not (self.trainFcn or net.trainFcn):
            self._choose_trainer(net, samples)
        elif self.trainFcn and self.trainFcn != net.trainFcn:
            switch_trainer(net, self.trainFcn)
        if self.valRatio and not net.trainParam.max_fail:  # as under trainbr, which would then hold nothing out
            net.trainParam.max_fail = 6
        if not isinstance(self.trainParam, Mapping | None):
            raise NNBoxError(f'trainParam must be a dict such as {{"epochs": 100}}, not {self.trainParam!r}.')
        net.trainParam.update({"showWindow": False, "showCommandLine": False, **(self.trainParam or {})})

    def _seeds(self) -> list[Any]:
        if self.random_state is None:
            return [None] * 3
        return list(check_random_state(self.random_state).randint(2**31 - 1, size=3))

    def _divide(self, net: Network, strata: Array, seed: Any) -> None:
        """Hold out a share of each stratum to stop on. Testing is left to scikit-learn."""
        if self.network is not None and self.valRatio is None:
            is_usual = net.divideFcn == "dividerand" and not assigned(net.divideParam)
            if is_usual and len(strata) < _FEWEST_TO_DIVIDE:
                net.divideFcn = "dividetrain"
            return
        usual = _VALIDATION_RATIO if len(strata) >= _FEWEST_TO_DIVIDE else 0
        if (ratio := number(given(self.valRatio, usual), "valRatio", 0, 1)) == 1:
            raise NNBoxError("valRatio=1 leaves nothing to train on. Choose a share below 1, such as 0.15.")
        order, held = stream_for(seed).randperm(len(strata)), np.zeros(len(strata), bool)
        for stratum in np.unique(strata):
            members = order[strata[order] == stratum]
            held[members[: min(round(ratio * len(members)), len(members) - 1)]] = True
        net.divideFcn, net.divideMode = "divideind", "sample"
        net.divideParam.update({"trainInd": np.flatnonzero(~held), "valInd": np.flatnonzero(held), "testInd": []})

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self, "network_")
        return self.network_(validate_data(self, X, reset=False, dtype=float).T).T


def _checked_weights(sample_weight: Any, samples: int) -> Array:
    weights = numeric(1 if sample_weight is None else sample_weight, "sample_weight").astype(float)
    if weights.shape not in ((), (samples,)):
        raise NNBoxError(f"sample_weight needs one number for each of {samples} samples, not {dims(weights.shape)}.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise NNBoxError("Each sample_weight must be finite and at least zero, and not all weights can be zero.")
    return np.broadcast_to(weights, samples)


def _constant_network(inputs: int, outputs: Array) -> Network:
    net = Network(1, 1, [1], [1], [0], [1])
    net.name, net.input.size, net.layers[0].size = "Constant", inputs, len(outputs)
    net.b[0], net.trainFcn = outputs, "trainscg"
    net.trainParam.update({"epochs": 0, "showWindow": False})
    return net


class NetworkRegressor(RegressorMixin, _NetworkEstimator):
    """A `fitnet`, or any network without delays, as a scikit-learn regressor for one target or several.

    Args:
        hiddenSizes: One size or a list of them. The default is 10.
        trainFcn: The trainer. The default is a ready network's own. Otherwise it is 200 epochs of "trainbr" up to 200
            samples and 400 weights, "trainlm" up to 2,000 weights, and "trainscg" above.
        network: A ready network in place of hiddenSizes. Each fit configures and initialises a copy.
        trainParam: A dict of the trainer's parameters, such as {"epochs": 100}.
        valRatio: The share of samples held out to stop on. The default is 0.15, or a ready network's own division.
        random_state: A seed or a RandomState. With None it draws from the stream that `nn.rng` seeds.

    After `fit`, `network_` is the trained network and `record_` its training record.

    >>> from nnbox.estimators import NetworkRegressor
    >>> x, t = nn.simplefit_dataset()
    >>> NetworkRegressor(8, "trainbr", random_state=0).fit(x.T, t[0]).score(x.T, t[0]) > 0.99
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train from new starting weights. `sample_weight` becomes the error weights."""
        X, y = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        net = self._untrained(fitnet)
        T = numeric(y, "y").astype(float).reshape(len(X), -1)
        self.n_outputs_ = T.shape[1]
        return self._train(net, X, T, sample_weight, np.zeros(len(X)))

    def _choose_trainer(self, net: Network, samples: int) -> None:
        if samples <= 200 and net.numWeightElements <= 400:  # where trainlm overfits even though it stops early
            net.trainFcn, net.trainParam.epochs = "trainbr", 200
        else:
            suits_lm = TRAINERS["trainlm"].is_a_good_choice(net.numWeightElements, samples * self.n_outputs_)
            net.trainFcn = "trainlm" if suits_lm else "trainscg"

    def predict(self, X: ArrayLike) -> Array:
        """One value for each sample, or a row of them for several targets."""
        y = self._outputs(X)
        return y[:, 0] if self.n_outputs_ == 1 else y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class NetworkClassifier(ClassifierMixin, _NetworkEstimator):
    """A `patternnet`, or any network without delays, as a scikit-learn classifier.

    It takes the arguments of `NetworkRegressor`, and its default trainer is "trainscg". y holds one label for each
    sample, or is a matrix of 0 and 1 with a column for each of several labels. Under trainlm and trainbr, mse
    replaces crossentropy.

    >>> from nnbox.estimators import NetworkClassifier
    >>> x, t = nn.iris_dataset()
    >>> labels = np.array(["setosa", "versicolor", "virginica"])[nn.vec2ind(t)]
    >>> NetworkClassifier(5, "trainlm", random_state=0).fit(x.T, labels).predict([[5.0, 3.4, 1.5, 0.2]]).tolist()
    ['setosa']
    """

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train from new starting weights. `sample_weight` becomes the error weights."""
        net = self._untrained(patternnet)
        X, y = validate_data(self, X, y, dtype=float, multi_output=True)
        check_classification_targets(y)
        layer = outputs_of(net)[-1].layer
        self._is_multilabel = is_multilabel(y)
        if not self._is_multilabel:
            self.classes_, indices = np.unique(column_or_1d(y, warn=True), return_inverse=True)
            T = indices[:, None] == np.arange(len(self.classes_))
            if T.shape[1] == 2 and net.numOutputs == 1 and layer.transferFcn not in _COMPETING:
                T = T[:, 1:]  # one output tells two classes apart
            return self._train(net, X, T.astype(float), sample_weight, indices)

        if not np.isin(T := numeric(y, "y").astype(float), (0, 1)).all():
            raise NNBoxError("For several labels at once, y must hold only 0 and 1.")
        if self.network is None or layer.follows_classes:
            layer.transferFcn = "logsig"
        elif layer.transferFcn in _COMPETING:
            raise NNBoxError(f'{layer.transferFcn} picks only one label. Set {layer.path}.transferFcn = "logsig".')
        if net.performFcn == "crossentropy":
            net.performFcn, net.performParam = "mse", {"regularization": net.performParam.regularization}
        self.classes_ = np.arange(T.shape[1])
        return self._train(net, X, T, sample_weight, np.zeros(len(X)))

    def predict_proba(self, X: ArrayLike) -> Array:
        """A column for each of `classes_`. Outputs that are no probabilities are cut off at 0 and rescaled."""
        y = self._outputs(X)
        if self._is_multilabel:
            return y.clip(0, 1)
        if y.shape[1] < len(self.classes_):
            y = np.hstack([1 - y, y])
        scores = np.where((y > 0).any(axis=1, keepdims=True), y.clip(0), y == y.max(axis=1, keepdims=True))
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> Array:
        """The most probable class of each sample, or 0 and 1 for each of several labels."""
        probabilities = self.predict_proba(X)
        return (probabilities > 0.5).astype(int) if self._is_multilabel else self.classes_[probabilities.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
