"""The sizes past which a fit is refused at once."""

MAX_ROWS = 2**31 - 1
MAX_COLUMNS = 1_000_000
MAX_CLASSES = 10_000
MAX_CATEGORIES = 60_000  # of one column that a model tells apart; rarer ones count as new
MAX_BINNED_VALUES = 4 * 10**9  # rows times columns; each takes a byte or more
MAX_TABLE_BINS = 10**7  # of all columns, where each is listed as a question
MAX_HISTOGRAM_CELLS = 5 * 10**8  # bins of all columns times classes
MAX_HISTOGRAM_ENTRIES = 4 * 10**7  # pairs of bin and class that can hold a row, in a greedy tree
MAX_LEAVES_TIMES_COLUMNS = 2 * 10**8  # a greedy tree stops short of more
MAX_WEIGHTS = 10**7  # of a perceptron: features times classes
MAX_CELL_COUNTS = 2 * 10**7  # cells times classes; a search stops short of more
MAX_PARTIAL_COUNTS = 2 * 10**7  # splits times classes, in a tree under bound="partial"


def refuse_past(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise ValueError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}")
