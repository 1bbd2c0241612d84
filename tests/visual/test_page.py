"""The pages, in headless Chromium."""

import shutil
import sys
from contextlib import contextmanager

import pytest
from command_line import DIGITS, ROOT, SNUGC, snugc
from onnx_model import Model, saved
from playwright.sync_api import expect, sync_playwright

NPU = ROOT / "examples/accelerator/small_npu.yaml"
HOSTILE = '</script><!--<img src=x onerror="pwn=1">\'&{}'
PICTURE = "canvas => canvas.toDataURL()"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def opened(browser, folder, *command, width=1200):
    path = folder / "page.html"
    snugc(*command, "--html", path)
    page, complaints, requests = (
        browser.new_page(viewport={"width": width, "height": 900}, offline=True),
        [],
        [],
    )
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_selector(".chart svg")
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()
    assert (complaints, requests) == ([], [path.as_uri()])


def test_pointing_lights_an_operator_everywhere(browser, tmp_path):
    with opened(browser, tmp_path, "analyze", DIGITS, "--stream-input", "--target=cortex-m4") as page:
        expect(page.locator("#verdict")).to_contain_text("below layer by layer")
        canvas = page.locator("canvas")
        before = canvas.evaluate(PICTURE)
        page.locator("#operators tbody tr").nth(2).hover()
        expect(page.locator(".node.lit")).to_have_text(["2 conv2d"])
        assert canvas.evaluate(PICTURE) != before
        assert page.locator(".during").get_attribute("d")

        box = canvas.bounding_box()
        canvas.hover(position={"x": box["width"] / 3, "y": box["height"] - 2})
        expect(page.locator("#tip")).to_contain_text("alive in steps")
        assert page.locator("#operators tr.lit").count() == page.locator(".node.lit").count()

        page.get_by_role("button", name="MACs").click()
        cells = page.locator("#operators td:nth-child(7)").all_inner_texts()
        macs = [int(cell.replace(",", "") or 0) for cell in cells]
        assert macs == sorted(macs, reverse=True)
        assert macs[0] > macs[-1]


@pytest.mark.parametrize("command", [["analyze"], ["explore", "--accelerator", NPU]])
def test_names_stay_text_and_the_page_fits_a_phone(command, browser, tmp_path):
    m = Model(prefix=HOSTILE[:40])
    x = m.conv(m.input(1, 2, 12, 12), 2, 8)
    model = saved(m.proto(m.conv(m.Relu(x), 8, 2)), tmp_path).rename(tmp_path / "<b>old.onnx")
    with opened(browser, tmp_path, *command, model, width=360) as page:
        page.locator("tr[data-of='0']").first.hover()
        assert page.locator("img, b").count() == 0
        assert page.evaluate("globalThis.pwn") is None
        expect(page.locator("h1")).to_contain_text("<b>old.onnx")
        expect(page.locator("main")).to_contain_text(HOSTILE[:40])


def test_each_memory_has_a_map_that_zooms(browser, tmp_path):
    flags = ["--target", ROOT / "targets/rp2350-psram.yaml", "--arena-cache-size=3K"]
    with opened(browser, tmp_path, "analyze", DIGITS, *flags) as page:
        expect(page.locator("canvas")).to_have_count(2)
        before = page.locator("canvas").first.evaluate(PICTURE)
        page.locator("select").first.select_option(index=1)
        assert page.locator("canvas").first.evaluate(PICTURE) != before


def test_an_exploration_lights_a_layer_everywhere(browser, tmp_path):
    with opened(browser, tmp_path, "explore", DIGITS, "--accelerator", NPU) as page:
        page.locator("#energy .stack").nth(3).hover()
        expect(page.locator("#layers tr.lit td").first).to_have_text("3")
        expect(page.locator("#tensors .stack.lit")).to_have_count(1)


def test_a_sweep_draws_its_front(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("SNUGC_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(SNUGC.parent / "python"))
    m = Model()
    model = saved(m.proto(m.conv(m.input(1, 4, 6, 6), 4, 8)), tmp_path)
    command = ["sweep", model, "--accelerator", NPU, "--vary=sram.size=4KiB,1MiB", "--jobs=1"]
    with opened(browser, tmp_path, *command, width=380) as page:
        expect(page.locator(".point")).to_have_count(3 * 2)
        page.locator("#points tbody tr").nth(1).hover()
        expect(page.locator(".point.lit")).to_have_count(3)
