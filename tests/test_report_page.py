"""The page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from report_support import noted, report, write_study

from lmeval_tasks.dataset import open_scenario

MARKUP = '<img src="x" onerror="document.title=1"><script>document.title=1</script></div>&amp;'
MODEL = "<b>org</b>/" + "long" * 30


def write_demo_study(folder, **changes):
    data = open_scenario("demo_siu")
    fields = {"scenario": "demo_siu", "dataset": data.location, "dataset_digest": data.digest}

    def reply(run, item):
        return {"en": item["answer"], "zh": MARKUP, "ar": "الإجابة هي ب"}.get(item["language"], "A")

    items = data.halves["test"]
    return write_study(folder, items, reply, model=MODEL, synthetic=True, **fields | changes)


@pytest.fixture(scope="module")
def open_page(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium, and fonts for CJK, Thai and Arabic: see .ci/run")
    folder = tmp_path_factory.mktemp("page")
    report(write_demo_study(folder, states=True), out=folder / "out")
    alone = shutil.copy(folder / "out/report.html", tmp_path_factory.mktemp("alone"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(width=1366, height=768):
            page, events = browser.new_page(viewport={"width": width, "height": height}), []
            page.on("request", lambda request: events.append(request.url))
            page.on("console", lambda message: events.append(message.text))
            page.goto(f"file://{alone}")
            assert events == [f"file://{alone}"]
            return page

        yield open_page
        browser.close()


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (390, 844)])
def test_the_answers_are_on_the_first_screen_and_nothing_sticks_out(open_page, width, height):
    page = open_page(width, height)
    assert page.locator("h1").inner_text().startswith("SYNTHETIC DATA")
    tops = [answer.bounding_box()["y"] for answer in page.locator("dd strong").all()]
    assert len(tops) == 3 and max(tops) < height
    for summary in page.locator("details:not([open]) summary").element_handles():
        summary.click()
    assert page.locator("#synthetic-runs-table-sweep table").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


def test_an_example_shows_both_films_and_replies_stay_text(open_page):
    page = open_page()
    example = page.locator(".example").first
    assert example.locator("img").count() == 2
    assert example.locator(".reply[lang=zh]").first.inner_text() == MARKUP
    assert MODEL in page.title() and MODEL in page.locator("h1").inner_text()
    assert page.locator("script").count() == 0


def test_arabic_runs_right_to_left(open_page):
    page = open_page()
    for selector, direction in [
        (".question[lang=ar]", "rtl"),
        (".reply[lang=ar]", "rtl"),
        (".question[lang=th]", "ltr"),
    ]:
        assert page.eval_on_selector(selector, "e => getComputedStyle(e).direction") == direction


@pytest.mark.parametrize("code", ["zh", "ja", "th", "ar"])
def test_each_script_has_glyphs(open_page, code):
    # Without a font, every character is drawn as the same empty box.
    shapes = """element => {
        const letters = new Set(element.innerText.match(/[^\\p{ASCII}\\P{Letter}]/gu));
        return [letters.size, new Set([...letters].map(letter => {
            const canvas = document.createElement("canvas"), pen = canvas.getContext("2d");
            pen.font = "40px " + getComputedStyle(element).fontFamily;
            pen.fillText(letter, 20, 60);
            return canvas.toDataURL();
        })).size];
    }"""
    letters, drawn = open_page().eval_on_selector(f".question[lang={code}]", shapes)
    assert letters == drawn > 3


def test_images_of_another_dataset_version_are_not_shown(tmp_path):
    (part,) = report(write_demo_study(tmp_path / "study", dataset_digest="another"))
    assert noted(part, "examples have no images") and part["examples"]
    assert "data:image/jpeg" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")
