"""Writes a call of each row of calls.table in each of Fortran's bindings, and a stub for each C call; see spy.h.

The stubs, and the keywords of the calls, are from mpi.h and not from the table, so that the two are held together."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "tools/bindings"))

from kinds import ENUMERATIONS, HANDLES, OWN_HANDLES  # noqa: E402
from table import read_calls  # noqa: E402

RESULT_SLOT = 16
PROTOTYPE = re.compile(r"^(\w+) (MPIX?_\w+)\(([^;]*)\);", re.MULTILINE)

# These are a part of another call's results. older_interfaces_work.F90 has them.
CHECKED_ELSEWHERE = {"MPI_Type_extent", "MPI_Type_lb", "MPI_Type_ub"}
SUCCESSORS = {
    "MPI_Address": "MPI_Get_address",
    "MPI_Errhandler_create": "MPI_Comm_create_errhandler",
    "MPI_Errhandler_get": "MPI_Comm_get_errhandler",
    "MPI_Errhandler_set": "MPI_Comm_set_errhandler",
    "MPI_Keyval_create": "MPI_Comm_create_keyval",
    "MPI_Type_hindexed": "MPI_Type_create_hindexed",
    "MPI_Type_hvector": "MPI_Type_create_hvector",
    "MPI_Type_struct": "MPI_Type_create_struct",
}
KEYWORDS = {"indx": "index"}  # where the standard has another name in Fortran than in C

# A kind's form in spy.h, and its view in views.F90.
FORMS = {
    **dict.fromkeys(["int", "count", "disp", *ENUMERATIONS], ("INTEGER", "integers")),
    **dict.fromkeys(["aint", "offset", "large", "span", "displacement"], ("LONG_INTEGER", "longs")),
    **{name: ("HANDLE", f"{name}s") for name in HANDLES},
    **{name: ("OWN_HANDLE", f"{name}s") for name in OWN_HANDLES},
    **dict.fromkeys(["buffer", "blocks", "memory", "place", "weights", "errcodes"], ("ADDRESS", "integers")),
    **dict.fromkeys(["c_pointer", "c_int"], ("ONLY_IN_C", "")),
    **dict.fromkeys(["state", "state_variable"], ("CALLBACK", "longs")),
    "old_state": ("CALLBACK", "integers"),
    "callback": ("CALLBACK", ""),
    "Comm": ("COMM", "Comms"),
    "Datatype": ("DATATYPE", "Datatypes"),
    "Status": ("ADDRESS", "statuses"),
    "address": ("ADDRESS", "longs"),
    "any_logical": ("ADDRESS", "logicals"),
    "ranges": ("ADDRESS", "ranges"),
    "logical": ("LOGICAL", "logicals"),
    "index": ("INDEX", "integers"),
    "length": ("ROOM", "integers"),
    "old_aint": ("OLD_ADDRESS", "integers"),
    "attribute": ("ATTRIBUTE", "longs"),
    "old_attribute": ("OLD_ATTRIBUTE", "integers"),
    "text": ("TEXT", "texts"),
    "word": ("WORD", "texts"),
    "words": ("WORDS", "words"),
    "commands": ("COMMANDS", "words"),
    "word_rows": ("WORD_ROWS", "word_rows"),
    "detached": ("IGNORED", "longs"),
}
ARRAY_KINDS = {"buffer", "blocks", "memory", "place", "weights", "errcodes", "words", "commands"}
CONSTANTS = {
    "memory": "MPI_BUFFER_AUTOMATIC",
    "place": "MPI_BOTTOM",
    "errcodes": "MPI_ERRCODES_IGNORE",
    "words": "MPI_ARGV_NULL",
    "word_rows": "MPI_ARGVS_NULL",
}


def read_prototypes():
    header = (ROOT / "include/mpi.h").read_text() + (ROOT / "include/mpix.h").read_text()
    return {name: (result, " ".join(text.split())) for result, name, text in PROTOTYPE.findall(header)}


def c_parameters(text):
    """The name and the declaration of each."""
    declarations = [each for each in text.split(", ") if each not in ("void", "...")]
    return [(re.search(r"(\w+)(\[\d*\])*$|\(\*(\w+)\)", each).expand(r"\1\3"), each) for each in declarations]


def seen(name, declaration):
    if "*" not in declaration and "[" not in declaration:
        return f"{{BY_VALUE, sizeof {name}, (intptr_t){name}}}"
    if "function" in declaration:
        return f"{{OPAQUE, 0, (intptr_t){name}}}"
    passing = "READ_ONLY" if declaration.startswith("const") else "WRITABLE"
    size = "0" if "void" in declaration else f"sizeof *{name}"
    return f"{{{passing}, {size}, (intptr_t){name}}}"


def stub(name, result, text):
    arguments = [seen(*parameter) for parameter in c_parameters(text)]
    array = f"(struct seen[]){{{', '.join(arguments)}}}" if arguments else "NULL"
    return f'{result} {name}({text}) {{ return ({result})spy("{name}", {len(arguments)}, {array}); }}'


def c_name(call):
    return SUCCESSORS.get(call.name, call.full_name)


def form_and_view(call, parameter, is_f08):
    kind = parameter.kind.name
    form, view = FORMS[kind]
    if call.is_large and kind in ("count", "disp"):
        form, view = FORMS["large"]
    if is_f08 and kind in ("address", "detached"):
        return ("ADDRESS" if kind == "address" else "DETACHED"), "pointers"
    counts_commands = call.has("commands") and parameter.name == "count"
    if counts_commands or any(each.length == parameter.name for each in call.parameters):
        return ("LONG_LENGTH" if view == "longs" else "LENGTH"), view
    if parameter.name == "root" and call.has("words", "commands"):
        return "OWN_RANK", view
    return form, view


def elements(call, parameter):
    if "eighbor_alltoallw" in call.name and parameter.kind.name == "Datatype":
        return "EACH_DESTINATION" if parameter.name == "sendtypes" else "EACH_SOURCE"
    return "ALL" if parameter.is_array else "ONE"


def constant(call, parameter):
    kind = parameter.kind.name
    if kind in ("buffer", "blocks"):
        is_first = not any(
            each.kind.name in ("buffer", "blocks") for each in call.parameters[: place(call, parameter) - 1]
        )
        return "MPI_BOTTOM" if is_first else "MPI_IN_PLACE"
    if kind == "weights":
        return "MPI_WEIGHTS_EMPTY" if parameter.name == "destweights" else "MPI_UNWEIGHTED"
    if kind == "Status" and parameter.direction == "out":
        return "MPI_STATUSES_IGNORE" if parameter.is_array else "MPI_STATUS_IGNORE"
    return CONSTANTS.get(kind)


def place(call, parameter):
    return call.parameters.index(parameter) + 1


def result(call):
    if call.result:
        return f"RETURNS_{call.result.name.upper()}"
    if not call.has_ierror:
        return "RETURNS_NOTHING"
    has_results_only_on_success = call.has("attribute", "old_attribute", "detached")
    return "RETURNS_SUCCESS" if has_results_only_on_success else "RETURNS_CODE"


def row(call, is_f08):
    arguments = []
    for parameter in call.parameters:
        fields = [form_and_view(call, parameter, is_f08)[0], parameter.direction.upper(), elements(call, parameter)]
        if constant(call, parameter):
            fields += ["1", constant(call, parameter)]
        arguments.append(f"{{{', '.join(fields)}}}")
    fields = [f'"{call.full_name}"', f'"{c_name(call)}"', result(call), str(len(arguments))]
    if arguments:
        fields.append(f"{{{', '.join(arguments)}}}")
    return f"{{{', '.join(fields)}}},"


def actual_argument(call, parameter, is_f08):
    kind, slot = parameter.kind.name, place(call, parameter)
    view = form_and_view(call, parameter, is_f08)[1]
    if kind == "callback":
        return "never_called"
    if view == "texts":
        return f"texts({slot})(:{9 + slot})"
    subscripts = [":" if parameter.is_array or kind in ARRAY_KINDS else "1", str(slot)]
    if kind in ("ranges", "word_rows"):
        subscripts = [":", ":", str(slot)]
    if kind == "Status" and not is_f08:
        subscripts.insert(0, ":")
    return f"{view}({', '.join(subscripts)})"


def statement(call, keywords, is_f08, is_second):
    arguments = []
    for parameter, keyword in zip(call.parameters, keywords, strict=True):
        if FORMS[parameter.kind.name][0] == "ONLY_IN_C":
            continue
        actual = (is_second and constant(call, parameter)) or actual_argument(call, parameter, is_f08)
        arguments.append(f"{keyword}={actual}" if keyword else actual)
    if call.has_ierror:
        arguments.append(f"{'ierror=' if any(keywords) else ''}integers(1, {RESULT_SLOT})")
    name = call.name.removesuffix("_c") if not call.has("callback") else call.name
    invocation = f"{'P' if is_second else ''}{name}({', '.join(arguments)})"
    if call.result:
        return f"{'longs' if call.result.name == 'aint' else 'doubles'}(1, {RESULT_SLOT}) = {invocation}"
    return f"call {invocation}"


def is_in(binding, call):
    if binding == "f08":
        is_same_as_the_small_form = call.is_large and not call.has("count", "disp")
        return not call.is_removed and not is_same_as_the_small_form
    if call.full_name.endswith("_c"):
        return False
    if call.is_extension:
        return binding == "module" and ("endpoint" in call.name or call.name == "MPIX_Progress")
    return binding == "module" or "ulfm" not in call.flags


def keywords_of(call, binding, prototypes):
    if binding == "header" or call.name in SUCCESSORS:
        return [""] * len(call.parameters)
    return [KEYWORDS.get(name, name) for name, _ in c_parameters(prototypes[c_name(call)][1])]


def main():
    folder = Path(sys.argv[1])
    prototypes = read_prototypes()
    calls = [call for call in read_calls(ROOT / "tools/bindings/calls.table") if call.has_fortran]
    calls = [call for call in calls if call.name not in CHECKED_ELSEWHERE]
    rows = []
    for binding in ("header", "module", "f08"):
        lines = []
        for call in calls:
            if not is_in(binding, call):
                continue
            for is_second in (0, 1):
                made = statement(call, keywords_of(call, binding, prototypes), binding == "f08", is_second)
                lines += [f"call begin_row({len(rows)}, {is_second})", made, "call end_row()"]
            rows.append(row(call, binding == "f08"))
        (folder / f"{binding}.inc").write_text("\n".join(lines) + "\n")

    stubs = [stub(name, *prototypes[name]) for name in sorted({c_name(call) for call in calls})]
    (folder / "stubs.c").write_text(
        "\n".join(['#include "spy.h"', *stubs, "const struct row rows[] = {", *rows, "};", ""])
    )


main()
