/* cert.h - a CURVE key pair in a file, as ZeroMQ and flux-core write it: ZPL
 * text (ZeroMQ RFC 4), with the keys in Z85 (RFC 32). */
#pragma once

#include "common/base/env.h"
#include "common/base/error.h"

enum { CERT_KEY_SIZE = 40 };

struct cert {
    char public_key[CERT_KEY_SIZE + 1], secret_key[CERT_KEY_SIZE + 1];
};

void cert_clear(struct cert *cert); /* wipes it */
#define auto_cert cert_clear

int cert_generate(struct cert *cert, struct error *err);

/* Writes a file that only its owner can read.  If that fails, a file that was
 * there is untouched. */
int cert_save(const struct cert *cert, const struct env *metadata,
              const char *path, struct error *err);

/* Refuses a file that others can read or change. */
int cert_load(struct cert *cert, const char *path, struct error *err);
