//! How bytes cross between JavaScript and this module.
//!
//! The host writes each argument where [`argument`] says, calls the function, and reads its result
//! or its error at [`result_start`]. Rust owns every buffer, and follows no pointer of the host's.

use std::cell::RefCell;
use std::error::Error;

use zeroize::Zeroizing;

/// A function's result, or what is wrong with its arguments.
pub(crate) type Answer = Result<Vec<u8>, Box<dyn Error>>;

thread_local! {
    static ARGUMENTS: RefCell<Vec<Zeroizing<Vec<u8>>>> = RefCell::default();
    static RESULT: RefCell<Zeroizing<Vec<u8>>> = RefCell::default();
}

/// Exports functions of the form `fn([&[u8]; N]) -> Answer`, each under the name before it.
macro_rules! export {
    ($($name:ident = $function:path;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> bool {
            $crate::calls::run($function)
        }
    )*};
}
pub(crate) use export;

/// Gives the function the arguments so far, and says whether it succeeded.
pub(crate) fn run<const N: usize>(function: fn([&[u8]; N]) -> Answer) -> bool {
    let arguments = ARGUMENTS.take();
    let given = Vec::from_iter(arguments.iter().map(|bytes| bytes.as_slice()));
    let answer = match given.try_into() {
        Ok(given) => function(given),
        Err(_) => Err(format!("the function takes {N} arguments").into()),
    };
    let succeeded = answer.is_ok();
    RESULT.set(Zeroizing::new(answer.unwrap_or_else(|error| error.to_string().into())));
    succeeded
}

/// Makes room for the next argument.
#[unsafe(no_mangle)]
extern "C" fn argument(length: usize) -> *mut u8 {
    ARGUMENTS.with_borrow_mut(|arguments| arguments.push_mut(vec![0; length].into()).as_mut_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn result_start() -> *const u8 {
    RESULT.with_borrow(|result| result.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn result_length() -> usize {
    RESULT.with_borrow(|result| result.len())
}
