#include "check.h"

#include "common/base/buffer.h"
#include "common/format/sbatch.h"

static const struct sbatch_size no_size = {.gpus = -1};

/* The options that come of it, and each warning after a "; ". */
static char *translate(const char *script, struct sbatch_size size)
{
    AUTO(sbatch) struct sbatch sbatch = {0};
    AUTO(directives) struct directives options = {0};
    AUTO(buffer) struct buffer text = {0};

    if (sbatch_decode(&sbatch, script, &err) < 0 ||
        sbatch_translate(&sbatch, "ann", &options, &err) < 0 ||
        sbatch_complete_size(&sbatch, &size, &err) < 0)
        return NULL;
    int counts[] = {size.nodes, size.slots, size.cores, size.gpus};
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
        if (counts[i] > 0)
            buffer_printf(&text, "%c%d", "Nncg"[i], counts[i]);
    buffer_printf(&text, "%s", size.exclusive ? "x" : "");
    for (size_t i = 0; i < options.count; i++)
        buffer_printf(&text, " %s", options.items[i].words.items[0]);
    for (size_t i = 0; i < sbatch.warnings.count; i++)
        buffer_printf(&text, "; %s", sbatch.warnings.items[i]);
    return buffer_finish(&text);
}

static char *translate_line(const char *options, struct sbatch_size size)
{
    AUTO(free) char *script = xasprintf("#SBATCH %s\n", options);
    return translate(script, size);
}

#define assert_lines(examples)                                                 \
    FOREACH (each, examples)                                                   \
    assert_text(translate_line(each->input, no_size), each->result)

static void reads_every_spelling(void **state)
{
    static const char *const spellings[] = {
        "-N2 -Jx",           "-N2 -Jx \\",
        "-N 2 -J x",         "--nodes=2 --job-name=x",
        "--nodes 2 --job x", "\t-N '2' -J \"x\" # it's",
        "-N9 -Jy -N2-4 -Jx",
    };

    FOREACH (each, spellings)
        assert_text(translate_line(*each, no_size), "N2n2 --job-name=x");
}

static void ends_at_the_first_command(void **state)
{
    assert_text(translate("#!/bin/sh\n\n  # a note\n#SBATCH -n2\r\n"
                          "##SBATCH -n3\n# SBATCH -n4\n #SBATCH -n5\n"
                          "#SBATCHED -n6\nls\n#SBATCH -n7\n#SBATCH -n8\n",
                          no_size),
                "n2; 10: #SBATCH has no effect after the first command, at "
                "line 9");
}

static void translates_values(void **state)
{
    static const struct example examples[] = {
        {"-t 1-02:03", "n1 --time-limit=1-02:03"},
        {"--time=UNLIMITED", "n1 --time-limit=0"},
        {"-o %x-%j.out", "n1 --output={{name}}-{{id}}.out"},
        {"-e %u/%A.%8J.%N.%n%t",
         "n1 --error=ann/{{id}}.{{id}}.{{node.name}}.00"},
        {"-o 5%%.%z%", "n1 --output=5%.%z%"},
        {"-o a\\\\%j", "n1 --output=a%j"},
        {"-o none -i in", "n1 --input=in --output=./none"},
        {"--open-mode=append", "n1 --setopt=output.mode=append"},
        {"-D /tmp -d afterok:1:2", "n1 --dependency=afterok:1:2 --cwd=/tmp"},
        {"-p a,b", "n1 --queue=a; 1: #SBATCH --partition names several, and "
                   "only the first, a, is used"},
    };

    assert_lines(examples);
}

static void counts_tasks_as_slurm_does(void **state)
{
    static const struct example examples[] = {
        {"-c4", "n1c4"},
        {"-N3", "N3n3"},
        {"-N2 -n5 --cpus-per-task=2", "N2n5c2"},
        {"-N2 --ntasks-per-node=4", "N2n8"},
        {"-n9 --tasks-per-node=4", "N3n9"},
        {"--ntasks-per-node=4", "N1n4"},
        {"-N2 -n6 --ntasks-per-node=4", "N2n6"},
        {"-N4 -n2",
         "N2n2; 1: #SBATCH --nodes is cut to 2, the number of tasks"},
        {"--exclusive", "N1n1x"},
        {"-N2 --exclusive=user", "N2n2x"},
        {"-n8 --exclusive", "n8; 1: #SBATCH --exclusive has no effect without "
                            "--nodes or --ntasks-per-node"},
    };

    assert_lines(examples);
}

static void gives_each_node_its_gpus(void **state)
{
    static const struct example examples[] = {
        {"-n4 --gpus-per-task=2", "n4g2"},
        {"--gres=gpu", "N1n1g1"},
        {"-N2 -n4 --gres=gpu:4", "N2n4g2"},
        {"-N2 -n8 -c2 --gpus-per-node=1", "N2n2c8g1"},
        {"-n4 -G8", "n4g2"},
        {"-n4 -G2", "N1n1c4g2"},
        {"-N2 --gpus=6", "N2n2g3"},
        {"--gpus=8 --gpus-per-node=4", "N2n2g4"},
        {"-G2 --cpus-per-gpu=3", "n1c6g2"},
        {"--gres=gpu:0", "n1"},
        {"--gres=gpu:a100:2,tmp:1G",
         "N1n1g2; 1: #SBATCH --gres gets GPUs of any type, not only a100; "
         "1: #SBATCH --gres has no effect for tmp"},
    };

    assert_lines(examples);
}

static void lets_the_given_size_win(void **state)
{
    static const struct {
        struct sbatch_size given;
        const char *line, *result;
    } examples[] = {
        {{.nodes = 3, .gpus = -1}, "-N2", "N3"},
        {{.nodes = 3, .gpus = -1}, "-N2 --ntasks-per-node=2", "N3n6"},
        {{.nodes = 3, .gpus = -1}, "-n2", "N3n3"},
        {{.nodes = 3, .gpus = -1}, "--gres=gpu:2", "N3g2"},
        {{.slots = 2, .gpus = -1}, "-N4 -n8", "N2n2"},
        {{.cores = 2, .gpus = 0}, "-c4 -G1", "n1c2"},
    };

    FOREACH (each, examples)
        assert_text(translate_line(each->line, each->given), each->result);
}

static void names_each_other_option(void **state)
{
    static const struct example examples[] = {
        {"--mail-type ALL -n2", "n2; 1: #SBATCH --mail-type has no effect"},
        {"-q high", "n1; 1: #SBATCH -q (--qos) has no effect"},
        {"-On2", "n2; 1: #SBATCH -O (--overcommit) has no effect"},
        {"--account=a",
         "n1; 1: #SBATCH --account has no effect; Flux has --bank"},
        {"--novel a b -n2",
         "n2; 1: #SBATCH --novel is unknown, and has no effect"},
        {"--gpus-per=1",
         "n1; 1: #SBATCH --gpus-per is unknown, and has no effect"},
        {"-Z", "n1; 1: #SBATCH -Z is unknown, and has no effect"},
    };

    assert_lines(examples);
}

static void refuses_what_sbatch_would(void **state)
{
    static const struct example examples[] = {
        {"-N two", "1: #SBATCH --nodes: 'two'"},
        {"-n0", "1: #SBATCH --ntasks: "},
        {"-G many", "1: #SBATCH --gpus: 'many'"},
        {"--time", "1: #SBATCH --time needs a value"},
        {"-J my job", "1: #SBATCH has 'job' where an option should be"},
        {"-J 'x", "the quote ' is not closed"},
        {"--open-mode=x", "neither append nor truncate"},
    };

    FOREACH (each, examples) {
        AUTO(free) char *result = translate_line(each->input, no_size);
        assert_not_made(result, each->result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_spelling),
        cmocka_unit_test(ends_at_the_first_command),
        cmocka_unit_test(translates_values),
        cmocka_unit_test(counts_tasks_as_slurm_does),
        cmocka_unit_test(gives_each_node_its_gpus),
        cmocka_unit_test(lets_the_given_size_win),
        cmocka_unit_test(names_each_other_option),
        cmocka_unit_test(refuses_what_sbatch_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
