#include "runtime/pmi_link.h"

#include "base/descriptors.h"
#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static int launcher_link = -1;
static bool is_in_barrier;
static char pending[PMI_LINE_BYTES];
static size_t pending_bytes;

static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text ? (int)strtol(text, NULL, 10) : -1;
}

bool pmi_descriptor_is_open(void)
{
    struct stat status;
    return fstat(number_in("PMI_FD"), &status) == 0 && S_ISSOCK(status.st_mode);
}

bool pmi_is_connected(void)
{
    return launcher_link >= 0;
}

void pmi_disconnect(void)
{
    close(launcher_link);
    launcher_link = -1;
}

static int error_gone(void)
{
    return fail(MPI_ERR_OTHER, "the launcher has closed its PMI-1 connection");
}

int pmi_send(const char *format, ...)
{
    char line[PMI_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length++] = '\n';
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(launcher_link, line + done, length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR && errno != EAGAIN)
            return error_gone();
        done += sent > 0 ? (size_t)sent : 0;
    }
    return MPI_SUCCESS;
}

/* Leaves the line empty if none has come, and it is not to wait. */
static int read_line(struct pmi_line *line, bool waits)
{
    line->text[0] = '\0';
    while (!memchr(pending, '\n', pending_bytes)) {
        if (pending_bytes == sizeof pending)
            return fail(MPI_ERR_OTHER, "the launcher sent a PMI-1 line of more than %d bytes", PMI_LINE_BYTES);
        if (waits)
            poll(&(struct pollfd){.fd = launcher_link, .events = POLLIN}, 1, -1);
        ssize_t got = recv(launcher_link, pending + pending_bytes, sizeof pending - pending_bytes, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN))
            return error_gone();
        if (got < 0 && !waits)
            return MPI_SUCCESS;
        pending_bytes += got > 0 ? (size_t)got : 0;
    }
    size_t length = (size_t)((char *)memchr(pending, '\n', pending_bytes) - pending);
    memcpy(line->text, pending, length);
    line->text[length] = '\0';
    pending_bytes -= length + 1;
    memmove(pending, pending + length + 1, pending_bytes);
    return MPI_SUCCESS;
}

const char *pmi_value(const struct pmi_line *line, const char *key)
{
    size_t length = strlen(key);
    for (const char *word = line->text; *word; word += strspn(word, " ")) {
        if (strncmp(word, key, length) == 0 && word[length] == '=')
            return word + length + 1;
        word += strcspn(word, " ");
    }
    return NULL;
}

int pmi_number(const struct pmi_line *line, const char *key, int otherwise)
{
    const char *value = pmi_value(line, key);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

static bool has_command(const struct pmi_line *line, const char *command)
{
    const char *value = pmi_value(line, "cmd");
    return value && strcspn(value, " ") == strlen(command) && strncmp(value, command, strlen(command)) == 0;
}

int pmi_receive(const char *command, struct pmi_line *line)
{
    TRY(read_line(line, true));
    if (is_in_barrier && has_command(line, "barrier_out")) {
        is_in_barrier = false;
        TRY(read_line(line, true));
    }
    if (!has_command(line, command))
        return fail(MPI_ERR_OTHER, "the launcher sent \"%.100s\" where PMI-1 has cmd=%s", line->text, command);
    return MPI_SUCCESS;
}

int pmi_enter_barrier(void)
{
    is_in_barrier = true;
    return pmi_send("cmd=barrier_in");
}

bool pmi_barrier_is_over(bool waits)
{
    struct pmi_line line;
    if (!is_in_barrier)
        return true;
    if (read_line(&line, waits) != MPI_SUCCESS)
        die("the launcher is gone, so this process ends too");
    if (!line.text[0])
        return false;
    if (!has_command(&line, "barrier_out") || pmi_number(&line, "rc", 0) != 0)
        die("the launcher sent \"%.100s\" in place of the end of a PMI-1 barrier", line.text);
    is_in_barrier = false;
    return true;
}

/* PMI_PORT is HOST:PORT. */
static int call_port(void)
{
    const char *place = getenv("PMI_PORT");
    char host[256];
    snprintf(host, sizeof host, "%s", place ? place : "");
    char *port = strrchr(host, ':');
    struct addrinfo *addresses = NULL;
    if (port) {
        *port++ = '\0';
        if (getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
            addresses = NULL;
    }
    for (const struct addrinfo *at = addresses; at && launcher_link < 0; at = at->ai_next) {
        launcher_link = descriptor_raise(socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (connect(launcher_link, at->ai_addr, at->ai_addrlen) != 0)
            pmi_disconnect();
    }
    if (addresses)
        freeaddrinfo(addresses);
    if (launcher_link < 0)
        return fail(MPI_ERR_OTHER,
                    "cannot reach the launcher at PMI_PORT=%.100s; unset it if it is left from another job",
                    place ? place : "");
    return MPI_SUCCESS;
}

/* On a port, the launcher must first learn who calls, and then tells three numbers. */
static int introduce(int *rank, int *size)
{
    struct pmi_line line;
    TRY(pmi_send("cmd=initack pmiid=%d", number_in("PMI_ID")));
    TRY(pmi_receive("initack", &line));
    for (int told = 0; told < 3; told++) {
        TRY(pmi_receive("set", &line));
        *rank = pmi_number(&line, "rank", *rank);
        *size = pmi_number(&line, "size", *size);
    }
    return MPI_SUCCESS;
}

int pmi_connect(int *rank, int *size)
{
    *rank = number_in("PMI_RANK");
    *size = number_in("PMI_SIZE");
    if (pmi_descriptor_is_open()) {
        launcher_link = number_in("PMI_FD");
        fcntl(launcher_link, F_SETFD, FD_CLOEXEC);
    } else {
        TRY(call_port());
        TRY(introduce(rank, size));
    }
    if (*rank < 0 || *rank >= *size)
        return fail(MPI_ERR_OTHER, "the launcher gives the rank %d of %d (PMI_RANK, PMI_SIZE)", *rank, *size);
    struct pmi_line line;
    TRY(pmi_send("cmd=init pmi_version=1 pmi_subversion=1"));
    TRY(pmi_receive("response_to_init", &line));
    if (pmi_number(&line, "rc", 0) != 0 || pmi_number(&line, "pmi_version", 1) != 1)
        return fail(MPI_ERR_OTHER, "the launcher does not speak PMI-1; it answers \"%.100s\"", line.text);
    return MPI_SUCCESS;
}
