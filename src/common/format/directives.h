/* directives.h - the options that a script carries in its comments (RFC 36). */
#pragma once

#include "common/base/error.h"
#include "common/base/strv.h"

/* A zeroed one is empty and valid. */
struct directives {
    struct directive {
        int line; /* counted from 1 */
        struct strv words;
    } * items;
    size_t count;
};

void directives_clear(struct directives *list);
#define auto_directives directives_clear

/* Adds one with no words, and returns them, borrowed until the next. */
struct strv *directives_add(struct directives *list, int line);

/* Adds the script's "flux:" lines, except empty ones.  An error starts with
 * "LINE: ". */
int directives_decode(struct directives *list, const char *script,
                      struct error *err);

/* Adds the words of one line, with a shell's quoting but no expansion.  An
 * unquoted '#' ends them, even inside a word. */
int directive_split(struct strv *words, const char *line, struct error *err);

/* Returns the line at *text without its LF or CR LF, which the caller frees,
 * and moves *text past it.  NULL at the end. */
char *directive_next_line(const char **text);
