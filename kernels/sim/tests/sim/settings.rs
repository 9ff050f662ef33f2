//! The environment variables.

use std::ffi::CStr;

use hushmill_sim::{Code, api::*};

use crate::device::*;

fn with(variables: &[(&str, &str)], body: impl FnOnce()) {
    in_process(variables, body, |_| ());
}

fn with_fault(fault: &str, body: impl FnOnce()) {
    with(&[("HUSHMILL_SIM_DEVICES", "2"), ("HUSHMILL_SIM_FAULT", fault)], body);
}

#[test]
fn devices_are_as_asked_and_say_that_they_are_simulated() {
    with(&[("HUSHMILL_SIM_DEVICES", "0")], || assert_eq!(cuInit(0), Code::NoDevice));
    with(
        &[
            ("HUSHMILL_SIM_DEVICES", "3"),
            ("HUSHMILL_SIM_SMS", "132"),
            ("HUSHMILL_SIM_MEMORY", "4096"),
        ],
        || {
            open(2);
            assert_eq!(result(|count| cuDeviceGetCount(count)), Ok(3));
            assert_eq!(result(|sms| cuDeviceGetAttribute(sms, 16, 2)), Ok(132));
            let mut name = [0u8; 64];
            // SAFETY: the length is the array's.
            ok(unsafe { cuDeviceGetName(name.as_mut_ptr().cast(), 64, 2) });
            assert!(
                CStr::from_bytes_until_nul(&name).unwrap().to_str().unwrap().contains("simulator")
            );

            let all = allocate(4096);
            assert_eq!(result(|address| cuMemAlloc_v2(address, 1)), Err(Code::OutOfMemory));
            ok(cuMemFree_v2(all));
            allocate(4096);
        },
    );
}

#[test]
fn a_bad_setting_is_named() {
    let settings = [
        ("HUSHMILL_SIM_SMS", "many"),
        ("HUSHMILL_SIM_FAULT", "0:fire:1"),
        ("HUSHMILL_SIM_FAULT", "1:alloc:1"),
    ];
    for (name, value) in settings {
        let refused = || assert_eq!(cuInit(0), Code::InvalidValue);
        in_process(&[(name, value)], refused, |stderr| {
            assert!(stderr.contains(name) && stderr.contains(value))
        });
    }
}

#[test]
fn a_failed_launch_breaks_only_its_own_device() {
    with_fault("1:launch:2", || {
        for (device, later) in [(1, Code::LaunchFailed), (0, Code::Success)] {
            open(device);
            let kernel = Kernel::from_body("");
            ok(kernel.run(1, 1, &[]));
            assert_eq!([kernel.run(1, 1, &[]), kernel.launch(1, 1, &[])], [later; 2]);
        }
    });
}

#[test]
fn an_allocation_fails_once() {
    with_fault("0:alloc:2,0:alloc:4", || {
        open(0);
        let failures = [(); 5].map(|()| result(|address| cuMemAlloc_v2(address, 4)).err());
        assert_eq!(failures, [None, Some(Code::OutOfMemory), None, Some(Code::OutOfMemory), None]);
    });
}

#[test]
fn corruption_lasts() {
    with_fault("0:corrupt:2", || {
        open(0);
        let words = upload(&[10u32, 20]);
        assert_eq!([(); 3].map(|()| download::<u32>(words, 2)), [[10, 20], [11, 21], [11, 21]]);
    });
}

#[test]
fn an_old_driver_loads_no_module() {
    with_fault("0:old-driver:1", || {
        open(0);
        assert_eq!(
            [(); 2].map(|()| Kernel::try_from_body("").unwrap_err()),
            [Code::UnsupportedPtxVersion; 2]
        );
    });
}

#[test]
fn the_seed_decides_the_order() {
    let mut orders = Vec::new();
    for seed in ["1", "1", "2"] {
        let print_order = || {
            open(0);
            let out = allocate(4 * 256);
            let kernel = Kernel::from_body("atom.add.u32 r0, [in], 1; st.u32 [mine], r0;");
            ok(kernel.run(4, 64, &[out, upload(&[0u32])]));
            eprintln!("{:?}", download::<u32>(out, 256));
        };
        in_process(&[("HUSHMILL_SIM_SEED", seed)], print_order, |order| {
            orders.push(order.to_owned())
        });
    }
    assert!(orders[0] == orders[1] && orders[1] != orders[2]);
}

#[test]
fn launches_are_counted_and_compiled_once() {
    let folder = tempfile::tempdir().unwrap();
    let (counts, cache) = (folder.path().join("counts"), folder.path().join("cache"));
    let paths = [
        ("HUSHMILL_SIM_COUNTS", counts.to_str().unwrap()),
        ("HUSHMILL_SIM_CACHE", cache.to_str().unwrap()),
    ];
    let launch = || {
        open(0);
        let kernel = Kernel::from_body(
            ".shared .u16 a; st.shared.u16 [a], 0; \
             ld.u64 d0, [out]; mul.hi.u64 d0, d0, d0; not.b64 d0, d0; st.u32 [mine], 0;",
        );
        ok(kernel.run(2, 5, &[allocate(40)]));
    };
    with(&paths, launch);
    // The second process has no `cc`, so it must use the cache.
    with(&[paths[0], paths[1], ("PATH", "/nowhere")], launch);

    let lines = std::fs::read_to_string(counts).unwrap();
    assert_eq!(lines.lines().count(), 2);
    let line: serde_json::Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    // The frame has two multiplies of its own.
    let names =
        ["multiplies", "logic", "global_bytes_read", "global_bytes_written", "shared_bytes"];
    assert_eq!(names.map(|name| &line[name]), [30, 10, 80, 40, 20]);
}
