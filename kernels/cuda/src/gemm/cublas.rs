//! cuBLAS's int8 product. The library is large and optional, so it is opened at run time.

use std::ffi::{CStr, c_int, c_void};
use std::sync::{Arc, OnceLock};
use std::{env, mem, ptr};

use cust::sys::CUstream;
use hushmill_kernels::KernelError;

use crate::runtime::{Device, DeviceSlice, Stream};

const LIBRARY: &CStr = c"libcublas.so.13";

// From cublas_api.h and library_types.h.
const SUCCESS: c_int = 0;
const ALLOC_FAILED: c_int = 3;
const NOT_SUPPORTED: c_int = 15;
const OP_N: c_int = 0;
const OP_T: c_int = 1;
const R_8I: c_int = 3;
const R_32I: c_int = 10;
const COMPUTE_32I: c_int = 72;
const GEMM_DEFAULT: c_int = -1;

type Handle = *mut c_void;

/// `cublasGemmEx`. Device pointers are passed as the 64-bit addresses that they are.
type GemmEx = unsafe extern "C" fn(
    handle: Handle,
    transa: c_int,
    transb: c_int,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: *const i32,
    a: u64,
    a_type: c_int,
    lda: c_int,
    b: u64,
    b_type: c_int,
    ldb: c_int,
    beta: *const i32,
    c: u64,
    c_type: c_int,
    ldc: c_int,
    compute_type: c_int,
    algorithm: c_int,
) -> c_int;

struct Functions {
    create: unsafe extern "C" fn(*mut Handle) -> c_int,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
    set_stream: unsafe extern "C" fn(Handle, CUstream) -> c_int,
    gemm: GemmEx,
}

fn functions() -> Option<&'static Functions> {
    static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();
    let open = || {
        if env::var_os("HUSHMILL_CUBLAS").is_some_and(|setting| setting == "off") {
            return None;
        }
        // SAFETY: the library is never closed, and each type is its function's in cublas_api.h.
        unsafe {
            let library = ptr::NonNull::new(libc::dlopen(LIBRARY.as_ptr(), libc::RTLD_NOW))?;
            Some(Functions {
                create: function(library, c"cublasCreate_v2")?,
                destroy: function(library, c"cublasDestroy_v2")?,
                set_stream: function(library, c"cublasSetStream_v2")?,
                gemm: function(library, c"cublasGemmEx")?,
            })
        }
    };
    FUNCTIONS.get_or_init(open).as_ref()
}

/// # Safety
///
/// The library is open, and `F` is the type of a pointer to its function of this name.
unsafe fn function<F>(library: ptr::NonNull<c_void>, name: &CStr) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe {
        let address = ptr::NonNull::new(libc::dlsym(library.as_ptr(), name.as_ptr()))?;
        Some(mem::transmute_copy(&address))
    }
}

/// Vectors of signed bytes, `pitch` apart. The start and the pitch are multiples of 16.
#[derive(Clone, Copy)]
pub(super) struct Vectors<'a> {
    pub(super) bytes: DeviceSlice<'a, u8>,
    pub(super) count: usize,
    pub(super) pitch: usize,
}

/// A handle, which queues its work on one stream.
pub(super) struct Cublas {
    functions: &'static Functions,
    handle: Handle,
    device: Arc<Device>,
}

impl Cublas {
    /// `None` if the library is absent, turned off, or cannot start. Drop it before the stream.
    pub(super) fn open(device: &Arc<Device>, stream: &mut Stream) -> Option<Self> {
        let (functions, queue) = (functions()?, stream.for_thrust().ok()?);
        let mut handle = ptr::null_mut();
        // SAFETY: the device's context is current, and the pointer is valid.
        if unsafe { (functions.create)(&mut handle) } != SUCCESS {
            return None;
        }
        let cublas = Self { functions, handle, device: Arc::clone(device) };
        // SAFETY: the handle and the stream belong to that context.
        (unsafe { (functions.set_stream)(handle, queue) } == SUCCESS).then_some(cublas)
    }

    /// Queues the dot product of each of `columns` with each of `limbs`, over `depth` bytes. `sums`
    /// gets them by limb, then by column. Says whether cuBLAS has a kernel for this shape.
    ///
    /// The tensor cores take only this form, Aᵀ·B, with `depth` and the columns in multiples of 4.
    pub(super) fn dots(
        &self,
        columns: Vectors<'_>,
        limbs: Vectors<'_>,
        depth: usize,
        sums: DeviceSlice<'_, i32>,
    ) -> Result<bool, KernelError> {
        for vectors in [columns, limbs] {
            assert!((vectors.count - 1) * vectors.pitch + depth <= vectors.bytes.len());
        }
        assert_eq!(sums.len(), columns.count * limbs.count);
        let int = |number: usize| c_int::try_from(number).map_err(|_| KernelError::OutOfMemory);
        self.device.enter()?;
        // SAFETY: the three matrices were just seen to lie within their buffers.
        let status = unsafe {
            (self.functions.gemm)(
                self.handle,
                OP_T,
                OP_N,
                int(columns.count)?,
                int(limbs.count)?,
                int(depth)?,
                &1,
                columns.bytes.address(),
                R_8I,
                int(columns.pitch)?,
                limbs.bytes.address(),
                R_8I,
                int(limbs.pitch)?,
                &0,
                sums.address(),
                R_32I,
                int(columns.count)?,
                COMPUTE_32I,
                GEMM_DEFAULT,
            )
        };
        match status {
            SUCCESS => Ok(true),
            NOT_SUPPORTED => Ok(false),
            ALLOC_FAILED => Err(KernelError::OutOfMemory),
            _ => {
                let reason = format!("cuBLAS status {status}; HUSHMILL_CUBLAS=off does without it");
                Err(KernelError::Device { call: "multiplying with cuBLAS", reason })
            }
        }
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        self.device.quiesce();
        // SAFETY: the handle is live, and its work is done.
        unsafe { (self.functions.destroy)(self.handle) };
    }
}
