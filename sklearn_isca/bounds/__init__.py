"""The counting engine: from records of what a search could have done to a certificate.

It knows no learner. Hand :func:`certify` a ledger of records and the count of errors.
"""

from ._appraiser import Appraiser
from ._assumptions import STANDARD_ASSUMPTIONS
from ._certificate import Certificate, certify
from ._compression import Compression
from ._leaves import Leaves
from ._lemma import Choice, NamedRows, Shortlist, Weight
from ._partial import Branches, GreedyStep
from ._records import Alternatives, ClassTally, DoubtfulRows, Record
from ._sieve import Sieve, SieveNode, node_number
from ._tails import lower_limit, upper_limit
from ._waiting_time import WaitingTime

__all__ = [
    "STANDARD_ASSUMPTIONS",
    "Alternatives",
    "Appraiser",
    "Branches",
    "Certificate",
    "Choice",
    "ClassTally",
    "Compression",
    "DoubtfulRows",
    "GreedyStep",
    "Leaves",
    "NamedRows",
    "Record",
    "Shortlist",
    "Sieve",
    "SieveNode",
    "WaitingTime",
    "Weight",
    "certify",
    "lower_limit",
    "node_number",
    "upper_limit",
]
