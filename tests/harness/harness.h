/* A test is a function of a communicator. The harness runs it with processes, threads or both as the ranks:
 *
 *     prterun -n PROCESSES PROGRAM processes|threads|mixed|ucx|routes RANKS
 *
 * Ranks may be threads of one process, so a test keeps no rank's state in a global. */
#pragma once

#include <mpix.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each test defines this. `comm` is MPI_COMM_WORLD, a duplicate of it, or MPIX_COMM_ENDPOINTS. It and MPI_COMM_SELF
 * are fatal on errors. */
void run_test(MPI_Comm comm);

__attribute__((format(printf, 3, 4))) _Noreturn void test_failed(const char *file, int line, const char *format, ...);
void check_equal(const char *file, int line, const char *what, long long actual, long long expected);
void check_error(const char *file, int line, int code, int error_class, const char *words);

#define CHECK(condition) ((condition) ? (void)0 : test_failed(__FILE__, __LINE__, "%s is false", #condition))
#define CHECK_EQUAL(actual, expected)                                                                                  \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))

/* The call must return an error of that class whose MPI_Error_string holds `words`. */
#define CHECK_ERROR(call, error_class, words) check_error(__FILE__, __LINE__, call, error_class, words)

/* Sets MPI_ERRORS_RETURN on `comm` and on MPI_COMM_SELF. */
void return_errors(MPI_Comm comm);

/* For the parts of a test that do not hold beside a feature of tests/pairs.cmake. */
bool runs_on_a_route(MPI_Comm comm);
bool runs_under_the_loader(void);

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);

/* Zeroed, and never NULL. */
__attribute__((malloc, returns_nonnull)) void *test_allocate(size_t count, size_t size);

/* The bytes that this process has allocated. Collective: threads share the heap, so all ranks stand still for it. */
long long heap_in_use(MPI_Comm comm);

/* The next number of the sequence that *state seeds. */
uint64_t random_next(uint64_t *state);

/* Bytes that depend on their place and on the seed. */
void pattern_fill(void *data, size_t bytes, uint64_t seed);
bool pattern_holds(const void *data, size_t bytes, uint64_t seed);

void sleep_milliseconds(int milliseconds);
