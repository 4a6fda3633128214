"""Users' input as typed columns, and the code book that the reference rows give."""

from .code_book import CodeBook, build_code_book
from .encoder import NEW_CATEGORY, Encoder
from .input_warning import InputWarning, warn_of_input
from .labels import read_labels
from .table import Table, read_table

__all__ = [
    "NEW_CATEGORY",
    "CodeBook",
    "Encoder",
    "InputWarning",
    "Table",
    "build_code_book",
    "read_labels",
    "read_table",
    "warn_of_input",
]
