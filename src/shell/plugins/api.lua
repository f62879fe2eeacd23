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
        return native.getenv(of_task, name)
    end
    function to.setenv(name, value, overwrite)
        if value == nil then
            error("setenv needs a value", 2)
        end
        local keep = overwrite == false or overwrite == 0
        if not (keep and native.getenv(of_task, name)) then
            native.setenv(of_task, name, value)
        end
    end
    function to.unsetenv(name)
        native.setenv(of_task, name)
    end
    return to
end

task = with_computed(add_environment({}, true), { info = native.task_info })

shell = with_computed(add_environment({}, false), {
    info = native.info,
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

function shell.log(text)
    native.log(LOG_NOTICE, text)
end

function shell.debug(text)
    native.log(LOG_DEBUG, text)
end

function shell.log_error(text)
    native.log(LOG_ERR, text)
end

-- The shell's own output goes to the broker's log, where no user would look.
function print(...)
    local words = table.pack(...)
    for i = 1, words.n do
        words[i] = tostring(words[i])
    end
    shell.log(table.concat(words, "\t"))
end

function shell.die(text)
    error(tostring(text), 0)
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

-- Files

function source_if_exists(pattern)
    for _, path in ipairs(native.glob(pattern)) do
        dofile(path)
    end
end

function source(pattern)
    if pattern:find("[*?[]") then
        source_if_exists(pattern)
    else
        dofile(pattern)
    end
end

local function quote_for_glob(path)
    return (path:gsub("[*?[\\]", "\\%0"))
end

function shell.source_rcpath(pattern)
    source_if_exists(quote_for_glob(shell.rcpath) .. "/lua.d/" .. pattern)
end

-- Plugins

local handlers = {} -- lists of functions, by topic

plugin = {}

function plugin.register(spec)
    if type(spec) ~= "table" or type(spec.handlers) ~= "table" then
        error("plugin.register needs a table with a list of handlers", 2)
    end
    for _, handler in ipairs(spec.handlers) do
        local topic_type, fn_type = type(handler.topic), type(handler.fn)
        if topic_type ~= "string" or fn_type ~= "function" then
            error("each handler needs a topic and a function, fn", 2)
        end
        for _, topic in ipairs(native.subscribe(handler.topic)) do
            handlers[topic] = handlers[topic] or {}
            table.insert(handlers[topic], handler.fn)
        end
    end
end

function plugin.load(spec)
    local file = type(spec) == "table" and spec.file or spec
    local why = "cannot load %s: compiled plugins are not supported"
    error(why:format(file), 2)
end

return {
    run = function(initrc)
        math.randomseed(native.seed())
        shell.rcpath = initrc:match("^(.*)/") or "."
        dofile(initrc)
    end,
    dispatch = function(topic)
        for _, fn in ipairs(handlers[topic]) do
            fn(topic)
        end
    end,
}
