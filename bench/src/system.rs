//! A benchmark's peak memory and processor time, as Linux reports them.

use std::fs;
use std::time::Duration;

use crate::Failure;

/// What all threads of this process have used so far.
pub(crate) fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes the time.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// What the running threads of this process whose names begin with `prefix` have used so far.
pub(crate) fn time_of_threads(prefix: &str) -> Result<Duration, Failure> {
    let mut nanoseconds = 0;
    for task in fs::read_dir("/proc/self/task")? {
        let read =
            |name| task.as_ref().ok().and_then(|it| fs::read_to_string(it.path().join(name)).ok());
        if read("comm").is_some_and(|name| name.starts_with(prefix)) {
            let times = read("schedstat").ok_or("Linux gives no time for a thread")?;
            nanoseconds += times.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
    }
    Ok(Duration::from_nanos(nanoseconds))
}

/// The most bytes that this process has had resident since the last call.
pub(crate) fn take_peak_memory() -> Result<u64, Failure> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    fs::write("/proc/self/clear_refs", "5")?;
    Ok(peak.ok_or("Linux gives no peak")?.trim().parse::<u64>()? << 10)
}
