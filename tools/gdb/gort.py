"""gdb support for gort, on a live process or a core file.

    info goroutines [PATTERN]   lists them, or those whose line matches
    goroutine ID [COMMAND]      runs a command, by default "backtrace", on that one's stack
    goroutine-core FILE         as gcore, which by itself can miss the goroutines' stacks
    print CHANNEL               shows its state and its buffered values

It only reads memory, and needs the library's debug information.
"""

from __future__ import annotations

import os
import re
import struct
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, Optional

import gdb
import gdb.printing
import gdb.unwinder

WORD = 8


@dataclass(frozen=True)
class SavedRegisters:
    """How Boost.Context lays them out; src/stack/call_trace.cpp has the same table."""

    size: int
    offsets: dict[str, int]


X86_64 = SavedRegisters(
    0x48,
    {n: 0x10 + WORD * i for i, n in enumerate(["r12", "r13", "r14", "r15", "rbx", "rbp", "rip"])},
)
AARCH64 = SavedRegisters(0xB0, {f"x{19 + i}": 0x40 + WORD * i for i in range(12)} | {"pc": 0xA0})


def read_word(address: int) -> int:
    return int.from_bytes(bytes(gdb.selected_inferior().read_memory(address, WORD)), "little")


def detail_type(name: str) -> gdb.Type:
    try:
        return gdb.lookup_type(f"gort::detail::{name}")
    except gdb.error as missing:
        raise gdb.GdbError("The gort library has no debug information here.") from missing


def pointee(address: int, type_name: str) -> gdb.Value:
    return gdb.Value(address).cast(detail_type(type_name).pointer()).dereference()


def plain(wrapped: gdb.Value) -> int:
    """The number or pointer inside an atomic or a like wrapper."""
    memory = gdb.selected_inferior().read_memory(int(wrapped.address), wrapped.type.sizeof)
    return int.from_bytes(bytes(memory), "little")


def linked(first: int, type_name: str, link: str) -> Iterator[gdb.Value]:
    while first != 0:
        node = pointee(first, type_name)
        yield node
        first = plain(node[link])


def site_text(site: gdb.Value) -> str:
    """A std::source_location points to a file name, a function name and a line."""
    description = plain(site)
    if description == 0:
        return "?"
    file = gdb.Value(read_word(description)).cast(gdb.lookup_type("char").pointer()).string()
    return f"{file}:{read_word(description + 2 * WORD) & 0xFFFFFFFF}"


def the_scheduler() -> Optional[gdb.Value]:
    detail_type("scheduler")
    address = plain(gdb.parse_and_eval("'gort::detail::(anonymous namespace)::made'"))
    return pointee(address, "scheduler") if address != 0 else None


@dataclass(frozen=True)
class Goroutine:
    id: int
    record: gdb.Value
    thread: Optional[gdb.InferiorThread]  # the one that is on its stack

    @property
    def registers(self) -> int:
        return plain(self.record["registers"])

    def describe(self) -> str:
        text = f"{self.id:>6}"
        if int(self.record["extras"]) != 0:
            name = self.record["extras"]["name"]["_M_dataplus"]["_M_p"].string(errors="replace")
            text += f' "{name}"' if name else ""
        return f"{text} {self.activity()}, started at {site_text(self.record['start_site'])}"

    def activity(self) -> str:
        state = gdb.Value(plain(self.record["state"])).cast(detail_type("goroutine_state"))
        reason = str(state).rpartition("::")[2]
        if reason != "runnable":
            return f"waiting ({reason}) at {site_text(self.record['wait_site'])}"
        if self.thread is not None:
            return f"running on thread {self.thread.num}"
        return "runnable" if int(self.record["own_stack"]) != 0 else "not started yet"


def live_records(scheduler: gdb.Value) -> Iterator[int]:
    """Their addresses. A slab is read at once, since there may be a million."""
    record = detail_type("goroutine")
    state_offset = record["state"].bitpos // 8
    for slab in linked(int(scheduler["records"]["mapped_"]), "slab", "next_mapped"):
        header = -(-slab.type.sizeof // record.alignof) * record.alignof
        first = int(slab.address) + header
        memory = gdb.selected_inferior().read_memory(first, int(slab["capacity"]) * record.sizeof)
        for index, state in enumerate(bytes(memory)[state_offset::record.sizeof]):
            if state != 0:
                yield first + index * record.sizeof


def goroutines() -> Iterator[Goroutine]:
    scheduler = the_scheduler()
    if scheduler is None:
        return
    threads = {thread.ptid[1]: thread for thread in gdb.selected_inferior().threads()}
    running = {
        int(worker["current"]): threads.get(plain(worker["probe"]["id_"]))
        for worker in linked(plain(scheduler["chores"]["workers_"]), "worker", "next_worker")
    }
    for address in live_records(scheduler):
        record = pointee(address, "goroutine")
        thread = running.get(address) if plain(record["registers"]) == 0 else None
        yield Goroutine(int(record["id"]), record, thread)


@dataclass(frozen=True)
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


class ParkedUnwinder(gdb.unwinder.Unwinder):  # type: ignore[misc]
    """Says that a parked goroutine called the thread's innermost frame.

    Unlike setting the registers, this works on a core file, and cannot harm a live process.
    """

    def __init__(self) -> None:
        super().__init__("gort")
        self.registers = 0
        self.innermost_sp = 0

    def __call__(self, frame: gdb.PendingFrame) -> Optional[gdb.UnwindInfo]:
        if self.registers == 0 or int(frame.read_register("sp")) != self.innermost_sp:
            return None
        layout = AARCH64 if "aarch64" in frame.architecture().name() else X86_64

        def word(number: int) -> gdb.Value:
            return gdb.Value(number).cast(gdb.lookup_type("unsigned long"))

        info = frame.create_unwind_info(FrameId(word(self.registers), frame.read_register("pc")))
        info.add_saved_register("sp", word(self.registers + layout.size))
        for name, offset in layout.offsets.items():
            info.add_saved_register(name, word(read_word(self.registers + offset)))
        return info


class BorrowedFrameFilter:
    """Hides the frame that ParkedUnwinder borrows, with the calls that are inlined in it."""

    name = "gort"
    priority = 1000
    enabled = False
    first_level = 0

    def filter(self, frames: Iterator[Any]) -> Iterator[Any]:
        return (one for one in frames if one.inferior_frame().level() >= self.first_level)


UNWINDER = ParkedUnwinder()
FILTER = BorrowedFrameFilter()


@contextmanager
def on_stack_of(subject: Goroutine) -> Iterator[None]:
    if subject.thread is None and subject.registers == 0:
        raise gdb.GdbError(f"Goroutine {subject.id} has no stack to show: {subject.activity()}.")
    thread, level = gdb.selected_thread(), gdb.selected_frame().level()
    try:
        if subject.thread is not None:
            subject.thread.switch()
        else:
            UNWINDER.innermost_sp = int(gdb.newest_frame().read_register("sp"))
            UNWINDER.registers = subject.registers
            gdb.invalidate_cached_frames()
            frame = gdb.newest_frame()
            while frame.type() == gdb.INLINE_FRAME:
                frame = frame.older()
            frame.older().select()
            FILTER.first_level, FILTER.enabled = frame.level() + 1, True
        yield
    finally:
        UNWINDER.registers, FILTER.enabled = 0, False
        gdb.invalidate_cached_frames()
        thread.switch()
        gdb.execute(f"select-frame level {level}")


class InfoGoroutines(gdb.Command):  # type: ignore[misc]
    """List gort's goroutines.

Usage: info goroutines [PATTERN]
With a regular expression, list only those whose line matches it."""

    def __init__(self) -> None:
        super().__init__("info goroutines", gdb.COMMAND_STATUS)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        try:
            pattern = re.compile(argument)
        except re.error as malformed:
            raise gdb.GdbError(f"Bad pattern: {malformed}.") from malformed
        found = sorted(goroutines(), key=lambda one: one.id)
        if not found:
            gdb.write("No goroutines.\n")
        selected = gdb.selected_thread()
        for one in found:
            line = one.describe()
            if pattern.search(line):
                gdb.write(f"{'*' if one.thread == selected else ' '}{line}\n")


class GoroutineCommand(gdb.Command):  # type: ignore[misc]
    """Run a command on a goroutine's stack.

Usage: goroutine ID [COMMAND]
The default is "backtrace". For a frame's variables: goroutine 7 frame apply level 5 info locals
The command must not resume the program."""

    def __init__(self) -> None:
        super().__init__("goroutine", gdb.COMMAND_STACK)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        number, _, command = argument.strip().partition(" ")
        if not number.isdigit():
            raise gdb.GdbError("Usage: goroutine ID [COMMAND]")
        subject = next((one for one in goroutines() if one.id == int(number)), None)
        if subject is None:
            raise gdb.GdbError(f"No goroutine {number}.")
        try:
            with on_stack_of(subject):
                gdb.execute(command or "backtrace")
        except gdb.error as failure:
            raise gdb.GdbError(str(failure)) from failure


def load_segments(core: BinaryIO) -> list[tuple[int, int, int]]:
    """The address, size and file offset of each, from a 64-bit ELF file."""
    table, sections, entry_size, count = struct.unpack("<32xQQ6xHH", core.read(58))
    if count == 0xFFFF:  # the true count is in the first section's header
        core.seek(sections)
        (count,) = struct.unpack("<44xI", core.read(48))
    core.seek(table)
    entries = (struct.unpack_from("<I4xQQ8xQ", core.read(entry_size)) for _ in range(count))
    return sorted((address, size, offset) for kind, offset, address, size in entries if kind == 1)


class CoreCommand(gdb.Command):  # type: ignore[misc]
    """Save a core file that has every goroutine's stack.

Usage: goroutine-core FILE
gcore gives up on a mapping at its first guard region, and stacks lie between those. This writes
them into the gaps. The kernel's own core files need no such help."""

    def __init__(self) -> None:
        super().__init__("goroutine-core", gdb.COMMAND_FILES, gdb.COMPLETE_FILENAME)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if not argument:
            raise gdb.GdbError("Usage: goroutine-core FILE")
        gdb.execute(f"generate-core-file {argument}")
        with open(os.path.expanduser(argument), "r+b") as core:
            segments = load_segments(core)
            for one in goroutines():
                stack = one.record["own_stack"]
                if int(stack) == 0:
                    continue
                start, end = one.registers or int(stack["bottom"]), int(stack["top"])
                address, size, offset = segments[bisect(segments, (start + 1,)) - 1]
                if address <= start and end <= address + size:
                    core.seek(offset + start - address)
                    core.write(gdb.selected_inferior().read_memory(start, end - start))


def count_waiters(wait_list: gdb.Value) -> int:
    oldest = plain(wait_list["oldest"])
    count = 0
    for count, link in enumerate(linked(oldest, "wait_link", "next"), 1):
        if int(link["next"]) == oldest:
            break
    return count


class ChannelPrinter:
    def __init__(self, handle: gdb.Value) -> None:
        self.element = handle.type.strip_typedefs().unqualified().template_argument(0)
        address = int(handle["ref_"]["target_"])
        self.channel = pointee(address, "channel") if address != 0 else None

    def to_string(self) -> str:
        if self.channel is None:
            return f"nil chan<{self.element}>"
        channel = self.channel
        parts = [f"chan<{self.element}> at {int(channel.address):#x}"]
        capacity = int(channel["capacity"])
        parts.append(f"{plain(channel['count'])} of {capacity}" if capacity else "unbuffered")
        if plain(channel["closed"]):
            parts.append("closed")
        for side in ("senders", "receivers"):
            if waiting := count_waiters(channel[side]):
                parts.append(f"waiting {side}: {waiting}")
        return ", ".join(parts)

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        if self.channel is None:
            return
        channel = self.channel
        ring = int(channel.address) + channel.type.sizeof
        holds_pointers = str(channel["kind"]).endswith("object")
        for index in range(plain(channel["count"])):
            slot = (int(channel["head"]) + index) % int(channel["capacity"])
            place = ring + slot * int(channel["stride"])
            address = read_word(place) if holds_pointers else place
            yield f"[{index}]", gdb.Value(address).cast(self.element.pointer()).dereference()

    def display_hint(self) -> str:
        return "array"


def register() -> None:
    printers = gdb.printing.RegexpCollectionPrettyPrinter("gort")
    printers.add_printer("chan", r"^gort::basic_chan<.*>$", ChannelPrinter)
    gdb.printing.register_pretty_printer(None, printers, replace=True)
    gdb.unwinder.register_unwinder(None, UNWINDER, replace=True)
    gdb.frame_filters[FILTER.name] = FILTER
    InfoGoroutines()
    GoroutineCommand()
    CoreCommand()


register()
