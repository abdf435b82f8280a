"""What all plots share: ax=, file=, users' text, no side effects, and clear refusals."""

import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.text import Text

import nnbox as nn
from nnbox.plots.style import text_style

T = nn.ind2vec([0, 1, 2, 0, 1, 2])
NAMES = [name for name in dir(nn) if name.startswith(("plot", "hinton")) and name != "plots"]


@cache
def calls():
    x, t = nn.simplefit_dataset()
    net = nn.fitnet(2)
    net.trainParam.update({"epochs": 3, "showWindow": False})
    net, tr = nn.train(net, x, t)
    y, pixels = net(x), nn.rand(16, 6)
    arguments = {
        ("plotperform", "plotperf", "plottrainstate"): (tr,),
        ("ploterrhist", "ploterrcorr"): (t - y,),
        ("plotconfusion", "plotroc"): (T, T),
        ("plotregression", "plotresponse", "plotinerrcorr"): (t, y),
        ("plotfit",): (net, x, t),
        ("plotforecast",): (t[:, :80], y[:, 80:], y[:, 80:] - 1, y[:, 80:] + 1),
        ("plotwb",): (net,),
        ("plotimportance",): ([3, 1, 2],),
        ("plotneurons", "plotprofile"): (nn.configure(nn.patternnet(2), pixels[:2], T), pixels[:2]),
        ("plotWeights",): (nn.trainAutoencoder(nn.iris_dataset()[0], 2, MaxEpochs=1, ShowProgressWindow=False),),
        ("plotimages",): (pixels,),
        ("plotmisread",): (pixels, T, T[::-1]),
        ("plotweightimages",): (nn.configure(nn.patternnet(2), nn.rand(64, 6), T),),
        ("plotsample",): (pixels[:, 0], T[:, 0]),
        ("plotpv",): (pixels[:2], T),
        ("plotpc",): (nn.configure(nn.patternnet(2), pixels[:2], T),),
        ("plotsomtop", "plotsomnc", "plotsomnd", "plotsomplanes"): (som := nn.configure(nn.selforgmap([3, 2]), T),),
        ("plotsomhits", "plotsompos"): (som, T),
        ("plotsom", "plotv", "plotvec", "hintonw"): (pixels[:3],),
        ("hintonwb",): (pixels, pixels[:, 0]),
        ("plotes",): ([0, 1, 2], [0, 1], pixels[:2, :3]),
        ("plotep",): (1, 2, 3),
    }
    return {name: partial(getattr(nn, name), *given) for names, given in arguments.items() for name in names}


@pytest.mark.parametrize("name", NAMES)
def test_every_plot_stays_in_its_axes_and_changes_no_setting(name):
    before = matplotlib.rcParams.copy()
    left, right = (figure := Figure()).subplots(1, 2)
    edge = right.get_position().x0
    assert calls()[name](ax=right) is figure
    drawn = [ax for ax in figure.axes if ax.has_data()]
    assert drawn and left not in drawn and all(ax.get_position().x0 > edge - 1e-9 for ax in drawn)
    assert matplotlib.rcParams == before and not plt.get_fignums()


@pytest.mark.parametrize("name", NAMES)
def test_every_plot_saves_unclipped_and_leaves_no_figure(name, tmp_path):
    figure = calls()[name](file=tmp_path / "plot.svg")
    assert "<svg" in (tmp_path / "plot.svg").read_text("utf-8") and not plt.get_fignums()
    figure.draw_without_rendering()
    assert figure.bbox_inches.count_contains(figure.get_tightbbox().corners()) == 4


@pytest.mark.parametrize(("file", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_other_formats(file, start, tmp_path):
    calls()["ploterrcorr"](file=str(tmp_path / file))
    assert (tmp_path / file).read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["view", "plotconfusion", "plotperform"])
def test_vector_files_keep_real_text_however_they_are_saved(name, tmp_path):
    plot = partial(nn.view, nn.fitnet(2)) if name == "view" else calls()[name]
    before = dict(matplotlib.rcParams)
    for ending in "svg", "pdf":
        plot(file=tmp_path / f"file.{ending}")
        plot(ax=Figure().add_subplot(), file=tmp_path / f"axes.{ending}")
        plot().savefig(tmp_path / f"method.{ending}")
        plt.savefig(str(tmp_path / f"pyplot.{ending}"))
    word = {"view": "tansig", "plotconfusion": "Target Class", "plotperform": "Validation"}[name]
    for way in "file", "axes", "method", "pyplot":
        assert word in [text.text for text in ElementTree.parse(tmp_path / f"{way}.svg").iterfind(".//{*}text")]
        pdf = (tmp_path / f"{way}.pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert dict(matplotlib.rcParams) == before


def test_a_font_that_is_not_truetype_is_drawn_as_outlines(tmp_path, monkeypatch):
    pen = T2CharStringPen(600, None)
    pen.moveTo((0, 0)), pen.lineTo((500, 0)), pen.lineTo((250, 700)), pen.closePath()
    builder, glyphs = FontBuilder(1000, isTTF=False), [".notdef", "cat"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap({ord("猫"): "cat"})
    builder.setupCFF("Triangles", {}, dict.fromkeys(glyphs, pen.getCharString()), {})
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (600, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "psName": "Triangles"})
    builder.setupOS2(), builder.setupPost(), builder.save(tmp_path / "triangles.otf")
    fonts = matplotlib.font_manager.fontManager
    monkeypatch.setattr(fonts, "ttflist", list(fonts.ttflist))
    fonts.addfont(tmp_path / "triangles.otf")

    figure = calls()["ploterrcorr"]()
    text = figure.text(0.5, 0.5, "猫", fontfamily=["DejaVu Sans", "Triangles"])
    figure.savefig(tmp_path / "a.pdf")
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"DejaVuSans" in pdf and b"Triangles" not in pdf and b"/Type3" not in pdf and not text.get_path_effects()


def test_settings_survive_failed_and_simultaneous_saves(tmp_path):
    with pytest.raises(OSError, match="missing"):
        calls()["ploterrcorr"]().savefig(tmp_path / "missing" / "a.pdf")
    files = [tmp_path / f"{k}.pdf" for k in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda file: calls()["ploterrcorr"](file=file), files))
    assert not any(b"/Type3" in file.read_bytes() for file in files)
    assert matplotlib.rcParams["pdf.fonttype"] == 3


def test_pdf_pages_are_written_for_the_fonts_that_they_embed():
    def pages(savefig):
        with PdfPages(file := io.BytesIO(), metadata={"CreationDate": None}) as book:
            savefig(nn.view(nn.fitnet(2)), book, format="pdf", backend="pdf")
        return file.getvalue()

    assert pages(lambda figure, *given, **options: figure.savefig(*given, **options)) == pages(Figure.savefig)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (file := tmp_path / "a.png").write_text("old")
    ax = Figure().add_subplot()
    ax.text(0, 0, r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        calls()["plotperform"](ax=ax, file=file)
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


def test_without_a_display_only_the_latest_plot_stays_open():
    own = plt.subplot().figure
    figures = [nn.plotpv([0, 1], [0, 1], ax=plt.gca()), *(calls()["plotimages"]() for _ in range(3))]
    assert plt.gcf() is figures[-1] and plt.get_fignums()[0] == own.number and len(plt.get_fignums()) == 2


def test_an_empty_figure_is_used():
    assert plt.figure() is calls()["plotperform"]()


def test_threads_draw_the_same_and_leave_pyplot_alone():
    def pixels(_):
        (figure := calls()["plotperform"]()).canvas.draw()
        return bytes(figure.canvas.buffer_rgba())

    calls()
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(pixels, range(3)))) == 1
    assert not plt.get_fignums()


def test_users_text_is_shown_as_typed():
    names = ["_first", r"$\nonsense$", "Ωμέγα"]
    with plt.rc_context({"text.parse_math": True}):
        for figure in nn.plotroc(T, T, names[1], classes=names), nn.plotconfusion(T, T, names[1], classes=names):
            figure.draw_without_rendering()
            written = " ".join(text.get_text() for text in figure.findobj(Text))
            assert all(name in written for name in names)


def test_chinese_finds_an_installed_font():
    if len(text_style("猫")["fontfamily"]) == 2 and not any(
        "CJK" in font.name for font in matplotlib.font_manager.fontManager.ttflist
    ):
        pytest.skip("needs a font with Chinese characters")
    with warnings.catch_warnings(action="error"):
        nn.plotconfusion(T, T, "猫", classes=["猫", "犬", "狐"]).canvas.draw()


@pytest.mark.filterwarnings("ignore:.*a NaN output")
@pytest.mark.parametrize("value", [0, 7, np.nan, np.inf, 1e308])
def test_degenerate_data_still_draws(value):
    t, y = np.arange(5.0), np.full(5, float(value))
    for figure in nn.ploterrhist(y), nn.plotregression(t, y), nn.plotresponse(t, y), nn.plotroc(t % 2, y):
        figure.draw_without_rendering()
        assert np.isfinite(figure.axes[0].axis()).all()


@pytest.mark.parametrize(
    ("call", "fix"),
    [
        (lambda: nn.plotperform(nn.fitnet()), "net, tr = nn.train"),
        (lambda: nn.plotconfusion(T), r"plotconfusion\(t, y\)"),
        (lambda: nn.plotconfusion(T, T, classes=["a"]), "1 name, but the data has 3"),
        (lambda: nn.plotconfusion(T, T, classes={"a", "b", "c"}), "set"),
        (lambda: nn.plotroc(T, T, tr=calls()["plotperform"].args[0]), "data that was trained on"),
        (lambda: nn.plotroc(T, T, file="roc.docx"), ".svg, .png or .pdf"),
        (lambda: nn.plotroc(T, T, ax=[1, 2]), "one matplotlib Axes"),
        (lambda: nn.ploterrhist([1, 2], "bins", 30), "bins=30"),
        (lambda: nn.ploterrhist([]), "empty"),
        (lambda: nn.plotfit(calls()["plotpc"].args[0], T, T), "plotregression"),
        (lambda: nn.plotwb(nn.network()), "configure"),
        (lambda: nn.ploterrcorr([1, 2, 3], outputIndex=1), "counts from 0"),
        (lambda: nn.plotresponse(T, T, "Test"), "outputs come last"),
        (lambda: nn.plotimages(np.zeros((500, 28, 28))), "moveaxis"),
        (lambda: nn.plotimages(np.zeros((16, 6)), T), "vec2ind"),
        (lambda: nn.plotweightimages(calls()["plotpc"].args[0], 1), r"IW\[0, 0\]"),
        (lambda: nn.plotweightimages(nn.configure(nn.patternnet(2), *nn.iris_dataset())), "plotwb.*shape="),
        (lambda: nn.plotroc(T, T, origin=2), "origin"),
        (lambda: calls()["plotprofile"](inputIndex=range(0)), "inputIndex is empty"),
        (lambda: calls()["plotneurons"](neuronIndex=range(0)), "neuronIndex is empty"),
        (lambda: nn.plotpv(T, T), "1 or 2 input values"),
        (lambda: nn.plotpc([1, 2, 3], 0), "1 or 2 weights"),
        (lambda: nn.plotpc(nn.configure(nn.patternnet(2), nn.rand(2, 40), np.eye(40))), "at most 30"),
    ],
)
def test_a_mistake_names_the_fix_and_leaves_no_figure(call, fix):
    with pytest.raises(nn.NNBoxError, match=fix):
        call()
    assert not plt.get_fignums()
