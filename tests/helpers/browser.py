"""Open a report in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

FAULTS = """() => {
    document.querySelectorAll('details').forEach(card => card.open = true);
    const faults = [], box = element => element.getBoundingClientRect();
    if (document.documentElement.scrollWidth > window.innerWidth) faults.push('too wide');
    for (const image of document.images)
        if (!image.naturalWidth || !image.alt) faults.push('image');
    for (const parent of document.querySelectorAll('body, section, details, figure')) {
        const children = [...parent.children];
        if (children.length < 2) faults.push('empty: ' + parent.textContent);
        children.slice(1).forEach((child, i) => {
            if (box(child).top < box(children[i]).bottom - 1)
                faults.push('overlap: ' + child.tagName);
        });
    }
    for (const table of document.querySelectorAll('table'))
        if (table.rows.length < 2) faults.push('table');
    if (document.scripts.length) faults.push('script');
    return faults;
}"""


def check_report(path):
    """Nothing overlaps, is empty or is fetched. Returns the page's text."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(path.as_uri())
        assert page.evaluate(FAULTS) == []
        assert [url for url in fetched if not url.startswith("data:")] == [path.as_uri()]
        return page.inner_text("body")
