"""The libraries that are generated. What a dialect's values are is in its header; see lib/bindings/dialect.h."""

from dataclasses import dataclass, field
from enum import Enum, auto

from kinds import HANDLES, Kind
from table import Call


class Language(Enum):
    C = auto()
    FORTRAN = auto()  # mpif.h and the module mpi
    F08 = auto()


def fortran_symbols(name: str) -> list[str]:
    return [f"{name.lower()}_", f"p{name.lower()}_"]


def wide_handle(name: str) -> Kind:
    return Kind(f"c_{name}", type=f"MPI_{name}", foreign="intptr_t")


@dataclass(frozen=True)
class Dialect:
    """Fortran on the standard ABI. The others say where they differ."""

    name: str  # of its folder among the generated sources
    is_stand_in: bool = False  # it takes the place of another MPI's libraries, in C too
    has_descriptors: bool = True  # its mpi_f08 passes one for a buffer, and not an address
    has_wide_integers: bool = False  # its default INTEGER has 8 bytes
    c_kinds: dict[str, Kind] = field(default_factory=dict)  # where C has another type than Fortran's integer
    adapters: dict[str, str] = field(default_factory=dict)  # functions in place of calls, before those of the table

    def serves(self, call: Call) -> bool:
        return not call.is_callback

    def form_to_call(self, call: Call) -> Call:
        return call

    def names(self, call: Call) -> list[str]:
        return [call.full_name]

    def c_symbols(self, call: Call) -> list[str]:
        if not self.is_stand_in:
            return []
        return [twin + name for name in self.names(call) for twin in ("", "P")]

    def older_symbols(self, call: Call) -> list[str]:
        """Those of mpif.h and the module mpi."""
        if not call.has_fortran or call.is_only_in_f08:
            return []
        names = self.names(call)
        if call.has("address"):
            names.append(f"{call.name}_cptr")
        return [symbol for name in names for symbol in fortran_symbols(name)]

    def f08_symbols(self, call: Call) -> list[str]:
        return [] if call.result else fortran_symbols(call.f08_name)


class Integer8(Dialect):
    def serves(self, call: Call) -> bool:
        if call.name == "MPIX_Comm_iagree":  # its flag would be a narrowed copy, which ends with the call
            return False
        # A generic name could not tell a _c form from the plain one, whose counts are as large.
        return not call.is_callback and (not call.is_only_in_f08 or call.has("callback"))

    def form_to_call(self, call: Call) -> Call:
        """MPI_Type_get_contents could not take apart what a _c form has made."""
        if call.has("count", "disp") and not call.makes_datatype and not call.is_removed:
            return call.large_form()
        return call


class Mpich(Dialect):
    def serves(self, call: Call) -> bool:
        return not call.is_callback and not call.is_extension

    def f08_symbols(self, call: Call) -> list[str]:
        suffix = "_f08ts" if call.takes_sections else "_f08"
        names = [call.full_name + suffix]
        if call.is_only_in_f08:
            names.append(f"{call.name.removesuffix('_c')}{suffix}_large")  # before its version 4.2
        twins = [name.replace("MPI_", "PMPIR_").replace("MPIX_", "PMPIXR_") for name in names]
        return [f"{name.lower()}_" for name in names + twins]


class OpenMpi(Dialect):
    def serves(self, call: Call) -> bool:
        if call.is_callback or call.is_extension:
            return False
        return not call.is_only_in_f08 and not call.name.startswith("MPI_Abi_")

    def names(self, call: Call) -> list[str]:
        is_persistent_collective = call.name.endswith("_init") and call.has("Comm") and not call.has("tag")
        if is_persistent_collective:
            return [call.name, call.name.replace("MPI_", "MPIX_")]  # they were an extension in its version 4
        return [call.name]

    def f08_symbols(self, call: Call) -> list[str]:
        return [symbol for name in self.names(call) for symbol in fortran_symbols(f"{name}_f08")]


STANDARD = Dialect("standard")
INTEGER8 = Integer8("integer8", has_wide_integers=True, adapters={"MPI_Op_create": "create_operation_c"})
MPICH = Mpich(
    "mpich",
    is_stand_in=True,
    c_kinds={"File": wide_handle("File")},
    adapters={"MPI_Abi_get_version": "deny_standard_abi", "MPI_Get_library_version": "get_library_version"},
)
OPEN_MPI = OpenMpi(
    "openmpi",
    is_stand_in=True,
    has_descriptors=False,
    c_kinds={name: wide_handle(name) for name in HANDLES},
    adapters={
        "MPI_Comm_get_name": "get_short_comm_name",
        "MPI_Error_string": "get_short_error_string",
        "MPI_Get_library_version": "get_library_version",
        "MPI_Get_version": "get_version",
        "MPI_Info_get_nkeys": "count_short_keys",
        "MPI_Info_get_nthkey": "get_short_key",
        "MPI_T_pvar_reset": "reset_variables",
        "MPI_T_pvar_start": "start_variables",
        "MPI_T_pvar_stop": "stop_variables",
        "MPI_Type_get_name": "get_short_type_name",
        "MPI_Win_get_name": "get_short_win_name",
    },
)
DIALECTS = [STANDARD, INTEGER8, MPICH, OPEN_MPI]
