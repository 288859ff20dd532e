/* A process that creates its endpoints between any two of the command's reads is shown wholly before or wholly after.
 */
#include "segment_view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIFOS = 4, ENDPOINTS = 2, FIRST_RANK = 6, MOST_READS = 2 * FIFOS };

static alignas(SEGMENT_PAGE) char segment[2 * sizeof(struct fifo_slot) * FIFOS + SEGMENT_PAGE];
static int reads_until_create;

static void deal(enum phase phase, int endpoints)
{
    *(struct segment_header *)(void *)segment = (struct segment_header){
        .magic = SEGMENT_MAGIC,
        .version = SEGMENT_VERSION,
        .job_size = 1,
        .fifo_count = FIFOS,
        .phase = phase,
        .dealt_endpoints = endpoints,
        .created_endpoints = phase == PHASE_TWO ? endpoints : 0,
        .first_rank = phase == PHASE_TWO ? FIRST_RANK : 0,
    };
    for (int fifo = 0; fifo < FIFOS; fifo++)
        ((struct fifo_slot *)(void *)&segment[segment_slot_offset(fifo)])->owner = fifo % endpoints;
}

/* Replaces the C library's. */
ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    (void)fd;
    if (reads_until_create-- == 0)
        deal(PHASE_TWO, ENDPOINTS);
    memcpy(buf, &segment[offset], nbytes);
    return (ssize_t)nbytes;
}

static bool is_whole(const struct process_view *process)
{
    bool is_after = process->phase == PHASE_TWO;
    int endpoints = is_after ? ENDPOINTS : 1;
    for (int fifo = 0; fifo < FIFOS; fifo++)
        if (process->slots[fifo].owner != fifo % endpoints)
            return false;
    return process->endpoint_count == endpoints && process_endpoint_rank(process, 0) == (is_after ? FIRST_RANK : 0);
}

int main(void)
{
    for (int reads = 0; reads <= MOST_READS; reads++) {
        deal(PHASE_ONE, 1);
        reads_until_create = reads;
        struct segment_header header;
        struct process_view process = {0};
        struct text reason = {"the view mixes the two phases"};
        if (!segment_read_header(0, &header, &reason) || !segment_read_process(0, &header, &process, &reason) ||
            !is_whole(&process)) {
            fprintf(stderr, "FAILED with endpoints created after %d reads: %s\n", reads, reason.chars);
            exit(EXIT_FAILURE);
        }
        free(process.slots);
    }
    return EXIT_SUCCESS;
}
