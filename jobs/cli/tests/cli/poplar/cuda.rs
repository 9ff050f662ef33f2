//! Both aggregators on CUDA, whose results must be those that the CPU's tests expect.

#[test]
fn hostile_rows_get_the_same_verdicts_and_counts_as_on_the_cpu() {
    let summary = super::counts::check_hostile_rows("--device cuda");
    assert_eq!(summary["devices"][0]["id"], "cuda:0");
    assert_eq!(summary["devices"][0]["rows"], 15);
}
