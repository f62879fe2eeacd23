std = "lua54"
max_line_length = 80
read_globals = { "plugin", "source", "source_if_exists", "task" }
globals = { "shell" }

files["src/shell/plugins/api.lua"] = {
    globals = {
        "os", "package", "plugin", "print", "source", "source_if_exists", "task",
    },
}
