/* Prints the bounds of seeded random datatypes, so that Weft's for a binary of MPICH's can be compared with MPICH's. */
#include <mpi.h>

#include <stdio.h>

enum { TYPES = 3000, DEPTH = 3, BLOCKS = 3, CONSTRUCTORS = 9 };

static int below(int limit)
{
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((state >> 33) % (unsigned)limit);
}

/* Prints how it is made. The process ends soon, so nothing is freed. */
static MPI_Datatype random_type(int depth)
{
    if (depth == 0) {
        MPI_Datatype named[] = {MPI_CHAR,        MPI_SHORT,     MPI_INT,       MPI_DOUBLE,
                                MPI_LONG_DOUBLE, MPI_SHORT_INT, MPI_DOUBLE_INT};
        int choice = below(sizeof named / sizeof *named);
        printf("named%d ", choice);
        return named[choice];
    }
    int lengths[BLOCKS], places[BLOCKS], count = below(BLOCKS + 1), constructor = below(CONSTRUCTORS);
    MPI_Aint bytes[BLOCKS];
    MPI_Datatype parts[BLOCKS], type;
    printf("constructor%d(%d: ", constructor, count);
    for (int i = 0; i < BLOCKS; i++) {
        lengths[i] = below(4);
        places[i] = below(40) - 10;
        bytes[i] = places[i];
        printf("%d at %d of ", lengths[i], places[i]);
        parts[i] = random_type(i == 0 ? depth - 1 : 0);
    }
    printf(") ");
    int length = 1 + lengths[0]; /* MPICH's two engines disagree about a vector of empty blocks */
    switch (constructor) {
    case 0:
        MPI_Type_contiguous(count, parts[0], &type);
        break;
    case 1:
        MPI_Type_vector(count, length, places[0], parts[0], &type);
        break;
    case 2:
        MPI_Type_create_hvector(count, length, bytes[0], parts[0], &type);
        break;
    case 3:
        MPI_Type_indexed(count, lengths, places, parts[0], &type);
        break;
    case 4:
        MPI_Type_create_hindexed(count, lengths, bytes, parts[0], &type);
        break;
    case 5:
        MPI_Type_create_hindexed_block(count, length, bytes, parts[0], &type);
        break;
    case 6:
        MPI_Type_create_resized(parts[0], bytes[0], bytes[1] + 10, &type);
        break;
    case 7:
        MPI_Type_dup(parts[0], &type);
        break;
    default:
        MPI_Type_create_struct(count, lengths, bytes, parts, &type);
    }
    return type;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int i = 0; i < TYPES; i++) {
        MPI_Aint lb, extent;
        MPI_Type_get_extent(random_type(1 + i % DEPTH), &lb, &extent);
        printf("has %ld, %ld\n", (long)lb, (long)extent);
    }
    return MPI_Finalize();
}
