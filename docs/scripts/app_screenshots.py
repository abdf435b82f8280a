"""Photograph every screen of the app: python docs/scripts/app_screenshots.py [FOLDER]

Without a folder, it renews the pictures that docs/app.md shows. It needs Playwright, and Chromium on the PATH.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

import nnbox as nn

MANUAL = Path(__file__).parents[1] / "images" / "app"
IN_THE_MANUAL = ("data", "design", "train", "results", "compare", "draw")
LAPTOP = {"width": 1366, "height": 660}  # what a browser leaves of 1366 x 768
TABLE = Path(nn.__file__).parent / "datasets" / "data" / "bodyfat.csv"


def own_network(digits):
    net = nn.feedforwardnet([20, 20], "trainrp")
    for layer in net.layers:
        layer.transferFcn = "logsig"
    net.trainParam.showWindow = False
    return nn.train(net, digits.x, digits.t, seed=0)


def tour(page):
    """Go through the app, and yield a name at each sight."""

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    def go(tab):
        press(tab, "tab")
        expect(page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")

    def train(run):
        go("Train")
        page.get_by_role("button", name="Train").click()
        expect(page.get_by_role("status")).to_contain_text(f"Run {run}:")

    yield "data"
    go("Network")
    page.get_by_label("Hidden sizes").fill("25")
    expect(page.get_by_label("Code")).to_contain_text("25")
    yield "network"
    train(1)
    yield "train"
    go("Results")
    yield "results"
    for plot in ("ROC", "Misread", "Errors", "Performance", "Training state"):
        press(plot)
        expect(page.get_by_role("button", name=plot)).to_have_attribute("aria-pressed", "true")
        yield plot.lower()
    go("Network")
    press("Own design")
    press("Add layer")
    page.get_by_label("layerConnect[0, 2]").click()
    expect(page.get_by_role("alert")).to_contain_text("no delay")
    yield "impossible"
    page.get_by_label("layerConnect[0, 2]").click()
    page.get_by_label("layerConnect[2, 0]").click()
    expect(page.get_by_label("Code")).to_contain_text("[1, 1, 0]")
    yield "design"
    train(2)
    go("Compare")
    yield "compare"
    go("Draw")
    box = page.get_by_label("Drawing pad").bounding_box()
    for k, (x, y) in enumerate([(90, 70), (160, 45), (215, 90), (150, 155), (225, 205), (175, 275), (85, 255)]):
        page.mouse.move(box["x"] + x, box["y"] + y)
        if not k:
            page.mouse.down()
    page.mouse.up()
    expect(page.get_by_role("status")).to_contain_text("reads this")
    yield "draw"
    go("Export")
    yield "export"
    go("Data")
    page.locator("input[type=file]").set_input_files(TABLE)
    expect(page.get_by_label("Preview")).to_be_visible()
    yield "upload"
    press("Use this data")
    expect(page.get_by_label("First samples")).to_be_visible()
    yield "table"
    train(3)
    go("Results")
    yield "regression"


def main(folder, names=None):
    digits = nn.digit_dataset()
    net, tr = own_network(digits)
    app = nn.nprtool(digits.x, digits.t, net, tr=tr, x_test=digits.x_test, t_test=digits.t_test, browser=False)
    folder.mkdir(parents=True, exist_ok=True)
    expect.set_options(timeout=120_000)
    with app, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=LAPTOP)
        page.goto(app.url)
        expect(page.get_by_role("tablist")).to_be_visible()
        for name in tour(page):
            expect(page.locator("[aria-busy=true], .q-ripple")).to_have_count(0)
            page.mouse.move(0, 0)
            if names is None or name in names:
                picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
                picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(folder / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if sys.argv[1:] else main(MANUAL, IN_THE_MANUAL)
