#include "common/base/strv.h"

#include <assert.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"

void strv_clear(struct strv *list)
{
    for (size_t i = list->lent; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strv){0};
}

void strv_take(struct strv *list, char *item)
{
    if (!list->items)
        list->items = xgrow(NULL, 0, sizeof(char *));
    list->items[list->count++] = item;
    list->items = xgrow(list->items, list->count, sizeof(char *));
    list->items[list->count] = NULL;
}

void strv_add(struct strv *list, const char *item)
{
    strv_take(list, xstrdup(item));
}

void strv_remove(struct strv *list, size_t index)
{
    if (index < list->lent)
        list->lent--;
    else
        free(list->items[index]);
    memmove(&list->items[index], &list->items[index + 1],
            (list->count - index) * sizeof(char *));
    list->count--;
}

void strv_extend(struct strv *list, char *const *items)
{
    while (items && *items)
        strv_add(list, *items++);
}

void strv_borrow(struct strv *list, const struct strv *from, size_t lent)
{
    assert(list->count == 0);
    for (size_t i = 0; i < from->count; i++)
        strv_take(list, i < lent ? from->items[i] : xstrdup(from->items[i]));
    list->lent = lent;
}

void strv_split(struct strv *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t size = strcspn(text, separators);
        strv_take(list, xstrndup(text, size));
        text += size;
    }
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(struct strv *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(*list->items), compare);
}

char *strv_join(const struct strv *list, const char *separator)
{
    struct buffer text = {0};

    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&text, "%s%s", i ? separator : "", list->items[i]);
    return buffer_finish(&text);
}

char *strv_join_words(char *const *words)
{
    struct strv list = {(char **)words};

    while (words[list.count])
        list.count++;
    return strv_join(&list, " ");
}
