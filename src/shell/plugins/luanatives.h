/* luanatives.h - the few primitives that need C; api.lua makes the API of
 * them. */
#pragma once

#include <lauxlib.h>

#include "shell/plugin.h"

extern const luaL_Reg luanatives[];

/* The job and task that they act on.  Set it before any Lua runs. */
extern const struct hook_call *luanatives_call;
