"""What each kind of parameter in calls.table is in C and in Fortran."""

from dataclasses import dataclass
from enum import Enum, auto

HANDLES = ["Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win"]
OWN_HANDLES = ["Endpoint", "Schedule"]

# Their values differ between dialects.
ENUMERATIONS = [
    "amode",
    "assertion",
    "bind",
    "combiner",
    "comparison",
    "darg",
    "distribution",
    "error",
    "keyval",
    "lock",
    "order",
    "rank",
    "scope",
    "split",
    "tag",
    "threads",
    "topology",
    "typeclass",
    "variable_class",
    "verbosity",
    "whence",
]

FORTRAN_TYPES = {
    "int": "integer",
    "double": "real(8)",  # whatever a compiler's option makes of double precision
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
}


class Passing(Enum):
    """How an argument gets from the caller to the library. wrappers.py has a method for each way."""

    NUMBER = auto()  # a number or a handle, or an array of them
    DATA = auto()  # a buffer
    DETACHED = auto()  # the address of a buffer, as a result
    STATUS = auto()
    TEXT = auto()
    WORD_LIST = auto()
    SENTINEL = auto()  # an array, or a constant that KIND_in() tells by its address
    UNTOUCHED = auto()  # a pointer that is handed on
    ONLY_IN_C = auto()  # Fortran has no such argument


@dataclass(frozen=True)
class Declaration:
    """Of a dummy argument in Fortran."""

    type: str
    dimensions: tuple[str, ...] = ()
    is_unchecked: bool = False  # any type and rank will do


@dataclass(frozen=True)
class Kind:
    name: str
    passing: Passing = Passing.NUMBER
    type: str = "void *"  # in the standard ABI
    large: str = ""  # in the _c form, if that differs
    foreign: str = ""  # as the caller has it, if KIND_in() and KIND_out() of lib/bindings/ convert it
    only_fortran_converts: bool = False
    fortran: Declaration | None = None  # where the type does not tell
    f08: Declaration | None = None  # where mpi_f08 differs


UNCHECKED = Declaration("type(*)", ("*",), is_unchecked=True)
SECTION = Declaration("type(*)", ("..",))
C_POINTER = Declaration("type(c_ptr)")
PROCEDURE = Declaration("external")
INTEGERS = Declaration("integer", ("*",))
ADDRESS_INTEGER = Declaration(FORTRAN_TYPES["MPI_Aint"])
OLDER_STATUS = Declaration("integer", ("MPI_STATUS_SIZE",))
CHARACTERS = "character(len=*)"


def handle(name: str, prefix: str) -> Kind:
    return Kind(name, type=prefix + name, foreign="int", f08=Declaration(f"type({prefix}{name})"))


def data(name: str) -> Kind:
    return Kind(name, Passing.DATA, fortran=UNCHECKED, f08=SECTION)


def fortran_number(name: str, own: str, foreign: str) -> Kind:
    return Kind(name, type=own, foreign=foreign, only_fortran_converts=True)


ALL_KINDS = [
    Kind("int", type="int"),
    Kind("double", type="double"),
    Kind("aint", type="MPI_Aint"),
    Kind("offset", type="MPI_Offset"),
    Kind("large", type="MPI_Count"),
    Kind("count", type="int", large="MPI_Count"),
    Kind("disp", type="int", large="MPI_Aint"),
    Kind("span", type="MPI_Aint", large="MPI_Count"),
    Kind("logical", type="int", fortran=Declaration("logical")),
    *(handle(name, "MPI_") for name in HANDLES),
    *(handle(name, "MPIX_") for name in OWN_HANDLES),
    *(Kind(name, type="int", foreign="int") for name in ENUMERATIONS),
    Kind("safety", type="MPI_T_cb_safety", foreign="int"),
    Kind("ordering", type="MPI_T_source_order", foreign="int"),
    Kind("displacement", type="MPI_Offset", foreign="MPI_Offset"),
    fortran_number("index", "int", "int"),  # counts from 1
    fortran_number("length", "int", "int"),  # of a text, less C's terminator
    fortran_number("old_aint", "MPI_Aint", "int"),
    fortran_number("state", "void *", "MPI_Aint"),
    fortran_number("old_state", "void *", "int"),
    data("buffer"),  # all of it is the count and the datatype that follow
    data("blocks"),  # any other data
    data("memory"),  # is handed over, as to a window
    data("place"),  # only its address counts
    Kind("detached", Passing.DETACHED, fortran=UNCHECKED, f08=C_POINTER),
    Kind("Status", Passing.STATUS, fortran=OLDER_STATUS, f08=Declaration("type(MPI_Status)")),
    Kind("text", Passing.TEXT, fortran=Declaration(CHARACTERS)),
    Kind("word", Passing.TEXT, fortran=Declaration(CHARACTERS)),  # loses the spaces before it too
    Kind("words", Passing.WORD_LIST, fortran=Declaration(CHARACTERS, ("*",))),
    Kind("commands", Passing.WORD_LIST, fortran=Declaration(CHARACTERS, ("*",))),
    Kind("word_rows", Passing.WORD_LIST, fortran=Declaration(CHARACTERS, ("count", "*"))),
    Kind("weights", Passing.SENTINEL, fortran=INTEGERS),
    Kind("errcodes", Passing.SENTINEL, fortran=INTEGERS),
    Kind("address", Passing.UNTOUCHED, fortran=UNCHECKED, f08=C_POINTER),
    Kind("any_logical", Passing.UNTOUCHED, fortran=UNCHECKED),
    Kind("by_value", Passing.UNTOUCHED, f08=Declaration("type(c_ptr), value")),
    Kind("ranges", Passing.UNTOUCHED, fortran=Declaration("integer", ("3", "*"))),
    Kind("callback", Passing.UNTOUCHED, fortran=PROCEDURE),
    Kind("attribute", Passing.UNTOUCHED, fortran=ADDRESS_INTEGER),  # the row's function reads or writes these three
    Kind("old_attribute", Passing.UNTOUCHED, fortran=Declaration("integer")),
    Kind("state_variable", Passing.UNTOUCHED, fortran=ADDRESS_INTEGER),
    Kind("c_pointer", Passing.ONLY_IN_C),
    Kind("c_int", Passing.ONLY_IN_C, type="int"),
]
KINDS = {kind.name: kind for kind in ALL_KINDS}
