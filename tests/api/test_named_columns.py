"""A network knows its columns."""

import pickle
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal

import nnbox as nn

FILES = Path(__file__).parents[1] / "datasets" / "files"
FRAME = pd.read_csv(FILES / "text-input.csv").set_axis(range(1000, 1400))
INPUTS = ["cement", "water", "age", "curing"]
X = pd.get_dummies(FRAME[INPUTS]).to_numpy(float).T
T = FRAME[["strength"]].to_numpy().T
TREES = pd.read_csv(FILES / "ids-and-blank-rows.csv").dropna()


def quiet(net, epochs=30):
    net.trainParam.update({"showWindow": False, "epochs": epochs})
    return net


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


@pytest.fixture(scope="module")
def net():
    return nn.train(quiet(nn.fitnet(4)), FRAME[INPUTS], FRAME["strength"], seed=0).net


@pytest.fixture(scope="module")
def classifier():
    return nn.train(quiet(nn.patternnet(3)), TREES, "species", seed=0).net


@pytest.mark.parametrize("data", [(FRAME, "strength"), (FRAME, FRAME["strength"]), (nn.readTable(FRAME, "strength"),)])
def test_a_table_trains_as_its_matrices_do(data):
    expected = nn.train(quiet(nn.fitnet(3), 5), X, T, seed=1).net
    found = nn.train(quiet(nn.fitnet(3), 5), *data, seed=1).net
    assert_allclose(nn.getwb(found), nn.getwb(expected), rtol=1e-9)
    assert found.input.columns.names == tuple(INPUTS) and expected.input.columns is None


def test_columns_are_matched_by_name_and_outputs_take_the_inputs_form(net):
    y = net(X)
    expected = pd.DataFrame({"strength": y[0]}, FRAME.index)
    pd.testing.assert_frame_equal(net(FRAME.iloc[:, ::-1].assign(note="x")), expected)
    pd.testing.assert_series_equal(net(FRAME.iloc[3]), expected.iloc[3])
    one_level = nn.readTable(FRAME[FRAME["curing"] == "air"].iloc[:, ::-1], "strength")
    pd.testing.assert_frame_equal(net(one_level), expected[FRAME["curing"] == "air"])
    with pytest.raises(nn.NNBoxError, match="no column 'water'"):
        net(FRAME.drop(columns="water"))
    with pytest.raises(nn.NNBoxError, match="'curing' holds 'oven'"):
        net(FRAME.assign(curing="oven"))


def test_identifiers_come_back_with_the_results(classifier):
    y = classifier(table := nn.readTable(FILES / "ids-and-blank-rows.csv", "species"))
    assert (y.index.name, y.index[1], list(y)) == ("sample", 1007, ["alder", "birch", "willow"])
    assert (y.idxmax(axis=1).to_numpy() == TREES["species"]).mean() > 0.9
    assert_array_equal(nn.vec2ind(y), nn.vec2ind(classifier(table.x)))
    assert len(classifier(table._replace(x=table.x[:, :5]))) == 5
    scores = nn.metrics(table.t, y)
    for t, outputs in (table, y), (TREES, classifier(TREES)), (TREES["species"], classifier(table.x)):
        assert_allclose(nn.metrics(t, outputs), scores)
        assert classifier.perform(t, outputs) == pytest.approx(classifier.perform(table.t, classifier(table.x)))


def test_a_classifier_takes_whole_numbers_for_labels():
    kinds = TREES["species"].map({"alder": 3, "birch": 5, "willow": 7})
    x = TREES[["length", "width"]]
    for net in nn.configure(nn.patternnet(2), x, kinds), nn.newpnn(x, kinds, 0.5):
        assert list(net(x)) == [3, 5, 7]
        assert nn.confusion(kinds, net(x)).c == nn.confusion(nn.ind2vec((kinds - 3) // 2), net(x)).c
    assert list(nn.configure(nn.fitnet(2), x, kinds)(x)) == ["species"]


def test_a_network_without_names_reads_a_frame_that_fits_it_as_an_array():
    net = nn.configure(nn.fitnet(2), X, T)
    assert_array_equal(net(pd.DataFrame(X).add_prefix("sample")), net(X))
    assert_array_equal(net(pd.Series(X[:, 0])), net(X[:, 0]))
    assert_array_equal(net(FRAME[INPUTS]), net(X))
    transposed = nn.configure(nn.fitnet(2), pd.DataFrame(X).add_prefix("sample"), T)
    assert (transposed.input.size, transposed.input.columns) == (6, None)


def test_the_other_verbs_agree_with_matrices(net):
    mixed = FRAME.iloc[:, ::-1]
    assert_allclose(nn.gradient(net, mixed).wb, nn.gradient(net, X, T).wb)
    assert_allclose(nn.inputJacobian(net, mixed), nn.inputJacobian(net, X))
    assert_allclose(nn.activations(net, mixed).a[0], nn.activations(net, X).a[0])
    assert nn.perform(net, mixed, net(mixed)) == pytest.approx(np.mean((T - net(X)) ** 2))
    assert nn.diagnose(net, mixed) == nn.diagnose(net, X, T)
    by_name, by_place = nn.adapt(net, mixed, mixed["strength"]), nn.adapt(net, X, T)
    assert_allclose(nn.getwb(by_name.net), nn.getwb(by_place.net))
    assert_allclose(by_name.E["strength"], by_place.E[0])
    again = [nn.train(net, *data, seed=0).net for data in [(mixed,), (X, T)]]
    assert_allclose(again[0](mixed), again[1](mixed))
    best = nn.trainBest(quiet(nn.fitnet(2), 3), nn.readTable(FRAME, "strength"), starts=2, hiddenSizes=[1, 2]).net
    assert best.output.columns == net.output.columns


@pytest.mark.filterwarnings("ignore::nnbox.NNBoxWarning")
@pytest.mark.parametrize("design", [nn.newrb, nn.newrbe, nn.newgrnn, nn.newlind])
def test_designs_take_tables(design):
    net = design(nn.readTable(FRAME.head(20), "strength"))
    assert_allclose(net(FRAME.iloc[:, ::-1])["strength"], design(X[:, :20], T[:, :20])(X)[0], atol=1e-6)


def test_a_map_and_an_autoencoder_leave_the_targets_out():
    table = nn.readTable(TREES, "species")
    net = nn.train(quiet(nn.selforgmap([2, 2]), 2), table).net
    assert net(TREES).shape == (60, 4)
    assert {"length", "width"} <= texts(nn.plotsompos(net, TREES))
    assert any("length" in text for text in texts(nn.plotsomplanes(net)))
    coder = nn.trainAutoencoder(table, 1, MaxEpochs=2, ShowProgressWindow=False)
    assert_array_equal(coder.encode(TREES[["width", "length"]]), coder.encode(table.x))


def test_each_of_several_inputs_has_its_columns():
    parts = [FRAME[["cement", "water"]], FRAME[["curing"]]]
    bare = nn.network(2, 1, [1], [[1, 1]], [[0]], [1])
    bare.trainFcn, bare.performFcn = "trainlm", "mse"
    for net in nn.configure(bare, parts, FRAME["strength"]), nn.train(quiet(bare, 1), parts, FRAME["strength"]).net:
        assert [port.columns.names for port in net.inputs] == [("cement", "water"), ("curing",)]
        assert_allclose(net(FRAME).T, net([X[:2], X[3:]])[0])


def test_names_are_saved_copied_and_joined(net, tmp_path):
    net.save(tmp_path / "net.nnbox")
    for twin in nn.load(tmp_path / "net.nnbox"), pickle.loads(pickle.dumps(net)), nn.init(net), nn.combine([net, net]):
        assert (twin.inputs[0].columns, twin(FRAME).columns[0]) == (net.input.columns, "strength")
    after = nn.configure(nn.fitnet(2), FRAME["strength"], FRAME["age"])
    assert list(nn.stack(net, after)(FRAME[INPUTS])) == ["age"]


def test_names_go_when_the_size_changes_and_a_failure_leaves_none(net):
    assert nn.configure(net, X[:2], T).input.columns is None
    assert nn.unconfigure(net).output.columns is None
    (changed := net.copy()).layers[1].size = 2
    assert changed.output.columns is None and changed.input.columns
    fresh = quiet(nn.fitnet(2))
    with pytest.raises(nn.NNBoxError):
        fresh.train(FRAME[INPUTS], FRAME["strength"].head(7))
    assert fresh.input.columns is None


def test_a_loop_keeps_its_names(net):
    loop = nn.narnet([1], 2)
    X, _, _, T = nn.preparets(loop, None, None, nn.con2seq(np.arange(9.0)))
    loop.configure(X, T).output.columns = net.output.columns
    for each in loop, nn.openloop(nn.closeloop(loop)):
        assert each.input.columns.names == each.output.columns.names == ("strength",)


def test_a_text_column_is_one_input(net):
    ranks = nn.importance(net, FRAME, seed=0)
    assert list(ranks.index) == INPUTS and ranks["curing"] < ranks[["age", "cement"]].min()
    assert set(INPUTS) <= texts(nn.plotimportance(ranks))
    figure = nn.plotprofile(net, FRAME)
    assert [ax.get_xlabel() for ax in figure.axes] == INPUTS and figure.axes[0].get_ylabel() == "strength"
    typical = pd.DataFrame({**FRAME[INPUTS[:3]].median(), "curing": ["air", "steam", "water"]})
    assert_allclose(figure.axes[3].lines[-1].get_ydata(), net(typical)["strength"])
    assert [label.get_text() for label in figure.axes[3].get_xticklabels()] == ["air", "steam", "water"]
    assert len(nn.plotprofile(net, FRAME, inputIndex="age").axes) == 1


def test_names_label_the_plots(net, classifier):
    assert "willow" in texts(nn.plotconfusion(TREES["species"], classifier(TREES)))
    assert any(text.startswith("willow (") for text in texts(nn.plotroc(TREES["species"], classifier(TREES))))
    assert {"length", "willow"} <= texts(nn.plotneurons(classifier, TREES))
    assert {"width", "willow"} <= texts(nn.plotpv(TREES, "species"))
    assert nn.plotregression(FRAME["strength"], net(FRAME)).axes[0].get_title().startswith("strength: R=0.9")
    assert sum(bar.get_height() for bar in nn.ploterrhist(FRAME[["strength"]] - net(FRAME)).axes[0].patches) == 400
    curve = nn.configure(nn.fitnet(2), FRAME["age"], FRAME["strength"])
    assert {"age", "Function Fit for strength"} <= texts(nn.plotfit(curve, FRAME))
    series = nn.readTable(FILES / "month-names.csv", "Visitors").to_frame()
    (figure := nn.plotresponse(series, 0.9 * series)).draw_without_rendering()
    assert {"Time-Series Response of Visitors", "2021"} <= texts(figure)


def test_the_column_that_empties_a_frame_is_named():
    with pytest.warns(nn.NNBoxWarning) as caught:
        nn.train(quiet(nn.fitnet(1), 1), pd.read_csv(FILES / "mostly-empty.csv"), "y", seed=0)
    assert "'lab' has 36 gaps, and 4 of 40 samples are left" in str(caught[0].message)


@pytest.mark.parametrize("name", ["newest-first.csv", "missing-months.csv"])
def test_preparets_puts_a_table_in_the_order_of_time(name):
    frame = pd.read_csv(FILES / name).assign(price=lambda frame: frame["Visitors"] / 8)
    months = frame.set_index(pd.to_datetime(frame["Date"]))["Visitors"].sort_index().asfreq("MS").to_numpy(float)
    for net, data in [
        (nn.narnet(1), ({}, {}, frame[["Date", "Visitors"]])),
        (nn.narnet(1), (nn.readTable(FILES / name, "Visitors"),)),
        (nn.narxnet(1, 1), (nn.readTable(frame, "Visitors", classes=False),)),
        (nn.narxnet(1, 1), (frame, {}, frame["Visitors"])),
        (nn.timedelaynet(1), (frame["price"], frame[["Date", "Visitors"]])),
    ]:
        Xs, _, _, Ts = nn.preparets(net, *data)
        assert_array_equal(nn.cell2mat(Ts), [months[1:]])
        assert len(data) == 1 or net.name.startswith("NAR ") or np.allclose(Xs[0, 0], months[1] / 8)
    with pytest.raises(nn.NNBoxError, match="do not all have the times"):
        nn.preparets(nn.timedelaynet(1), frame[["Date", "price"]], frame["Visitors"].to_numpy())


def test_names_label_the_diagram_and_the_equations(net):
    assert {"curing=steam", "strength"} <= {
        line for text in texts(nn.view(net, style="neurons")) for line in text.split("\n")
    }
    assert "x[0] = [cement; water; age; 'curing=air';" in nn.equations(net).text
    assert "strength" in nn.equations(net, x=FRAME.iloc[0], t=FRAME.iloc[0]).latex


def test_exports_name_their_rows(net, tmp_path):
    nn.genFunction(net, tmp_path / "mix.m")
    assert "x(3, :) is 'age'" in (tmp_path / "mix.m").read_text()
    nn.genFunction(net, tmp_path / "mix.py")
    module = runpy.run_path(tmp_path / "mix.py")
    x = pd.get_dummies(FRAME, prefix_sep="=")[module["INPUT_NAMES"]].to_numpy(float).T
    assert_allclose(module["mix"](x).T, net(FRAME)[module["OUTPUT_NAMES"]])
    onnx = pytest.importorskip("onnx")
    nn.exportONNX(net, tmp_path / "mix.onnx")
    assert {p.key: p.value for p in onnx.load(tmp_path / "mix.onnx").metadata_props}["y_columns"] == '["strength"]'


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_c_code_is_called_by_the_columns_names(tmp_path):
    frame = FRAME.rename(columns={"cement": "âge */\n\\", "water": "水"})  # names that clash, or are no C
    net = nn.configure(nn.fitnet(2), frame, "strength", seed=0)
    nn.genFunction(net, tmp_path / "mix.c")
    (tmp_path / "main.c").write_text("""#include <stdio.h>
        #include "mix.h"
        int main(void) {
            double x[MIX_INPUTS] = {0}, y[MIX_OUTPUTS];
            x[MIX_X_AGE] = 480, x[MIX_X_1] = 155, x[MIX_X_AGE_2] = 90, x[MIX_X_CURING_STEAM] = 1;
            mix(x, y);
            printf("%.12g", y[MIX_Y_STRENGTH]);
        }""")
    subprocess.run(
        ["gcc", "-std=c99", "-Wall", "-Werror", "main.c", "mix.c", "-lm", "-omain"], cwd=tmp_path, check=True
    )
    assert float(subprocess.check_output([tmp_path / "main"])) == pytest.approx(net(frame).iloc[0, 0])


def test_processing_functions_take_a_tables_rows_as_samples():
    frame = pd.DataFrame({"kg": [1.0, 2, 5], "cm": [30.0, 10, 20]}, list("abc"))
    scaled, settings = nn.mapminmax(frame)
    pd.testing.assert_frame_equal(scaled, pd.DataFrame({"kg": [-1, -0.5, 1], "cm": [1.0, -1, 0]}, frame.index))
    pd.testing.assert_frame_equal(nn.mapminmax(nn.readTable(frame))[0], scaled)
    pd.testing.assert_frame_equal(nn.mapminmax("apply", frame[["cm", "kg"]], settings), scaled)
    pd.testing.assert_frame_equal(nn.mapminmax("reverse", scaled[["cm", "kg"]], settings), frame)
    components, settings = nn.processpca(frame)
    assert list(components) == ["Var1", "Var2"]
    pd.testing.assert_frame_equal(nn.processpca("reverse", components, settings), frame)


def test_the_small_helpers_take_a_tables_rows_as_samples():
    frame = pd.DataFrame({"kg": [1.0, 2, 5], "cm": [30.0, 10, 20]})
    assert nn.minmax(frame).tolist() == [[1, 5], [10, 30]]
    assert nn.getsamples(frame, 2).tolist() == nn.divideind(frame, [0, 1], [2], []).valV.tolist() == [[5], [20]]
    assert nn.dividevec(frame[["kg"]], frame.cm).trainV.T.shape == (1, 3)
    autoenc = nn.trainAutoencoder(frame, 2, MaxEpochs=1, ShowProgressWindow=False)
    pd.testing.assert_frame_equal(nn.predict(autoenc, frame), autoenc(frame))


def test_the_helpers_for_sizes_and_parts_agree_on_a_tables_samples():
    frame = pd.DataFrame({"kg": [1.0, 2, 5], "cm": [30.0, 10, 20]})
    turned = frame[["cm", "kg"]]
    assert (nn.numelements(frame), nn.numsamples(frame)) == (2, 3)
    assert nn.getelements(frame, 1).tolist() == [[30, 10, 20]]
    assert nn.catsamples(frame, turned[:1]).tolist() == [[1, 2, 5, 1], [30, 10, 20, 30]]
    assert nn.setsamples(frame, 0, turned[2:]).tolist() == [[5, 2, 5], [20, 10, 20]]
    assert nn.catelements(frame[["cm"]], frame[["kg"]]).tolist() == [[30, 10, 20], [1, 2, 5]]


@pytest.mark.parametrize("step", ["mapminmax", "mapstd", "processpca", "removeconstantrows"])
def test_a_processing_step_matches_rows_and_its_own_results_by_name(step):
    frame, process = pd.DataFrame({"kg": [1.0, 2, 4, 7], "cm": [30.0, 20, 20, 50]}), getattr(nn, step)
    processed, settings = process(frame)
    pd.testing.assert_series_equal(process("apply", frame.iloc[1][::-1], settings), processed.iloc[1])
    pd.testing.assert_frame_equal(process("reverse", processed.iloc[:, ::-1], settings), frame)
    pd.testing.assert_series_equal(process("reverse", processed.iloc[1][::-1], settings), frame.iloc[1])
    with pytest.raises(nn.NNBoxError, match="at least one sample"):
        process(frame[:0])


def test_constant_columns_come_back_when_all_were_removed():
    frame = pd.DataFrame({"kg": [1.0] * 3, "cm": 2.0})
    pd.testing.assert_frame_equal(nn.removeconstantrows("reverse", *nn.removeconstantrows(frame)), frame)
