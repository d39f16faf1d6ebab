"""The frozen values that a decision is made from, and that it is made of."""

from .change import IN_PLACE, NEED_APPROVAL, PENDING, SPARED, UNANNOUNCED, Change, Verdict
from .facts import PROVIDER, Approval, Facts, Owner
from .handover import AS_GIVEN, CODE, HAND_OVER, RECORD, SPENT, Handover, PluginRecord
from .lifecycle import Cloud, Lifecycle
from .memory import (
    CAME_ACROSS,
    FORMAT,
    LOST,
    FormatError,
    Learned,
    Memory,
    Reading,
    check_format,
    compact,
    dump_readings,
    load_readings,
    overlaid,
)
from .notices import Activity, Kind, Move, Notice, Obstacle, Problem, Token
from .plan import Plan
from .scope import Scope
from .stack import Fate, Key, PlannedFate, Program, Record, Stack
from .table import Table
from .workload import Condition, Workload

__all__ = [
    "AS_GIVEN",
    "CAME_ACROSS",
    "CODE",
    "FORMAT",
    "HAND_OVER",
    "IN_PLACE",
    "LOST",
    "NEED_APPROVAL",
    "PENDING",
    "PROVIDER",
    "RECORD",
    "SPARED",
    "SPENT",
    "UNANNOUNCED",
    "Activity",
    "Approval",
    "Change",
    "Cloud",
    "Condition",
    "Facts",
    "Fate",
    "FormatError",
    "Handover",
    "Key",
    "Kind",
    "Learned",
    "Lifecycle",
    "Memory",
    "Move",
    "Notice",
    "Obstacle",
    "Owner",
    "Plan",
    "PlannedFate",
    "PluginRecord",
    "Problem",
    "Program",
    "Reading",
    "Record",
    "Scope",
    "Stack",
    "Table",
    "Token",
    "Verdict",
    "Workload",
    "check_format",
    "compact",
    "dump_readings",
    "load_readings",
    "overlaid",
]
