"""Copies tables from the published reports into the README and docs/results.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parent
PUBLISHED = DOCS / "results"
EXCERPT = re.compile(r"(<!-- from (\S+): ([^\n]+) -->\n\n)(?:(?:\|[^\n]*\n)+\n)?")


def excerpts():
    for page in (DOCS.parent / "README.md", DOCS / "results.md"):
        page.write_text(with_excerpts(page.read_text("utf-8")), "utf-8")


def with_excerpts(text):
    """Under each `<!-- from PAGE: TITLE -->` goes the table of that title in results/PAGE."""

    def table(marker):
        page = (PUBLISHED / marker[2]).read_text("utf-8")
        _, after = page.split(f"**{marker[3]}**\n\n")
        return marker[1] + after.partition("\n\n")[0] + "\n\n"

    return EXCERPT.sub(table, text)
