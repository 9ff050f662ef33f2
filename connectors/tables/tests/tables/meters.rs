//! What Linux has counted for this process.

/// The number after `label` in a file of Linux's `/proc`.
pub(crate) fn kernel_figure(file: &str, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

/// How many bytes `action` reads from files, where the kernel counts them.
pub(crate) fn bytes_read(action: impl FnOnce()) -> Option<u64> {
    let so_far = || kernel_figure("/proc/thread-self/io", "rchar:");
    let before = so_far();
    action();
    Some(so_far()? - before?)
}
