"""The manual's links lead somewhere, and the names in it exist."""

import re

import pytest

from e2e.harness import REPOSITORY
from manual.pages import GETTING_STARTED, PAGES, README, anchors, links


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_link_has_its_file_and_its_heading(page):
    assert [(file, anchor) for file, anchor in links(page) if not file.exists()] == []
    assert [(file, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_every_page_is_two_clicks_from_the_readme():
    near = {file for file, _ in links(README) if file.suffix == ".md"}
    reached = near | {file for page in near for file, _ in links(page)}
    assert {page.resolve() for page in REPOSITORY.glob("docs/*.md")} - reached == set()


def test_ferros_settings_and_the_make_targets_that_pages_name_exist():
    text = "".join(page.read_text() for page in PAGES)
    settings, targets = (set(re.findall(name, text)) for name in (r"spark\.ferro\.[\w.]*\w", r"`make ([\w-]+)"))
    assert settings
    assert settings <= set(re.findall(r"^\| `(\S+)`", (REPOSITORY / "docs/settings.md").read_text(), re.MULTILINE))
    assert targets
    assert targets <= set(re.findall(r"^([\w-]+):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE))


def test_the_wheel_the_image_the_tests_and_the_advice_name_one_pyspark():
    files = ["pyproject.toml", "Dockerfile", "tests/requirements.txt", "python/ferro_spark/attach.py", GETTING_STARTED]
    pins = [re.findall(r"pyspark\[connect\]==([\d.]+)", (REPOSITORY / file).read_text()) for file in files]
    assert pins[0]
    assert pins == [pins[0]] * len(files)
