"""The page says so when it can't be sure: of a name, of a time, or of its own store."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import passline
from passline.wording import stamp

START = 1.8e9
STILL = {"SPEED": 0, "PC1": 0, "PC2": 1, "SAW": 0, "STEP": 0, "WEIGH": 0}
# How many dark pixels a column of the plot has, at that share of its width.
DARK_IN_CHART = """((share) => {
  const [canvas, over] = ["canvas", ".u-over"].map((name) => document.querySelector(`#plot ${name}`));
  const x = over.offsetLeft + share * over.clientWidth;
  const { data } = canvas.getContext("2d").getImageData(x, over.offsetTop, 1, over.clientHeight);
  return data.filter((alpha, index) => index % 4 === 3 && alpha > 100).length;
})"""


@pytest.fixture(scope="module")
def line():
    return passline.load(Path(__file__).with_name("cutting_line.line"))


def test_nothing_is_confirmed_in_a_downtime_and_relatives_are_signed_after_it(page, serving, line, tmp_path):
    for steps in ({0: STILL, 10: {"SAW": 1}, 15: {"SAW": 0}, 20: {}}, {3600: STILL, 3610: {}}):
        with passline.Tracker(line, store=tmp_path) as tracker:
            for second, values in steps.items():
                tracker.step(START + second, values)

    with serving(tmp_path) as url:
        page.goto(f"{url}/#at={stamp(START + 1800)}")
        expect(page.locator("#notice")).to_contain_text("not running from 09:00:20 to 10:00:00")
        page.get_by_role("button", name="All", exact=True).click()
        expect(page.locator("#chart-width")).not_to_have_text("6 min")
        page.wait_for_function(f"() => {DARK_IN_CHART}(0.002) > 0 && {DARK_IN_CHART}(0.2) === 0")
        part = page.locator('#plant [aria-label^="Bär-1.1,"]')
        expect(part).to_have_class(re.compile("inferred"))
        part.click()
        expect(page.locator(".family b")).to_have_text("≈ Bär-1.1")
        old = "import('./static/words.js').then((words) => words.signedName({ name: 'A', identity: 'not kept' }))"
        assert page.evaluate(old) == "(?) A"


def test_on_a_full_disk_the_page_says_so_and_shows_new_alarms(page, serving, line, tmp_path):
    with passline.Tracker(line, store=tmp_path) as tracker, serving(tmp_path, tracker) as url:
        tracker.step(START, STILL)
        page.add_init_script("Date.now = () => 0")  # or it would go stale between steps
        page.goto(url)
        expect(page.locator("#alarms")).to_contain_text("No alarm stands")
        tracker._intake._journal._db.execute("PRAGMA query_only = ON")
        with pytest.raises(passline.StoreError):
            tracker.step(START + 5, {"WEIGH": 1})
        expect(page.locator("#alarms")).to_contain_text("it again")
        expect(page.locator("#notice")).to_contain_text("can't be written")
        tracker._intake._journal._db.execute("PRAGMA query_only = OFF")
