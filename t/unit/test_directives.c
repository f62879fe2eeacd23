#include "check.h"

#include "common/base/buffer.h"
#include "common/format/directives.h"

/* As "LINE[WORD|WORD]..."; NULL if it is refused. */
static char *decode(const char *script)
{
    AUTO(directives) struct directives list = {0};
    AUTO(buffer) struct buffer text = {0};

    if (directives_decode(&list, script, &err) < 0)
        return NULL;
    for (size_t i = 0; i < list.count; i++) {
        AUTO(free) char *words = strv_join(&list.items[i].words, "|");
        buffer_printf(&text, "%d[%s]", list.items[i].line, words);
    }
    return buffer_finish(&text);
}

static void takes_any_prefix_without_letters(void **state)
{
    static const struct example examples[] = {
        {"#flux: -N1", "1[-N1]"},
        {"#!/bin/sh\n# flux: -N1\n", "2[-N1]"},
        {"#FLUX:-N1", "1[-N1]"},
        {"#\tFLUX:\t-N 1 \r\n", "1[-N|1]"},
        {"--\n-- flux: -N1\n--\n-- flux: -x", "2[-N1]4[-x]"},
        {"// flux: -N1", "1[-N1]"},
        {"\"\"\"\nflux: -N1\n\nAnd a name:\nflux: -x\n\"\"\"", "2[-N1]5[-x]"},
        {"def f():\n    flux: -N1\n    # so\n    flux: -x", "2[-N1]4[-x]"},
        {"set -e\n#flux: -N1\n\n#SBATCH -n2\n#flux: -x\nls", "2[-N1]5[-x]"},
        {"# flux: -N1\n#\n#note\n# flux: -x", "1[-N1]4[-x]"},
        {"# Flux: -N1\n# use flux: -N1\n#_flux: -x\n# \xc3\xa9 flux: -x", ""},
        {"#flux:\n#flux: # -N1\n", ""},
    };

    FOREACH (each, examples)
        assert_text(decode(each->input), each->result);
}

static void quotes_as_a_shell_does(void **state)
{
    static const struct example examples[] = {
        {"#flux: -a # it's off", "1[-a]"},
        {"#flux: -a=b#c", "1[-a=b]"},
        {"#flux: -a='b #c' -d=\"e 'f'\" g\\ \\#", "1[-a=b #c|-d=e 'f'|g #]"},
        {"#flux: -a \"\\\"\\\\\\n$X\" '\\'", "1[-a|\"\\\\n$X|\\]"},
        {"#flux: -a '' \"\" -b", "1[-a|||-b]"},
        {"#flux: -a='''It's \"so\"''' -b", "1[-a=It's \"so\"|-b]"},
        {"#flux: -a=\"\"\"{\"k\": 1}\"\"\"", "1[-a={\"k\": 1}]"},
    };

    FOREACH (each, examples)
        assert_text(decode(each->input), each->result);
}

static void takes_a_text_of_several_lines(void **state)
{
    assert_text(decode("# flux: -x --conf=\"\"\"\n"
                       "# flux: [a] # kept\n"
                       "# flux:\n"
                       "# flux:   b = \"c\"\r\n"
                       "# flux: \"\"\"\n"
                       "# flux: -y '''  \n"
                       "# flux: \"\"\"'''\n"),
                "1[-x|--conf=[a] # kept\n\n  b = \"c\"\n]6[-y|\"\"\"]");
}

static void names_the_line_of_a_mistake(void **state)
{
    static const struct example examples[] = {
        {"#flux: -x\nls\n#flux: -y", "3: the directives ended at line 2"},
        {"#flux: -x\n##flux: -y", "2: '##flux:' differs"},
        {"#flux: -x\n#FLUX: -y", "2: '#FLUX:' differs"},
        {"\n#flux: nodes=2", "2: 'nodes=2' is not an option"},
        {"#flux: -a='b", "1: the quote ' is not closed"},
        {"#flux: -a=\"b\\\"", "1: the quote \" is not closed"},
        {"#flux: -a='''b", "1: the quote ''' is not closed"},
        {"#flux: -a='''\n#flux: b\n", "1: the quote ''' is not closed"},
        {"#flux: -a='''\n# b\n#flux: '''", "1: the quote ''' is not closed"},
        {"#flux: -a \\\n#flux: -b", "1: a directive cannot go on"},
    };

    FOREACH (each, examples) {
        AUTO(free) char *result = decode(each->input);
        assert_not_made(result, each->result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_any_prefix_without_letters),
        cmocka_unit_test(quotes_as_a_shell_does),
        cmocka_unit_test(takes_a_text_of_several_lines),
        cmocka_unit_test(names_the_line_of_a_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
