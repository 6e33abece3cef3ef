#!/usr/bin/env python3
"""check_layers.py [ROOT]: list where the sources break the rules of docs/architecture.md.

Exits with 1 if an include points the wrong way, modules include each other, there is SQL outside
store/, or one of tracekit's flags is spelt outside cli/.
"""

import dataclasses
import graphlib
import pathlib
import re
import sys
from collections.abc import Iterator

# What each folder may include besides itself. The longest name that fits a file decides.
MAY_INCLUDE = {
    "base/": (),
    "model/": ("base/",),
    # A header that is only a file's layout is shared by whatever writes and recognises that file.
    "reader/": ("base/", "model/", "tracer/format.h", "store/format.h"),
    "store/": ("base/", "model/"),
    "aggregate/": ("base/", "model/", "reader/", "store/"),
    "analysis/": ("base/", "model/"),
    "render/": ("base/", "model/", "analysis/", "templates/", "reader/pprof/profile.pb-c.h"),
    "templates/": (),
    "tui/": ("base/", "model/", "analysis/", "render/"),
    "tracer/": (),  # it runs inside other programs, with only the C library
    "tracer/collector/": ("base/", "tracer/"),
    "cli/": ("base/", "model/", "reader/", "store/", "aggregate/", "analysis/", "render/", "tui/",
             "tracer/"),
}
FOLDERS = sorted({name.split("/")[0] for name in MAY_INCLUDE})
SUFFIXES = {".c", ".h", ".js", ".html", ".sql"}

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"](.+?)[">]', re.M)
# A comment, a character, or a run of string literals that the compiler joins.
TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\\n])*'|(?:"(?:\\.|[^"\\\n])*"\s*)+""", re.S)
SQLITE_CALL = re.compile(r"\bsqlite3_\w+")
SQL = re.compile(r"\b(?:SELECT|INSERT INTO|DELETE FROM|UPDATE \w+ SET|PRAGMA|ATTACH"
                 r"|(?:CREATE|DROP|ALTER) (?:TEMP |UNIQUE )?(?:TABLE|VIEW|INDEX)) ")
OPTION_ROW = re.compile(r"""\{\s*"([a-z][a-z-]*)",\s*(?:'(\w)'|0),\s*OPTION_""")
SPELLING_ROW = re.compile(r'\[SETTING_(?!MEMRAY_)\w+\] =\s*"(-.*?)"')
FLAG = re.compile(r"""(?<![\w-])(?<!var\()--[a-z][a-z-]*|(?<=[ (`])-[a-zA-Z](?![\w-])""")
# Another tool's flags: `perf record -g` in backquotes, or "memray's --native".
OTHER_TOOL = re.compile(r"`(?!tracekit\b)[a-z][^`\n]*`|\b(?!tracekit)\w+'s -[\w-]+")


@dataclasses.dataclass
class Source:
    name: str
    text: str

    def fault(self, offset: int, what: str) -> str:
        line = self.text.count("\n", 0, offset) + 1
        return f"{self.name}:{line}: {what}"

    def includes(self) -> Iterator[tuple[int, str]]:
        """The project names its headers from the root; one reached by "../" counts as such."""
        for match in INCLUDE.finditer(self.text):
            yield match.start(), re.sub(r"^(\.\./)+", "", match[1])

    def strings(self) -> Iterator[tuple[int, str]]:
        for match in TOKEN.finditer(self.text):
            if match[0].startswith('"'):
                yield match.start(), re.sub(r'(?<!\\)"\s*"', "", match[0])

    def messages(self) -> Iterator[tuple[int, str]]:
        """What a user may get to read: C's string literals, and any line of the other languages."""
        if self.name.endswith((".c", ".h")):
            for offset, text in self.strings():
                yield offset, OTHER_TOOL.sub("", text)
        else:
            for match in re.finditer(r".+", self.text):
                yield match.start(), re.sub(r"(?<!-)-[a-zA-Z](?![\w-])", "", match[0])


def wrong_includes(source: Source) -> Iterator[str]:
    folder = max((name for name in MAY_INCLUDE if source.name.startswith(name)), key=len)
    for offset, header in source.includes():
        allowed = header.startswith((folder, *MAY_INCLUDE[folder]))
        if folder == "tracer/" and header.startswith("tracer/collector/"):
            allowed = False
        if header.split("/")[0] in FOLDERS and not allowed:
            yield source.fault(offset, f"{folder} may not include {header}")


def stray_sql(source: Source) -> Iterator[str]:
    if source.name.startswith("store/"):
        return
    offsets = [0] if source.name.endswith(".sql") else []
    offsets += [offset for offset, header in source.includes() if header == "sqlite3.h"]
    offsets += [match.start() for match in SQLITE_CALL.finditer(source.text)]
    offsets += [offset for offset, text in source.strings()
                if SQL.search(text) and "tracekit sql" not in text]  # help may give an example
    for offset in sorted(offsets):
        yield source.fault(offset, "SQL belongs in store/")


def own_flags(sources: list[Source]) -> set[str]:
    rows = [row for source in sources if source.name.startswith("cli/")
            for row in OPTION_ROW.findall(source.text)]
    return {f"--{name}" for name, _ in rows} | {f"-{letter}" for _, letter in rows if letter}


def stray_flags(source: Source, flags: set[str]) -> Iterator[str]:
    for offset, text in source.messages():
        for flag in FLAG.findall(text):
            if flag in flags and not source.name.startswith("cli/"):
                yield source.fault(offset, f"{flag} is spelt outside cli/; see base/setting.h")
    for row in SPELLING_ROW.finditer(source.text):
        if row[1] not in flags:
            yield source.fault(row.start(), f"no command has {row[1]}")


def circles(sources: list[Source]) -> Iterator[str]:
    """A module is name.c with name.h."""
    uses: dict[str, set[str]] = {}
    for source in sources:
        module = source.name.rsplit(".", 1)[0]
        headers = {header[:-2] for _, header in source.includes() if header.endswith(".h")}
        uses.setdefault(module, set()).update(headers - {module})
    while True:
        try:
            graphlib.TopologicalSorter({name: sorted(uses[name]) for name in uses}).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "modules include each other: " + " -> ".join(circle)
            uses[circle[0]].remove(circle[1])


def faults(root: pathlib.Path) -> Iterator[str]:
    sources = [Source(path.relative_to(root).as_posix(), path.read_text(encoding="utf-8"))
               for folder in FOLDERS for path in sorted((root / folder).rglob("*"))
               if path.suffix in SUFFIXES]
    flags = own_flags(sources)
    if not flags:
        yield f"{root}: found no options in cli/"
    for source in sources:
        yield from wrong_includes(source)
        yield from stray_sql(source)
        yield from stray_flags(source, flags)
    yield from circles(sources)


if __name__ == "__main__":
    found = list(faults(pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
    sys.exit("\n".join(found) or 0)
