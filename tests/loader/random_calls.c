/* Each rank makes its own seeded sequence of calls that change or read a process's state, in step with the others, and
 * writes down all that they give. It leaves that, its output and its files in the folder RANK, for a comparison.
 * Usage: THIS SEED STEPS PLUGIN */
#include "harness.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <pwd.h>
#include <search.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

// NOLINTBEGIN(cert-*,clang-analyzer-security.*,clang-analyzer-unix.Stream): these calls are the subject

static int rank, turn;
static uint64_t state;
static char home[PATH_MAX], plugin_path[PATH_MAX];
static FILE *transcript;
static char *transcript_text;
static size_t transcript_bytes;

static int pick(int count)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)count);
}

#define ONE_OF(type, ...) ((type[]){__VA_ARGS__})[pick(sizeof((type[]){__VA_ARGS__}) / sizeof(type))]

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(transcript, format, arguments);
    va_end(arguments);
    fputc('\n', transcript);
}

static const char *some_file(void)
{
    return ONE_OF(const char *, "a", "b", "c", "d");
}

/* The environment, the locale and the time zone. */

static void change_variable(void)
{
    char value[16];
    snprintf(value, sizeof value, "%d", pick(1000));
    const char *name = ONE_OF(const char *, "ONE", "TWO");
    note("variable %d", pick(4) ? setenv(name, value, pick(2)) : unsetenv(name));
}

static void read_variables(void)
{
    const char *value = getenv(ONE_OF(const char *, "ONE", "TWO"));
    int count = 0;
    for (char **entry = environ; *entry; entry++)
        count += strncmp(*entry, "ONE=", 4) == 0 || strncmp(*entry, "TWO=", 4) == 0;
    note("getenv %s of %d", value ? value : "nothing", count);
}

static void change_zone(void)
{
    setenv("TZ", ONE_OF(const char *, "JST-9", "EST5EDT", "UTC0", "NST3:30"), true);
    tzset();
}

static void read_time(void)
{
    static const struct tm *kept;
    if (kept)
        note("kept %d", kept->tm_hour);
    time_t when = (time_t)pick(1 << 30);
    kept = localtime(&when);
    struct tm copy = *kept;
    note("time %s %ld %ld %s", tzname[0], timezone, (long)mktime(&copy), ctime(&when));
}

static void change_locale(void)
{
    const char *result = setlocale(LC_ALL, ONE_OF(const char *, "C", "C.UTF-8"));
    note("setlocale %s", result ? result : "failed");
}

static void read_locale(void)
{
    note("locale %s %zu %d", setlocale(LC_CTYPE, NULL), MB_CUR_MAX, mblen("\xc3\xa9", 2));
}

/* Hidden state of the libraries. */

static void seed_generators(void)
{
    srand((unsigned)pick(100));
    srand48(pick(100));
}

static void draw(void)
{
    note("rand %d", rand());
    note("lrand48 %ld", lrand48());
}

static void split_words(void)
{
    static char text[64];
    const char *word = text[0] ? strtok(NULL, " ") : NULL;
    if (!word) {
        snprintf(text, sizeof text, "%d of rank %d", pick(100), rank);
        word = strtok(text, " ");
    }
    note("strtok %s", word);
}

static void parse_option(void)
{
    static char *words[] = {"program", "-a", "-b7", "-z", "-ab", "8", NULL};
    int option = getopt(6, words, "ab:");
    note("getopt %d %d %s", option, optind, option == 'b' ? optarg : "");
    if (option < 0)
        optind = 1;
}

static void use_table(void)
{
    char *key = (char *)some_file();
    const ENTRY *found = hsearch((ENTRY){key, (void *)(intptr_t)pick(100)}, pick(2) ? ENTER : FIND);
    note("hsearch %ld", found ? (long)found->data : -1);
}

static void use_mathematics(void)
{
    note("signgam %d rounding %d", signgam, fegetround());
    fesetround(ONE_OF(int, FE_TONEAREST, FE_UPWARD));
    note("lgamma %.3f", lgamma(ONE_OF(double, -0.5, 2.5)));
}

static void read_users(void)
{
    const struct passwd *user = getpwent();
    note("getpwent %s", user ? user->pw_name : "none");
    if (!user)
        endpwent();
}

static void move_break(void)
{
    static unsigned char *last;
    if (last)
        note("break %d", *last);
    last = sbrk(1 + pick(10000));
    CHECK(last != (void *)-1);
    *last = (unsigned char)pick(256);
}

/* Streams and descriptors. */

static void print(void)
{
    int number = pick(1000);
    if (number % 4 == 0)
        printf("printf %d%s", number, pick(2) ? "\n" : " ");
    else if (number % 4 == 1)
        note("write %zd", write(ONE_OF(int, STDOUT_FILENO, STDERR_FILENO), "write\n", 6));
    else if (number % 4 == 2)
        error(0, ENOENT, "error %u", error_message_count);
    else
        note("fflush %d", fflush(pick(2) ? stdout : NULL));
}

static void redirect_output(void)
{
    static int saved = -1;
    if (pick(3) == 0) {
        note("freopen %d", freopen(some_file(), "a", stdout) != NULL);
        setvbuf(stdout, NULL, ONE_OF(int, _IONBF, _IOLBF, _IOFBF), 0);
    } else if (saved < 0) {
        saved = dup(STDOUT_FILENO);
        int file = open(some_file(), O_WRONLY | O_CREAT | O_APPEND, 0666);
        note("dup2 %d", dup2(file, STDOUT_FILENO));
        close(file);
    } else {
        note("restored %d", dup2(saved, STDOUT_FILENO));
        close(saved);
        saved = -1;
    }
}

static void replace_input(void)
{
    close(STDIN_FILENO);
    note("open %d", open(some_file(), O_RDONLY | O_CREAT, 0666));
    clearerr(stdin);
    note("getchar %d", getchar());
}

static void write_by_name(void)
{
    int file = open(ONE_OF(const char *, "/dev/stdout", "/proc/self/fd/2", "/proc/self/cwd/a"), O_WRONLY | O_APPEND);
    note("by name %zd", write(file, "by name\n", 8));
    close(file);
}

static void leave_stream_open(void)
{
    static int count;
    if (count++ < 20)
        fprintf(fopen(some_file(), "a"), "left open by %d\n", rank);
}

static void change_folder(void)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s/%s", home, ONE_OF(const char *, "x", "y", "."));
    mkdir(path, 0700);
    CHECK_EQUAL(chdir(path), 0);
    note("umask %o", umask(ONE_OF(mode_t, 022, 077, 027)));
}

static void look_at_file(void)
{
    char path[PATH_MAX];
    struct stat status = {0};
    stat(some_file(), &status);
    note("in %s: %o %ld", getcwd(path, sizeof path) + strlen(home), status.st_mode, (long)status.st_size);
}

/* Only the rank whose turn it is, so that who gets a lock does not depend on time. */
static void lock_common_file(void)
{
    static int file = -1;
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/../lock", home);
    if (turn != rank)
        return;
    if (file < 0)
        file = open(path, O_RDWR | O_CREAT, 0600);
    struct flock range = {.l_type = ONE_OF(short, F_WRLCK, F_RDLCK, F_UNLCK), .l_len = 1};
    range.l_start = pick(2);
    note("fcntl %d", fcntl(file, F_SETLK, &range));
    if (pick(4) == 0) {
        close(file);
        file = -1;
    }
}

static void change_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    note("limit %ld", (long)limit.rlim_cur);
    limit.rlim_cur = (rlim_t)(1000 + pick(1000)) << 20;
    note("setrlimit %d", setrlimit(RLIMIT_FSIZE, &limit));
}

/* Signals and timers. */

static volatile sig_atomic_t caught[2];

static void catch_first(int number)
{
    caught[0] += number;
}

static void catch_second(int number)
{
    caught[1] += number;
}

static int some_signal(void)
{
    return ONE_OF(int, SIGUSR1, SIGUSR2, SIGHUP);
}

static void change_handler(void)
{
    int number = some_signal();
    sighandler_t before = signal(number, ONE_OF(sighandler_t, catch_first, catch_second, SIG_IGN));
    note("handler %d %d", before == catch_first, before == SIG_IGN);
}

static void change_mask(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, some_signal());
    sigprocmask(pick(2) ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

static void signal_self(void)
{
    int number = some_signal();
    sigset_t pending;
    note("sent %d", pick(2) ? raise(number) : kill(getpid(), number));
    sigpending(&pending);
    note("caught %d %d, pending %d", caught[0], caught[1], sigismember(&pending, number));
}

static void set_alarm(void)
{
    note("alarm %u", (alarm(10000 * (unsigned)pick(10)) + 5000) / 10000);
}

static void await_timer(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100 + pick(500)}, NULL);
    note("timer %d", sigtimedwait(&set, NULL, &(struct timespec){.tv_sec = 20}));
}

/* Children and threads. */

static void fork_child(void)
{
    int status = pick(100);
    bool flushes = pick(2);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        printf("child of its parent: %d\n", getppid() == parent);
        if (flushes)
            exit(status);
        _exit(status);
    }
    note("wait %d", wait(&status) == child);
    note("status %d, then %d", status, (int)waitpid(-1, NULL, WNOHANG));
}

static void run_shell(void)
{
    char *command = "echo $ONE $TWO $TZ; umask; ulimit -f; ls", line[256];
    int way = pick(3), status;
    if (way == 0) {
        status = system(command);
    } else if (way == 1) {
        FILE *pipe = popen(command, "r");
        while (fgets(line, sizeof line, pipe))
            note("popen %s", line);
        status = pclose(pipe);
    } else {
        pid_t child;
        CHECK_EQUAL(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", command, NULL}, environ), 0);
        waitpid(child, &status, 0);
    }
    note("shell %d", status);
}

static void name_file_by_pid(void)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/../pid.%d", home, (int)getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    note("name is new: %d", file >= 0);
    close(file);
}

static void *plugin;

static void *call_plugin(void *unused)
{
    if (plugin) {
        int (*count)(void);
        *(void **)&count = dlsym(plugin, "count_opened");
        note("plugin %d", count());
    }
    note("global %d, rank %d", dlsym(RTLD_DEFAULT, "count_opened") != NULL, rank_in(MPI_COMM_WORLD));
    return unused;
}

static void use_plugin(void)
{
    if (!plugin) {
        plugin = dlopen(plugin_path, RTLD_NOW | ONE_OF(int, RTLD_LOCAL, RTLD_GLOBAL));
        CHECK(plugin);
    } else if (pick(4) == 0) {
        dlclose(plugin);
        plugin = NULL;
    }
    call_plugin(NULL);
}

static void use_thread(void)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, call_plugin, NULL), 0);
    pthread_join(thread, NULL);
}

static void say_farewell(int status, void *number)
{
    printf("farewell %ld with %d\n", (long)number, status);
}

/* In a process, a library of hwloc's or PMIx's may do so at its end, and so decide whose lines come first in a file. */
static void flush_output(void)
{
    fflush(stdout);
}

static void add_exit_handler(void)
{
    on_exit(say_farewell, (void *)(intptr_t)pick(1000));
}

static void (*const steps[])(void) = {change_variable,
                                      read_variables,
                                      change_zone,
                                      read_time,
                                      change_locale,
                                      read_locale,
                                      seed_generators,
                                      draw,
                                      split_words,
                                      parse_option,
                                      use_table,
                                      use_mathematics,
                                      read_users,
                                      move_break,
                                      print,
                                      print,
                                      redirect_output,
                                      replace_input,
                                      write_by_name,
                                      leave_stream_open,
                                      change_folder,
                                      look_at_file,
                                      lock_common_file,
                                      lock_common_file,
                                      change_limit,
                                      change_handler,
                                      change_mask,
                                      signal_self,
                                      set_alarm,
                                      await_timer,
                                      fork_child,
                                      run_shell,
                                      name_file_by_pid,
                                      use_plugin,
                                      use_thread,
                                      add_exit_handler};

static void move_into_own_folder(void)
{
    char name[16];
    snprintf(name, sizeof name, "%d", rank);
    CHECK(mkdir(name, 0700) == 0 && chdir(name) == 0 && getcwd(home, sizeof home));
    CHECK(freopen("stdout", "a", stdout) && freopen("stderr", "a", stderr));
    setvbuf(stderr, NULL, _IONBF, 0);
}

/* Weft's threads take no signals, and those of its launcher's client would. */
static void start_mpi(void)
{
    sigset_t all, before;
    int provided;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4 && realpath(argv[3], plugin_path));
    start_mpi();
    rank = rank_in(MPI_COMM_WORLD);
    state = strtoull(argv[1], NULL, 10) * 1000 + (uint64_t)rank;
    move_into_own_folder();
    transcript = open_memstream(&transcript_text, &transcript_bytes);
    hcreate(16);
    atexit(flush_output);
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    signal(SIGHUP, SIG_IGN);

    for (int step = 0; step < strtol(argv[2], NULL, 10); step++) {
        turn = step % size_of(MPI_COMM_WORLD);
        steps[pick(sizeof steps / sizeof *steps)]();
        MPI_Barrier(MPI_COMM_WORLD);
    }

    fclose(transcript);
    CHECK_EQUAL(chdir(home), 0);
    FILE *file = fopen("transcript", "w");
    fputs(transcript_text, file);
    fclose(file);
    MPI_Finalize();
    int way = pick(4);
    if (way == 0)
        _exit(0);
    if (way == 1)
        quick_exit(0);
    if (way == 2)
        execlp("echo", "echo", "another program", NULL);
    return 0;
}

// NOLINTEND(cert-*,clang-analyzer-security.*,clang-analyzer-unix.Stream)
