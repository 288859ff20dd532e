#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

enum { PIECE_BYTES = 4096 - sizeof(uint32_t), BACKGROUND_NAP_MICROSECONDS = 200000 };

static struct {
    uint32_t bytes; /* 0 at the end */
    char data[PIECE_BYTES];
} piece;

static int *sinks; /* -1 for one that was closed */
static size_t sink_count;
static void (*confirm_piece)(void);

static sem_t confirmations;

void input_expect_pieces(void (*confirm)(void))
{
    confirm_piece = confirm;
}

static void add_sink(int sink)
{
    sinks = reallocate(sinks, sink_count + 1, sizeof *sinks);
    sinks[sink_count++] = sink;
}

int input_for(const struct process *process)
{
    if (!process_takes_input(process))
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool is_for_all = process->job->input_rank == INPUT_TO_ALL;
    if (!confirm_piece && !is_for_all && !isatty(STDIN_FILENO))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    add_sink(ends[1]);
    return ends[0];
}

/* 0 at the end. While we are in the background of a terminal, it waits. */
static size_t read_some(void *data, size_t most)
{
    for (;;) {
        ssize_t got = read(STDIN_FILENO, data, most);
        if (got >= 0)
            return (size_t)got;
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        else if (errno == EIO && tcgetpgrp(STDIN_FILENO) > 0)
            usleep(BACKGROUND_NAP_MICROSECONDS);
        else if (errno != EINTR)
            return 0;
    }
}

static bool read_exactly(void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        size_t got = read_some((char *)data + done, bytes - done);
        if (got == 0)
            return false;
        done += got;
    }
    return true;
}

/* False at the end. */
static bool read_piece(void)
{
    if (!confirm_piece) {
        piece.bytes = (uint32_t)read_some(piece.data, sizeof piece.data);
        return piece.bytes > 0;
    }
    return read_exactly(&piece.bytes, sizeof piece.bytes) && piece.bytes > 0 && piece.bytes <= PIECE_BYTES &&
           read_exactly(piece.data, piece.bytes);
}

static void *copy_input(void *unused UNUSED)
{
    size_t open_count = sink_count;
    while (open_count > 0 && read_piece()) {
        for (size_t i = 0; i < sink_count; i++) {
            if (sinks[i] >= 0 && !write_all(sinks[i], piece.data, piece.bytes)) {
                close(sinks[i]);
                sinks[i] = -1;
                open_count--;
            }
        }
        if (confirm_piece)
            confirm_piece();
    }
    for (size_t i = 0; i < sink_count; i++)
        if (sinks[i] >= 0)
            close(sinks[i]);
    return NULL;
}

void input_start(void)
{
    if (sink_count > 0)
        start_thread(copy_input);
}

static void *send_pieces(void *unused UNUSED)
{
    for (;;) {
        bool has_more = read_piece();
        if (!write_all(sinks[0], &piece, sizeof piece.bytes + piece.bytes) || !has_more)
            return NULL;
        TEMP_FAILURE_RETRY(sem_wait(&confirmations));
    }
}

void input_send_pieces(int sink)
{
    add_sink(sink);
    sem_init(&confirmations, 0, 0);
    start_thread(send_pieces);
}

void input_note_confirmation(void)
{
    sem_post(&confirmations);
}
