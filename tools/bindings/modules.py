"""Writes mpif.h and the Fortran modules. They only declare: the procedures are C functions, from wrappers.py."""
import re
from dataclasses import dataclass

from kinds import FORTRAN_TYPES, HANDLES, OWN_HANDLES
from table import Call, Parameter

# Each is a common block, whose address is what counts; see lib/bindings/standard_dialect.h.
SENTINELS = {"MPI_BOTTOM": "integer", "MPI_IN_PLACE": "integer", "MPI_BUFFER_AUTOMATIC": "integer", "MPI_UNWEIGHTED(1)": "integer",
             "MPI_WEIGHTS_EMPTY(1)": "integer", "MPI_ERRCODES_IGNORE(1)": "integer", "MPI_ARGV_NULL(1)": "character",
             "MPI_ARGVS_NULL(1, 1)": "character"}
STATUS_SENTINELS = {"MPI_STATUS_IGNORE(MPI_STATUS_SIZE)": "integer", "MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)": "integer"}
F08_STATUS_SENTINELS = {"MPI_STATUS_IGNORE": "type(MPI_Status)", "MPI_STATUSES_IGNORE(1)": "type(MPI_Status)"}

OWN_NUMBERS = {"MPI_STATUS_SIZE": 8, "MPI_SOURCE": 1, "MPI_TAG": 2, "MPI_ERROR": 3, "MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8,
               "MPI_OFFSET_KIND": 8, "MPI_COUNT_KIND": 8}
REMOVED = {"MPI_LB": 0x2FE, "MPI_UB": 0x2FF,  # as in lib/bindings/dialect.h
           "MPI_COMBINER_HVECTOR_INTEGER": -1, "MPI_COMBINER_HINDEXED_INTEGER": -2, "MPI_COMBINER_STRUCT_INTEGER": -3}  # which no type has


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    type: str  # of its handle, or else empty


def read_constants(header: str) -> list[Constant]:
    found: dict[str, Constant] = {}
    for name, text in re.findall(r"^#define (MPIX?_\w+) (.+)$", header, re.MULTILINE):
        if text in found:
            found[name] = Constant(name, found[text].value, found[text].type)
        elif (match := re.fullmatch(r"\(*(?:(MPIX?_[A-Za-z]+)\))?(-?\w+)\)?", text)) and not re.match("MPI_(T_|F_|F08_|DISPLACEMENT)", name):
            found[name] = Constant(name, int(match[2], 0) - name.startswith("MPI_MAX_"), match[1] or "")
    return list(found.values())


def number(name: str, value: int) -> list[str]:
    return [f"integer {name}", f"parameter ({name}={value})"]


def common_blocks(sentinels: dict[str, str]) -> list[str]:
    names = {entity: entity.partition("(")[0] for entity in sentinels}
    return [line for entity, name in names.items() for line in (f"{sentinels[entity]} {entity}", f"common /weft_{name[4:].lower()}/ {name}")]


def handle_constants(constants: list[Constant], is_f08: bool) -> list[str]:
    return [line for each in constants if each.type for line in
            ([f"type({each.type}), parameter :: {each.name} = {each.type}({each.value})"] if is_f08 else number(each.name, each.value))]


def shared_declarations(constants: list[Constant], header: str) -> list[str]:
    numbers = OWN_NUMBERS | {each.name: each.value for each in constants if not each.type}
    return [*(line for name, value in numbers.items() for line in number(name, value)), *common_blocks(SENTINELS),
            "integer(MPI_OFFSET_KIND) MPI_DISPLACEMENT_CURRENT", "parameter (MPI_DISPLACEMENT_CURRENT=-1)",
            *(f"external {name}" for name in re.findall(r"^#define (MPI_\w+_FN(?:_NULL\w*)?) ", header, re.MULTILINE))]


def abilities(is_f08: bool) -> list[str]:
    return [line for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING")
            for line in (f"logical {name}", f"parameter ({name}=.{str(is_f08).lower()}.)")]


def older_declarations(constants: list[Constant]) -> list[str]:
    markers = [line for name, value in REMOVED.items() for line in number(name, value)]
    return [*handle_constants(constants, False), *markers, *common_blocks(STATUS_SENTINELS), *abilities(False)]


def write_header(constants: list[Constant], header: str, calls: list[Call]) -> str:
    """It is valid in fixed and in free form."""
    functions = [line for call in calls if call.result for name in (call.name, f"P{call.name}")
                 for line in (f"{FORTRAN_TYPES[call.result.type]} {name}", f"external {name}")]
    return "".join(f"      {line}\n" for line in [*shared_declarations(constants, header), *older_declarations(constants), *functions])


def declare(call: Call, parameter: Parameter, is_f08: bool) -> str:
    kind = parameter.kind
    own = kind.large if call.is_large and kind.large else kind.foreign or kind.type
    form = (kind.f08 if is_f08 else "") or kind.fortran or f"{FORTRAN_TYPES[own]} :: {{}}"
    if parameter.is_array:
        form = form[:-1] + ", *)" if form.endswith(")") else form + "(*)"
    attributes = []
    if is_f08 and "callback" not in call.flags and not form.startswith(("!", "external")):
        is_free = parameter.direction == "out" and (kind.name in ("buffer", "blocks", "Status", "errcodes", "weights") or parameter.is_array)
        attributes += [] if is_free or kind.name == "place" else [f"intent({'inout' if kind.name == 'text' and parameter.direction == 'out' else parameter.direction})"]
        outlives = call.has("Request", "Win", "Schedule") or call.name.endswith(("_begin", "_end"))
        attributes += ["asynchronous"] if kind.name == "place" or (outlives and kind.name in ("buffer", "blocks")) else []
    return form.format(parameter.name).replace(" ::", "".join(f", {each}" for each in attributes) + " ::")


def procedure(call: Call, name: str, is_f08: bool) -> list[str]:
    parameters = [each for each in call.parameters if not each.kind.name.startswith("c_")]
    names = [each.name for each in parameters] + ["ierror"] * call.has_ierror
    unit = "function" if call.result else "subroutine"
    lines = [f"{unit} {name}({', '.join(names)})", "import", *(declare(call, each, is_f08) for each in parameters)]
    if call.has_ierror:
        lines.append("integer, optional, intent(out) :: ierror" if is_f08 and "callback" not in call.flags else "integer :: ierror")
    if call.result:
        lines.append(f"{FORTRAN_TYPES[call.result.type]} :: {name}")
    return [*lines, f"end {unit}"]


def interfaces(calls: list[Call], is_f08: bool) -> list[str]:
    lines = []
    for call in calls:
        is_distinct = not call.is_large or call.has("count", "disp")  # an address and a count are of one kind
        if "callback" in call.flags:
            lines += ["abstract interface", *procedure(call, call.name, True), "end interface"] if is_f08 else []
        elif call.has_fortran and is_distinct and ("removed" not in call.flags if is_f08 else not call.full_name.endswith("_c")):
            generic = call.name if call.name in ("MPI_Op_create_c", "MPI_Register_datarep_c") else call.name.removesuffix("_c")
            for twin in ("", "P"):
                lines += [f"interface {twin + generic if is_f08 and not call.result else ''}",
                          *procedure(call, twin + (call.f08_name if is_f08 else call.name), is_f08), "end interface"]
    return lines


def module(name: str, uses: list[str], body: list[str]) -> list[str]:
    return [f"module {name}", *(f"use {each}" for each in uses), "implicit none", *body, "end module"]


def types_module(constants: list[Constant], header: str) -> list[str]:
    types = [f"MPI_{name}" for name in HANDLES] + [f"MPIX_{name}" for name in OWN_HANDLES]
    operators = {"==": "same", "/=": "differ"}
    body = [*shared_declarations(constants, header), "type, bind(C) :: MPI_Status", "integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR",
            "integer :: MPI_internal(5)", "end type"]
    body += [line for name in types for line in (f"type, bind(C) :: {name}", "integer :: MPI_VAL", "end type")]
    for sign, word in operators.items():
        body += [f"interface operator({sign})", *(f"module procedure {word}_{name}" for name in types), "end interface",
                 *(f"private :: {word}_{name}" for name in types)]
    body += ["contains", *(line for sign, word in operators.items() for name in types for line in (
        f"elemental logical function {word}_{name}(a, b)", f"type({name}), intent(in) :: a, b",
        f"{word}_{name} = a%MPI_VAL {sign} b%MPI_VAL", "end function"))]
    return module("mpi_types", ["iso_c_binding, only: c_ptr"], body)


def write_modules(constants: list[Constant], header: str, calls: list[Call], by_hand: str) -> str:
    standard, own = ([call for call in calls if call.is_extension == wanted] for wanted in (False, True))
    usual, extra = ([each for each in constants if each.name.startswith("MPIX_") == wanted] for wanted in (False, True))
    for_endpoints = [call for call in own if "ndpoint" in call.name or call.name == "MPIX_Progress"]
    lines = [
        *types_module(usual, header), by_hand,
        *module("mpi", ["mpi_types", "mpi_language"], [*older_declarations(usual), *interfaces(standard, False)]),
        *module("mpi_f08", ["mpi_types", "mpi_language"],
                [*handle_constants(usual, True), *common_blocks(F08_STATUS_SENTINELS), *abilities(True), *interfaces(standard, True)]),
        *module("mpix", ["mpi"], [*handle_constants(extra, False), *interfaces(for_endpoints, False)]),
        *module("mpix_f08", ["mpi_f08"], [*(line for each in extra if not each.type for line in number(each.name, each.value)),
                                          *handle_constants(extra, True), *interfaces(own, True)]),
    ]
    return "\n".join(lines) + "\n"
