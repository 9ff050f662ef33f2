//! Translates one kernel, and the functions that it calls, to C: a statement an instruction.

mod bits;
mod collective;
mod control;
mod float;
mod function;
mod instruction;
mod integer;
mod memory;
mod scope;
mod transfer;

use crate::error::Result;
use crate::grid::{Access, Collective};
use crate::ptx::{Function, Module, Variable};

/// The C function that runs one thread of the kernel.
pub(crate) const ENTRY: &std::ffi::CStr = c"kernel";

const PRELUDE: &str =
    concat!(include_str!("../../c/thread.h"), include_str!("../../c/arithmetic.h"));

/// A translated kernel, and the tables that its calls into the simulator index.
#[derive(Default)]
pub(crate) struct Program {
    pub source: String,
    pub instructions: usize,
    pub accesses: Vec<Access>,
    pub collectives: Vec<Collective>,
    /// The variables whose addresses the code reads from `Thread::symbols`.
    pub symbols: Vec<Symbol>,
    /// Where each parameter lies in the parameter buffer.
    pub params: Vec<std::ops::Range<usize>>,
    pub local_bytes: usize,
}

pub(crate) enum Symbol {
    /// A global or constant variable of the module.
    Module(String),
    /// Dynamic shared memory if the size is zero.
    Shared { name: String, size: usize, align: usize },
}

/// The state that the functions of one kernel share.
struct Unit<'a> {
    module: &'a Module,
    is_counting: bool,
    program: Program,
    /// In step with `program.symbols`.
    symbols: Vec<&'a Variable>,
    /// The kernel, then each function reached so far. The nth is `fn` in C.
    functions: Vec<&'a Function>,
}

pub(crate) fn translate(module: &Module, kernel: &Function, is_counting: bool) -> Result<Program> {
    let mut unit = Unit {
        module,
        is_counting,
        program: Program::default(),
        symbols: Vec::new(),
        functions: vec![kernel],
    };
    let (mut prototypes, mut definitions) = (String::new(), String::new());
    let mut index = 0;
    while let Some(&function) = unit.functions.get(index) {
        let (signature, body) = function::translate(&mut unit, function, index)?;
        prototypes += &format!("{signature};\n");
        definitions += &format!("{signature} {{\n{body}}}\n");
        index += 1;
    }
    unit.program.source = format!("{PRELUDE}\n{prototypes}{definitions}");
    Ok(unit.program)
}

/// The place of `item` in `items`, by identity. Adds it if it is new.
fn intern<'a, T>(items: &mut Vec<&'a T>, item: &'a T) -> usize {
    items.iter().position(|&known| std::ptr::eq(known, item)).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
