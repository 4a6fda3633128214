import pytest

from sklearn_isca import write_report

from .pages import Page


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*arguments, **options):
        write_report(*arguments, "report.html", **options)
        return Page("report.html")

    return write
