#include "spy.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first three as in views.F90. The last slot is for ierror, or a function's result. */
enum { SLOTS = MOST_ARGUMENTS + 1, SLOT_BYTES = 384, WORD_LENGTH = 8, RANKS = ELEMENTS, UNTOUCHED = 0xa5 };
enum phase { GIVEN, RETURNED, PHASES };

static _Alignas(16) char slots[SLOTS][SLOT_BYTES], expected[SLOTS][SLOT_BYTES];
static struct object {
    void *handle;
    int number;
} objects[OWN_HANDLE - COMM + 1][PHASES][MOST_ARGUMENTS][ELEMENTS];
static int rank, sources, destinations;

static const struct row *row;
static bool is_second_call;
static int calls, arrivals, failures;
static void *handle_to_number; /* while set-up asks the bindings for its number */

void mpix_get_endpoint_(int *endpoint, int *ierror);
void call_every_row_(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                     void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, size_t,
                     size_t, size_t);

static void check(bool holds, int place, const char *complaint)
{
    if (holds)
        return;
    fprintf(stderr, "%s%s, argument %d: %s\n", is_second_call ? "P" : "", row->name, place + 1, complaint);
    failures++;
}

static bool is_handle(enum form form)
{
    return form >= COMM && form <= OWN_HANDLE;
}

static int count_elements(const struct argument *argument)
{
    const int counts[] = {[ONE] = 1, [ALL] = ELEMENTS, [EACH_SOURCE] = sources, [EACH_DESTINATION] = destinations};
    return counts[argument->elements];
}

static size_t bytes_in_fortran(enum form form)
{
    return form == LONG_INTEGER || form == LONG_LENGTH || form == ATTRIBUTE || form == DETACHED ? 8 : 4;
}

static size_t bytes_in_c(enum form form)
{
    return form == OLD_ADDRESS || is_handle(form) ? 8 : bytes_in_fortran(form);
}

static int64_t value_in_fortran(enum form form, enum phase phase, int place, int element)
{
    if (is_handle(form))
        return objects[form - COMM][phase][place][element].number;
    if (form == LOGICAL)
        return phase == RETURNED ? element != 1 : (place + element) % 2;
    if (form == LENGTH || form == LONG_LENGTH)
        return ELEMENTS;
    if (form == OWN_RANK)
        return rank;
    int64_t value = 1000 * (1 + (int)phase) + 10 * place + element;
    if (form == OLD_ADDRESS)
        return -value;
    return bytes_in_fortran(form) == 8 ? (value << 32) + value : value;
}

static int64_t value_in_c(enum form form, enum phase phase, int place, int element)
{
    if (is_handle(form))
        return (intptr_t)objects[form - COMM][phase][place][element].handle;
    int64_t value = value_in_fortran(form, phase, place, element);
    if (form == INDEX)
        return value - 1;
    return form == ROOM ? value + 1 : value;
}

static void store(void *array, size_t bytes, int element, int64_t value)
{
    if (bytes == 8)
        ((int64_t *)array)[element] = value;
    else
        ((int32_t *)array)[element] = (int32_t)value;
}

static int64_t load(const void *array, size_t bytes, int element)
{
    return bytes == 8 ? ((const int64_t *)array)[element] : ((const int32_t *)array)[element];
}

static void store_in_fortran(void *slot, enum phase phase, int place)
{
    const struct argument *argument = &row->arguments[place];
    for (int i = 0; i < count_elements(argument); i++)
        store(slot, bytes_in_fortran(argument->form), i, value_in_fortran(argument->form, phase, place, i));
}

/* As generate.py cuts them, so that each has another length. */
static size_t text_length(int place)
{
    return 10 + (size_t)place;
}

static void pad(char *to, size_t length, const char *text)
{
    for (size_t i = 0; i < length; i++)
        to[i] = *text ? *text++ : ' ';
}

static const char *const words[] = {"a", "b c", "12345678", "d", "e"};

static void fill_slot(int place)
{
    const struct argument *argument = &row->arguments[place];
    char *slot = slots[place];
    if (!(argument->direction & IN))
        return;
    if (argument->form <= OLD_ATTRIBUTE) {
        store_in_fortran(slot, GIVEN, place);
    } else if (argument->form == TEXT || argument->form == WORD) {
        pad(slot, text_length(place), "  the text");
    } else if (argument->form >= WORDS && argument->form <= WORD_ROWS) {
        memset(slot, ' ', SLOT_BYTES);
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            pad(slot + i * WORD_LENGTH, WORD_LENGTH, words[i]);
        pad(slot, WORD_LENGTH, " a");
    }
}

/* Whether the list is every `step`th of the words from `first` on. */
static bool list_holds(char *const list[], size_t first, size_t step)
{
    for (size_t i = first; i < sizeof words / sizeof *words; i += step, list++)
        if (!*list || strcmp(*list, words[i]) != 0)
            return false;
    return *list == NULL;
}

static void see_words(int place, enum form form, void *value)
{
    if (form == WORDS)
        check(list_holds(value, 0, 1), place, "the words differ");
    for (size_t i = 0; i < ELEMENTS; i++) {
        if (form == COMMANDS)
            check(strcmp(((char **)value)[i], words[i]) == 0, place, "a command differs");
        if (form == WORD_ROWS)
            check(list_holds(((char ***)value)[i], i, ELEMENTS), place, "a row of words differs");
    }
}

static void see_text(int place, const struct argument *argument, struct seen seen)
{
    char *text = (char *)seen.value;
    check((seen.passing == WRITABLE) == (argument->direction == OUT), place, "mpi.h gives it another direction");
    if (argument->direction == IN) {
        check(strcmp(text, argument->form == TEXT ? "  the text" : "the text") == 0, place, "the text differs");
        return;
    }
    snprintf(text, text_length(place), "result %d", place);
    pad(expected[place], text_length(place), text);
}

static void see_numbers(int place, const struct argument *argument, struct seen seen)
{
    enum form form = argument->form;
    check(seen.bytes == bytes_in_c(form), place, "mpi.h gives it another width");
    check((seen.passing == WRITABLE) == (argument->direction != IN), place, "mpi.h gives it another direction");
    if (seen.passing == BY_VALUE) {
        check(argument->elements == ONE, place, "it is no array in mpi.h");
        check(seen.value == value_in_c(form, GIVEN, place, 0), place, "another value has arrived");
        return;
    }
    void *array = (void *)seen.value;
    for (int i = 0; i < count_elements(argument); i++) {
        if (argument->direction & IN)
            check(load(array, seen.bytes, i) == value_in_c(form, GIVEN, place, i), place, "an element differs");
        if (argument->direction & OUT)
            store(array, seen.bytes, i, value_in_c(form, RETURNED, place, i));
    }
    if (argument->direction & OUT)
        store_in_fortran(expected[place], RETURNED, place);
}

/* C sees a pointer to Fortran's value, and Fortran sees C's pointer as a number. */
static void see_address_as_number(int place, const struct argument *argument, void *pointer)
{
    if (argument->direction == IN) {
        check(*(MPI_Aint *)pointer == value_in_c(argument->form, GIVEN, place, 0), place, "the attribute differs");
        return;
    }
    *(void **)pointer = (void *)value_in_c(argument->form, RETURNED, place, 0);
    if (argument->form != IGNORED)
        store_in_fortran(expected[place], RETURNED, place);
}

static void see(int place, struct seen seen)
{
    const struct argument *argument = &row->arguments[place];
    void *pointer = (void *)seen.value;
    if (is_second_call && argument->has_constant) {
        check(pointer == argument->constant, place, "the constant has not become C's");
        return;
    }
    switch (argument->form) {
    case ATTRIBUTE:
    case OLD_ATTRIBUTE:
    case DETACHED:
    case IGNORED:
        see_address_as_number(place, argument, pointer);
        break;
    case TEXT:
    case WORD:
        see_text(place, argument, seen);
        break;
    case WORDS:
    case COMMANDS:
    case WORD_ROWS:
        see_words(place, argument->form, pointer);
        break;
    case ADDRESS:
        check(pointer == slots[place], place, "another address has arrived");
        check(seen.passing != READ_ONLY || argument->direction == IN, place, "mpi.h says that it is only read");
        break;
    case CALLBACK:
        check(pointer != NULL, place, "it is NULL");
        break;
    case ONLY_IN_C:
        check(pointer == NULL, place, "it is not zero");
        break;
    default:
        see_numbers(place, argument, seen);
    }
}

static int64_t give_result(void)
{
    const int64_t wide = INT64_C(0x123456789a);
    void *slot = expected[SLOTS - 1];
    int code = row->result == RETURNS_CODE && is_second_call ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
    if (row->result == RETURNS_AINT)
        *(MPI_Aint *)slot = wide;
    else if (row->result == RETURNS_DOUBLE)
        *(double *)slot = (double)wide;
    else if (row->result != RETURNS_NOTHING)
        *(int *)slot = code;
    return row->result >= RETURNS_AINT ? wide : code;
}

int64_t spy(const char *c_name, int count, const struct seen seen[])
{
    if (handle_to_number) {
        *(void **)seen[0].value = handle_to_number;
        return MPI_SUCCESS;
    }
    calls++;
    arrivals++;
    if (strcmp(c_name, row->c_name) != 0 || count != row->count) {
        fprintf(stderr, "%s has called %s, with %d arguments\n", row->name, c_name, count);
        exit(EXIT_FAILURE);
    }
    for (int place = 0; place < count; place++)
        see(place, seen[place]);
    return give_result();
}

void begin_row(int number, int is_second)
{
    row = &rows[number];
    is_second_call = is_second;
    arrivals = 0;
    memset(slots, UNTOUCHED, sizeof slots);
    for (int place = 0; place < row->count; place++)
        fill_slot(place);
    memcpy(expected, slots, sizeof slots);
}

void end_row(void)
{
    check(arrivals == 1, -1, "the call has not arrived once");
    for (int place = 0; place < SLOTS; place++)
        check(memcmp(slots[place], expected[place], SLOT_BYTES) == 0, place, "Fortran has got something else back");
}

/* Rank 0 has more destinations than sources, and rank 1 more sources. */
static MPI_Comm make_lopsided_graph(void)
{
    static const int to[RANKS][RANKS] = {{0, 1, 2}, {1}, {1}}, from[RANKS][RANKS] = {{0}, {0, 1, 2}, {0}};
    destinations = rank == 0 ? RANKS : 1;
    sources = rank == 1 ? RANKS : 1;
    MPI_Comm graph;
    PMPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, sources, from[rank], MPI_UNWEIGHTED, destinations, to[rank],
                                    MPI_UNWEIGHTED, MPI_INFO_NULL, false, &graph);
    return graph;
}

/* The bindings look inside communicators and datatypes. For any other handle an info will do, as all kinds share one
 * range of numbers. */
static void make_objects(MPI_Comm graph, enum phase phase, int place, int element)
{
    MPI_Comm comm;
    PMPI_Comm_dup(graph, &comm);
    objects[0][phase][place][element] = (struct object){comm, PMPI_Comm_toint(comm)};
    MPI_Datatype type;
    PMPI_Type_contiguous(2, MPI_INT, &type);
    objects[DATATYPE - COMM][phase][place][element] = (struct object){type, PMPI_Type_toint(type)};
    MPI_Info info;
    PMPI_Info_create(&info);
    objects[HANDLE - COMM][phase][place][element] = (struct object){info, PMPI_Info_toint(info)};

    struct object *own = &objects[OWN_HANDLE - COMM][phase][place][element];
    own->handle = handle_to_number = own;
    mpix_get_endpoint_(&own->number, &(int){0});
    handle_to_number = NULL;
}

static void start_spying(void)
{
    PMPI_Init(NULL, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm graph = make_lopsided_graph();
    for (int place = 0; place < MOST_ARGUMENTS; place++) {
        for (int element = 0; element < ELEMENTS; element++) {
            make_objects(graph, GIVEN, place, element);
            make_objects(graph, RETURNED, place, element);
        }
    }
}

int main(void)
{
    start_spying();
    void *s = slots;
    call_every_row_(s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, SLOT_BYTES, WORD_LENGTH,
                    WORD_LENGTH);
    PMPI_Finalize();
    if (rank == 0)
        printf("%d calls\n", calls);
    return failures == 0 && calls > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
