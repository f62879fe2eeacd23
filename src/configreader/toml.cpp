/* toml.cpp - the project's only C++: toml++'s tree as jansson's. */
#include <cmath>
#include <memory>
#include <sstream>
#include <toml++/toml.h>

#include "configreader/parse.h"

namespace
{

using owned_json = std::unique_ptr<json_t, void (*)(json_t *)>;

json_t *convert(const toml::node &node, const std::string &path, json_t *lines);

[[noreturn]] void refuse(const toml::node &node, const char *why)
{
    throw toml::parse_error(why, node.source());
}

json_t *convert_table(const toml::table &table, const std::string &path,
                      json_t *lines)
{
    owned_json object(json_object(), json_decref);

    for (auto &&[key, node] : table) {
        std::string name(key.str());
        if (name.find('\0') != std::string::npos)
            refuse(node, "a key cannot hold a NUL");
        json_object_set_new(
            object.get(), name.c_str(),
            convert(node, path.empty() ? name : path + "." + name, lines));
    }
    return object.release();
}

json_t *convert_array(const toml::array &items, const std::string &path,
                      json_t *lines)
{
    owned_json array(json_array(), json_decref);

    for (size_t i = 0; i < items.size(); i++)
        json_array_append_new(
            array.get(),
            convert(items[i], path + "[" + std::to_string(i) + "]", lines));
    return array.release();
}

/* JSON has no dates or times.  This is how Flux's clients expect one. */
json_t *convert_time(const toml::node &node)
{
    std::ostringstream text;

    node.visit([&](auto &&value) { text << value; });
    return json_pack("{s:s}", "iso-8601-ts", text.str().c_str());
}

json_t *convert(const toml::node &node, const std::string &path, json_t *lines)
{
    json_object_set_new(lines, path.c_str(),
                        json_integer(node.source().begin.line));
    if (const auto *table = node.as_table())
        return convert_table(*table, path, lines);
    if (const auto *array = node.as_array())
        return convert_array(*array, path, lines);
    if (const auto *integer = node.as_integer())
        return json_integer(integer->get());
    if (const auto *boolean = node.as_boolean())
        return json_boolean(boolean->get());
    if (const auto *real = node.as_floating_point()) {
        if (!std::isfinite(real->get()))
            refuse(node, "a number must be finite (for no limit on a time, "
                         "write \"inf\" in quotes)");
        return json_real(real->get());
    }
    if (const auto *string = node.as_string()) {
        if (string->get().find('\0') != std::string::npos)
            refuse(node, "a string cannot hold a NUL");
        return json_string(string->get().c_str());
    }
    return convert_time(node);
}

} // namespace

json_t *parse_toml(const char *text, size_t size, struct parsed *parsed)
{
    try {
        return convert_table(toml::parse(std::string_view(text, size)), "",
                             parsed->lines);
    } catch (const toml::parse_error &error) {
        parsed->line = static_cast<int>(error.source().begin.line);
        snprintf(parsed->why, sizeof(parsed->why), "%s", error.what());
        return nullptr;
    }
}
