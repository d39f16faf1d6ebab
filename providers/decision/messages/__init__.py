"""The sentences that users read, and the checks of their arguments."""

from .commands import command, config_key, key_stem, tokens_for
from .grades import Action, Grade, Status
from .jobs import job_names, jobs_at_stake
from .moves import drain
from .rows import SECRET, Row, old_and_new, shown
from .texts import NO_HANDOVER, REFUSED, TEXTS, WILL_BE_REFUSED, Grading
from .wording import (
    AS_DATA,
    SPEAKS_DATA,
    Message,
    hints,
    is_about_a_loss,
    keep_by_ignoring,
    obstacle,
    pools_that_go,
    severity,
    subject,
    word,
)

__all__ = [
    "AS_DATA",
    "NO_HANDOVER",
    "REFUSED",
    "SECRET",
    "SPEAKS_DATA",
    "TEXTS",
    "WILL_BE_REFUSED",
    "Action",
    "Grade",
    "Grading",
    "Message",
    "Row",
    "Status",
    "command",
    "config_key",
    "drain",
    "hints",
    "is_about_a_loss",
    "job_names",
    "jobs_at_stake",
    "keep_by_ignoring",
    "key_stem",
    "obstacle",
    "old_and_new",
    "pools_that_go",
    "severity",
    "shown",
    "subject",
    "tokens_for",
    "word",
]
