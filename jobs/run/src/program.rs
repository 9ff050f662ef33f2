//! From a command line to a summary, for any set of commands.

use std::ffi::OsString;
use std::iter;
use std::marker::PhantomData;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use hushmill_engine::Cancel;
use hushmill_kernels::GpuDriver;

use crate::local_paths::refusing_urls;
use crate::{Failure, Global, Outcome};

/// The commands of a program, which [`commands!`](crate::commands) lists.
pub trait Commands: Subcommand {
    /// Carries out the one that was chosen.
    fn run(self, global: &Global) -> Result<Outcome, Failure>;
}

/// Declares an enum of [`Commands`]. Each type in it has a method `run` of the same form.
#[macro_export]
macro_rules! commands {
    (enum $name:ident { $($(#[$attribute:meta])* $variant:ident($arguments:ty),)* }) => {
        #[derive(clap::Subcommand)]
        enum $name {
            $($(#[$attribute])* $variant(Box<$arguments>),)*
        }

        impl $crate::Commands for $name {
            fn run(self, global: &$crate::Global) -> Result<$crate::Outcome, $crate::Failure> {
                match self {
                    $(Self::$variant(arguments) => arguments.run(global),)*
                }
            }
        }
    };
}

/// A batch engine for private measurement and delivery, on GPUs and CPUs.
#[derive(Parser)]
#[command(name = "hushmill", version, after_help = "Example:\n  hushmill demo")]
struct Arguments<C: Subcommand> {
    #[command(subcommand)]
    command: C,
    #[command(flatten)]
    global: Global,
}

/// Some commands, and the GPUs that they may use. Its methods take a command line without the
/// program's name.
pub struct Program<C> {
    gpus: Option<&'static dyn GpuDriver>,
    commands: PhantomData<C>,
}

impl<C: Commands> Program<C> {
    /// Without a driver, it runs on the CPU alone.
    pub const fn new(gpus: Option<&'static dyn GpuDriver>) -> Self {
        Self { gpus, commands: PhantomData }
    }

    /// Its commands and options, with their help.
    pub fn grammar(&self) -> clap::Command {
        refusing_urls(Arguments::<C>::command())
    }

    fn parse(
        &self,
        words: impl IntoIterator<Item = OsString>,
    ) -> Result<Arguments<C>, clap::Error> {
        let words = iter::once("hushmill".into()).chain(words);
        let mut parsed = Arguments::from_arg_matches(&self.grammar().try_get_matches_from(words)?)?;
        parsed.global.gpus = self.gpus;
        Ok(parsed)
    }

    /// Runs a command, and returns its summary unprinted.
    pub fn call(
        &self,
        words: impl IntoIterator<Item = OsString>,
        cancel: Cancel,
    ) -> Result<Outcome, Failure> {
        let Arguments { command, mut global } = self.parse(words).map_err(Failure::of_usage)?;
        global.cancel = cancel;
        command.run(&global)
    }

    /// Runs a command, prints its summary, and returns its exit status. Wrong usage and `--help`
    /// end the process.
    pub fn main(&self, words: impl IntoIterator<Item = OsString>) -> u8 {
        let Arguments { command, global } = self.parse(words).unwrap_or_else(|error| error.exit());
        match command.run(&global) {
            Ok(outcome) => outcome.print(global.json),
            Err(failure) => failure.print(global.json),
        }
    }
}
