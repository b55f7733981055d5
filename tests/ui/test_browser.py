"""A browser clicks through the UI while a job runs."""

import os
import re
import signal
import threading
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect

from local.processes import children
from ui.application import MARKUP

PREFIX = "/api/v1/namespaces/jobs/pods/driver:4040/proxy/"


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def open_tab(page, name):
    assert page.locator("script").count() == 1 and page.locator("img").count() == 1, "a name became markup"
    assert "hunter2" not in page.content()
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.locator("main")).to_have_attribute("data-path", name.lower())


def visit_jobs(page):
    expect(page.locator(".app strong")).to_have_text(MARKUP)
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"Running.*2 / 3 1 running"))
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".subtitle")).to_have_text(MARKUP)
    expect(page.locator(".task.RUNNING")).to_have_count(1)

    open_tab(page, "Jobs")
    page.get_by_role("link", name="Failed", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Divide by zero").click()
    expect(page.locator(".error")).to_contain_text("DIVIDE_BY_ZERO")

    open_tab(page, "Jobs")
    page.get_by_role("link", name="1", exact=True).click()
    expect(page.locator(".node .badge")).to_have_text(["Complete", "Skipped"])
    expect(page.locator(".graph .edge")).to_have_count(1)
    child, parent = (node.bounding_box() for node in page.locator(".node").all())
    assert parent["x"] + parent["width"] < child["x"]


def visit_stage(page):
    page.locator(".node", has_text="Skipped").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Stage 0")
    expect(page.locator(".task")).to_have_count(7)
    expect(page.locator(".task.FAILED")).to_have_count(1)
    expect(page.locator(".task.retry")).to_have_attribute("data-tip", re.compile("Stage 0, task 1, retry 1"))
    page.locator(".task.FAILED").hover(force=True)
    expect(page.get_by_role("tooltip")).to_contain_text("Stage 0, task")
    expect(card(page, "Spread")).to_contain_text("Of 6 successful tasks")

    plot = page.locator(".plot")
    box, start = plot.bounding_box(), plot.get_attribute("data-from")
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 5, box["y"] + 10)
    page.mouse.up()
    expect(plot).not_to_have_attribute("data-from", start)
    page.get_by_role("link", name="Zoom out").click()
    expect(plot).to_have_attribute("data-from", start)

    tasks = card(page, "Tasks")
    tasks.get_by_role("link", name="Task", exact=True).click()
    expect(tasks.locator("td.id")).to_have_text(list("0112345"))
    tasks.locator("summary").click()
    expect(tasks.locator("pre")).to_contain_text(f"{MARKUP} at postgres://ann:*********(redacted)@db.example")


def visit_query(page):
    open_tab(page, "SQL")
    page.get_by_role("link", name=re.compile("JOIN range")).click()
    expect(page.locator(".operator", has_text="Join")).to_contain_text(re.compile(r"100 rows[\d.]+ (µs|ms|s)"))
    assert page.locator(".graph .edge").count() >= page.locator(".node").count() - 1 >= 2
    page.get_by_text("Plan as text").click()
    expect(page.locator(".fold pre")).to_be_visible()


def visit_cluster(page):
    open_tab(page, "Stages")
    expect(page.locator("tbody .badge").first).to_have_text("Active")
    open_tab(page, "Executors")
    expect(page.locator(".host .executor")).to_have_count(2)
    expect(page.locator(".slots .busy")).to_have_count(1)
    open_tab(page, "Pools")
    expect(card(page, "Pools").locator("tr", has_text=MARKUP)).to_contain_text("1 of 4")
    open_tab(page, "Settings")
    page.get_by_role("searchbox").press_sequentially("my.pass")
    expect(page.locator("td code")).to_have_text(["my.password", "*********(redacted)"])


def test_every_page_shows_a_running_application_and_follows_it(running, page, errors):
    page.goto(running.url)
    for visit in (visit_jobs, visit_stage, visit_query, visit_cluster):
        visit(page)

    open_tab(page, "Jobs")
    running.finish_job()
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"Succeeded.*3 / 3"))
    assert page.title() == f"Jobs · {MARKUP} · Ferro"
    assert errors == []

    page.goto(f"{running.url}/#/jobs/999")
    expect(page.locator("main")).to_contain_text("unknown job: 999")
    running.end()
    expect(page.locator(".pulse")).to_have_text("Driver unreachable")


def test_a_lost_executor_shows_on_the_timeline_and_among_the_executors(running, page, errors):
    def is_executor(pid):
        return b"executor" in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")

    executors = list(filter(is_executor, children(running.process.pid)))
    assert len(executors) == 2
    for pid in executors:
        os.kill(pid, signal.SIGKILL)
    page.goto(running.url)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".task.FAILED").first).to_be_attached()
    expect(page.locator(".task.RUNNING.retry")).to_have_count(1)
    expect(page.locator(".gone").first).to_contain_text("Removed: ")
    open_tab(page, "Executors")
    expect(card(page, "Removed executors").locator("td.id")).to_have_text(["2", "1"])
    running.finish_job()
    assert errors == []


@contextmanager
def proxy(url):
    """Serves `url` under PREFIX, and nothing outside it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(PREFIX):
                return self.send_error(404)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(f"{url}/{self.path.removeprefix(PREFIX)}") as response:
                self.send_response(response.status)
                for name, value in response.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.read())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        finally:
            server.shutdown()


def test_it_works_under_a_path_prefix(running, page, errors):
    with proxy(running.url) as url:
        page.goto(url)
        page.get_by_role("link", name=MARKUP).click()
        page.locator(".node").click()
        expect(page.locator(".task")).to_have_count(3)
        assert page.url.startswith(url) and errors == []
