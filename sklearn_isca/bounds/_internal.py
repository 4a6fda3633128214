"""What the other layers may use of the engine, beside its public names."""

from ._accountant import doubtful_rows, settle
from ._assumptions import assume, assumes, key_of, kind_of, recognised, replaced, unchecked_in
from ._betting import STAKES, bet_on_rise, has_risen, mean_limits, unspent
from ._certificate import certify_tally
from ._costs import LARGEST_COST, Costs, costs_in
from ._display import word_claim, word_classes, word_method, word_subject
from ._findings import (
    best_constant,
    excess_over_constants,
    refutes,
    roc_curve,
    state_bands,
    state_metric,
)
from ._leaves import Leaves, quote_leaves
from ._means import Sample, Task
from ._metrics import METRICS, Balanced, Metric
from ._page import (
    Block,
    Bullets,
    Grid,
    Sentences,
    as_html,
    as_text,
    confidence,
    html_text,
    limit_words,
    printable,
    rounded_down,
    rounded_up,
)
from ._partial import Branches, GreedyStep, PartialPath
from ._planning import counted_rows_needed, plain_tree_nats
from ._records import Groups, OrderCheck, Record
from ._statements import limit_seen_shares, limit_shares, limits_by_cell, limits_of_unions
from ._subject import Subject
from ._tally import Tally
from ._thresholds import (
    Threshold,
    limit_missed_share,
    limit_selected_error,
    limit_selected_share,
    select,
)
