"""Takes over LLDB's commands that launch, resume or end a process, under every alias that they have."""

import re
import sys
from collections.abc import Callable
from functools import partial

import lldb

from . import attaching, commands, report, sources, stepping, together
from .commands import CommandError
from .session import Session, is_live, is_simulator

Handler = Callable[[Session, list[str]], bool]

UNRESOLVED = re.compile(r"^warning: +unable to resolve breakpoint.*$", re.IGNORECASE | re.MULTILINE)

# LLDB does not keep its callbacks alive.
_callbacks: list[Callable[..., bool]] = []


def install(session: Session) -> None:
    handlers: dict[str, Handler] = {
        "process launch": _launch,
        "process attach": _attach,
        "process continue": _continue,
        "process kill": _end,
        "process detach": _end,
        "disassemble": _disassemble,
        "breakpoint set": _set_breakpoint,
        "target list": _list_targets,
    }
    for step in ("step-in", "step-over", "step-out", "step-inst", "step-inst-over", "until"):
        handlers[f"thread {step}"] = _step
    for name, handler in handlers.items():
        _callbacks.append(partial(_dispatch, session, handler))
        session.debugger.GetCommandInterpreter().SetCommandOverrideCallback(name, _callbacks[-1])


def _dispatch(session: Session, handler: Handler, *words: str) -> bool:
    """Returns false to have LLDB run the command itself."""
    if session.busy:
        return False
    with session.in_charge():
        try:
            return handler(session, list(words))
        except CommandError as error:
            print(f"error: {error}", file=sys.stderr, flush=True)
            return True


def _options(words: list[str]) -> list[str]:
    return words[2 : words.index("--")] if "--" in words else words[2:]


def _launch(session: Session, words: list[str]) -> bool:
    if not session.wants_device(session.debugger.GetSelectedTarget()):
        return False
    session.launch(words[2:])
    lead = session.live_targets()[0]
    if {"-s", "--stop-at-entry"} & set(_options(words)):
        report.show(session, [lead])
    else:
        _resume(session, lead, together.go_on(lead), alone=False)
    return True


def _attach(session: Session, words: list[str]) -> bool:
    """One that waits or continues is left to LLDB, since nothing could interrupt it here."""
    if {"-w", "--waitfor", "-c", "--continue"} & set(words):
        return False
    attaching.attach(session, words[2:])
    return True


def _selected(session: Session) -> lldb.SBTarget | None:
    """The selected target, if it is part of the program and can be resumed."""
    target = session.debugger.GetSelectedTarget()
    return target if session.owns(target) and is_live(target) else None


def _continue(session: Session, words: list[str]) -> bool:
    if (lead := _selected(session)) is None:
        return False
    backwards = bool({"-R", "--reverse"} & set(words))
    # LLDB would otherwise keep to the direction that it last went in.
    forwards = [] if backwards or {"-F", "--forward"} & set(words) else ["--forward"]
    _resume(session, lead, partial(commands.run, lead, words + forwards), alone=backwards)
    return True


def _step(session: Session, words: list[str]) -> bool:
    """A lane steps with its warp while all else waits. A host step may need the device, so that runs too."""
    if (lead := _selected(session)) is None:
        return False
    if session.is_core_file:
        # LLDB would resume a lane that has no stop reason again and again.
        raise CommandError("a core file can neither run nor change")
    step = stepping.step_lane if is_simulator(lead) else commands.run
    _resume(session, lead, partial(step, lead, words), alone=lead != session.host)
    return True


def _resume(session: Session, lead: lldb.SBTarget, start: Callable[[], object], alone: bool) -> None:
    session.share_breakpoints()
    report.show(session, together.until_stop(session, lead, start, alone))


def _disassemble(session: Session, words: list[str]) -> bool:
    """LLDB learns of float instructions only from an executable, and its setting for them applies to every target."""
    if (target := _selected(session)) is None or not is_simulator(target):
        return False
    session.debugger.HandleCommand("settings set target.disassembly-features +f,+d")
    try:
        commands.say(session.debugger, commands.run(target, words))
    finally:
        session.debugger.HandleCommand("settings clear target.disassembly-features")
    return True


def _set_breakpoint(session: Session, words: list[str]) -> bool:
    """Before a run, a kernel's file is the default one, and a breakpoint that has no place yet is no mistake."""
    target = session.debugger.GetSelectedTarget()
    if not target or session.devices or not session.wants_device(target):
        return False
    if not target.FindFunctions("main").GetSize():
        # LLDB's default is the file that was last listed, or else that of `main`.
        is_bare_line = {"-l", "--line"} & set(words) and not {"-f", "--file"} & set(words)
        if is_bare_line and (file := sources.first_file(target)):
            commands.run(target, ["source", "list", "--file", file, "--line", "1", "--count", "1"])
        return False
    try:
        output = commands.run(target, words)
    except CommandError:
        return False  # LLDB's own error also stops a batch.
    commands.say(session.debugger, UNRESOLVED.sub("If it is in a kernel, it will be set when that loads.", output))
    return True


def _list_targets(session: Session, words: list[str]) -> bool:
    """LLDB 24 names only a target that has an executable, and a code object is a library."""
    if not session.devices or words[2:]:
        return False
    listing = commands.run(session.devices[0], words)
    for device in session.devices:
        label = f"target #{session.debugger.GetIndexOfTarget(device)}: "
        name = device.GetModuleAtIndex(0).GetFileSpec().fullpath or "(a device, with no module yet)"
        listing = listing.replace(label + "<none>", label + name)
    commands.say(session.debugger, listing)
    return True


def _end(session: Session, words: list[str]) -> bool:
    """Kills or detaches the program, whichever of its targets is selected. The devices follow the host."""
    if _selected(session) is None:
        return False
    try:
        commands.say(session.debugger, commands.run(session.live_targets()[0], words))
    finally:
        session.drop_devices()
    return True
