"""The trace file: strict JSON that is written, and read, a line at a time.

    {"schema_version":1,"format":"digital-battle trace","blocks":[
    {block}
    ,{block}
    ],"node":...,"connections":[...], the other totals
    ,"links":[...]
    ,"frames":[...]
    ,"complete":true}

Until the capture stops, `]}` stands in for the last four lines, so the file is JSON after every block.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Literal

import msgspec
import numpy as np
from msgspec import json

from .blocks import STAGES, Block, Columns, Ledger, ledger, unpack
from .books import ActorRow, Books, ConnectionRow, FrameRow, LinkRow, OwnerRow, Page

SCHEMA_VERSION = 1
FORMAT = "digital-battle trace"
HEAD = f'{{"schema_version":{SCHEMA_VERSION},"format":"{FORMAT}","blocks":['.encode()
FOOT = b',"complete":true}'
MAX_LINE_BYTES = 256 << 20
MAX_SECONDS = 31 * 86400

_UNFINISHED = b"]}\n"
_BLOCK = json.Decoder(Block)
_UNREADABLE = (ValueError, RecursionError, msgspec.MsgspecError)


class TraceFile(msgspec.Struct):
    """A finished trace. One whose process was killed has only `schema_version`, `format` and `blocks`."""

    schema_version: Literal[1]
    format: Literal["digital-battle trace"]
    blocks: list[Block]
    node: str
    connections: list[ConnectionRow]
    actors: list[ActorRow]
    properties: list[OwnerRow]
    rpcs: list[OwnerRow]
    owners: list[OwnerRow]
    counters: dict[str, int]
    links: list[LinkRow]
    frames: list[FrameRow]
    complete: Literal[True]


class TraceWriter:
    """Raises OSError. Rows that grow with time wait in temporary files."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        with ExitStack() as files:
            self._file = files.enter_context(self.path.open("wb"))
            self._spools = {name: files.enter_context(tempfile.TemporaryFile()) for name in ("links", "frames")}
            self._append(HEAD)
            self._files = files.pop_all()
        self._comma = b""

    def write(self, page: Page) -> None:
        self._append(self._comma + json.encode(page.block))
        self._comma = b","
        for rows, spool in zip((page.links, page.frames), self._spools.values(), strict=True):
            if rows:
                spool.write(b"," * bool(spool.tell()) + json.encode(rows)[1:-1])

    def finish(self, totals: Mapping[str, Any]) -> None:
        with self._files:
            self._file.write(b"]," + json.encode(totals)[1:-1] + b"\n")
            for name, spool in self._spools.items():
                self._file.write(f',"{name}":['.encode())
                spool.seek(0)
                shutil.copyfileobj(spool, self._file)
                self._file.write(b"]\n")
            self._file.write(FOOT + b"\n")

    def abandon(self) -> None:
        with suppress(OSError):
            self._files.close()

    def _append(self, line: bytes) -> None:
        if self._file.seekable():
            self._file.write(line + b"\n" + _UNFINISHED)
            self._file.flush()
            self._file.seek(-len(_UNFINISHED), os.SEEK_CUR)
        else:
            self._file.write(line + b"\n")


class NotATrace(ValueError):
    """The file is something else."""


class TraceReader:
    """Iterate once, for each block's `Page`. `between` keeps the blocks that touch a range of session seconds."""

    def __init__(self, path: str | os.PathLike[str], between: tuple[float, float] | None = None) -> None:
        self.path, self.books = Path(path), Books()
        self.extras: dict[str, Any] = {"counters": {}}
        """Once read: the counters, and the keys that the game added."""
        self.warning = ""
        """Once read: where and why the trace ends early, if it does."""
        self._between = between or (-np.inf, np.inf)
        self._complete = False

    def __iter__(self) -> Iterator[Page]:
        first = end = None
        reason = "its capture was never stopped, or the file was cut short"
        try:
            with self.path.open("rb") as file:
                for text in self._texts(file):
                    try:
                        block = _BLOCK.decode(text)
                        first = block.start if first is None else first
                        if not (first - MAX_SECONDS < block.start <= block.end < first + MAX_SECONDS):
                            raise ValueError("a block's times are out of range")
                        self.books.define(block)
                        wanted = block.end >= self._between[0] and block.start < self._between[1]
                        opened = self._open(block) if wanted else None
                    except _UNREADABLE as error:
                        self._complete = False
                        reason = f"the rest cannot be read ({error!s:.120})" if text.endswith(b"}") else reason
                        break
                    end = block.end
                    if opened:
                        yield self.books.enter(block, *opened)
        except OSError as error:
            raise ValueError(f"Cannot read {self.path}: {error.strerror}.") from None
        if end is None:
            why = "nothing was sent or received" if self._complete else reason
            raise ValueError(f"{self.path} holds no traffic: {why}.")
        if not self._complete:
            self.warning = f"{self.path.name} ends early, at {end:.1f} s of the session: {reason}."

    def _texts(self, file: IO[bytes]) -> Iterator[bytes]:
        """Each block's JSON."""
        if (head := file.readline(len(HEAD) + 16).rstrip()) != HEAD:
            if head.endswith(HEAD.partition(b",")[2]):  # of another version, and perhaps not whole
                yield from self._reformatted(head + b"]}")
            file.seek(0)
            yield from self._reformatted(file.read(MAX_LINE_BYTES))
            return
        while (line := file.readline(MAX_LINE_BYTES)) and not line.startswith(b"]"):
            yield line.removeprefix(b",").rstrip()
        file.seek(-len(FOOT) - 2, os.SEEK_END)
        if file.read().rstrip().endswith(FOOT):
            try:
                self._keep_extras(json.decode(b"{" + line[2:] + b"}", type=dict[str, msgspec.Raw]))
            except _UNREADABLE:
                return
            self._complete = True

    def _reformatted(self, text: bytes) -> Iterator[bytes]:
        """The blocks of a trace that another program has laid out afresh."""
        if not text.strip():
            raise NotATrace(f"{self.path} is empty.")
        try:
            keys = json.decode(text.removeprefix(b"\xef\xbb\xbf"), type=dict[str, msgspec.Raw])
            version, form = (json.decode(keys.get(key, b"null")) for key in ("schema_version", "format"))
            blocks = json.decode(keys.get("blocks", b"[]"), type=list[msgspec.Raw]) if version == SCHEMA_VERSION else []
            self._keep_extras(keys)
        except _UNREADABLE:
            raise NotATrace(f"{self.path} is not a trace: it is not a whole JSON object.") from None
        if form != FORMAT:
            raise NotATrace(f"{self.path} is not a trace. `--profile FILE` writes one.")
        if version != SCHEMA_VERSION:
            raise ValueError(
                f"{self.path} has schema_version {version!r:.20}, and this program reads {SCHEMA_VERSION}. "
                "A newer trace needs a newer digital-battle."
            )
        self._complete = "complete" in keys
        yield from map(bytes, blocks)

    def _keep_extras(self, keys: dict[str, msgspec.Raw]) -> None:
        ours = set(TraceFile.__struct_fields__) - {"counters"}
        self.extras |= {key: json.decode(text) for key, text in keys.items() if key not in ours}

    def _open(self, block: Block) -> tuple[Columns, Ledger]:
        """Raises ValueError unless every number refers to something, and every packet's parts add up."""
        columns, books = unpack(block), self.books
        actors, updates = len(books.actors), len(columns["update.actor"])
        limits = {
            "frame.stage": len(STAGES),
            "frame.time": 1e6 * (block.end - block.start) + 2,
            "packet.frame": len(columns["frame.tick"]),
            "packet.direction": 2,
            "packet.updates": updates + 1,
            "update.actor": actors,
            "part.packet": len(columns["packet.size"]),
            "part.actor": actors,
        }
        mentioned = [actor for actor, _ in (*block.errors, *(pair for link in block.health for pair in link.starved))]
        if (
            any(len(c) and not 0 <= c.min() <= c.max() < limits.get(name, 1 << 56) for name, c in columns.items())
            or max(mentioned, default=0) >= actors
            or columns["packet.updates"].sum() != updates
            or not len(columns["packet.size"])
        ):
            raise ValueError("a block refers to something that is not there")
        lines = ledger(columns, books.first_owners)
        if lines.owner.max() >= len(books.owners):
            raise ValueError("a block refers to an owner that is not there")
        if not np.array_equal(np.bincount(lines.packet, lines.bits), 8 * columns["packet.size"]):
            raise ValueError("a packet's parts do not add up to its size")
        return columns, lines
