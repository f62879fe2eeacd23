std = "lua54"
max_line_length = 80
read_globals = { "coprocess", "source", "source_if_exists", "task" }
globals = { "plugin", "shell" }

files["src/shell/plugins/api.lua"] = {
    globals = {
        "coprocess", "debug", "os", "package", "print", "setmetatable", "source",
        "source_if_exists", "task",
    },
}
