/* Packing into the user's own buffer. The native form is just the stream that a send would carry. */
#include "api/counts.h"
#include "datatype/external32.h"

#include <inttypes.h>
#include <string.h>

/* The user's packed buffer. The position is read, and moved on if the call succeeds. */
struct packed {
    const void *start;
    MPI_Count size;
    struct count_result position;
};

/* Finds the next `bytes` of the packed buffer, and the position after them. */
static int find_place(struct packed packed, MPI_Count bytes, char **place, MPI_Count *next_position)
{
    if (!packed.position.wide && !packed.position.narrow)
        return error_null_argument("position");
    MPI_Count position = packed.position.wide ? *packed.position.wide : *packed.position.narrow;
    if (packed.size < 0)
        return fail(MPI_ERR_ARG, "the size %" PRId64 " of the packed buffer is negative", packed.size);
    if (position < 0 || position > packed.size)
        return fail(MPI_ERR_ARG, "the position %" PRId64 " is outside 0..%" PRId64, position, packed.size);
    if (bytes > packed.size - position)
        return fail(MPI_ERR_TRUNCATE,
                    "%" PRId64 " bytes at position %" PRId64 " go past the end of a packed buffer of %" PRId64, bytes,
                    position, packed.size);
    if (bytes > 0 && (!packed.start || packed.start == MPI_IN_PLACE))
        return fail(MPI_ERR_ARG, "the packed buffer is %s", packed.start ? "MPI_IN_PLACE" : "NULL");
    *place = address_plus(packed.start, position);
    *next_position = position + bytes;
    return MPI_SUCCESS;
}

enum direction { PACKING, UNPACKING };

static int move_native(enum direction direction, const void *buf, MPI_Count count, MPI_Datatype datatype,
                       struct packed packed, MPI_Comm comm)
{
    struct comm *resolved;
    struct buffer buffer;
    char *place;
    MPI_Count next_position;
    TRY(comm_resolve(comm, &resolved));
    TRY(buffer_resolve(buf, count, datatype, &buffer));
    TRY(find_place(packed, count * buffer.type->size, &place, &next_position));
    if (direction == PACKING)
        buffer_pack(&buffer, 0, place, buffer_bytes(&buffer));
    else
        buffer_unpack(&buffer, 0, place, buffer_bytes(&buffer));
    return give_count(packed.position, "position", next_position);
}

int PMPI_Pack(const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize, int *position,
              MPI_Comm comm)
{
    struct packed packed = {outbuf, outsize, AS_INT(position)};
    return ON_COMM(comm, move_native(PACKING, inbuf, incount, datatype, packed, comm));
}

int PMPI_Pack_c(const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf, MPI_Count outsize,
                MPI_Count *position, MPI_Comm comm)
{
    struct packed packed = {outbuf, outsize, AS_COUNT(position)};
    return ON_COMM(comm, move_native(PACKING, inbuf, incount, datatype, packed, comm));
}

int PMPI_Unpack(const void *inbuf, int insize, int *position, void *outbuf, int outcount, MPI_Datatype datatype,
                MPI_Comm comm)
{
    struct packed packed = {inbuf, insize, AS_INT(position)};
    return ON_COMM(comm, move_native(UNPACKING, outbuf, outcount, datatype, packed, comm));
}

int PMPI_Unpack_c(const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf, MPI_Count outcount,
                  MPI_Datatype datatype, MPI_Comm comm)
{
    struct packed packed = {inbuf, insize, AS_COUNT(position)};
    return ON_COMM(comm, move_native(UNPACKING, outbuf, outcount, datatype, packed, comm));
}

static int native_size(MPI_Count count, MPI_Datatype datatype, MPI_Comm comm, struct count_result size)
{
    struct comm *resolved;
    struct datatype *type;
    TRY(comm_resolve(comm, &resolved));
    TRY(datatype_resolve(datatype, &type));
    TRY(buffer_check_count(count, type));
    return give_count(size, "size", count * type->size);
}

int PMPI_Pack_size(int incount, MPI_Datatype datatype, MPI_Comm comm, int *size)
{
    return ON_COMM(comm, native_size(incount, datatype, comm, AS_INT(size)));
}

int PMPI_Pack_size_c(MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size)
{
    return ON_COMM(comm, native_size(incount, datatype, comm, AS_COUNT(size)));
}

static int check_representation(const char *datarep)
{
    REQUIRE_POINTER(datarep);
    if (strcmp(datarep, "external32") != 0)
        return fail(MPI_ERR_UNSUPPORTED_DATAREP, "the data representation \"%.*s\" is not \"external32\", the only one",
                    MPI_MAX_DATAREP_STRING, datarep);
    return MPI_SUCCESS;
}

static int move_external(enum direction direction, const char *datarep, const void *buf, MPI_Count count,
                         MPI_Datatype datatype, struct packed packed)
{
    struct buffer buffer;
    char *place;
    MPI_Count next_position;
    TRY(check_representation(datarep));
    TRY(buffer_resolve(buf, count, datatype, &buffer));
    TRY(find_place(packed, count * buffer.type->external_size, &place, &next_position));
    if (direction == PACKING)
        TRY(external32_pack(&buffer, place));
    else
        TRY(external32_unpack(&buffer, place));
    return give_count(packed.position, "position", next_position);
}

int PMPI_Pack_external(const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf,
                       MPI_Aint outsize, MPI_Aint *position)
{
    struct packed packed = {outbuf, outsize, AS_COUNT(position)};
    return ON_SELF(move_external(PACKING, datarep, inbuf, incount, datatype, packed));
}

int PMPI_Pack_external_c(const char *datarep, const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
                         MPI_Count outsize, MPI_Count *position)
{
    struct packed packed = {outbuf, outsize, AS_COUNT(position)};
    return ON_SELF(move_external(PACKING, datarep, inbuf, incount, datatype, packed));
}

int PMPI_Unpack_external(const char datarep[], const void *inbuf, MPI_Aint insize, MPI_Aint *position, void *outbuf,
                         int outcount, MPI_Datatype datatype)
{
    struct packed packed = {inbuf, insize, AS_COUNT(position)};
    return ON_SELF(move_external(UNPACKING, datarep, outbuf, outcount, datatype, packed));
}

int PMPI_Unpack_external_c(const char datarep[], const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
                           MPI_Count outcount, MPI_Datatype datatype)
{
    struct packed packed = {inbuf, insize, AS_COUNT(position)};
    return ON_SELF(move_external(UNPACKING, datarep, outbuf, outcount, datatype, packed));
}

static int external_size(const char *datarep, MPI_Count count, MPI_Datatype datatype, MPI_Count *size)
{
    struct datatype *type;
    TRY(check_representation(datarep));
    TRY(datatype_resolve(datatype, &type));
    TRY(buffer_check_count(count, type));
    REQUIRE_POINTER(size);
    *size = count * type->external_size;
    return MPI_SUCCESS;
}

int PMPI_Pack_external_size(const char *datarep, int incount, MPI_Datatype datatype, MPI_Aint *size)
{
    return ON_SELF(external_size(datarep, incount, datatype, size));
}

int PMPI_Pack_external_size_c(const char *datarep, MPI_Count incount, MPI_Datatype datatype, MPI_Count *size)
{
    return ON_SELF(external_size(datarep, incount, datatype, size));
}
