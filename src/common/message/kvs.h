/* kvs.h - the flags of Flux's KVS requests. */
#pragma once

/* Of a lookup.  Those from KVS_WATCH on, but for KVS_TREEOBJ, are for
 * kvs-watch.lookup alone. */
enum {
    KVS_READDIR = 1,
    KVS_READLINK = 2,
    KVS_WATCH = 4,
    KVS_WAITCREATE = 8,
    KVS_TREEOBJ = 16,
    KVS_WATCH_FULL = 64,
    KVS_UNIQ = 128,
    KVS_WATCH_APPEND = 256,
    KVS_STREAM = 512,
};

/* Of one operation in a commit. */
enum { KVS_APPEND = 32 };

enum { KVS_VALUE_MAX = 32 << 20 };
