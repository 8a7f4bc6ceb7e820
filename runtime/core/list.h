/* A circular list whose links sit inside its members. The head is a link too. */
#ifndef TY_CORE_LIST_H
#define TY_CORE_LIST_H

#include <stdbool.h>

typedef struct ty_link {
    struct ty_link *previous, *next;
} ty_link;

static inline void list_init(ty_link *head)
{
    head->previous = head->next = head;
}

static inline bool list_is_empty(const ty_link *head)
{
    return head->next == head;
}

static inline void list_append(ty_link *head, ty_link *link)
{
    link->previous = head->previous;
    link->next = head;
    head->previous->next = link;
    head->previous = link;
}

static inline void list_remove(ty_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* Moves every member of `from` to `to`, which is empty. */
static inline void list_move(ty_link *to, ty_link *from)
{
    list_append(from, to);
    list_remove(from);
    list_init(from);
}

#endif
