"""The page, in a real browser."""

import shutil

import numpy as np
import pytest

from targbench.reports import Results, render

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
MANY = {f"method-{i}": score for i, score in enumerate(np.linspace(0.9, 0.1, 25))}
NOVEL = [f"novel={i}" for i in range(4)]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report from a file. Afterwards, it must have asked for nothing and logged nothing."""
    page, events, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("request", lambda request: events.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(what))

    def open_page(results, width=1280):
        path.write_text(render(results, "html"), "utf-8")
        page.set_viewport_size({"width": width, "height": 720})
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [path.as_uri()]


def leaderboard(page):
    return page.locator("figure:visible", has_text="Leaderboard by")


def order(page):
    return leaderboard(page).locator("tbody td:first-child").all_text_contents()


def test_sorting_and_switching_the_metric(show, make):
    results = make({"a": 0.8, "b": 0.6, "c": 0.4, "broken": 0.1})
    results.runs["fit_seconds"] = np.repeat([9.0, 100.0, 20.0, 1.0], 5)
    results.runs["auroc"] = 1 - results.runs.auprc
    results.runs.loc[19, "status"] = "failed"
    page = show(results)
    assert order(page) == ["a", "b", "c", "broken"]
    for heading, expected in [
        ("fit time", ["broken", "a", "c", "b"]),
        ("fit time", ["b", "c", "a", "broken"]),
        ("AUPRC", ["c", "b", "a", "broken"]),
        ("method", ["a", "b", "broken", "c"]),
    ]:
        leaderboard(page).get_by_role("button", name=heading).click()
        assert order(page) == expected
    page.get_by_label("Metric").select_option("AUROC")
    assert "Leaderboard by AUROC" in leaderboard(page).inner_text()
    assert order(page) == ["c", "b", "a", "broken"]


def test_choosing_an_experiment_moves_every_section(show, make):
    page = show(make({"a": 0.8, "b": 0.6}, NOVEL, ["one", "two"], figure="lines"))
    page.get_by_label("Experiment").first.select_option("study on two")
    titles = page.locator(".choice :is(summary, figcaption):visible").all_text_contents()
    assert len(titles) > 8
    assert all(title.endswith("study on two") for title in titles)


@pytest.mark.parametrize(("methods", "width"), [(2, 1280), (25, 375)])
def test_the_first_screen_answers_and_nothing_sticks_out(show, make, methods, width):
    page = show(make(dict(list(MANY.items())[:methods]), NOVEL, figure="lines"), width)
    assert "method-0 leads with AUPRC" in page.locator(".lead").inner_text()
    box = page.get_by_text("One fit takes").bounding_box()
    assert box["y"] + box["height"] < 720
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_awkward_names_stay_text(show, awkward, names):
    page = show(awkward)
    assert sorted(order(page)) == sorted(names)
    assert set(page.locator("svg text").all_text_contents()) >= set(names)
    assert page.locator("script").count() == 1


def test_a_page_of_5000_runs_stays_under_5_mb(make):
    datasets = [f"dataset-{i}" for i in range(20)]
    parts = [make(MANY, datasets=datasets, protocol=name, figure="bars") for name in "ab"]
    results = Results.merge(parts)
    page = render(results, "html")
    assert len(results.runs) == 5000
    assert len(page.encode()) < 5_000_000
    assert "of the 40 experiments have figures and details" in page
