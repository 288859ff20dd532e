/* forge DAMAGE [SEED]: holds a segment like the library's, but damaged, until the script ends it. */
#include "cues.h"

#include "fifo/segment.h"

#include <string.h>
#include <sys/mman.h>

enum { FIFOS = 8 };

static void fill_with_noise(void *memory, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)memory)[i] = (unsigned char)(random() % 255 + 1);
}

static uint32_t below(uint32_t limit)
{
    return (uint32_t)random() % limit;
}

/* Just sound enough to be believed, with peers that lead to one another. */
static void make_note_plausible(struct wait_note *note)
{
    note->flags = below(8);
    note->operation_count = 1 + below(WAIT_OPERATIONS);
    note->object_count = below(WAIT_OBJECTS + 1);
    note->members.run_count = below(WAIT_MEMBER_RUNS + 1);
    note->members.count &= INT32_MAX;
    note->members.runs[0].stride = below(2) ? 0 : INT32_MIN;
    note->near_miss.differs = below(MISS_TAG + 1);
    note->near_miss.operation = below(note->operation_count);
    for (struct wait_operation *operation = note->operations; operation < note->operations + WAIT_OPERATIONS;
         operation++) {
        operation->peer.address = below(2 * FIFOS);
        operation->object = (uint16_t)below(2 * WAIT_OBJECTS);
        if (below(2)) {
            operation->context = below(3);
            operation->tag = 0;
        }
    }
}

static void make_noise(struct segment_header *header, struct fifo_slot *slots)
{
    fill_with_noise(header->job, sizeof header->job);
    fill_with_noise(header->cpus, sizeof header->cpus);
    fill_with_noise(&header->started_at, sizeof header->started_at);
    fill_with_noise(slots, FIFOS * sizeof *slots);
    for (struct fifo_slot *slot = slots; slot < slots + FIFOS; slot++) {
        slot->owner = (int32_t)below(FIFOS);
        slot->attached_threads &= INT32_MAX;
        for (int i = 0; i < WAIT_RECORDS; i++) {
            slot->waits.records[i].version = 2;
            if (i > 0)
                make_note_plausible(&slot->waits.records[i].note);
        }
    }
}

/* Gives the length that the segment is to have. */
static size_t do_damage(const char *damage, struct segment_header *header, struct fifo_slot *slots)
{
    if (strcmp(damage, "empty") == 0)
        return 0;
    if (strcmp(damage, "truncated") == 0)
        return segment_slot_offset(3) + 100;
    if (strcmp(damage, "unfinished") == 0)
        header->magic = 0;
    if (strcmp(damage, "foreign") == 0)
        header->magic = 1;
    if (strcmp(damage, "version") == 0)
        header->version = 999;
    if (strcmp(damage, "fifos") == 0)
        header->fifo_count = 1000000;
    if (strcmp(damage, "rank") == 0)
        header->process = -5;
    if (strcmp(damage, "endpoints") == 0)
        header->dealt_endpoints = FIFOS + 1;
    if (strcmp(damage, "owner") == 0)
        slots[5].owner = FIFOS;
    if (strcmp(damage, "records") == 0) {
        slots[0].waits.records[0].version = 1;
        slots[1].waits.records[0].note = (struct wait_note){.since = 1, .operation_count = WAIT_OPERATIONS + 1};
    }
    if (strcmp(damage, "noise") == 0)
        make_noise(header, slots);
    return segment_slot_offset(FIFOS);
}

int main(int argc, char **argv)
{
    size_t bytes = segment_slot_offset(FIFOS);
    int descriptor = memfd_create(SEGMENT_LABEL, 0);
    if (argc < 2 || descriptor < 0 || ftruncate(descriptor, (off_t)bytes) != 0)
        return EXIT_FAILURE;
    char *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (base == MAP_FAILED)
        return EXIT_FAILURE;
    srandom(argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1);

    struct segment_header *header = (struct segment_header *)(void *)base;
    *header = (struct segment_header){.magic = SEGMENT_MAGIC,
                                      .version = SEGMENT_VERSION,
                                      .pid = getpid(),
                                      .job_size = 1,
                                      .fifo_count = FIFOS,
                                      .job = "forged",
                                      .phase = PHASE_TWO,
                                      .dealt_endpoints = FIFOS,
                                      .created_endpoints = FIFOS};
    bytes = do_damage(argv[1], header, (struct fifo_slot *)(void *)(base + segment_slot_offset(0)));
    if (ftruncate(descriptor, (off_t)bytes) != 0)
        return EXIT_FAILURE;
    give_cue("pid", getpid());
    await_the_end();
}
