"""The page learns by itself, in another process. The video is drawn."""

import json
import signal
import time

import psutil
import pytest

import handspan
from tests.helpers import as_in_a_terminal
from tests.learning.conftest import truth, wrong
from tests.review.test_server import HIDE, Client


def answer_the_first_question(tab):
    tab.click(tab.on_screen(*truth(tab.frame).values()))
    assert len(handspan.open("gloves.handspan").table("answers")) == 1


def test_the_page_learns_shows_what_changed_and_forgets_on_undo(gloves, learning_network, serve, visit):
    from tests.review.tab import Tab, expect

    untouched = gloves.table()
    process, address = serve("review", "gloves.handspan", "--no-browser", learning=True, preexec_fn=as_in_a_terminal)
    tab = Tab(visit(address))
    expect(tab.page.locator("#learning")).to_be_hidden()
    answer_the_first_question(tab)
    expect(tab.page.locator("#learned")).to_contain_text("from 1 answered hand has changed", timeout=120_000)
    expect(tab.strip("states", 1, "left_hand").locator(".learned").first).to_be_visible()
    expect(tab.page.locator("#changes")).to_contain_text("changed")
    assert wrong(gloves) < 20

    tab.press("z")
    expect(tab.page.locator("#learning")).to_be_hidden()
    assert gloves.table().equals(untouched)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert (process.wait(30), process.stderr.read().count("Traceback")) == (0, 0)
    assert workers
    assert not psutil.wait_procs(workers, timeout=30)[1]


def test_ctrl_c_is_quiet_while_the_page_learns(gloves, learning_network, serve):
    process, address = serve("review", "gloves.handspan", "--no-browser", learning=True, preexec_fn=as_in_a_terminal)
    client = Client(address)
    for frame in range(10, 170):
        assert client.answer(HIDE | {"frame": frame}).status == 200
        if json.loads(client.send("GET", "/api/state").body)["learning"]["working"]:
            break
        time.sleep(0.2)
    else:
        pytest.fail("learning never began")
    process.send_signal(signal.SIGINT)
    assert (process.wait(30), process.stderr.read().count("Traceback")) == (0, 0)


def test_without_its_network_the_page_says_why_and_goes_on(gloves, tmp_path, serve, visit):
    from tests.review.tab import Tab, expect

    tab = Tab(visit(serve("review", "gloves.handspan", "--no-browser", "--models", tmp_path, learning=True)[1]))
    answer_the_first_question(tab)
    expect(tab.page.locator("#learned")).to_contain_text("dinov2-small.safetensors is missing")
    tab.press("h")
    assert len(gloves.table("answers")) == 2
