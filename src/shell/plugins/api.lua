-- api.lua - what initrc.lua and its plugins can call; doc/plugins.md describes
-- it.  It is compiled into flux-shell, and runs once, in the warm shell.
local native = ...

local LOG_ERR, LOG_NOTICE, LOG_DEBUG = 3, 5, 7

-- Gives a table fields that are worked out each time that they are read.
local function with_computed(fields, getters)
    return setmetatable(fields, {
        __index = function(_, key)
            return getters[key] and getters[key]()
        end,
    })
end

local function add_environment(to, of_task)
    function to.getenv(name)
        return native.getenv(name, of_task)
    end
    function to.setenv(name, value, overwrite)
        if value == nil then
            error("setenv needs a value")
        end
        local keep = overwrite == false or overwrite == 0
        if not (keep and native.getenv(name, of_task)) then
            native.setenv(name, value, of_task)
        end
    end
    function to.unsetenv(name)
        native.setenv(name, nil, of_task)
    end
    return to
end

task = with_computed(add_environment({}, true), { info = native.task_info })

local INFO_FIELDS = {
    "jobid", "instance_owner", "rank", "size", "ntasks", "service", "kvsname",
    "options", "jobspec", "R",
}

-- A field is copied when it is first read, since the jobspec is large.
local lazy_info = {
    __index = function(info, name)
        info[name] = native.info(name)
        return rawget(info, name)
    end,
    __pairs = function(info)
        for _, name in ipairs(INFO_FIELDS) do
            info[name] = info[name]
        end
        return next, info
    end,
}

shell = with_computed(add_environment({}, false), {
    info = function()
        return setmetatable({}, lazy_info)
    end,
    rankinfo = native.rankinfo,
})

shell.get_rankinfo = native.rankinfo

shell.options = setmetatable({}, {
    __index = function(_, name)
        local value = native.get_option(name)
        if value == nil and name == "verbose" then
            return 0
        end
        return value
    end,
    __newindex = function(_, name, value)
        native.set_option(name, value)
    end,
    __pairs = function()
        return next, native.info("options")
    end,
})

function shell.getopt_with_version(name)
    local value = shell.options[name]
    if value == nil then
        return nil
    end
    local plain, version = tostring(value):match("^([^@]*)@(.+)$")
    return plain or value, version
end

function shell.prepend_path(name, path)
    local old = shell.getenv(name)
    shell.setenv(name, old and old ~= "" and path .. ":" .. old or path)
end

function shell.env_strip(...)
    for name in pairs(shell.getenv()) do
        for _, pattern in ipairs({ ... }) do
            if name:match(pattern) then
                shell.unsetenv(name)
            end
        end
    end
end

function shell.remove_at_exit(pattern)
    native.remove_at_exit(pattern)
end

function shell.log(text)
    native.log(LOG_NOTICE, tostring(text))
end

function shell.debug(text)
    native.log(LOG_DEBUG, tostring(text))
end

function shell.log_error(text)
    native.log(LOG_ERR, tostring(text))
end

-- The shell's own output goes to the broker's log, where no user would look.
function print(...)
    local words = table.pack(...)
    for i = 1, words.n do
        words[i] = tostring(words[i])
    end
    shell.log(table.concat(words, "\t"))
end

local death -- what shell.die said, kept in case a pcall swallows it

function shell.die(text)
    death = tostring(text)
    error(death, 0)
end

-- The standard libraries

function os.exit()
    error("os.exit would end the job's shell (use return, or shell.die)")
end

-- A C module can change the process in ways that closing Lua does not undo, so
-- a shell that has looked for one is not used for another job.
local function tainting(fn)
    return function(...)
        native.taint()
        return fn(...)
    end
end

package.loadlib = tainting(package.loadlib)
package.searchers[3] = tainting(package.searchers[3])
os.setlocale = tainting(os.setlocale)

-- Finalizers run when the state is closed, which is only if its shell retires.
local function tainting_for_gc(set)
    return function(...)
        local _, meta = ...
        if type(meta) == "table" and rawget(meta, "__gc") ~= nil then
            native.taint()
        end
        return set(...)
    end
end

setmetatable = tainting_for_gc(setmetatable)
debug.setmetatable = tainting_for_gc(debug.setmetatable)

-- flux-core needs luaposix, so files written for it take that for granted.  If
-- it is not installed, these two stand in.
local posix = {}

function posix.basename(path)
    return path:match("([^/]+)/*$") or path:match("^/") or "."
end

function posix.dirname(path)
    return path:match("^(.*[^/])/+[^/]+/*$") or path:match("^/") or "."
end

local function load_posix()
    return setmetatable(posix, {
        __index = function(_, name)
            error(("posix.%s needs luaposix for Lua 5.4"):format(name))
        end,
    })
end

table.insert(package.searchers, 3, function(name)
    return name == "posix" and load_posix or nil
end)

-- Files

local function is_glob(pattern)
    return pattern:find("[*?[]")
end

local function quote_for_glob(path)
    return (path:gsub("[*?[\\]", "\\%0"))
end

-- What matches the pattern in each of the folders in turn.
local function find_in(folders, pattern)
    local paths = {}
    for _, folder in ipairs(folders) do
        local found = native.glob(quote_for_glob(folder) .. "/" .. pattern)
        table.move(found, 1, #found, #paths + 1, paths)
    end
    return paths
end

local function add_folders(folders, list)
    for folder in list:gmatch("[^:]+") do
        table.insert(folders, folder)
    end
    return folders
end

local function run_file(path)
    local chunk, compiled = native.load(path)
    if compiled then
        shell.debug("compiled " .. path)
    end
    chunk()
end

local function run_files(paths)
    for _, path in ipairs(paths) do
        run_file(path)
    end
    return #paths > 0
end

function source_if_exists(pattern)
    if not run_files(native.glob(pattern)) and is_glob(pattern) then
        run_files(native.glob(quote_for_glob(pattern))) -- as in run[1]/rc.lua
    end
end

function source(pattern)
    if is_glob(pattern) then
        source_if_exists(pattern)
    else
        run_file(pattern)
    end
end

local function rc_folders()
    local sites = os.getenv("FLUX_SHELL_RC_PATH")
    local jobs = shell.getenv("FLUX_SHELL_RC_PATH")
    if jobs and jobs ~= sites then
        native.taint() -- it is the user's code, as a userrc is
    end
    local folders, more = { shell.rcpath .. "/lua.d" }, jobs or sites
    return more and add_folders(folders, more) or folders
end

function shell.source_rcpath(pattern)
    run_files(find_in(rc_folders(), pattern))
end

-- The value is looked up among the files that there are, so that it can be
-- neither a glob nor a path.
function shell.source_rcpath_option(option)
    local name, version = shell.getopt_with_version(option)
    if name == nil then
        return nil
    end
    name = tostring(name)
    local found, choices, seen = false, {}, {}
    for _, folder in ipairs(rc_folders()) do
        local files = {}
        for _, path in ipairs(find_in({ folder }, option .. "/*.lua")) do
            local choice = path:match("([^/]*)%.lua$")
            if not seen[choice] then
                table.insert(choices, choice)
            end
            files[choice], seen[choice] = path, true
        end
        found = run_files({ files[name] }) or found
        if version then
            found = run_files({ files[name .. "@" .. version] }) or found
        end
    end
    table.sort(choices)
    return found, choices
end

-- Plugins

local handlers = {} -- lists of { fn, plugin }, by topic
local named = {} -- the latest plugin of each name

plugin = { searchpath = "" }

function plugin.register(spec)
    if type(spec) ~= "table" or type(spec.handlers) ~= "table" then
        error("plugin.register needs a table with a list of handlers")
    end
    local this = { name = spec.name }
    if this.name then
        named[this.name] = this
    end
    for _, handler in ipairs(spec.handlers) do
        local topic = type(handler) == "table" and handler.topic
        if type(topic) ~= "string" or type(handler.fn) ~= "function" then
            error("each handler needs a topic and a function, fn")
        end
        for _, match in ipairs(native.subscribe(topic)) do
            handlers[match] = handlers[match] or {}
            table.insert(handlers[match], { fn = handler.fn, plugin = this })
        end
    end
end

function plugin.load(spec)
    local file = type(spec) == "table" and (spec.file or spec[1]) or spec
    if type(file) ~= "string" then
        error("plugin.load needs a file's name, or a table with one as file")
    elseif is_glob(file) then
        file = file:find("^/") and native.glob(file)[1]
            or find_in(add_folders({}, plugin.searchpath), file)[1]
    end
    if file then
        error("cannot load " .. file .. ": compiled plugins are not supported")
    end
end

coprocess = {}

-- A site's definition must not get in the way of the jobs that do not use it.
function coprocess.define(spec)
    if type(spec) ~= "table" or type(spec.name) ~= "string" then
        error("coprocess.define needs a table with a name")
    end
    local option = shell.options[spec.name]
    if option and option ~= 0 then
        error("cannot start " .. spec.name .. ": coprocesses are not supported")
    end
end

-- What lua.c calls

local entries = {}

local function check_for_death()
    if death then
        error(death, 0)
    end
end

function entries.run(initrc)
    math.randomseed(native.seed())
    shell.rcpath = initrc:match("^(.*)/") or "."
    run_file(initrc)
    check_for_death()
end

function entries.dispatch(topic, key, value)
    for _, handler in ipairs(handlers[topic]) do
        local name = handler.plugin.name
        if not name or named[name] == handler.plugin then
            handler.fn(topic, key, value)
            check_for_death()
        end
    end
end

-- The task's process has only a copy of the shell.  So the calls that act on
-- the job are also written down, as Lua, for the real one to repeat.
function entries.dispatch_in_task(topic)
    for _, name in ipairs({ "log", "setenv", "remove_at_exit" }) do
        local fn = native[name]
        native[name] = function(a, b, c)
            fn(a, b, c)
            native.journal(("%s(%q, %q, %q)"):format(name, a, b, c))
        end
    end
    entries.dispatch(topic)
end

function entries.replay(journal)
    assert(load(journal, "=journal", "t", native))()
end

-- Makes one line of any error, with a place in a plugin's own file.
function entries.explain(problem)
    local text = death
    if text then
        death = nil
        return text
    end
    text = tostring(problem):gsub("^api:%d+: ", ""):gsub("\r?\n%s*", " ")
    if problem == nil or text:find("^%l+: 0x%x+$") then
        text = ("an error with no message (a %s value)"):format(type(problem))
    elseif text:find("^%S+:%d+: ") or text:find("%.lua:%d+: ") then
        return text
    end
    for level = 2, math.maxinteger do
        local frame = debug.getinfo(level, "Sl")
        if not frame then
            return text
        elseif frame.currentline > 0 and frame.source ~= "=api" then
            return frame.short_src .. ":" .. frame.currentline .. ": " .. text
        end
    end
end

return entries
