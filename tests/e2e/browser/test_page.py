"""The page of `uftrace view`, used as a person would use it. `make check-browser` runs this."""
import os
import shlex
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from conftest import wait_until
from page_data import Page
from synthetic import SHOWN_NAMES, Call, write_hostile, write_recording, write_sample

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --window-size=1400,900 --force-prefers-reduced-motion")
THREAD_HEADING, ROW = 28, 20


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        self.settle()
        return [each.text for each in self.driver.find_elements("css selector", selector)]

    def settle(self):
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()
        return self

    def point(self, view, share, y):
        """Actions that start that far across the view's canvas, and `y` pixels down."""
        canvas = self.find(f"#{view} .surface canvas")
        width, height = canvas.size["width"], canvas.size["height"]
        return ActionChains(self.driver, 0).move_to_element_with_offset(canvas, (share - 0.5) * width, y - height / 2)

    def pixel(self, view, share, y):
        self.settle()
        return self.driver.execute_script(
            "const [canvas, share, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(share * canvas.width, y, 1, 1).data]",
            self.find(f"#{view} .surface canvas"), share, y)

    @property
    def selection(self):
        return self.texts("#inspector h2")[0], self.texts("#inspector .figures b")[0]


@pytest.fixture(scope="session")
def driver():
    options = webdriver.ChromeOptions()
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chromium:
        yield chromium


@pytest.fixture
def view(driver, uftrace, tmp_path):
    def load(*arguments):
        uftrace("view", "-o", "page.html", *arguments)
        driver.get((tmp_path / "page.html").as_uri())
        wait_until(lambda: not driver.find_elements("css selector", "[aria-busy]"), lambda: driver.get_log("browser"))
        return Tab(driver)
    yield load
    assert [line for line in driver.get_log("browser") if line["level"] == "SEVERE"] == []
    assert driver.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.fixture
def sample(view, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    return view()


def row(depth):
    return THREAD_HEADING + depth * ROW + 2


def test_calls_are_drawn_where_they_happened(sample):
    shares = 0.31, 0.45, 0.71, 0.93, 0.97
    assert [sample.pixel("timeline", share, row(2))[3] for share in shares] == [0, 255, 255, 0, 255]
    sample.point("timeline", 0.7, row(2)).perform()
    assert sample.texts("#tooltip") == ["nap\n6.00 µs at 11.000 µs"]
    sample.point("timeline", 0.7, row(2)).double_click().perform()
    assert sample.selection == ("nap", "6.00 µs")
    assert sample.texts("#inspector .entry .clipped") == ["top", "main"]
    assert sample.pixel("timeline", 0.3, row(2)) == sample.pixel("timeline", 0.8, row(2))


def test_the_keyboard_reaches_every_call(sample):
    for keys, selection in (Keys.DOWN, ("main", "20.0 µs")), (Keys.DOWN, ("top", "13.0 µs")), (
            Keys.RIGHT, ("mid", "3.00 µs")), (Keys.DOWN, ("leaf", "1.00 µs")), ("]", ("work", "6.00 µs")):
        assert sample.press(keys).selection == selection
    assert sample.press("2", Keys.DOWN * 3).selection == ("top", "1")
    assert sample.press("?").find("#help").is_displayed()


def test_a_click_in_the_table_goes_to_the_slowest_call(sample):
    names = "#table-body [role=gridcell]:first-child"
    assert sample.press("3").texts(names)[:2] == ["nap", "work"]
    sample.driver.find_element("xpath", "//button[.='Calls']").click()
    assert sample.texts(names)[:2] == ["leaf", "mid"]
    sample.driver.find_elements("css selector", names)[1].click()
    assert sample.find("#timeline").is_displayed() and sample.selection == ("mid", "4.00 µs")
    assert len(sample.texts(".histogram rect")) == 2


def test_search_dims_the_rest_and_steps_through_matches(sample):
    assert sample.press("/", "^MID$").texts("#search-result") == ["1 function"]
    assert sample.pixel("timeline", 0.45, row(2))[3] == 255 and sample.pixel("timeline", 0.7, row(2))[3] < 60
    assert [sample.press(key).selection[1] for key in (Keys.ENTER, "n", "n")] == ["4.00 µs", "3.00 µs", "4.00 µs"]
    assert sample.press("2").texts("#flame-note")[0].startswith("26.9% ")
    assert len(sample.press("3").texts("#table-body > div")) == 1
    assert len(sample.press(Keys.ESCAPE).texts("#table-body > div")) == 6


def test_the_inverted_flame_graph_starts_from_self_time(sample):
    assert sample.press("2i", Keys.DOWN * 2).texts("#inspector .figures b")[:3] == ["1", "6.00 µs", "23.1%"]
    assert [sample.press(Keys.DOWN).selection[0] for _ in range(3)] == ["top", "main", "main"]


def test_the_differential_flame_graph(view, tmp_path):
    write_recording(tmp_path / "before", [Call("main", 1, [Call("worse", 2000), Call("better", 4000)])])
    write_recording(tmp_path / "after", [Call("main", 1, [Call("worse", 6000), Call("better", 2000)])])
    tab = view("-d", "before", "--diff", "after")
    (red, _, blue, _), (other_red, _, other_blue, _) = (tab.pixel("flame", x, 2 * ROW + 3) for x in (0.6, 0.9))
    assert red > blue + 50 and other_blue > other_red + 50
    tab.point("flame", 0.6, 2 * ROW + 3).click().perform()
    assert "+4.00 µs (+200.0%)" in tab.texts("#inspector dd")


def test_a_reduced_page_says_so_and_how_to_get_the_rest(view, uftrace, tmp_path):
    write_recording(tmp_path / "uftrace.data", [Call("main", 1, [Call("tick", 100 + i % 7) for i in range(20000)])])
    tab = view("--max-calls", 1000)
    assert "Totals are exact" in tab.texts("#detail")[0] and tab.selection == ("prog", "20,001")
    for _ in range(10):
        origin = ScrollOrigin.from_element(tab.find("#timeline .surface canvas"))
        ActionChains(tab.driver).scroll_from_origin(origin, 0, -200).perform()
    command = shlex.split(tab.texts("#detail code")[0])
    page = Page(uftrace(*command[1:], "-o", "-").stdout)
    assert page["detail.threshold"] == [0] and 50 < len(page.slices()) < 1000


def test_values_and_sleeps(view, build, recorded):
    source = """#include <unistd.h>
        int rest(const char *why) { return usleep(20000) + 5; }
        int main(void) { return rest("<b>") - 5; }"""
    tab = view("-d", recorded(build(source), "-A rest@arg1/s -R rest@retval/i32"))
    assert tab.press("/rest", Keys.ENTER).texts("#inspector .values") == ['("<b>") = 5']
    assert tab.press(Keys.DOWN * 2).selection[0] in ("linux:schedule", "usleep")


def test_events(view, tmp_path):
    data = write_sample(tmp_path / "uftrace.data")
    (data / "extern.dat").write_text("1000.000010000 first\n1000.000015000 <i>second\n")
    tab = view()
    tab.point("timeline", 0.5, THREAD_HEADING - 6).perform()
    assert "first" in tab.texts("#tooltip")[0]
    assert "<i>second" in tab.press("..").texts("#inspector .values")[0]


def test_names_stay_text(view, tmp_path):
    write_hostile(tmp_path / "uftrace.data")
    tab = view().press("3")
    assert set(tab.texts("#table-body [role=gridcell]:first-child")) == {"main", *SHOWN_NAMES}
    tab.press("/script", Keys.ENTER, "m2n1n")
    assert tab.selection[0] == SHOWN_NAMES[1] and tab.driver.title == "prog – uftrace"


def test_dark_and_light(sample):
    light = sample.pixel("timeline", 0.5, row(0))
    assert sum(sample.press("t").pixel("timeline", 0.5, row(0))) < sum(light)


def test_an_empty_trace_takes_every_key(view, tmp_path):
    write_sample(tmp_path / "uftrace.data")
    tab = view("-t", "1s")
    for number in "123":
        tab.press(number, *"wsad0[],.cimnN", Keys.DOWN * 2, Keys.LEFT, Keys.UP, Keys.ENTER)
        tab.press("/x", Keys.ENTER, Keys.ESCAPE)
    assert tab.press("1").texts("#detail") == ["There are no calls to show."]
