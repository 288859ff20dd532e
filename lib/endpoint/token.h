/* A packet names an object of the endpoint that it answers by a token, never by an address. A token is a place in that
 * endpoint's table with a count of the place's uses, and holds for one peer and one kind of object until it is retired.
 * So a packet that is late or malformed finds nothing. All of these need the endpoint's lock. */
#pragma once

#include "endpoint/peer.h"

typedef uint64_t token_t;

enum { NO_TOKEN = 0 };

enum token_kind {
    TOKEN_SEND,
    TOKEN_RECEIVE,
    TOKEN_STRIPES,
    TOKEN_PARTITIONED_SEND,
    TOKEN_PARTITIONED_RECEIVE,
    TOKEN_WINDOW_OPERATION,
    TOKEN_FILE_QUESTION,
};

/* For `holder` to quote to the endpoint whose peer it is. */
token_t token_issue(const struct peer *holder, enum token_kind kind, void *object);

/* Sets *token to NO_TOKEN, which it may be already. */
void token_retire(struct endpoint *endpoint, token_t *token);

/* The object, or NULL unless that peer holds this token for one of that kind. */
void *token_find(const struct peer *holder, enum token_kind kind, token_t token);

/* The same where the protocol leaves no room for a late packet: any other ends the job. */
__attribute__((returns_nonnull)) void *token_object(const struct peer *holder, enum token_kind kind, token_t token);

/* Steps through the objects of one kind that have tokens. *cursor starts as 0, and NULL is the end. */
void *tokens_next(const struct endpoint *endpoint, enum token_kind kind, uint32_t *cursor);

void tokens_destroy(struct token_table *table);
