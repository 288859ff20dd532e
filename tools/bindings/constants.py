"""Reads the constants of mpi.h and mpix.h, with the values that Fortran gives them."""

import re
from dataclasses import dataclass, replace

DEFINITION = re.compile(r"^#define (MPIX?_\w+) (.+)$", re.MULTILINE)
NUMBER = re.compile(r"\(*(?:(?P<type>MPIX?_[A-Za-z]+)\))?(?P<value>-?\w+)\)?")  # such as 7, (-1) or ((MPI_Op)0x21)
PREDEFINED_CALLBACK = re.compile(r"MPI_\w+_FN(_NULL\w*)?")
NOT_PLAIN_INTEGERS_IN_FORTRAN = ("MPI_T_", "MPI_F_", "MPI_F08_", "MPI_DISPLACEMENT")


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    type: str = ""  # of a handle


def read_constants(header: str) -> list[Constant]:
    found: dict[str, Constant] = {}
    for name, text in DEFINITION.findall(header):
        number = NUMBER.fullmatch(text)
        if text in found:
            found[name] = replace(found[text], name=name)
        elif number and not name.startswith(NOT_PLAIN_INTEGERS_IN_FORTRAN):
            value = int(number["value"], 0)
            if name.startswith("MPI_MAX_"):
                value -= 1  # C's terminator
            found[name] = Constant(name, value, number["type"] or "")
    return list(found.values())


def read_predefined_callbacks(header: str) -> list[str]:
    return [name for name, _ in DEFINITION.findall(header) if PREDEFINED_CALLBACK.fullmatch(name)]
