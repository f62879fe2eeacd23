#include "shell/plugins/luacache.h"

#include <glob.h>
#include <lauxlib.h>
#include <libgen.h>
#include <sys/stat.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/files.h"

struct entry {
    char *path;
    struct stat file;
    struct buffer code;
    UT_hash_handle hh;
};

struct listing {
    char *pattern;
    struct stat folder;
    glob_t found;
    UT_hash_handle hh;
};

static struct entry *entries;
static struct listing *listings;
static bool news;

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
           a->st_size == b->st_size && timespec_equal(a->st_ctim, b->st_ctim);
}

static int append(lua_State *lua, const void *data, size_t size, void *code)
{
    buffer_append(code, data, size);
    return 0;
}

void luacache_dump(lua_State *lua, struct buffer *code)
{
    buffer_clear(code);
    lua_dump(lua, append, code, false);
}

static int load_code(lua_State *lua, const struct entry *entry)
{
    return luaL_loadbuffer(lua, entry->code.data, entry->code.size,
                           entry->path);
}

bool luacache_has_news(void)
{
    return news;
}

/* In the registry, each is under the address of its entry. */
void luacache_preload(lua_State *lua)
{
    for (struct entry *entry = entries; entry; entry = entry->hh.next) {
        if (load_code(lua, entry) != LUA_OK)
            abort();
        lua_rawsetp(lua, LUA_REGISTRYINDEX, entry);
    }
    news = false;
}

/* A function is taken only once, since running it can change its _ENV. */
static bool take_preloaded(lua_State *lua, const struct entry *entry)
{
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, entry) == LUA_TNIL) {
        lua_pop(lua, 1);
        return false;
    }
    lua_pushnil(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, entry);
    return true;
}

bool luacache_load(lua_State *lua, const char *path)
{
    struct entry *entry;
    struct stat file;
    bool keep = stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
                files_time_is_settled(file.st_ctim);

    HASH_FIND_STR(entries, path, entry);
    bool kept = keep && entry && is_same(&entry->file, &file);
    if (kept && !news && take_preloaded(lua, entry))
        return false;
    if (kept ? load_code(lua, entry) : luaL_loadfile(lua, path))
        lua_error(lua);
    if (kept || !keep)
        return !kept;

    if (!entry) {
        entry = xcalloc(1, sizeof(*entry));
        entry->path = xstrdup(path);
        HASH_ADD_STR(entries, path, entry);
    }
    news = true;
    entry->file = file;
    luacache_dump(lua, &entry->code);
    return true;
}

/* Returns whether a listing that is made now can be kept. */
static bool stat_folder(const char *pattern, struct stat *folder)
{
    AUTO(free) char *copy = xstrdup(pattern);
    const char *path = dirname(copy);

    return !strpbrk(path, "*?[\\") && stat(path, folder) == 0 &&
           files_time_is_settled(folder->st_ctim);
}

void luacache_glob(lua_State *lua, const char *pattern)
{
    struct listing *listing;
    struct stat folder;
    bool keep = stat_folder(pattern, &folder);

    HASH_FIND_STR(listings, pattern, listing);
    if (!listing) {
        listing = xcalloc(1, sizeof(*listing));
        listing->pattern = xstrdup(pattern);
        HASH_ADD_STR(listings, pattern, listing);
    }
    if (!keep || !is_same(&listing->folder, &folder)) {
        globfree(&listing->found);
        listing->found = (glob_t){0};
        keep = glob(pattern, 0, NULL, &listing->found) == 0 && keep;
        listing->folder = keep ? folder : (struct stat){0};
    }
    lua_newtable(lua);
    for (size_t i = 0; i < listing->found.gl_pathc; i++) {
        lua_pushstring(lua, listing->found.gl_pathv[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}
