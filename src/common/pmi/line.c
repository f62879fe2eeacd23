#include "common/pmi/line.h"

#include "common/base/text.h"

bool pmi_line_parse(struct pmi_line *line, char *text)
{
    line->count = 0;
    while (*(text += strspn(text, " \t"))) {
        char *key = text, *value = key + strcspn(key, "= \t");
        if (*value != '=' || line->count == ARRAY_SIZE(line->words))
            return false;
        *value++ = '\0';

        bool to_end = streq(key, "value") || streq(key, "message");
        text = value + strcspn(value, to_end ? "" : " \t");
        if (*text)
            *text++ = '\0';
        line->words[line->count].key = key;
        line->words[line->count++].value = value;
    }
    return true;
}

const char *pmi_line_get(const struct pmi_line *line, const char *key)
{
    for (size_t i = 0; i < line->count; i++)
        if (streq(line->words[i].key, key))
            return line->words[i].value;
    return NULL;
}
