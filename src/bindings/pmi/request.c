#include "bindings/pmi/request.h"

#include <string.h>

#include "bindings/pmi/pmi2.h"

void request_start(struct request *request, const char *name)
{
    *request = (struct request){name};
    if ((request->out = open_memstream(&request->text, &request->size)))
        fprintf(request->out, "%*s", PMI2_HEADER_SIZE, "");
    request_add(request, "cmd", name);
}

void request_clear(struct request *request)
{
    auto_file(&request->out);
    free(request->text);
    *request = (struct request){0};
}

void request_add(struct request *request, const char *key, const char *value)
{
    if (!value)
        request->invalid = true;
    if (!value || !request->out)
        return;
    fprintf(request->out, "%s=", key);
    for (; *value; value++) {
        if (*value == ';')
            fputc(';', request->out);
        fputc(*value, request->out);
    }
    fputc(';', request->out);
}

void request_add_number(struct request *request, const char *key, int value)
{
    char text[16];

    snprintf(text, sizeof(text), "%d", value);
    request_add(request, key, text);
}

void request_add_item(struct request *request, const char *prefix, int index,
                      const char *value)
{
    char key[32];

    snprintf(key, sizeof(key), "%s%d", prefix, index);
    request_add(request, key, value);
}

/* Fills in the header. */
static int finish(struct request *request)
{
    char header[32];

    if (!request->out || fflush(request->out) != 0 || ferror(request->out))
        return PMI2_ERR_NOMEM;
    size_t size = request->size - PMI2_HEADER_SIZE;
    if (request->invalid || size > PMI2_BODY_MAX)
        return PMI2_ERR_INVALID_ARG;
    snprintf(header, sizeof(header), "%*zu", PMI2_HEADER_SIZE, size);
    memcpy(request->text, header, PMI2_HEADER_SIZE);
    return PMI2_SUCCESS;
}

int request_send(struct request *request, const struct pmi_link *link)
{
    int status = finish(request);

    if (status == PMI2_SUCCESS && pmi_link_send(link, request->text, NULL) < 0)
        return PMI2_FAIL;
    return status;
}

int request_call(struct request *request, struct pmi_link *link)
{
    char expected[64];
    int status = finish(request);

    snprintf(expected, sizeof(expected), "%s-response", request->name);
    if (status == PMI2_SUCCESS &&
        pmi_link_call(link, NULL, expected, "%s", request->text) < 0)
        return PMI2_FAIL;
    return status;
}
