/* Random ways of dealing a file's bytes to the ranks, with holes, give the file that the deal predicts, whatever the
 * hints and the shape of the memory. Bytes in the holes stay, and reads that pass the end count exactly. */
#include "scratch.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 60, MOST_BLOCKS = 300, UNTOUCHED = 0xee, NOBODY = -1 };

struct deal {
    int displacement, tile_bytes, tiles;
    int *owners; /* of each byte of a tile */
    MPI_Datatype filetype;
    int own_bytes; /* in a tile */
};

static int below(uint64_t *seed, int limit)
{
    return (int)(random_next(seed) % (uint64_t)limit);
}

static struct deal deal_blocks(uint64_t *seed, int rank, int size)
{
    int blocks = 1 + below(seed, below(seed, 2) ? size * 2 : MOST_BLOCKS), unit = 1 << below(seed, 4),
        holes = below(seed, 2);
    int longest = 1 << below(seed, 8), lengths[MOST_BLOCKS], starts[MOST_BLOCKS], count = 0;
    struct deal deal = {.displacement = below(seed, 3) * below(seed, 5000)};
    deal.owners = test_allocate((size_t)blocks * (size_t)(unit * longest), sizeof(int));
    for (int block = 0; block < blocks; block++) {
        int owner = below(seed, size + holes) - holes, length = unit * (1 + below(seed, longest));
        if (owner == rank) {
            starts[count] = deal.tile_bytes;
            deal.own_bytes += lengths[count++] = length;
        }
        while (length-- > 0)
            deal.owners[deal.tile_bytes++] = owner;
    }
    CHECK(deal.tile_bytes > 0);
    deal.tiles = 1 + below(seed, 1 + (holes ? 20000 : 200000) / deal.tile_bytes);
    MPI_Datatype listed;
    MPI_Type_indexed(count, lengths, starts, MPI_BYTE, &listed);
    MPI_Type_create_resized(listed, 0, deal.tile_bytes, &deal.filetype);
    MPI_Type_free(&listed);
    MPI_Type_commit(&deal.filetype);
    return deal;
}

static unsigned char value_at(int offset)
{
    return (unsigned char)(offset % 233);
}

static int owner_at(const struct deal *deal, int offset)
{
    return offset < deal->displacement ? NOBODY : deal->owners[(offset - deal->displacement) % deal->tile_bytes];
}

static void try_deal(MPI_Comm comm, uint64_t *seed)
{
    static const char *const buffers[] = {"1000", "4096", "65536", "4194304"}, *const counts[] = {"1", "2", "3", "99"};
    static const char *const choices[] = {"automatic", "Enable", "enable", "disable"};
    int rank = rank_in(comm), spacing = 1 + below(seed, 2);
    const char *buffer = buffers[below(seed, 4)], *nodes = counts[below(seed, 4)], *choice = choices[below(seed, 4)];
    MPI_File file = scratch_open(
        comm, HINTS("cb_buffer_size", buffer, "cb_nodes", nodes, "romio_cb_write", choice, "romio_cb_read", choice));
    struct deal deal = deal_blocks(seed, rank, size_of(comm));
    int end = deal.displacement + deal.tiles * deal.tile_bytes, count = 0, cut = below(seed, end), count_before_cut = 0;

    unsigned char *data = test_allocate((size_t)end, 2), *back = test_allocate((size_t)end, 2);
    memset(back, UNTOUCHED, (size_t)end * 2);
    MPI_File_write_at_all(file, 0, back, rank == 0 ? end : 0, MPI_BYTE, MPI_STATUS_IGNORE);
    for (int offset = 0; offset < end; offset++)
        if (owner_at(&deal, offset) == rank) {
            data[(size_t)count++ * (size_t)spacing] = value_at(offset);
            count_before_cut += offset < cut;
        }
    MPI_Datatype memory;
    MPI_Type_create_resized(MPI_BYTE, 0, spacing, &memory);
    MPI_Type_commit(&memory);
    MPI_File_set_view(file, deal.displacement, MPI_BYTE, deal.filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&deal.filetype);
    int half = count / 2;
    MPI_File_write_all(file, data, half, memory, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, data + (size_t)half * (size_t)spacing, count - half, memory, MPI_STATUS_IGNORE);

    size_t bytes;
    unsigned char *contents = scratch_contents(file, comm, &bytes);
    CHECK_EQUAL(bytes, end);
    for (int offset = 0; offset < end; offset++)
        CHECK(contents[offset] == (owner_at(&deal, offset) == NOBODY ? UNTOUCHED : value_at(offset)));

    MPI_Status status;
    MPI_Offset position;
    MPI_File_set_size(file, cut);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    CHECK_EQUAL(position, count_before_cut);
    for (int collectively = 0; collectively < 2; collectively++) {
        memset(back, UNTOUCHED, (size_t)end * 2);
        (collectively ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, back, count, memory, &status);
        CHECK_EQUAL(count_in(&status, MPI_BYTE), count_before_cut);
        for (int i = 0; i < count * spacing; i++)
            CHECK(back[i] == (i % spacing == 0 && i / spacing < count_before_cut ? data[i] : UNTOUCHED));
    }
    MPI_Type_free(&memory);
    MPI_File_close(&file);
    free(contents);
    free(data);
    free(back);
    free(deal.owners);
}

/* Tiles may overlap for reading, though the blocks of one may not go back. */
static void try_disorderly_views(MPI_Comm comm)
{
    char text[] = "......";
    MPI_File file = scratch_open(comm, HINTS("romio_cb_read", "enable"));
    MPI_Datatype backwards, pair, sliding;
    MPI_Type_create_indexed_block(3, 1, (int[]){2, 1, 0}, MPI_CHAR, &backwards);
    MPI_Type_contiguous(2, MPI_CHAR, &pair);
    MPI_Type_create_resized(pair, 0, 1, &sliding);
    MPI_Type_commit(&backwards);
    MPI_Type_commit(&sliding);
    MPI_File_write_all(file, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_CHAR, sliding, "native", MPI_INFO_NULL);
    MPI_File_read_all(file, text, 6, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(strcmp(text, "abbccd") == 0);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_CHAR, backwards, "native", MPI_INFO_NULL), MPI_ERR_IO,
                "must not decrease");
    MPI_Type_free(&backwards);
    MPI_Type_free(&pair);
    MPI_Type_free(&sliding);
    MPI_File_close(&file);
}

void run_test(MPI_Comm comm)
{
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++)
        try_deal(comm, &seed);
    try_disorderly_views(comm);
}
