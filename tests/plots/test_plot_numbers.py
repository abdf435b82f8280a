"""Each plot draws the right numbers."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import nnbox as nn

T, Y = nn.ind2vec([0, 1, 0, 0, 2, 1]), nn.ind2vec([0, 2, 0, 1, 2, 0])


def trained(net, x, t, **parameters):
    net.trainParam.update({"showWindow": False, **parameters})
    return nn.train(net, x, t)


@pytest.fixture
def bodyfat():
    x, t = nn.bodyfat_dataset()
    net, tr = trained(nn.feedforwardnet(10), x, t)
    return t, net(x), tr


def line(ax, label):
    (found,) = [each for each in ax.lines if each.get_label() == label]
    return found.get_xydata().T


def titles(figure):
    return [ax.get_title() for ax in figure.axes]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def cell(ax, row, column):
    return [text.get_text() for text in ax.texts if tuple(np.round(text.get_position())) == (column, row)]


def test_performance_reads_as_in_matlabs_documentation(bodyfat):
    (ax,) = nn.plotperform(tr := bodyfat[2]).axes
    assert ax.get_title() == "Best Validation Performance is 26.6393 at epoch 9"
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_yscale()) == ("15 Epochs", "Mean Squared Error (mse)", "log")
    assert legend(ax) == ["Train", "Validation", "Test", "Best"]
    assert_array_equal([line(ax, name)[1] for name in legend(ax)[:3]], [tr.perf, tr.vperf, tr.tperf])
    assert_array_equal(line(ax, "Best"), [[9], [tr.best_vperf]])


def test_training_state_reads_as_in_matlabs_documentation(bodyfat):
    figure = nn.plottrainstate(tr := bodyfat[2])
    assert titles(figure)[0].startswith("Gradient = 62.24")
    assert titles(figure)[1:] == ["Mu = 0.001, at epoch 15", "Validation Checks = 6, at epoch 15"]
    assert_array_equal([ax.lines[0].get_ydata() for ax in figure.axes], [tr.gradient, tr.mu, tr.val_fail])


def test_a_joined_record_with_gaps():
    x, t = nn.bodyfat_dataset()
    net, first = trained(nn.fitnet(2), x, t, epochs=2)
    with pytest.warns(nn.NNBoxWarning):
        net.trainFcn = "trainsgd"
    tr = first + trained(net, x, t, epochs=4, goal=1e-3, lr=1e-4).tr
    tr.vperf[3] = np.nan
    (ax,) = nn.plotperform(tr).axes
    assert 3 not in line(ax, "Validation")[0] and not np.isnan(line(ax, "Validation")).any()
    assert legend(ax)[-2:] == ["Goal", "New stage"]
    assert titles(nn.plottrainstate(tr))[1].endswith("at epoch 2")


def test_a_perceptron_reaches_zero_and_has_no_state():
    _, tr = trained(nn.perceptron(), [[0, 0, 1, 1], [0, 1, 0, 1]], [0, 0, 0, 1])
    (ax,) = nn.plotperform(tr).axes
    assert ax.get_title().startswith("Best Training Performance is 0 at") and ax.get_ylim()[0] < 0
    assert "nothing but the performance" in nn.plottrainstate(tr).axes[0].texts[0].get_text()


def test_the_histogram_stacks_the_subsets(bodyfat):
    t, y, tr = bodyfat
    (ax,) = nn.ploterrhist(e := t - y, tr=tr).axes
    edges = np.histogram_bin_edges(e, 20)
    for bars, members in zip(ax.containers, (tr.trainInd, tr.valInd, tr.testInd), strict=True):
        assert_array_equal(bars.datavalues, np.histogram(e[:, members], edges)[0])
    assert_array_equal([bar.get_y() + bar.get_height() for bar in bars], np.histogram(e, edges)[0])


def test_regression_has_four_panels(bodyfat):
    t, y, tr = bodyfat
    figure = nn.plotregression(t, y, tr=tr)
    sets = {"Training": tr.trainInd, "Validation": tr.valInd, "Test": tr.testInd, "All": slice(None)}
    for ax, (name, members) in zip(figure.axes, sets.items(), strict=True):
        pair = t[0, members], y[0, members]
        assert ax.get_title() == f"{name}: R={np.corrcoef(pair)[0, 1]:.5g}"
        assert_array_equal(line(ax, "Data"), pair)
        assert_allclose(line(ax, "Fit")[1], np.polyval(np.polyfit(*pair, 1), line(ax, "Fit")[0]))


def test_regression_gives_outputs_in_unlike_units_an_r_each():
    def titles(*data, **options):
        return [ax.get_title() for ax in nn.plotregression(*data, **options).axes]

    t = np.tile(np.linspace(0, 1, 50), (7, 1))
    y = t + np.linspace(0.03, 0.3, 7)[:, None] * nn.randn(7, 50)
    r = [np.corrcoef(pair)[0, 1] for pair in zip(t, y, strict=True)]
    assert titles(t, y) == [f"R={np.corrcoef(t.ravel(), y.ravel())[0, 1]:.5g}"]
    for other_units in lambda row: 1000 * row, lambda row: row + 300:
        T, Y = (np.vstack([other_units(each[0]), each[1:]]) for each in (t, y))
        expected = [f"{name}, Output {k}: R={r[k]:.5g}" for k in (0, 1) for name in "AB"]
        assert titles(T[:2], Y[:2], "A", T[:2], Y[:2], "B") == expected
    assert titles(T, Y) == [f"R={min(r):.3g} to {max(r):.3g} by output"]
    assert titles(T, Y, outputIndex=6, origin=1) == [f"Output 7: R={r[6]:.5g}"]


def test_many_points_are_thinned_but_outliers_and_r_stay():
    t, y = nn.randn(2, 60_000)
    y[123] = 40
    (ax,) = nn.plotregression(t, y).axes
    assert line(ax, "Data").shape[1] < 10_000 and line(ax, "Data")[1].max() == 40
    assert ax.get_title() == f"R={np.corrcoef(t, y)[0, 1]:.5g}"


def test_confusion_has_outputs_in_rows():
    (ax,) = nn.plotconfusion(T, Y).axes
    assert [[cell(ax, i, j)[0] for j in range(3)] for i in range(3)] == [list("210"), list("100"), list("011")]
    assert cell(ax, 0, 0) == ["2", "33.3%"]
    assert (cell(ax, 2, 3), cell(ax, 3, 2), cell(ax, 3, 3)) == (["50.0%"] * 2, ["100%", "0%"], ["50.0%"] * 2)


def test_named_and_masked_subsets():
    figure = nn.plotconfusion(T * [1, 1, 1, np.nan, np.nan, np.nan], Y, "Train", T[:, 3:], Y[:, 3:], "Test")
    assert titles(figure) == ["Train Confusion Matrix", "Test Confusion Matrix"]
    assert [cell(ax, 3, 3)[0] for ax in figure.axes] == ["66.7%", "33.3%"]


def test_one_mistake_in_60000_is_not_rounded_away():
    t = np.arange(60_000) % 2
    assert cell(nn.plotconfusion(t, np.append(1, t[1:])).axes[0], 2, 2) == ["99.9%", "<0.1%"]


@pytest.mark.parametrize("count", [2, 10, 62])
def test_no_text_of_a_confusion_matrix_overlaps_or_is_clipped(count):
    true = np.arange(60_000) % count
    predicted = np.where(nn.rand(1, 60_000)[0] < 0.9, true, (true + np.arange(60_000) % 3) % count)
    figure = nn.plotconfusion(nn.ind2vec(true), nn.ind2vec(predicted), classes=[f"class {k}" for k in range(count)])
    figure.draw_without_rendering()
    (ax,) = figure.axes
    upright = [label for label in ax.get_xticklabels() if label.get_rotation() != 45]
    boxes = [text.get_window_extent().padded(-0.5) for text in (*ax.texts, *ax.get_yticklabels(), *upright)]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert min(text.get_fontsize() for text in ax.texts) > 5
    assert figure.bbox.count_contains(ax.get_tightbbox().corners()) == 4
    assert cell(ax, 1, 1)[0] == str(np.sum((true == 1) & (predicted == 1)))


@pytest.mark.parametrize("count", [3, 62])
def test_roc_curves_enclose_scikit_learns_areas(count):
    t = nn.ind2vec(np.arange(300) % count)
    y = t + nn.randn(count, 300)
    (ax,) = nn.plotroc(t, y).axes
    areas = [roc_auc_score(*rows) for rows in zip(t, y, strict=True)]
    assert_allclose([np.trapezoid(*line(ax, f"Class {k}")[::-1]) for k in range(count)], areas)
    assert f"Class {np.argmin(areas)} ({min(areas):.3f})" in legend(ax) and len(legend(ax)) == min(count, 6)


def test_fit_draws_the_curve_and_the_errors():
    x, t = nn.simplefit_dataset()
    net, tr = trained(nn.fitnet(3), x, np.vstack([t, -t]), epochs=2)
    above, below = nn.plotfit(net, x, np.vstack([t, -t]), tr=tr, outputIndex=1).axes
    along, curve = line(above, "Fit")
    assert_allclose(curve, net(along)[1])
    assert_allclose(line(above, "Test Targets"), [x[0, tr.testInd], -t[0, tr.testInd]])
    assert_allclose(line(below, "Test Errors")[1], (-t - net(x))[1, tr.testInd])


def test_response_picks_a_row_and_a_series():
    t, y = nn.randn(2, 30), nn.randn(2, 30)
    above, below = nn.plotresponse(nn.con2seq(t, 10), "Test", nn.con2seq(y, 10), outputIndex=1, sampleIndex=2).axes
    assert_array_equal(line(above, "Response"), [range(10), y[1, 2::3]])
    assert_array_equal(line(below, "Test Errors")[1], (t - y)[1, 2::3])


def test_correlations_peak_where_they_should():
    def tops(figure):
        return np.array([bar.vertices[1:3].mean(axis=0) for bar in figure.axes[0].collections[0].get_paths()]).T

    x = nn.randn(1, 500)
    lags, heights = tops(nn.ploterrcorr(nn.con2seq(x)))
    assert len(lags) == 41 and heights[20] == pytest.approx(np.mean(x**2))
    lags, heights = tops(nn.plotinerrcorr(nn.con2seq(x), nn.con2seq(np.roll(x, 3))))
    assert lags[heights.argmax()] == pytest.approx(3)


def test_a_squares_area_is_the_size_of_its_weight():
    net = nn.configure(nn.fitnet(4), *nn.bodyfat_dataset())
    (squares,) = [each for each in nn.plotwb(net).axes[0].collections if each.get_label() == "IW[0, 0]"]
    areas = np.array([np.prod(path.get_extents().size) for path in squares.get_paths()])
    weights = net.IW[0, 0].ravel()
    assert_allclose(areas / areas[0], abs(weights / weights[0]))
    red, _, blue, _ = squares.get_facecolors().T
    assert_array_equal(blue > red, weights > 0)


def shown(figure):
    ax = figure.axes[0]
    return np.dstack([image.get_array().filled(np.nan) for image in ax.images]), [t.get_text() for t in ax.texts]


@pytest.mark.parametrize("order", ["C", "F"])
def test_images_come_as_a_stack_a_list_or_columns(order):
    stack = nn.rand(20, 3).reshape(5, 4, 3)
    for images in stack, list(np.moveaxis(stack, 2, 0)), nn.images2columns(stack, order):
        pictures, captions = shown(nn.plotimages(images, [7.0, "_b", 9], shape=(5, 4), order=order))
        assert_array_equal(pictures, stack)
        assert captions == ["7", "_b", "9"]
    assert_array_equal(shown(nn.plotimages(stack[..., 0]))[0], stack[..., :1])


def test_misread_images_are_the_wrong_ones():
    x = nn.rand(16, 6)
    for t, y in (T, Y), (nn.vec2ind(T), Y), (nn.vec2ind(T), nn.vec2ind(Y)):
        pictures, captions = shown(figure := nn.plotmisread(x, t, y, classes=["a", "b", "c"], count=2))
        assert_array_equal(pictures, nn.columns2images(x[:, [1, 3]]))
        assert (captions, titles(figure)) == (["#1\nb read as c", "#3\na read as b"], ["3 of 6 misread: the first 2"])
    assert titles(nn.plotmisread(x, T * [1, np.nan, 1, 1, 1, 1], T)) == ["0 of 5 misread"]


def test_weight_plots_show_a_tied_matrix_once_by_its_name_and_no_plain_wire():
    net = nn.wire("g = 2 * x + 1\nh = tanh(Enc @ x + bh)\ny = g + Enc.T @ h", sizes={"x": 25, "h": 2})
    shown = [text.get_text() for text in nn.plotwb(net).axes[0].texts]
    assert [text for text in shown if not text[0].isdigit()] == ["Enc", "bh"]
    assert any("Enc by neuron" in text.get_text() for text in nn.plotweightimages(net).findobj(Text))


def test_weight_images_put_dropped_pixels_back():
    x = nn.rand(9, 6)
    x[[0, 5]] = 0
    net = nn.configure(nn.patternnet(2), x, T)
    weights = nn.images2columns(shown(nn.plotweightimages(net, shape=(3, 3), order="F"))[0], "F")
    assert np.isnan(weights[[0, 5]]).all()
    assert_array_equal(np.delete(weights, [0, 5], axis=0), net.IW[0, 0].T)


def test_weight_images_undo_a_rotation():
    net, x = nn.patternnet(2), nn.rand(4, 6)
    net.inputs[0].processFcns = ["processpca"]
    net.configure(x, T)
    weights = nn.images2columns(shown(nn.plotweightimages(net, shape=(2, 2)))[0])
    assert_allclose(weights.T @ x + net.b[0], nn.activations(net, x).n[0])


def test_a_sample_keeps_its_true_class_among_many():
    y = np.linspace(0, 1, 30)
    picture, bars = nn.plotsample(np.eye(4), y, 2).axes
    assert picture.get_title() == "Read as 29, but it is 2"
    assert_array_equal(bars.containers[0].datavalues, [*y[:-12:-1], y[2]])


P = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])


def test_lines_lie_on_the_boundary_and_replace_each_other():
    (ax,) = nn.plotpv(P, [0, 0, 0, 1], [-1, 2, -1, 3]).axes
    assert_array_equal(line(ax, "t = 1"), [[1], [1]])
    W, b = np.array([[1, 2], [3, 0]]), [-1, -2]
    h = nn.plotpc(W, b, nn.plotpc([0, 0], 0))
    assert h is ax.figure and ax.axis() == (-1, 2, -1, 3)
    for drawn, weights, bias in zip(ax.lines[2:], W, b, strict=True):
        assert_allclose(drawn.get_xydata() @ weights + bias, [0, 0], atol=1e-12)


@pytest.mark.parametrize("t", [[0, 1, 1, 0], [1, -1, -1, 1], [[0, 0, 1, 1], [0, 1, 0, 1]], nn.ind2vec([0, 1, 2, 0])])
def test_each_point_lies_in_the_region_of_its_colour(t):
    net = nn.fitnet(6)
    net.divideFcn = "dividetrain"
    (ax,) = nn.plotpv(P, t).axes
    nn.plotpc(trained(net, P, t).net)
    regions = [each.get_paths()[0] for each in ax.collections if each.filled]
    for points, region in zip(ax.lines, regions, strict=True):
        assert sorted(map(tuple, P.T[region.contains_points(P.T)])) == sorted(map(tuple, points.get_xydata()))


def test_plotpv_and_plotpc_follow_the_current_axes():
    ax = plt.subplot(1, 2, 2)
    nn.plotpv(P, [0, 0, 0, 1])
    nn.plotpc([1, 1], -1.5)
    assert len(ax.lines) == 3
    histogram = nn.ploterrhist([1, 2])
    assert nn.plotpc([1, 1], -1.5) is not histogram


@pytest.mark.parametrize(("offset", "written"), [(-0.04, "2*Target - 0.04"), (0.5, "2*Target + 0.5")])
def test_the_fitted_line_has_one_sign(offset, written):
    t = np.arange(5.0)
    assert nn.plotregression(t, 2 * t + offset).axes[0].get_ylabel() == f"Output ~= {written}"


def test_targets_and_outputs_differ_in_colour_and_one_series_is_not_numbered():
    above, _ = nn.plotresponse(nn.randn(1, 9), "Train", nn.randn(1, 9), "Test", nn.randn(1, 9)).axes
    colours = {each.get_label(): each.get_color() for each in above.lines}
    assert len({colours[name] for name in ("Train Targets", "Test Targets", "Test Outputs")}) == 3
    assert colours["Train Outputs"] == colours["Test Outputs"] and above.get_title() == "Time-Series Response"


@pytest.mark.parametrize("place", ["new", "constrained", "fixed"])
@pytest.mark.parametrize(("sets", "signal"), [(1, 0), (1, 5), (4, 0), (4, 1)])
def test_the_roc_legend_hides_no_curve_and_is_not_clipped(place, sets, signal):
    t = nn.ind2vec(np.arange(300) % 10)
    layout = "constrained" if place == "constrained" else None
    ax = None if place == "new" else plt.figure(figsize=(8.4, 8.4), layout=layout).add_subplot()
    figure = nn.plotroc(*[t, signal * t + nn.randn(10, 300), "Set"] * sets, ax=ax)
    figure.draw_without_rendering()
    panels = [panel for panel in figure.axes if panel.get_legend()]
    curves = [each.get_transform().transform_path(each.get_path()) for panel in panels for each in panel.lines[:-1]]
    assert len(curves) == 10 * sets
    for box in (panel.get_legend().get_window_extent() for panel in panels):
        assert not any(curve.intersects_bbox(box, filled=False) for curve in curves)
        assert figure.bbox.count_contains(box.corners()) == 4
        assert not any(box.overlaps(panel.yaxis.get_tightbbox()) for panel in panels)


@pytest.mark.parametrize("origin", [0, 1])
def test_origin_shifts_every_number_in_a_figure(origin):
    def words(plot, *data, **options):
        (figure := plot(*data, origin=origin, **options)).draw_without_rendering()
        return " | ".join(text.get_text() for text in figure.findobj(Text) if text.get_visible())

    first, second, third = range(origin, origin + 3)
    pixels, e = nn.rand(25, 6), nn.con2seq(nn.randn(2, 30), 10)
    net, curve = nn.configure(nn.patternnet(2), pixels, T), nn.configure(nn.fitnet(2), pixels[:1], T)
    ticks = nn.plotconfusion(T, Y, origin=origin).axes[0].get_yticklabels()
    assert [tick.get_text() for tick in ticks[:3]] == [str(first), str(second), str(third)]
    assert legend(nn.plotroc(T, Y, origin=origin).axes[0])[2].startswith(f"Class {third} (")
    assert legend(nn.plotpv(pixels[:2], T, origin=origin).axes[0])[2] == f"Class {third}"
    assert legend(nn.ploterrhist(T, Y, origin=origin).axes[0])[1] == f"Set {second}"
    assert nn.plotpc([1, 1], 0, origin=origin, ax=plt.figure().add_subplot()).axes[0].get_ylabel() == f"p[{second}]"
    assert f"#{second}\n{second} read as {third}" in words(nn.plotmisread, pixels, T, Y)
    assert f"Read as {second}, but it is {third}" in words(nn.plotsample, pixels[:, 0], [0, 1, 0], 2)
    assert shown(nn.plotweightimages(net, origin=origin))[1] == [str(first), str(second)]
    assert f"IW[{first}, {first}] by neuron" in words(nn.plotweightimages, net)
    assert f"LW[{second}, {first}]" in words(nn.plotwb, net) and f"b[{second}]" in words(nn.plotwb, net)
    assert f"Fit for Output {third}" in words(nn.plotfit, curve, pixels[:1], T, outputIndex=2)
    assert f"Response of Output {second} in Series {first}" in words(nn.plotresponse, e, e, outputIndex=1)
    assert line(nn.plotresponse(e, e, origin=origin).axes[0], "Response")[0, 0] == first
    assert f"of Error {first}" in words(nn.ploterrcorr, e)
    assert f"Input {second} and Error {first}" in words(nn.plotinerrcorr, e, e, inputIndex=1)


@pytest.mark.parametrize("form", ["dates", "periods", "index"])
def test_a_response_is_drawn_against_any_kind_of_date(form):
    pd = pytest.importorskip("pandas")
    months = pd.period_range("1970-01", periods=3, freq="M")
    t = pd.Series([1.0, 2, 3], months, name="sales") if form == "index" else [1, 2, 3]
    time = {"dates": [month.start_time.date() for month in months], "periods": months, "index": None}[form]
    assert_array_equal(nn.plotresponse(t, t, time=time).axes[0].lines[0].get_xdata(), [0, 31, 59])


def test_long_column_names_stay_inside_the_figure():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"long " * 40: [0.0, 1, 2], "other " * 40: [1.0, 0, 2]})
    x = table.iloc[:, :1]
    for plot in (
        lambda: nn.plotpv(table, [0, 1, 0]),
        lambda: nn.plotfit(nn.configure(nn.fitnet(2), x, [1, 2, 3]), x, [1, 2, 3]),
        lambda: nn.plotsompos(nn.configure(nn.selforgmap([2]), table)),
    ):
        (figure := plot()).draw_without_rendering()
        assert figure.bbox_inches.count_contains(figure.get_tightbbox().corners()) == 4


def test_the_factor_of_an_axis_keeps_clear_of_its_top_label():
    t = np.array([0, 1e8, 2e8])
    ax = nn.plotregression(t, t).axes[0]
    ax.set_ylim(0, 2e8)
    ax.figure.draw_without_rendering()
    factor = ax.yaxis.get_offset_text()
    assert factor.get_text() == "1e8"
    assert not any(factor.get_window_extent().overlaps(label.get_window_extent()) for label in ax.get_yticklabels())
