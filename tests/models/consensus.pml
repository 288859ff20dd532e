/* One agreement of lib/comm/consensus.c, among four ranks in a binary tree, of which any two may die at any step.
 *
 * Each rank heeds the deaths in their one order, at its own pace. A word may be taken at any later time, or never if its
 * sender has died. Every survivor must decide, all alike, and the decision must hold each survivor's vote. */

#define RANKS 4
#define MOST_DEATHS 2
#define NONE 255
#define BIT(rank) (1 << (rank))
#define ABOVE(rank) (((rank) - 1) / 2)
#define PAIR(from, to) ((from) * RANKS + (to))

byte dead; /* a set, as are the votes: each says whose flags it holds */
byte deaths, order[MOST_DEATHS];

/* The words under way. */
byte vote_sent[RANKS * RANKS], decision_sent[RANKS * RANKS];
bit question_sent[RANKS * RANKS];

/* Each rank's own. */
byte heeded[RANKS], known_dead[RANKS];
byte parent[RANKS] = NONE, decision[RANKS];
byte vote_of[RANKS * RANKS], asked[RANKS], awaiting[RANKS];
bit has_proposed[RANKS];

hidden byte other, above, sum, is_complete, rank;

/* Sets `above` to the parent of a rank, as far as `self` knows. The root is its own. */
inline find_parent(child) {
    above = child;
    do
    :: above > 0 && (above == child || (known_dead[self] & BIT(above))) -> above = ABOVE(above)
    :: else -> break
    od;
    do
    :: known_dead[self] & BIT(above) -> above++
    :: else -> break
    od
}

inline decide(value) {
    decision[self] = value;
    for (other : 0 .. RANKS - 1) {
        vote_of[PAIR(other, self)] = 0
    }
    asked[self] = 0
}

inline count_child() {
    if
    :: vote_of[PAIR(other, self)] -> sum = sum | vote_of[PAIR(other, self)]
    :: else ->
        is_complete = false;
#ifndef NO_QUESTION
        if
        :: parent[self] != NONE && !(asked[self] & BIT(other)) ->
            asked[self] = asked[self] | BIT(other);
            question_sent[PAIR(self, other)] = true
        :: else
        fi
#endif
    fi
}

inline take_part() {
    if
    :: has_proposed[self] && !decision[self] ->
        sum = BIT(self);
        is_complete = true;
        for (other : 0 .. RANKS - 1) {
            if
            :: other != self && !(known_dead[self] & BIT(other)) ->
                find_parent(other);
                if
                :: above == self -> count_child()
                :: else
                fi
            :: else
            fi
        }
        find_parent(self);
        if
        :: is_complete && above == self -> decide(sum)
#ifdef NO_SECOND_VOTE
        :: is_complete && above != self && parent[self] == NONE ->
#else
        :: is_complete && above != self && above != parent[self] ->
#endif
            parent[self] = above;
            vote_sent[PAIR(self, above)] = sum
        :: else
        fi
    :: else
    fi
}

#ifdef TRUSTS_THE_DEAD
#define COUNTS(from) true
#else
#define COUNTS(from) !(known_dead[self] & BIT(from))
#endif

/* It may die between telling one rank and the next. */
#define WORDS_WITH(them) \
    :: d_step { IS_ALIVE && vote_sent[PAIR(them, self)] && COUNTS(them) -> \
        vote_of[PAIR(them, self)] = (decision[self] -> 0 : vote_sent[PAIR(them, self)]); \
        vote_sent[PAIR(them, self)] = 0; awaiting[self] = awaiting[self] | BIT(them); take_part() } \
    :: d_step { IS_ALIVE && question_sent[PAIR(them, self)] && COUNTS(them) -> \
        question_sent[PAIR(them, self)] = false; awaiting[self] = awaiting[self] | BIT(them) } \
    :: d_step { IS_ALIVE && decision_sent[PAIR(them, self)] && COUNTS(them) && !decision[self] -> \
        sum = decision_sent[PAIR(them, self)]; decision_sent[PAIR(them, self)] = 0; decide(sum) } \
    :: d_step { IS_ALIVE && decision[self] && (awaiting[self] & BIT(them)) -> \
        awaiting[self] = awaiting[self] & ~BIT(them); decision_sent[PAIR(self, them)] = decision[self] }

#define IS_ALIVE !(dead & BIT(self))

proctype member(byte self) {
end:
    do
    :: d_step { IS_ALIVE && !has_proposed[self] -> has_proposed[self] = true; take_part() }
    :: d_step { IS_ALIVE && heeded[self] < deaths ->
        known_dead[self] = known_dead[self] | BIT(order[heeded[self]]); heeded[self]++; take_part() }
    WORDS_WITH(0)
    WORDS_WITH(1)
    WORDS_WITH(2)
    WORDS_WITH(3)
    od
}

#define MAY_DIE(victim) \
    :: d_step { deaths < MOST_DEATHS && !(dead & BIT(victim)) -> dead = dead | BIT(victim); order[deaths] = victim; deaths++ }

init {
    atomic { run member(0); run member(1); run member(2); run member(3) }
    do
    MAY_DIE(0)
    MAY_DIE(1)
    MAY_DIE(2)
    MAY_DIE(3)
    :: break
    od;
    timeout;
    d_step {
        sum = 0;
        for (rank : 0 .. RANKS - 1) {
            if
            :: !(dead & BIT(rank)) ->
                sum = (sum -> sum : decision[rank]);
                assert(decision[rank] == sum && (sum & BIT(rank)))
            :: else
            fi
        }
    }
}
