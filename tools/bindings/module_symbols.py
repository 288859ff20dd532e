"""Names what another MPI's Fortran modules define beside the calls. lib/bindings/module_procedures.h has the code."""

from dialects import MPICH, OPEN_MPI
from kinds import HANDLES
from wrappers import c_call, export

TYPE_HASH_LIMIT = 100_000_000


def in_module(module: str, name: str) -> str:
    return f"__{module}_MOD_{name}"


def type_hash(name: str) -> int:
    """gfortran's, by which SAME_TYPE_AS tells types apart."""
    value = 0
    for letter in name:
        value = (value * 65599 + ord(letter)) % 2**32
    return value % TYPE_HASH_LIMIT


def derived_types(module: str) -> list[str]:
    """What a program needs that passes one as CLASS(*)."""
    lines = []
    for kind in [*HANDLES, "Status"]:
        name = f"{module}_Mpi_{kind.lower()}"
        c_type = "foreign_status" if kind == "Status" else "int"
        lines.append(c_call("DEFINE_DERIVED_TYPE", module, name, c_type, str(type_hash(name))))
    return lines


def mpich() -> list[str]:
    symbols = {}
    for kind in (name.lower() for name in HANDLES):
        for sign, function in (("eq", "are_same"), ("neq", "differ")):
            symbols[in_module("mpi_constants", f"{kind}{sign}")] = function
            for operands in (sign, f"f08_{sign}_f", f"f_{sign}_f08"):
                symbols[in_module("mpi_f08_types", f"mpi_{kind}_{operands}")] = function

    older_sizes = {"ch1": 1, "cx8": 8, "cx16": 16, "i1": 1, "i2": 2, "i4": 4, "i8": 8, "l4": 4, "r4": 4, "r8": 8}
    older_sizes |= {"i": 4, "r": 4, "d": 8}  # its version 4's names for three of them
    for name, size in older_sizes.items():
        for shape in ("", "v"):
            symbols[in_module("mpi_sizeofs", f"mpi_sizeof_{name}{shape}")] = f"size_is_{size}"

    numbers = {"int": (8, 16, 32, 64), "real": (32, 64, 128), "complex": (32, 64, 128)}
    for name in ["character", "logical", *(f"x{name}{bits}" for name, widths in numbers.items() for bits in widths)]:
        symbols[in_module("mpi_f08_types", f"mpi_sizeof_{name}")] = "size_of_element"

    for twin in ("", "p"):
        for conversion in ("c2f08", "f082c", "f082f", "f2f08"):
            symbols[in_module("mpi_f08_types", f"{twin}mpi_status_{conversion}")] = "copy_fortran_status"
    for assignment in ("c_assign_f08", "f08_assign_c"):
        symbols[in_module("mpi_f08_types", f"mpi_status_{assignment}")] = "assign_status"

    exports = [export(function, symbol) for symbol, function in symbols.items()]
    return exports + derived_types("mpi_constants") + derived_types("mpi_f08_types")


def open_mpi() -> list[str]:
    modules = ["mpi_f08_types", "mpi_types"]  # in its versions 4 and 5
    symbols = {}
    for module in modules:
        for kind in HANDLES:
            symbols[in_module(module, f"ompi_{kind.lower()}_op_eq")] = "are_same"
            symbols[in_module(module, f"ompi_{kind.lower()}_op_ne")] = "differ"

    sizes = {"character": 1, "logical": 4}
    sizes |= {f"int{bits}": bits // 8 for bits in (8, 16, 32, 64)}
    sizes |= {f"real{bits}": bits // 8 for bits in (32, 64, 128)}
    sizes |= {f"complex{bits}": bits // 4 for bits in (32, 64, 128)}
    for name, size in sizes.items():
        for shape in ["scalar", *(f"r{rank}" for rank in range(1, 16))]:
            for twin in ("", "p"):
                symbols[f"{twin}mpi_sizeof_{name}_{shape}_"] = f"size_is_{size}"

    for twin in ("", "p"):
        for conversion in ("f082f", "f2f08"):
            symbols[f"{twin}mpi_status_{conversion}_f08_"] = "copy_fortran_status"

    exports = [export(function, symbol) for symbol, function in symbols.items()]
    return exports + [line for module in modules for line in derived_types(module)]


BY_DIALECT = {MPICH.name: mpich, OPEN_MPI.name: open_mpi}
