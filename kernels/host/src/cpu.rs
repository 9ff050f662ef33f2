//! The processor, and which of its instruction sets the kernels use.

/// The CPU back end. It names an instruction set only if this processor has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    avx2: bool,
    adx: bool,
    aes: bool,
    vaes: bool,
    sha: bool,
    ifma: bool,
}

impl Cpu {
    /// Uses everything that this processor offers.
    #[inline]
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            let avx2 = is_x86_feature_detected!("avx2");
            let aes = is_x86_feature_detected!("aes") && is_x86_feature_detected!("sse4.1");
            Self {
                avx2,
                adx: is_x86_feature_detected!("adx") && is_x86_feature_detected!("bmi2"),
                aes,
                vaes: avx2 && aes && is_x86_feature_detected!("vaes"),
                sha: is_x86_feature_detected!("sha") && is_x86_feature_detected!("sse4.1"),
                ifma: avx2
                    && is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512ifma"),
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        Self::portable()
    }

    /// Uses plain Rust, as on any other architecture.
    pub const fn portable() -> Self {
        Self { avx2: false, adx: false, aes: false, vaes: false, sha: false, ifma: false }
    }

    /// This processor, and then each older kind that it can stand in for, so that a test runs
    /// every path that it can.
    #[cfg(feature = "suite")]
    pub fn generations() -> Vec<Self> {
        let newest = Self::detect();
        let zen_3 = Self { ifma: false, ..newest };
        let zen_2 = Self { vaes: false, ..zen_3 };
        let haswell = Self { sha: false, ..zen_2 };
        let mut all = vec![newest, zen_3, zen_2, haswell, Self::portable()];
        all.dedup();
        all
    }

    /// The newest of [`Self::generations`] for each width of the Ed25519 field.
    #[cfg(feature = "suite")]
    pub fn lane_widths() -> Vec<Self> {
        let mut all = Self::generations();
        all.dedup_by_key(|cpu| (cpu.ifma, cpu.avx2));
        all
    }

    /// Whether kernels may use AVX2.
    pub const fn has_avx2(self) -> bool {
        self.avx2
    }

    /// Whether kernels may use ADX and BMI2, which has MULX.
    pub const fn has_adx(self) -> bool {
        self.adx
    }

    /// Whether kernels may use AES-NI, with SSE4.1.
    pub const fn has_aes(self) -> bool {
        self.aes
    }

    /// Whether kernels may use AES on whole vectors, with AVX2 and AES-NI.
    pub const fn has_vaes(self) -> bool {
        self.vaes
    }

    /// Whether kernels may use the SHA extensions, with SSE4.1.
    pub const fn has_sha(self) -> bool {
        self.sha
    }

    /// Whether kernels may use AVX-512 F and IFMA, with AVX2.
    pub const fn has_ifma(self) -> bool {
        self.ifma
    }

    /// The processor's model and the instruction sets in use, as in "AMD EPYC (AVX2, MULX/ADX)".
    pub fn name(self) -> String {
        let sets = [
            (self.avx2, "AVX2"),
            (self.ifma, "AVX-512 IFMA"),
            (self.adx, "MULX/ADX"),
            (self.aes, if self.vaes { "VAES" } else { "AES-NI" }),
            (self.sha, "SHA"),
        ];
        let used: Vec<_> = sets.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect();
        let instructions = if used.is_empty() { "portable".to_owned() } else { used.join(", ") };
        let model = model().unwrap_or_else(|| std::env::consts::ARCH.to_owned());
        format!("{model} ({instructions})")
    }
}

#[cfg(target_arch = "x86_64")]
fn model() -> Option<String> {
    use std::arch::x86_64::__cpuid;

    const HIGHEST_LEAF: u32 = 0x8000_0000;
    const BRAND_LEAVES: [u32; 3] = [0x8000_0002, 0x8000_0003, 0x8000_0004];

    if __cpuid(HIGHEST_LEAF).eax < BRAND_LEAVES[2] {
        return None;
    }
    let words = BRAND_LEAVES.map(__cpuid).map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]);
    let brand = String::from_utf8_lossy(bytemuck::bytes_of(&words));
    let brand = brand.trim_matches(['\0', ' ']);
    (!brand.is_empty()).then(|| brand.to_owned())
}

#[cfg(not(target_arch = "x86_64"))]
fn model() -> Option<String> {
    None
}
