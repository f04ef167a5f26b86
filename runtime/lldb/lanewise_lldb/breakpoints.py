"""Keeps one list of breakpoints across targets, since LLDB keeps a list for each."""

import json
import tempfile
from dataclasses import dataclass, field
from typing import Any

import lldb

# The name of the breakpoints that are the script's own.
HIDDEN = "lanewise_hook"


@dataclass(frozen=True)
class Options:
    """What a user can change in a breakpoint after setting it."""

    enabled: bool
    condition: str | None
    ignore_count: int
    auto_continue: bool
    commands: tuple[str, ...]

    @classmethod
    def of(cls, breakpoint: lldb.SBBreakpoint) -> "Options":
        commands = lldb.SBStringList()
        breakpoint.GetCommandLineCommands(commands)
        return cls(
            breakpoint.IsEnabled(),
            breakpoint.GetCondition(),
            breakpoint.GetIgnoreCount(),
            breakpoint.GetAutoContinue(),
            tuple(commands),
        )

    def apply(self, breakpoint: lldb.SBBreakpoint) -> None:
        breakpoint.SetEnabled(self.enabled)
        breakpoint.SetCondition(self.condition or "")
        breakpoint.SetIgnoreCount(self.ignore_count)
        breakpoint.SetAutoContinue(self.auto_continue)
        commands = lldb.SBStringList()
        for command in self.commands:
            commands.AppendString(command)
        breakpoint.SetCommandLineCommands(commands)


@dataclass
class Family:
    """One breakpoint of the user's, as it stands in each target."""

    options: Options
    members: list[tuple[lldb.SBTarget, lldb.SBBreakpoint]] = field(default_factory=list)


class Mirror:
    """Copies each new breakpoint, change and deletion to the other targets."""

    def __init__(self) -> None:
        self._families: list[Family] = []

    def forget(self, target: lldb.SBTarget) -> None:
        for family in self._families:
            family.members = [member for member in family.members if member[0] != target]

    def update(self, targets: list[lldb.SBTarget]) -> None:
        self._families = [family for family in self._families if not _delete_if_missed(family)]
        known = [breakpoint for family in self._families for _, breakpoint in family.members]
        for target in targets:
            for breakpoint in target.breakpoint_iter():
                if breakpoint not in known and _is_portable(breakpoint):
                    self._families.append(Family(Options.of(breakpoint), [(target, breakpoint)]))
        for family in self._families:
            _share_changes(family)
            for target in targets:
                if all(target != owner for owner, _ in family.members):
                    family.members += [(target, copy) for copy in _copy(*family.members[0], target)]


def _is_portable(breakpoint: lldb.SBBreakpoint) -> bool:
    """An address, a thread or a hook means something in one target only."""
    stream = lldb.SBStream()
    breakpoint.SerializeToStructuredData().GetAsJSON(stream)
    saved: dict[str, Any] = json.loads(stream.GetData() or "{}").get("Breakpoint", {})
    by_address = saved.get("BKPTResolver", {}).get("Type", "Address") == "Address"
    return not by_address and "ThreadSpec" not in saved["BKPTOptions"] and not breakpoint.MatchesName(HIDDEN)


def _delete_if_missed(family: Family) -> bool:
    if family.members and all(breakpoint.IsValid() for _, breakpoint in family.members):
        return False
    for target, breakpoint in family.members:
        target.BreakpointDelete(breakpoint.GetID())
    return True


def _share_changes(family: Family) -> None:
    current = [Options.of(breakpoint) for _, breakpoint in family.members]
    family.options = next((options for options in current if options != family.options), family.options)
    for (_, breakpoint), options in zip(family.members, current, strict=True):
        if options != family.options:
            family.options.apply(breakpoint)


def _copy(owner: lldb.SBTarget, breakpoint: lldb.SBBreakpoint, target: lldb.SBTarget) -> list[lldb.SBBreakpoint]:
    """Copies a breakpoint, under the same number unless the target has used that one."""
    original = lldb.SBBreakpointList(owner)
    original.Append(breakpoint)
    with tempfile.NamedTemporaryFile() as file:
        owner.BreakpointsWriteToFile(lldb.SBFileSpec(file.name), original)
        while True:
            made = lldb.SBBreakpointList(target)
            target.BreakpointsCreateFromFile(lldb.SBFileSpec(file.name), made)
            if made.GetSize() == 0:
                return []
            copy = made.GetBreakpointAtIndex(0)
            if copy.GetID() >= breakpoint.GetID():
                return [copy]
            target.BreakpointDelete(copy.GetID())
