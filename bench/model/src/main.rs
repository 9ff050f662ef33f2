//! The GPU cost model, which `bench/gpu/model` runs. `docs/contributing/cuda.md` has its method.
//!
//! It runs the cases of `hushmill bench` on the simulator and keeps the counts in `counts.csv`.
//! From those it writes the modelled rates that `hushmill cost` carries, and the tables in
//! `docs/performance.md`.

#![forbid(unsafe_code)]

#[cfg(feature = "cuda")]
mod count;
mod counts;
mod failure;
mod families;
mod h100;
mod outlook;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use hushmill_cost::{Basis, DeviceKind, DeviceRates, Rate, Results};
use hushmill_kernels::Family;

use crate::counts::Launch;
use crate::failure::Failure;
use crate::outlook::Outlook;

const COUNTS_FILE: &str = "bench/model/counts.csv";
const RATES_FILE: &str = "jobs/cost/data/h100.json";
const DOCS_FILE: &str = "docs/performance.md";

const DOCS_BEGIN: &str = "<!-- bench/gpu/model writes from here -->\n";
const DOCS_END: &str = "<!-- to here -->\n";

/// Counts the CUDA kernels' work on the simulator, and updates the H100 model in this checkout.
#[derive(Parser)]
#[command(bin_name = "bench/gpu/model")]
struct Arguments {
    /// The kernel families to count again [default: all]
    #[arg(value_name = "FAMILY")]
    #[arg(value_parser = PossibleValuesParser::new(Family::ALL.iter().map(|it| it.name())))]
    families: Vec<String>,
    /// Count only the cases that have no saved counts
    #[arg(long, conflicts_with = "families")]
    missing: bool,
}

fn in_checkout(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file)
}

fn rates(outlooks: &[Outlook]) -> DeviceRates {
    let rate = |outlook: &Outlook| Rate {
        kernel: outlook.kernel.name.into(),
        case: outlook.trial.case,
        unit: outlook.kernel.unit.into(),
        per_second: outlook.modelled_rate(),
    };
    DeviceRates {
        name: h100::NAME.into(),
        kind: DeviceKind::Gpu,
        basis: Basis::Modelled,
        workers: h100::WORKERS,
        rates: outlooks.iter().map(rate).collect(),
    }
}

fn with_tables(docs: &str, tables: &str) -> Result<String, Failure> {
    let missing = || format!("{DOCS_FILE} lacks the lines {DOCS_BEGIN:?} and {DOCS_END:?}");
    let (before, rest) = docs.split_once(DOCS_BEGIN).ok_or_else(missing)?;
    let (_, after) = rest.split_once(DOCS_END).ok_or_else(missing)?;
    Ok(format!("{before}{DOCS_BEGIN}\n{tables}\n{DOCS_END}{after}"))
}

fn run() -> Result<(), Failure> {
    #[cfg(feature = "cuda")]
    if count::serve_as_child()? {
        return Ok(());
    }
    let Arguments { families, missing } = Arguments::parse();
    let mut launches: Vec<Launch> = counts::read(&in_checkout(COUNTS_FILE))?;
    if !missing {
        launches.retain(|launch| !families.is_empty() && !families.contains(&launch.family));
    }
    #[cfg(feature = "cuda")]
    launches.extend(count::count_missing(&launches)?);
    let outlooks = Outlook::all(&launches)?;
    counts::write(&in_checkout(COUNTS_FILE), outlooks.iter().flat_map(|it| it.launches.clone()))?;
    let machine = "no card, but half of the ceiling that the simulator's counts allow".into();
    let results = Results::new(machine, false, vec![rates(&outlooks)]);
    // Results never replace a file, and this one is in version control.
    fs::remove_file(in_checkout(RATES_FILE))?;
    results.save(&in_checkout(RATES_FILE).into())?;
    let (tables, docs) = (tables::markdown(&outlooks), in_checkout(DOCS_FILE));
    fs::write(&docs, with_tables(&fs::read_to_string(&docs)?, &tables)?)?;
    print!("{tables}");
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_rates_and_the_docs_follow_from_the_saved_counts() {
        let launches = counts::read(&in_checkout(COUNTS_FILE)).unwrap();
        let outlooks = Outlook::all(&launches).unwrap();
        let cure = "run bench/gpu/model --missing";
        let built_in = Results::read(&in_checkout(RATES_FILE).into(), Default::default()).unwrap();
        assert_eq!(built_in.devices, [rates(&outlooks)], "{cure}");
        let docs = fs::read_to_string(in_checkout(DOCS_FILE)).unwrap();
        assert!(docs == with_tables(&docs, &tables::markdown(&outlooks)).unwrap(), "{cure}");
    }
}
