/* What this process takes from the machine, as the kernel counts it. */
#pragma once

/* In bytes. The sum of `own` over a job's processes counts no page twice. */
struct footprint {
    double own;       /* anonymous pages, page tables and `segments` */
    double segments;  /* the allocated pages of the shared memory that it made, whether or not it has touched them */
    double libraries; /* resident pages of files, which all processes share */
    double resident;  /* every page that it maps, its mates' too */
    double most_resident;
};

struct footprint footprint_now(void);

/* What malloc has handed out: exact to the byte, and so the better measure of a small table. */
double heap_bytes(void);

double descriptor_count(void);
double socket_count(void);

/* What it has given the launcher for the other processes. */
double published_bytes(void);

/* A thread samples `own` between these two calls, and the second gives the highest. */
void peak_watch_begin(void);
double peak_watch_end(void);
