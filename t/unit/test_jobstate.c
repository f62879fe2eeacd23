#include "check.h"

#include "common/format/jobstate.h"

static void every_state_and_result_is_found_by_its_labels(void **state)
{
    for (int mask = JOB_NEW; mask <= JOB_INACTIVE; mask <<= 1) {
        const struct job_label *label = job_state_label(mask);
        assert_int_equal(job_states_decode(label->name), mask);
        assert_int_equal(job_states_decode(label->abbreviation), mask);
    }
    for (int mask = JOB_COMPLETED; mask <= JOB_TIMEOUT; mask <<= 1) {
        const struct job_label *label = job_result_label(mask);
        assert_int_equal(job_results_decode(label->name), mask);
        assert_int_equal(job_results_decode(label->abbreviation), mask);
    }
}

static void groups_of_states_have_names_in_any_case(void **state)
{
    assert_int_equal(job_states_decode("pending"), 14);
    assert_int_equal(job_states_decode("Running"), 48);
    assert_int_equal(job_states_decode("ACTIVE"), 62);
}

static void what_is_unknown_has_no_mask_and_no_label(void **state)
{
    assert_int_equal(job_states_decode("failed"), 0);
    assert_int_equal(job_results_decode(""), 0);
    assert_string_equal(job_result_label(0)->name, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_state_and_result_is_found_by_its_labels),
        cmocka_unit_test(groups_of_states_have_names_in_any_case),
        cmocka_unit_test(what_is_unknown_has_no_mask_and_no_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
