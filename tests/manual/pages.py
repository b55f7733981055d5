"""Reads the manual, so that tests run what it says."""

import re
from pathlib import Path

from e2e.harness import REPOSITORY

README, GETTING_STARTED = REPOSITORY / "README.md", REPOSITORY / "docs/getting-started.md"
PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "tests/*/*.md") for page in REPOSITORY.glob(pattern))
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page: Path, language: str) -> list[str]:
    return [text for found, text in FENCED.findall(page.read_text()) if found == language]


def commands(page: Path, *programs: str) -> list[str]:
    """The lines of its shell blocks; or those that run one of the programs."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if not programs or line.split()[0] in programs]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each that stays in the repository."""
    text = re.sub(r"``.*?``|`[^`]*`", "", prose(page))
    targets = [target.partition("#") for target in re.findall(r"\]\(([^)]*)\)", text) if "://" not in target]
    return [((page.parent / name).resolve() if name else page.resolve(), anchor) for name, _, anchor in targets]
