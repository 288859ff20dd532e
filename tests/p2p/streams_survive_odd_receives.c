/* Windows of short messages that wait in their lane for receives that are all posted, over many laps of the lane. Each
 * window has one receive that is unlike the rest, at a place that moves. */
#include "harness.h"

#include <string.h>

enum { WINDOW = 50, ROOM = 96, LONGEST = 40, TAG = 1, OTHER_TAG = 2, READY_TAG = 3, UNTOUCHED = 0xee };

enum oddity { ANY_SOURCE, ANY_TAG, SPARE_ROOM, GAPS, FREED, POSTED_EARLY, TRUNCATED, ODDITIES };

struct window {
    MPI_Comm comm;
    int number;
    int bytes;
    int odd_place;
    enum oddity oddity;
};

static uint64_t seed_of(const struct window *window, int place)
{
    return (uint64_t)window->number * WINDOW + (uint64_t)place;
}

static bool is_odd(const struct window *window, int place, enum oddity oddity)
{
    return place == window->odd_place && window->oddity == oddity;
}

static int tag_of(const struct window *window, int place)
{
    return is_odd(window, place, POSTED_EARLY) ? OTHER_TAG : TAG;
}

static void send_window(const struct window *window)
{
    MPI_Recv(NULL, 0, MPI_BYTE, 1, READY_TAG, window->comm, MPI_STATUS_IGNORE);
    for (int place = 0; place < WINDOW; place++) {
        char data[LONGEST];
        pattern_fill(data, (size_t)window->bytes, seed_of(window, place));
        MPI_Send(data, window->bytes, MPI_BYTE, 1, tag_of(window, place), window->comm);
    }
}

static void post(const struct window *window, int place, unsigned char *room, MPI_Request *request)
{
    int count = window->bytes;
    if (is_odd(window, place, SPARE_ROOM))
        count++;
    if (is_odd(window, place, TRUNCATED))
        count--;
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &type);
    MPI_Type_commit(&type);
    int source = is_odd(window, place, ANY_SOURCE) ? MPI_ANY_SOURCE : 0;
    int tag = is_odd(window, place, ANY_TAG) ? MPI_ANY_TAG : tag_of(window, place);
    MPI_Irecv(room, count, is_odd(window, place, GAPS) ? type : MPI_BYTE, source, tag, window->comm, request);
    MPI_Type_free(&type);
    if (is_odd(window, place, FREED))
        MPI_Request_free(request);
}

static void check_receive(const struct window *window, int place, unsigned char *room, MPI_Request *request)
{
    MPI_Status status;
    int code = MPI_Wait(request, &status);
    if (is_odd(window, place, TRUNCATED)) {
        CHECK_ERROR(code, MPI_ERR_TRUNCATE, "");
        CHECK_EQUAL(room[window->bytes - 1], UNTOUCHED);
        return;
    }
    CHECK_EQUAL(code, MPI_SUCCESS);
    if (is_odd(window, place, GAPS))
        for (int i = 0; i <= window->bytes; i++)
            room[i] = room[2 * i];
    CHECK(pattern_holds(room, (size_t)window->bytes, seed_of(window, place)));
    CHECK_EQUAL(room[window->bytes], UNTOUCHED);
    if (is_odd(window, place, FREED))
        return;
    int count;
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQUAL(count, window->bytes);
    CHECK_EQUAL(status.MPI_SOURCE, 0);
    CHECK_EQUAL(status.MPI_TAG, tag_of(window, place));
}

static void receive_window(const struct window *window)
{
    unsigned char rooms[WINDOW][ROOM];
    MPI_Request requests[WINDOW];
    memset(rooms, UNTOUCHED, sizeof rooms);
    if (window->oddity == POSTED_EARLY)
        post(window, window->odd_place, rooms[window->odd_place], &requests[window->odd_place]);
    for (int place = 0; place < WINDOW; place++)
        if (!is_odd(window, place, POSTED_EARLY))
            post(window, place, rooms[place], &requests[place]);
    MPI_Send(NULL, 0, MPI_BYTE, 0, READY_TAG, window->comm);
    if (window->number % 2 == 0)
        sleep_milliseconds(1);                        /* so that the whole window is there */
    for (int place = WINDOW - 1; place >= 0; place--) /* the last is never freed, and shows that all have come */
        check_receive(window, place, rooms[place], &requests[place]);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    for (int number = 0; number < ODDITIES * LONGEST; number++) {
        struct window window = {
            .comm = comm,
            .number = number,
            .bytes = 1 + number % LONGEST,
            .odd_place = number * 11 % (WINDOW - 1),
            .oddity = number % ODDITIES,
        };
        if (rank_in(comm) == 0)
            send_window(&window);
        else
            receive_window(&window);
    }
}
