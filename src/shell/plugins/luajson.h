/* luajson.h - JSON values as Lua values, and back.  Both may raise. */
#pragma once

#include <jansson.h>
#include <lua.h>

/* Pushes a copy.  NULL and null become nil. */
void luajson_push(lua_State *lua, json_t *value);

/* Returns a new value, or NULL if JSON cannot hold that one. */
json_t *luajson_read(lua_State *lua, int index);
