/* A circular, doubly linked list whose links live inside its items. A list's head is a link like any other. */
#pragma once

#include "base/compiler.h"

struct list {
    struct list *next;
    struct list *prev;
};

/* The body may remove the current link, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `link`
#define LIST_FOR_EACH(link, head)                                                                                      \
    for (struct list *link = (head)->next, *link##_after = link->next; link != (head);                                 \
         link = link##_after, link##_after = link->next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void list_init(struct list *head)
{
    head->next = head->prev = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *link)
{
    struct list *last = head->prev;
    link->next = head;
    link->prev = last;
    last->next = link;
    head->prev = link;
}

static inline void list_remove(struct list *link)
{
    struct list *next = link->next, *prev = link->prev;
    prev->next = next;
    next->prev = prev;
}

/* Removes and returns the first link, or gives NULL. */
static inline struct list *list_pop(struct list *head)
{
    struct list *first = head->next;
    if (first == head)
        return NULL;
    head->next = first->next;
    first->next->prev = head;
    return first;
}
