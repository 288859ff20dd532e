"""The libraries that are generated. What a dialect's values are is in its header; see lib/bindings/dialect.h."""

from dataclasses import dataclass, field
from enum import Enum, auto

from kinds import Kind
from table import Call


class Language(Enum):
    C = auto()
    FORTRAN = auto()  # mpif.h and the module mpi
    F08 = auto()


@dataclass(frozen=True)
class Dialect:
    name: str  # of its folder among the generated sources
    languages: frozenset[Language]
    has_extensions: bool = False  # Weft's MPIX_ calls
    c_kinds: dict[str, Kind] = field(default_factory=dict)  # where C has another type than Fortran's integer

    @property
    def loads_main_library(self) -> bool:
        """A library that exports C's names cannot link to another that does."""
        return Language.C in self.languages

    def served(self, calls: list[Call]) -> list[Call]:
        return [call for call in calls if not call.is_callback and (self.has_extensions or not call.is_extension)]


STANDARD = Dialect("standard", frozenset({Language.FORTRAN, Language.F08}), has_extensions=True)
MPICH = Dialect(
    "mpich",
    frozenset({Language.C, Language.FORTRAN}),
    c_kinds={"File": Kind("c_File", type="MPI_File", foreign="intptr_t")},
)
DIALECTS = [STANDARD, MPICH]
