"""Reads calls.table, whose head describes it."""
import re
from dataclasses import dataclass
from pathlib import Path

from kinds import KINDS, Kind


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
    is_large: bool = False  # it is the _c form of a row

    @property
    def full_name(self) -> str:
        return self.name + "_c" * self.is_large

    @property
    def result(self) -> Kind | None:
        return next((KINDS[flag] for flag in self.flags if flag in ("double", "aint")), None)

    @property
    def has_ierror(self) -> bool:
        return not self.result and "silent" not in self.flags

    @property
    def is_extension(self) -> bool:
        return self.name.startswith("MPIX_")

    @property
    def has_fortran(self) -> bool:
        return not self.name.startswith("MPI_T_") and "callback" not in self.flags

    @property
    def takes_sections(self) -> bool:
        return self.has("buffer", "blocks", "place")

    @property
    def f08_name(self) -> str:
        return self.full_name + ("" if self.result else "_f08ts" if self.takes_sections else "_f08")

    def has(self, *kinds: str) -> bool:
        return any(parameter.kind.name in kinds for parameter in self.parameters)


def parse_parameter(text: str) -> Parameter:
    match = re.fullmatch(r"(?:(out|inout) )?(\w+)(?: (\w+))?(?:\[(\w*)\])?", text.strip())
    if not match or match[2] not in KINDS:
        raise ValueError(f"{text.strip()!r} is not [out|inout] KIND [NAME][[LENGTH]], with a kind from kinds.py")
    return Parameter(match[3] or match[2].lower(), KINDS[match[2]], match[1] or "in", match[4])


def read_calls(path: Path) -> list[Call]:
    calls = []
    for number, row in enumerate(path.read_text().splitlines(), 1):
        if not row.strip() or row.startswith("#"):
            continue
        try:
            if not (match := re.fullmatch(r"(\w+)\((.*)\)(.*)", row)):
                raise ValueError("a row is NAME(PARAMETER, ...) [FLAG...]")
            parameters = [parse_parameter(text) for text in match[2].split(",") if text]
        except ValueError as error:
            raise SystemExit(f"{path}:{number}: {error}") from error
        calls.append(Call(match[1], parameters, frozenset(match[3].split())))
        if any(parameter.kind.large for parameter in parameters):
            calls.append(Call(match[1], parameters, calls[-1].flags, is_large=True))
    return calls
