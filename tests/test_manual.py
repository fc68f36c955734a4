"""The manual agrees with the product."""

import re
from pathlib import Path

import pytest

from bankside.records.reasons import Reason
from bankside.site.schema import known_keys
from bankside.site.settings import Site

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_key_of_the_site_file_is_explained():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "site-file.md").read_text()))

    assert {path[-1] for path, _ in known_keys(Site)} - words == set()


def test_every_reason_is_explained():
    manual = (ROOT / "docs" / "messages.md").read_text()

    assert [reason for reason in Reason if f"`{reason.value}`" not in manual] == []
