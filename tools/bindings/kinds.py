"""What each kind of parameter in calls.table is in C and in Fortran."""
from dataclasses import dataclass

HANDLES = ["Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win"]
OWN_HANDLES = ["Endpoint", "Schedule"]

# Their values differ between the two ABIs; see lib/bindings/mpich_values.h.
ENUMERATIONS = ["amode", "assertion", "bind", "combiner", "comparison", "darg", "distribution", "error", "keyval", "lock", "order",
                "rank", "scope", "split", "tag", "threads", "topology", "typeclass", "variable_class", "verbosity", "whence"]

FORTRAN_TYPES = {"int": "integer", "double": "double precision", "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
                 "MPI_Offset": "integer(MPI_OFFSET_KIND)", "MPI_Count": "integer(MPI_COUNT_KIND)"}


@dataclass(frozen=True)
class Kind:
    name: str
    type: str = ""  # in the standard ABI; wrappers.py has a rule for each kind without one
    large: str = ""  # in the _c form, if that differs
    foreign: str = ""  # as the caller has it, if NAME_in() and NAME_out() of lib/bindings/ convert it
    only_fortran_converts: bool = False
    fortran: str = ""  # its declaration, where the type does not tell; {} stands for the name
    f08: str = ""  # the same in mpi_f08, if that differs


def handle(name: str, prefix: str) -> Kind:
    return Kind(name, prefix + name, foreign="int", f08=f"type({prefix}{name}) :: {{}}")


UNCHECKED = "!GCC$ ATTRIBUTES NO_ARG_CHECK :: {0}\ntype(*) :: {0}(*)"
SECTION = "type(*), dimension(..) :: {}"
TEXT = "character(len=*) :: {}"

KINDS = {kind.name: kind for kind in [
    Kind("int", "int"),
    Kind("double", "double"),
    Kind("aint", "MPI_Aint"),
    Kind("offset", "MPI_Offset"),
    Kind("large", "MPI_Count"),
    Kind("count", "int", large="MPI_Count"),
    Kind("disp", "int", large="MPI_Aint"),
    Kind("span", "MPI_Aint", large="MPI_Count"),
    Kind("logical", "int", fortran="logical :: {}"),
    *(handle(name, "MPI_") for name in HANDLES),
    *(handle(name, "MPIX_") for name in OWN_HANDLES),
    *(Kind(name, "int", foreign="int") for name in ENUMERATIONS),
    Kind("safety", "MPI_T_cb_safety", foreign="int"),
    Kind("ordering", "MPI_T_source_order", foreign="int"),
    Kind("displacement", "MPI_Offset", foreign="MPI_Offset"),
    Kind("index", "int", foreign="int", only_fortran_converts=True),  # counts from 1
    Kind("length", "int", foreign="int", only_fortran_converts=True),  # of a text, less C's terminator
    Kind("old_aint", "MPI_Aint", foreign="int", only_fortran_converts=True),
    Kind("attribute", "void *", foreign="MPI_Aint", only_fortran_converts=True),
    Kind("old_attribute", "void *", foreign="int", only_fortran_converts=True),
    Kind("state", "void *", foreign="MPI_Aint", only_fortran_converts=True),
    Kind("old_state", "void *", foreign="int", only_fortran_converts=True),

    Kind("buffer", fortran=UNCHECKED, f08=SECTION),  # all of it is the count and the datatype that follow
    Kind("blocks", fortran=UNCHECKED, f08=SECTION),  # any other data
    Kind("place", fortran=UNCHECKED, f08=SECTION),  # only its address counts
    Kind("address", fortran=UNCHECKED, f08="type(c_ptr) :: {}"),
    Kind("detached", fortran=UNCHECKED, f08="type(c_ptr) :: {}"),
    Kind("any_logical", fortran=UNCHECKED, f08=UNCHECKED),
    Kind("by_value", f08="type(c_ptr), value :: {}"),
    Kind("Status", fortran="integer :: {}(MPI_STATUS_SIZE)", f08="type(MPI_Status) :: {}"),
    Kind("text", fortran=TEXT),
    Kind("word", fortran=TEXT),  # loses the spaces before it too
    Kind("words", fortran=TEXT + "(*)"),
    Kind("commands", fortran=TEXT + "(*)"),
    Kind("word_rows", fortran=TEXT + "(count, *)"),
    Kind("ranges", fortran="integer :: {}(3, *)"),
    Kind("weights", fortran="integer :: {}(*)"),
    Kind("errcodes", fortran="integer :: {}(*)"),
    Kind("callback", fortran="external :: {}"),
    Kind("reduction", fortran="external :: {}"),
    Kind("error_callback", fortran="external :: {}"),
    Kind("event_callback"),
    Kind("c_pointer"),  # Fortran has no such argument
    Kind("c_int"),
]}
