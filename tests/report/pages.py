"""Read a report."""

import base64
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree


class Page(HTMLParser):
    """The tags, the text, the cells of each table row, and the text of each element with an id."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.by_id, self.text = [], [], {}, ""
        self._id, self._in_cell = None, False
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._id = dict(attributes).get("id")
        if tag == "tr":
            self.rows.append([])
        elif tag == "td":
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._id, self._in_cell = None, self._in_cell and tag != "td"

    def handle_data(self, data):
        self.text += data
        if self._id:
            self.by_id[self._id] = data
        if self._in_cell:
            self.rows[-1][-1] += data

    def rules(self):
        return [[cell.strip() for cell in row] for row in self.rows if len(row) == 5]

    def opening(self):
        """The first page."""
        return self.text[self.text.index("Written on") : self.text.index("Each limit adds")]

    def pictures(self):
        """The words in each."""
        sources = [attributes["src"] for tag, attributes in self.tags if tag == "img"]
        drawings = [ElementTree.fromstring(base64.b64decode(s.split(",")[1])) for s in sources]
        return [" ".join(drawing.itertext()) for drawing in drawings]

    def check(self, **names):
        exec(self.by_id["check"], names)


def fraction(text):
    return 1.0 if "no limit" in text else float(re.search(r"\d(\.\d+)?", text)[0])


def assert_rounded_up(printed, limit):
    assert limit - 1e-12 <= fraction(printed) <= limit * 1.001
