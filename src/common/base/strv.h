/* strv.h - a list of owned strings.  A zeroed one is empty and valid. */
#pragma once

#include <stddef.h>

struct strv {
    char **items; /* ends with NULL, as execve wants, once there is an item */
    size_t count;
    size_t lent; /* so many of the first belong to another list */
};

void strv_clear(struct strv *list);
#define auto_strv strv_clear

void strv_add(struct strv *list, const char *item);
void strv_take(struct strv *list, char *item);
void strv_remove(struct strv *list, size_t index);

/* Adds every item of a NULL-terminated array, which may itself be NULL. */
void strv_extend(struct strv *list, char *const *items);

/* Fills an empty list with the same items.  The first `lent` are not copied,
 * so they must outlive it, and it must not be sorted. */
void strv_borrow(struct strv *list, const struct strv *from, size_t lent);

/* Adds the pieces of text between any of the separators, except empty ones. */
void strv_split(struct strv *list, const char *text, const char *separators);

/* In the order of strcmp. */
void strv_sort(struct strv *list);

/* Returns the items with the separator between them; the caller frees it. */
char *strv_join(const struct strv *list, const char *separator);

/* The same for an array that ends with NULL, with blanks. */
char *strv_join_words(char *const *words);
