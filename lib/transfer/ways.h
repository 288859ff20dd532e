/* The ways by which bulk data moves, for messages (and so collectives), partitions and windows. The `weft` command
 * knows them too. */
#pragma once

/* Each row has a way, its name, its meaning, and two functions of choice.c: whether it can carry a transfer, and
 * whether that pays. The first row for which both hold is taken, and the last always does. */
#define FOR_EACH_WAY(ROW)                                                                                              \
    ROW(WAY_EAGER, "eager", "In packets that do not wait for the receive", can_go_eagerly, going_eagerly_pays)         \
    ROW(WAY_STAGED, "staged", "Read where it lies, in the sender's stage", can_read_stage, always)                     \
    ROW(WAY_MAPPED, "mapped", "By loads and stores, from buffer to buffer", can_load_and_store, loads_and_stores_pay)  \
    ROW(WAY_KERNEL, "kernel", "By the kernel, from process to process", can_copy_by_kernel, kernel_copy_pays)          \
    ROW(WAY_FETCH, "fetch", "Fetched by the receiver, over the network", can_fetch, fetching_pays)                     \
    ROW(WAY_STRIPES, "stripes", "Sent into the receiver's buffer, over one or more FIFOs", can_stripe, striping_pays)  \
    ROW(WAY_RDMA, "rdma", "By the adapter's puts and gets, in a window", can_use_rdma, rdma_pays)                      \
    ROW(WAY_PACKETS, "packets", "In packets, once its place is known", always, always)

#define WAY_CONSTANT(way, ...) way,
enum way { FOR_EACH_WAY(WAY_CONSTANT) WAY_COUNT };

struct way_description {
    const char *name;
    const char *meaning;
};

extern const struct way_description way_descriptions[WAY_COUNT];

/* Ways in an order of preference. */
struct way_list {
    int count;
    enum way ways[WAY_COUNT];
};

/* Reads the value of WEFT_WAYS, such as "kernel,packets". */
int ways_parse(const char *text, struct way_list *list);
