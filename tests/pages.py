"""Fixtures for commands that serve a page."""

import re
import subprocess
from contextlib import ExitStack

import pytest

from tests.helpers import COMMAND, chromium

# The page ignores double presses, so a test says how much time passes: `think(ms)`, and `freeze()` for none but that.
CLOCK = """{
    const real = performance.now.bind(performance);
    let [ahead, frozen] = [0, null];
    performance.now = () => (frozen ?? real()) + ahead;
    Object.defineProperty(Event.prototype, "timeStamp", { get: () => performance.now() });
    Object.assign(window, { think: (ms) => (ahead += ms), freeze: () => (frozen = real()) });
}"""
# Playwright's own waits look only twice a second, which adds up.
OPENED = """async () => {
    for (const end = Date.now() + 30_000; !document.querySelector("#panel h2"); ) {
        if (Date.now() > end) throw new Error("The page did not open");
        await new Promise((resolve) => setTimeout(resolve, 20));
    }
}"""


@pytest.fixture
def serve():
    """Start a command that serves the page. Gives its process and the address it printed."""
    with ExitStack() as stack:

        def serve(*arguments, learning=False, **options):
            command = [*COMMAND, *map(str, arguments), *["--no-learning"] * (arguments[0] == "review" and not learning)]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
            stack.callback(process.kill)
            return process, re.search(r"http://\S+", process.stderr.readline())[0]

        yield serve


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Open an address in a new tab. Any script error or request to another server fails the test."""
    problems = []
    with browser.new_context(viewport={"width": 1366, "height": 650}) as context:
        context.add_init_script(CLOCK)

        def visit(address):
            page = context.new_page()
            page.set_default_timeout(30_000)
            page.on("pageerror", lambda error: problems.append(error.message))
            page.on(
                "request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url)
            )
            page.goto(address)
            page.wait_for_url(address.partition("?")[0], wait_until="commit")
            page.evaluate(OPENED)
            return page

        yield visit
    assert problems == []
