/* Plain MPI that passes only if every rank has a process's state to itself. Give it the options -a -b 7. */
#include <dlfcn.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

int count_linked(void);

static int rank, size, seeded = 5, *pointer = &seeded;
static _Thread_local int *pointer_of_thread = &seeded;

static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void check_variables(void)
{
    *pointer += rank;
    meet();
    EXPECT(seeded == 5 + rank && pointer_of_thread == &seeded);
    EXPECT(count_linked() == 101);
    int (*count_opened)(void) = (int (*)(void))dlsym(dlopen("libopened.so", RTLD_LAZY), "count_opened");
    EXPECT(count_opened && count_opened() == 101);
    volatile char on_stack[4 << 20];
    on_stack[0] = 1;
    EXPECT(on_stack[0] == 1);
}

static void check_c_library(int argc, char **argv)
{
    char text[32], folder[4096];
    EXPECT(getopt(argc, argv, "ab:") == 'a');
    snprintf(text, sizeof text, "%d %d", rank, rank + 1);
    EXPECT(strtol(strtok(text, " "), NULL, 10) == rank);
    srand(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    setenv("OWN", text, 1);
    mkdir(text, 0700);
    EXPECT(chdir(text) == 0);
    meet();
    EXPECT(getopt(argc, argv, "ab:") == 'b' && strcmp(optarg, "7") == 0 && optind == 4);
    EXPECT(strtol(strtok(NULL, " "), NULL, 10) == rank + 1);
    const char *own = getenv("OWN");
    EXPECT(own && strtol(own, NULL, 10) == rank);
    EXPECT(strcmp(strrchr(getcwd(folder, sizeof folder), '/') + 1, text) == 0);
    int drawn = rand(), most; // NOLINT(cert-msc30-c,cert-msc50-cpp)
    MPI_Allreduce(&drawn, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    EXPECT(drawn == most);
    EXPECT(getchar() == (rank == 0 ? 'x' : EOF));
}

static void check_mpi_objects(void)
{
    int error_class, most, length, flag, *universe;
    char name[MPI_MAX_OBJECT_NAME], own[32];
    MPI_Add_error_class(&error_class);
    MPI_Allreduce(&error_class, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    EXPECT(most == error_class);
    snprintf(own, sizeof own, "int of %d", rank);
    MPI_Type_set_name(MPI_INT, own);
    MPI_File_set_errhandler(MPI_FILE_NULL, rank % 2 ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
    meet();
    MPI_Type_get_name(MPI_INT, name, &length);
    EXPECT(strcmp(name, own) == 0);
    MPI_Errhandler handler;
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    EXPECT(handler == (rank % 2 ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN));
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, (void *)&universe, &flag);
    EXPECT(flag && *universe >= size);
}

static void *check_thread(void *unused)
{
    int seen, is_main;
    MPI_Comm_rank(MPI_COMM_WORLD, &seen);
    MPI_Is_thread_main(&is_main);
    EXPECT(seen == rank && is_main == (omp_in_parallel() && omp_get_thread_num() == 0) && pointer_of_thread == &seeded);
    return unused;
}

static void finish(void)
{
    MPI_Finalize();
    usleep(rank % 2 ? 0 : 50000);
    printf("rank %d of %d ended\n", rank, size);
}

int main(int argc, char **argv)
{
    int flag;
    MPI_Initialized(&flag);
    EXPECT(!flag);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &flag);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc == 2 && rank == 1)
        exit((int)strtol(argv[1], NULL, 10));
    meet();
    atexit(finish);
    check_variables();
    check_c_library(argc, argv);
    check_mpi_objects();
    pthread_t thread;
    pthread_create(&thread, NULL, check_thread, NULL);
    pthread_join(thread, NULL);
#pragma omp parallel num_threads(2)
    check_thread(NULL);
    printf("a line ");
    fflush(stdout);
    meet();
    puts("in two parts");
    exit(argc == 5 && rank == 1 ? 9 : 0);
}
