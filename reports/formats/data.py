"""CSV and JSON: the unrounded numbers, for other programs."""

import json
import re

import pandas as pd

from targbench.reports.document import Document, Paragraph

# What a spreadsheet would run as a formula. A signed number or a lone sign is none.
FORMULA = re.compile(r"(?![+-][\d.,]*([eE][+-]?\d+)?\Z)\s*[=+@-]")


def spreadsheet_safe_csv(frame: pd.DataFrame) -> str:
    """CSV in which text that looks like a formula has a leading apostrophe, and so stays text."""
    safe = frame.rename(columns=_defused)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, frame.iloc[:, position].map(_defused).array)
    return safe.to_csv(index=False, lineterminator="\n")


def _defused(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def as_csv(document: Document) -> str:
    records = [record for table in document.tables() for record in table.records]
    return spreadsheet_safe_csv(pd.DataFrame(records, dtype=object))


def as_json(document: Document) -> str:
    tables = [
        {
            "title": table.title,
            "header": table.header,
            "rows": [[cell.text for cell in row] for row in (*table.rows, *table.footer)],
            "notes": table.notes,
            "records": table.records,
        }
        for table in document.tables()
    ]
    text = [leaf.text for leaf in document.leaves() if isinstance(leaf, Paragraph)]
    content = {"title": document.title, "text": text, "tables": tables}
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
