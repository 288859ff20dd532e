/* MPI_Dims_create: the factors with the least difference between the largest and the smallest. A tie goes to those
 * whose smallest is larger, then to those whose second smallest is, and so on.
 *
 * The search picks factors from the smallest up, trying large divisors first, so it meets the winner of a tie first.
 * What remains bounds the largest factor from below, so a choice is given up as soon as it cannot beat the best so far.
 */
#include "comm/topology.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* No int has more. */
enum { MOST_PRIME_FACTORS = 30, MOST_DIVISORS = 1600 };

struct search {
    int primes[MOST_PRIME_FACTORS]; /* ascending, each as often as it divides the number */
    int prime_count;
    int divisors[MOST_DIVISORS]; /* ascending */
    int divisor_count;
    int factor_count;
    int factors[MOST_PRIME_FACTORS];
    int best[MOST_PRIME_FACTORS]; /* ascending */
    int best_spread;
};

static void find_primes(struct search *search, int number)
{
    for (int prime = 2; prime <= number / prime; prime++)
        for (; number % prime == 0; number /= prime)
            search->primes[search->prime_count++] = prime;
    if (number > 1)
        search->primes[search->prime_count++] = number;
}

static void find_divisors(struct search *search)
{
    search->divisors[search->divisor_count++] = 1;
    int newest = 0; /* a prime that comes again multiplies only what its last turn added */
    for (int i = 0; i < search->prime_count; i++) {
        int first = i > 0 && search->primes[i] == search->primes[i - 1] ? newest : 0;
        newest = search->divisor_count;
        for (int old = first; old < newest; old++)
            search->divisors[search->divisor_count++] = search->divisors[old] * search->primes[i];
    }
    qsort(search->divisors, (size_t)search->divisor_count, sizeof(int), compare_ints);
}

static int largest_prime_of(const struct search *search, int divisor)
{
    for (int i = search->prime_count - 1; i >= 0; i--)
        if (divisor % search->primes[i] == 0)
            return search->primes[i];
    return 1;
}

/* Stops growing once it has passed every int. */
static int64_t power(int64_t base, int exponent)
{
    int64_t result = 1;
    for (int i = 0; i < exponent && result <= INT_MAX; i++)
        result *= base;
    return result;
}

/* Chooses the factors from `place` on, none below `least`, so that their product is `rest`. */
static void choose_from(struct search *search, int place, int rest, int least)
{
    int left = search->factor_count - place;
    if (left == 1) { /* the bound below let only a winner get here */
        search->factors[place] = rest;
        search->best_spread = rest - search->factors[0];
        memcpy(search->best, search->factors, sizeof search->best);
        return;
    }
    int largest_prime = largest_prime_of(search, rest);
    int end = 0;
    while (end < search->divisor_count && power(search->divisors[end], left) <= rest)
        end++;
    for (int i = end - 1; i >= 0 && search->divisors[i] >= least; i--) {
        int factor = search->divisors[i];
        if (rest % factor != 0)
            continue;
        search->factors[place] = factor;
        int64_t most_that_wins = (int64_t)search->factors[0] + search->best_spread - 1;
        if (largest_prime > most_that_wins || power(most_that_wins, left - 1) < rest / factor)
            return;
        choose_from(search, place + 1, rest / factor, factor);
    }
}

/* Fills the zeros among the dimensions, of which there are `free_count`, with factors of `number`. */
static void fill_free_dimensions(int number, int free_count, int count, int dimensions[])
{
    struct search search = {.best_spread = INT_MAX};
    find_primes(&search, number);
    if (free_count >= search.prime_count) {
        search.factor_count = search.prime_count;
        memcpy(search.best, search.primes, sizeof search.best);
    } else {
        search.factor_count = free_count;
        find_divisors(&search);
        choose_from(&search, 0, number, 1);
    }
    int left = search.factor_count;
    for (int dimension = 0; dimension < count; dimension++) {
        if (dimensions[dimension] != 0)
            continue;
        left--;
        dimensions[dimension] = left >= 0 ? search.best[left] : 1;
    }
}

int dimensions_choose(int size, int count, int dimensions[])
{
    if (size < 1)
        return fail(MPI_ERR_ARG, "a grid of %d ranks is impossible; it needs at least 1", size);
    if (count < 0)
        return fail(MPI_ERR_DIMS, "the number of dimensions, %d, is negative", count);
    TRY(check_array(dimensions, count, "dims"));
    int rest = size, free_count = 0;
    for (int dimension = 0; dimension < count; dimension++) {
        int length = dimensions[dimension];
        if (length < 0)
            return fail(MPI_ERR_DIMS, "dimension %d has length %d, which is negative", dimension, length);
        if (length == 0)
            free_count++;
        else if (rest % length == 0)
            rest /= length;
        else
            return fail(MPI_ERR_DIMS,
                        "%d ranks are no multiple of %lld, the product of the lengths given up to dimension %d", size,
                        (long long)(size / rest) * length, dimension);
    }
    if (free_count == 0 && rest != 1)
        return fail(MPI_ERR_DIMS, "the lengths given make %d ranks, not %d, and none is 0 for Weft to choose",
                    size / rest, size);
    fill_free_dimensions(rest, free_count, count, dimensions);
    return MPI_SUCCESS;
}
