"""The three engines."""

import pytest

from tests.sql_engines import DIALECTS, postgres_folder, postgres_server, select


@pytest.fixture(scope="package")
def postgres():
    if not postgres_folder():
        pytest.skip("PostgreSQL is not installed.")
    with postgres_server() as connection:
        yield connection


class Engine:
    def __init__(self, dialect, connection):
        self.dialect, self._connection = dialect, connection

    def select(self, expression, X):
        return select(self.dialect, expression, X, self._connection)

    def run(self, model, X, **options):
        return self.select(model.export_sql(dialect=self.dialect, **options), X)

    def assert_agrees(self, model, X, n_classes=2):
        """At least so many classes are predicted, so that a constant cannot pass."""
        expected = model.predict(X).tolist()
        assert len(set(expected)) >= n_classes
        assert self.run(model, X) == expected


@pytest.fixture(params=DIALECTS)
def engine(request):
    is_server = request.param == "postgres"
    return Engine(request.param, request.getfixturevalue("postgres") if is_server else None)
