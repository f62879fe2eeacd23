#include "common/base/error.h"

#include <stdarg.h>

void error_set(struct error *err, int code, const char *format, ...)
{
    if (!err)
        return;
    struct error made = {.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(made.text, sizeof(made.text), format, args);
    va_end(args);
    *err = made;
}
