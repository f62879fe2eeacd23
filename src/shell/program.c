#include "shell/program.h"

static void program_clear(struct program *program)
{
    blob_unref(program->text);
    json_decref(program->json);
    invocation_clear(&program->invocation);
    apps_clear(&program->apps);
    *program = (struct program){0};
}

int program_load(struct program *program, struct blob *text, struct error *err)
{
    if (program->text && blob_equal(program->text, text))
        return 0;
    program_clear(program);
    program->json = json_loads(blob_data(text), 0, NULL);
    if (jobspec_decode(&program->jobspec, program->json, err) < 0 ||
        invocation_decode(&program->invocation, program->jobspec.invocation,
                          err) < 0 ||
        apps_decode(&program->apps,
                    json_object_get(program->jobspec.system, "apps"),
                    program->jobspec.ntasks, err) < 0)
        return -1;
    program->text = blob_ref(text);
    return 0;
}
