"""Reads calls.table, whose head describes it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from kinds import KINDS, Kind, Passing

ROW = re.compile(r"(?P<name>\w+)\((?P<parameters>.*)\)(?P<flags>.*)")
PARAMETER = re.compile(r"(?:(?P<direction>out|inout) )?(?P<kind>\w+)(?: (?P<name>\w+))?(?:\[(?P<length>\w*)\])?")
FLAGS = {"language", "removed", "silent", "double", "aint", "callback", "ulfm"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    direction: str  # in, out or inout
    length: str | None  # None for a scalar, and empty for an array that needs none

    @property
    def is_array(self) -> bool:
        return self.length is not None


@dataclass(frozen=True)
class Call:
    name: str
    parameters: list[Parameter]
    flags: frozenset[str]
    adapter: str  # the C function that is called in place of the library's, or else empty
    is_large: bool = False  # it is the _c form of a row

    @property
    def full_name(self) -> str:
        return f"{self.name}_c" if self.is_large else self.name

    @property
    def result(self) -> Kind | None:
        """That of a function."""
        for flag in ("double", "aint"):
            if flag in self.flags:
                return KINDS[flag]
        return None

    @property
    def has_ierror(self) -> bool:
        return not self.result and "silent" not in self.flags

    @property
    def is_extension(self) -> bool:
        """Of Weft's own."""
        return self.name.startswith("MPIX_") and "ulfm" not in self.flags

    @property
    def is_callback(self) -> bool:
        return "callback" in self.flags

    @property
    def is_removed(self) -> bool:
        return "removed" in self.flags

    @property
    def has_fortran(self) -> bool:
        return not self.name.startswith("MPI_T_") and not self.is_callback

    @property
    def is_only_in_f08(self) -> bool:
        return self.full_name.endswith("_c")

    @property
    def takes_sections(self) -> bool:
        return any(parameter.kind.passing is Passing.DATA for parameter in self.parameters)

    @property
    def makes_datatype(self) -> bool:
        return any(each.kind.name == "Datatype" and each.direction == "out" for each in self.parameters)

    @property
    def keeps_buffers(self) -> bool:
        """Whether it may use them, or their addresses, after it has returned."""
        if self.has("place", "memory"):
            return True
        return self.takes_sections and (self.has("Request", "Win", "Schedule") or self.name.endswith("_begin"))

    @property
    def f08_name(self) -> str:
        """The name of the specific procedure, as the standard has it."""
        if self.result:
            return self.full_name
        if self.takes_sections:
            return f"{self.full_name}_f08ts"
        return f"{self.full_name}_f08"

    def large_form(self) -> "Call":
        return replace(self, adapter=f"{self.adapter}_c" if self.adapter else "", is_large=True)

    def has(self, *kinds: str) -> bool:
        return any(parameter.kind.name in kinds for parameter in self.parameters)

    def type_of(self, kind: Kind) -> str:
        """In the standard ABI."""
        if self.is_large and kind.large:
            return kind.large
        return kind.type


def c_bound_symbol(procedure: str) -> str:
    """That of its BIND(C) form; see lib/bindings/c_descriptor.h."""
    return f"weft_{procedure.lower()}"


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match or match["kind"] not in KINDS:
        raise ValueError(f"{text!r} is not [out|inout] KIND [NAME][[LENGTH]], with a kind from kinds.py")
    name = match["name"] or match["kind"].lower()
    return Parameter(name, KINDS[match["kind"]], match["direction"] or "in", match["length"])


def parse_row(row: str) -> Call:
    match = ROW.fullmatch(row)
    if not match:
        raise ValueError("a row is NAME(PARAMETER, ...) [FLAG...] [-> FUNCTION]")
    parameters = [parse_parameter(text.strip()) for text in match["parameters"].split(",") if text]
    flags, _, adapter = match["flags"].partition("->")
    for flag in flags.split():
        if flag not in FLAGS:
            raise ValueError(f"{flag!r} is none of the flags {', '.join(sorted(FLAGS))}")
    return Call(match["name"], parameters, frozenset(flags.split()), adapter.strip())


def read_calls(path: Path) -> list[Call]:
    calls = []
    for number, row in enumerate(path.read_text().splitlines(), 1):
        if not row.strip() or row.startswith("#"):
            continue
        try:
            call = parse_row(row)
        except ValueError as error:
            raise SystemExit(f"{path}:{number}: {error}") from error
        calls.append(call)
        if any(parameter.kind.large for parameter in call.parameters):
            calls.append(call.large_form())
    return calls
