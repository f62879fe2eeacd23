#include "shell/plugins/luajson.h"

#include <lauxlib.h>

enum { MOST_DEPTH = 32 }; /* a table may contain itself */

void luajson_push(lua_State *lua, json_t *value)
{
    const char *key;
    size_t index;
    json_t *item;

    luaL_checkstack(lua, 2, "a value is nested too deeply");
    if (json_is_object(value) || json_is_array(value))
        lua_newtable(lua);
    else if (json_is_string(value))
        lua_pushstring(lua, json_string_value(value));
    else if (json_is_integer(value))
        lua_pushinteger(lua, json_integer_value(value));
    else if (json_is_real(value))
        lua_pushnumber(lua, json_real_value(value));
    else if (json_is_boolean(value))
        lua_pushboolean(lua, json_is_true(value));
    else
        lua_pushnil(lua);

    json_object_foreach (value, key, item) {
        luajson_push(lua, item);
        lua_setfield(lua, -2, key);
    }
    json_array_foreach (value, index, item) {
        luajson_push(lua, item);
        lua_seti(lua, -2, (lua_Integer)index + 1);
    }
}

static json_t *read_value(lua_State *lua, int index, int depth);

/* A table with a first element is an array, and any other an object. */
static json_t *read_table(lua_State *lua, int index, int depth)
{
    lua_Integer length = (lua_Integer)lua_rawlen(lua, index);
    json_t *json = length ? json_array() : json_object();
    int result = 0;

    for (lua_Integer i = 1; i <= length; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, index, i);
        result |= json_array_append_new(json, read_value(lua, -1, depth));
    }
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING && result == 0)
            result = json_object_set_new(json, lua_tostring(lua, -2),
                                         read_value(lua, -1, depth));
    if (result == 0)
        return json;
    json_decref(json);
    return NULL;
}

static json_t *read_value(lua_State *lua, int index, int depth)
{
    switch (lua_type(lua, index)) {
    case LUA_TSTRING:
        return json_string(lua_tostring(lua, index));
    case LUA_TNUMBER:
        return lua_isinteger(lua, index)
                   ? json_integer(lua_tointeger(lua, index))
                   : json_real(lua_tonumber(lua, index));
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(lua, index));
    case LUA_TTABLE:
        if (depth == MOST_DEPTH || !lua_checkstack(lua, 3))
            return NULL;
        return read_table(lua, lua_absindex(lua, index), depth + 1);
    default:
        return NULL;
    }
}

json_t *luajson_read(lua_State *lua, int index)
{
    return read_value(lua, index, 0);
}
