use hushmill_kernels::Cpu;
use hushmill_kernels::walks::suite;

#[test]
fn each_instruction_set_walks_as_the_reference_does() {
    for cpu in Cpu::lane_widths() {
        suite::edges(&cpu);
        suite::batches(&cpu, 5, &[0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 1023, 1024, 1025, 2049]);
        suite::batches(&cpu, 400, &[1, 37, 100]);
    }
}

#[test]
fn keys_follow_the_stated_map() {
    for cpu in Cpu::lane_widths() {
        for strides in [0, 1, 3, 257] {
            suite::keys(cpu, strides);
        }
    }
}

#[test]
fn marks_merge_as_the_reference_does() {
    suite::marks(&Cpu::detect(), &[0, 1, 2, 1000]);
}
