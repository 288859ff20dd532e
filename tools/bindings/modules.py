"""Writes mpif.h and the Fortran modules. They only declare: the procedures are C functions, from wrappers.py."""

from dataclasses import dataclass, replace

from constants import Constant
from kinds import FORTRAN_TYPES, HANDLES, OWN_HANDLES, PROCEDURE, Declaration, Passing
from table import Call, Parameter, c_bound_symbol

# Each is a common block, whose address is what counts; see lib/bindings/standard_dialect.h.
SENTINELS = {
    "MPI_BOTTOM": "integer",
    "MPI_IN_PLACE": "integer",
    "MPI_BUFFER_AUTOMATIC": "integer",
    "MPI_UNWEIGHTED(1)": "integer",
    "MPI_WEIGHTS_EMPTY(1)": "integer",
    "MPI_ERRCODES_IGNORE(1)": "integer",
    "MPI_ARGV_NULL(1)": "character",
    "MPI_ARGVS_NULL(1, 1)": "character",
}
OLDER_STATUS_SENTINELS = {
    "MPI_STATUS_IGNORE(MPI_STATUS_SIZE)": "integer",
    "MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)": "integer",
}
F08_STATUS_SENTINELS = {"MPI_STATUS_IGNORE": "type(MPI_Status)", "MPI_STATUSES_IGNORE(1)": "type(MPI_Status)"}

ONLY_IN_FORTRAN = [
    Constant("MPI_STATUS_SIZE", 8),
    Constant("MPI_SOURCE", 1),
    Constant("MPI_TAG", 2),
    Constant("MPI_ERROR", 3),
    Constant("MPI_ADDRESS_KIND", 8),
    Constant("MPI_OFFSET_KIND", 8),
    Constant("MPI_COUNT_KIND", 8),
]
REMOVED = [
    Constant("MPI_LB", 0x2FE),  # these two as in lib/bindings/dialect.h
    Constant("MPI_UB", 0x2FF),
    Constant("MPI_COMBINER_HVECTOR_INTEGER", -1),  # no type has these three
    Constant("MPI_COMBINER_HINDEXED_INTEGER", -2),
    Constant("MPI_COMBINER_STRUCT_INTEGER", -3),
]

# mpif.h must be Fortran 90, which has no argument of any type and rank, so its MPI_Sizeof has a procedure for each.
# These are a short name, the type, and the function of lib/bindings/sizes.h that gives its size.
SIZED_TYPES = [
    ("i1", "integer(1)", "size_is_1"),
    ("i2", "integer(2)", "size_is_2"),
    ("i4", "integer(4)", "size_is_4"),
    ("i8", "integer(8)", "size_is_8"),
    ("r4", "real(4)", "size_is_4"),
    ("r8", "real(8)", "size_is_8"),
    ("r16", "real(16)", "size_is_16"),
    ("c4", "complex(4)", "size_is_8"),
    ("c8", "complex(8)", "size_is_16"),
    ("c16", "complex(16)", "size_is_32"),
    ("l1", "logical(1)", "size_is_1"),
    ("l4", "logical(4)", "size_is_4"),
    ("l8", "logical(8)", "size_is_8"),
    ("ch", "character(len=*)", "size_is_length"),
]
SIZED_RANKS = range(8)

# Where an option makes one kind of real into another, those procedures could not be told apart.
SIZEOF_FOR_ANY_TYPE = [
    "interface",
    "subroutine MPI_Sizeof(x, size, ierror)",
    "type(*) x(..)",
    "integer size, ierror",
    "end subroutine",
    "end interface",
]

# What these datatypes are under a default INTEGER of 8 bytes: MPI_INTEGER8, MPI_LOGICAL8, and one of lib/base/abi.h.
OF_WIDE_INTEGERS = {"MPI_INTEGER": 0x2D9, "MPI_LOGICAL": 0x2D8, "MPI_2INTEGER": 0x2FA}

# These stand for reals of 4 bytes. Under a wider default they become a handle of lib/base/abi.h that calls refuse.
OF_DEFAULT_REALS = ("MPI_REAL", "MPI_COMPLEX", "MPI_2REAL")
WIDE_REAL = 0x2FD


@dataclass(frozen=True)
class Contents:
    """What the standard declares, or what Weft adds to it."""

    integer_bytes: int
    constants: list[Constant]
    callbacks: list[str]  # the predefined ones
    calls: list[Call]

    @property
    def numbers(self) -> list[Constant]:
        return [constant for constant in self.constants if not constant.type]

    @property
    def handles(self) -> list[Constant]:
        values = OF_WIDE_INTEGERS if self.integer_bytes == 8 else {}
        return [replace(each, value=values.get(each.name, each.value)) for each in self.constants if each.type]


def value_of(constant: Constant) -> str:
    """It uses intrinsics after which no program names a variable, as one might after KIND or MIN."""
    if constant.name in OF_DEFAULT_REALS:
        return f"{constant.value}+{WIDE_REAL - constant.value}*min0(1,maxexponent(0.)-128)"
    return str(constant.value)


def integers(constants: list[Constant]) -> list[str]:
    lines = []
    for constant in constants:
        lines += [f"integer {constant.name}", f"parameter ({constant.name}={value_of(constant)})"]
    return lines


def typed_handles(constants: list[Constant]) -> list[str]:
    return [f"type({each.type}), parameter :: {each.name} = {each.type}({value_of(each)})" for each in constants]


def common_blocks(sentinels: dict[str, str]) -> list[str]:
    lines = []
    for entity, fortran_type in sentinels.items():
        name = entity.partition("(")[0]
        block = name.removeprefix("MPI_").lower()
        lines += [f"{fortran_type} {entity}", f"common /weft_{block}/ {name}"]
    return lines


def abilities(value: str) -> list[str]:
    lines = []
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        lines += [f"logical {name}", f"parameter ({name}={value})"]
    return lines


def shared_declarations(standard: Contents) -> list[str]:
    return [
        *integers([*ONLY_IN_FORTRAN, Constant("MPI_INTEGER_KIND", standard.integer_bytes), *standard.numbers]),
        *common_blocks({f"MPI_INTEGER{standard.integer_bytes}_MARK": "integer"}),  # see lib/bindings/fortran_library.c
        *common_blocks(SENTINELS),
        "integer(MPI_OFFSET_KIND) MPI_DISPLACEMENT_CURRENT",
        "parameter (MPI_DISPLACEMENT_CURRENT=-1)",
        *(f"external {name}" for name in standard.callbacks),
    ]


def older_declarations(standard: Contents) -> list[str]:
    return [*integers(standard.handles + REMOVED), *common_blocks(OLDER_STATUS_SENTINELS), *abilities(".false.")]


def sizeof_symbols() -> dict[str, str]:
    """The C function behind each procedure of sizeof_for_each_type()."""
    return {f"mpi_sizeof_{name}_{rank}_": function for name, _, function in SIZED_TYPES for rank in SIZED_RANKS}


def sizeof_for_each_type() -> list[str]:
    lines = ["interface MPI_Sizeof"]
    for name, fortran_type, _ in SIZED_TYPES:
        for rank in SIZED_RANKS:
            shape = f"({'1,' * (rank - 1)}*)" if rank > 0 else ""
            lines += [
                f"subroutine MPI_Sizeof_{name}_{rank}(x, size, ierror)",
                f"{fortran_type} x{shape}",
                "integer size, ierror",
                "end subroutine",
            ]
    return [*lines, "end interface"]


def integer_check(integer_bytes: int) -> list[str]:
    """Under the other default the two cannot be told apart, and the compiler's error gives the interface's name."""
    return [
        f"interface Weft_needs_{integer_bytes}_byte_INTEGERs",
        "subroutine MPI_default_INTEGER(i)",
        "integer i",
        "end subroutine",
        "subroutine MPI_other_INTEGER(i)",
        f"integer({4 if integer_bytes == 8 else 8}) i",
        "end subroutine",
        "end interface",
    ]


def write_header(standard: Contents, sizeof: list[str]) -> list[str]:
    """It is valid in fixed and in free form."""
    lines = integer_check(standard.integer_bytes)
    lines += [*shared_declarations(standard), *older_declarations(standard), *sizeof]
    for call in standard.calls:
        if call.result:
            for name in (call.name, f"P{call.name}"):
                lines += [f"{FORTRAN_TYPES[call.result.type]} {name}", f"external {name}"]
    return [f"      {line}" for line in lines]


def older_declaration(call: Call, parameter: Parameter) -> Declaration:
    kind = parameter.kind
    return kind.fortran or Declaration(FORTRAN_TYPES[kind.foreign or call.type_of(kind)])


def intent_of(parameter: Parameter) -> str:
    """Empty where the call may write a part only, or the argument may be a constant such as MPI_STATUS_IGNORE."""
    kind = parameter.kind
    if kind.name in ("place", "memory"):
        return ""
    if parameter.direction != "out":
        return parameter.direction
    if parameter.is_array or kind.passing in (Passing.DATA, Passing.STATUS, Passing.SENTINEL):
        return ""
    if kind.passing is Passing.TEXT:
        return "inout"  # it stays as it is if the call has no value to give
    return "out"


def declare(parameter: Parameter, declaration: Declaration, attributes: list[str]) -> list[str]:
    dimensions = list(declaration.dimensions)
    if parameter.is_array:
        dimensions.append("*")
    shape = f"({', '.join(dimensions)})" if dimensions else ""
    line = f"{', '.join([declaration.type, *attributes])} :: {parameter.name}{shape}"
    if declaration.is_unchecked:
        return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {parameter.name}", line]
    return [line]


def fortran_parameters(call: Call) -> list[Parameter]:
    return [parameter for parameter in call.parameters if parameter.kind.passing is not Passing.ONLY_IN_C]


def older_dummies(call: Call) -> list[str]:
    lines = []
    for parameter in fortran_parameters(call):
        lines += declare(parameter, older_declaration(call, parameter), [])
    if call.has_ierror:
        lines.append("integer :: ierror")
    return lines


def f08_dummies(call: Call) -> list[str]:
    lines = []
    for parameter in fortran_parameters(call):
        declaration = parameter.kind.f08 or older_declaration(call, parameter)
        attributes = []
        if not call.is_callback and not declaration.is_unchecked and declaration != PROCEDURE:
            if intent_of(parameter):
                attributes.append(f"intent({intent_of(parameter)})")
            if call.keeps_buffers and parameter.kind.passing is Passing.DATA:
                attributes.append("asynchronous")
        lines += declare(parameter, declaration, attributes)
    if call.has_ierror:
        lines.append("integer :: ierror" if call.is_callback else "integer, optional, intent(out) :: ierror")
    return lines


def procedure(call: Call, name: str, dummies: list[str], is_bound_to_c: bool = False) -> list[str]:
    names = [parameter.name for parameter in fortran_parameters(call)]
    if call.has_ierror:
        names.append("ierror")
    heading = f"{name}({', '.join(names)})"
    if is_bound_to_c:
        heading += f' bind(C, name="{c_bound_symbol(name)}")'
    if call.result:
        return [
            f"function {heading}",
            "import",
            *dummies,
            f"{FORTRAN_TYPES[call.result.type]} :: {name}",
            "end function",
        ]
    return [f"subroutine {heading}", "import", *dummies, "end subroutine"]


def older_interfaces(calls: list[Call]) -> list[str]:
    lines = []
    for call in calls:
        if call.has_fortran and not call.is_only_in_f08:
            for name in (call.name, f"P{call.name}"):
                lines += ["interface", *procedure(call, name, older_dummies(call)), "end interface"]
    return lines


def generic_name(call: Call) -> str:
    if call.has("callback"):
        return call.name  # procedures do not tell a _c form apart
    return call.name.removesuffix("_c")


def f08_interfaces(calls: list[Call], binds_to_c: bool) -> list[str]:
    lines = []
    for call in calls:
        if call.is_callback:
            lines += ["abstract interface", *procedure(call, call.name, f08_dummies(call)), "end interface"]
            continue
        if not call.has_fortran or call.is_removed:
            continue
        if call.is_large and not call.has("count", "disp"):
            continue  # an address and a count are of one kind, so it is the same as the other form
        for twin in ("", "P"):
            opening = "interface" if call.result else f"interface {twin}{generic_name(call)}"
            specific = procedure(call, twin + call.f08_name, f08_dummies(call), binds_to_c and call.keeps_buffers)
            lines += [opening, *specific, "end interface"]
    return lines


def module(name: str, uses: list[str], body: list[str]) -> list[str]:
    return [f"module {name}", *(f"use {each}" for each in uses), "implicit none", *body, "end module"]


def types_module(standard: Contents) -> list[str]:
    types = [f"MPI_{name}" for name in HANDLES] + [f"MPIX_{name}" for name in OWN_HANDLES]
    declarations = [
        *shared_declarations(standard),
        "type, bind(C) :: MPI_Status",
        "integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR",
        "integer :: MPI_internal(5)",
        "end type",
    ]
    comparisons = []
    for name in types:
        declarations += [f"type, bind(C) :: {name}", "integer :: MPI_VAL", "end type"]
        for sign, function in (("==", f"same_{name}"), ("/=", f"differ_{name}")):
            declarations += [f"interface operator({sign})", f"module procedure {function}", "end interface"]
            declarations.append(f"private :: {function}")
            comparisons += [
                f"elemental logical function {function}(a, b)",
                f"type({name}), intent(in) :: a, b",
                f"{function} = a%MPI_VAL {sign} b%MPI_VAL",
                "end function",
            ]
    return module("mpi_types", ["iso_c_binding, only: c_ptr"], [*declarations, "contains", *comparisons])


def write_modules(standard: Contents, extensions: Contents, by_hand: str, binds_to_c: bool) -> list[str]:
    in_older_module = [
        call
        for call in extensions.calls
        if "endpoint" in call.name or call.name == "MPIX_Progress" or "ulfm" in call.flags
    ]
    older = [*older_declarations(standard), *older_interfaces(standard.calls)]
    f08 = [
        *typed_handles(standard.handles),
        *common_blocks(F08_STATUS_SENTINELS),
        *abilities(".true." if binds_to_c else ".false."),  # else a section of components is passed as a temporary
        *f08_interfaces(standard.calls, binds_to_c),
    ]
    older_extensions = [*integers(extensions.numbers + extensions.handles), *older_interfaces(in_older_module)]
    f08_extensions = [
        *integers(extensions.numbers),
        *typed_handles(extensions.handles),
        *f08_interfaces(extensions.calls, binds_to_c),
    ]
    return [
        *types_module(standard),
        by_hand,
        *module("mpi", ["mpi_types", "mpi_language"], older),
        *module("mpi_f08", ["mpi_types", "mpi_language"], f08),
        *module("mpix", ["mpi"], older_extensions),
        *module("mpix_f08", ["mpi_f08"], f08_extensions),
        *module("mpi_ext", ["mpix"], []),  # Open MPI's names
        *module("mpi_f08_ext", ["mpix_f08"], []),
    ]
