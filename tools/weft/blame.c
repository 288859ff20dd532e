/* Who is to blame for a profile's waits.
 *
 * A rank is to blame for as much of the others' waiting as it did not wait itself. The rest it only passed on, so that
 * goes to those whom it waited for, and so on, one link in each round. What goes round in a circle is nobody's. */
#include "profile.h"

#include "base/memory.h"

#include <math.h>

enum { FEWEST_ROUNDS = 32, SPARE_ROUNDS = 8 };

/* Bounds the work, where a ring of waits would take as many rounds as it has ranks. */
static const double most_visits = 1e8;

/* Those who wait for a rank must wait this much longer than it does, or the difference is only noise. */
static const double least_excess = 1.25;

struct account {
    double held;            /* waiting that has come as far as this rank */
    double arriving;        /* the same, for the next round */
    double awaited;         /* how long the others waited for it, in all */
    double wait_of_victims; /* how long each of those waits for anyone, as a weighted mean */
};

/* Returns the number of links. */
static size_t open_accounts(const struct profile *profile, struct account accounts[])
{
    size_t links = 0;
    for (const struct rank_profile *rank = profile->ranks; rank < profile->ranks + profile->count; rank++) {
        for (const struct link *link = rank->links; link < rank->links + rank->link_count; link++) {
            accounts[link->peer].awaited += link->waited;
            accounts[link->peer].wait_of_victims += link->waited * rank->waited;
            links++;
        }
    }
    for (struct account *account = accounts; account < accounts + profile->count; account++) {
        account->held = account->awaited;
        if (account->awaited > 0)
            account->wait_of_victims /= account->awaited;
    }
    return links;
}

/* Returns what it has passed on. */
static double settle(struct rank_profile *rank, const struct account *own, struct account accounts[])
{
    double kept = 0;
    if (own->wait_of_victims > least_excess * rank->waited)
        kept = own->held * (1 - rank->waited / own->wait_of_victims);
    rank->blame += kept;
    double passed = own->held - kept;
    if (passed > 0 && rank->waited > 0)
        for (const struct link *link = rank->links; link < rank->links + rank->link_count; link++)
            accounts[link->peer].arriving += passed * link->waited / rank->waited;
    return passed;
}

void profile_share_out_blame(struct profile *profile)
{
    struct account *accounts = allocate_zeroed((size_t)profile->count, sizeof *accounts);
    double visits_in_a_round = (double)open_accounts(profile, accounts) + profile->count;
    double rounds = fmin(profile->count + SPARE_ROUNDS, fmax(FEWEST_ROUNDS, most_visits / visits_in_a_round));
    double moving = profile->seconds;
    for (int round = 0; round < rounds && moving > profile->seconds / 1000; round++) {
        moving = 0;
        for (int place = 0; place < profile->count; place++)
            moving += settle(&profile->ranks[place], &accounts[place], accounts);
        for (struct account *account = accounts; account < accounts + profile->count; account++) {
            account->held = account->arriving;
            account->arriving = 0;
        }
    }
    for (int place = 0; place < profile->count; place++) {
        struct rank_profile *rank = &profile->ranks[place];
        double each = accounts[place].wait_of_victims;
        rank->victims = each > 0 ? fmax(1, rank->blame / each) : 1;
    }
    free(accounts);
}
