//! `hushmill ballots enroller`.

use std::path::PathBuf;

use hushmill_run::{Failure, FailureKind, Global, Outcome};

use crate::enroller::{Enrol, enrol, enroller_keygen};

/// Certify a campaign's real clients, so that trustees need not trust the operator
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  hushmill ballots enroller keygen --out enroller")]
pub enum EnrollerCommand {
    /// Make an enroller's key, its public file, and its register of clients
    #[command(after_help = "Example:\n  hushmill ballots enroller keygen --out enroller")]
    Keygen {
        /// The folder for enroller.pub, enroller.key and enroller.register
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    Enrol(Enrol),
}

impl EnrollerCommand {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        match self {
            Self::Keygen { out } => {
                let made = enroller_keygen(&out)?;
                let text = format!(
                    "wrote {}, and its register; make campaigns with --enroller {}\n\
                     tell the trustees yourself that its public key is {}",
                    made.key_file.display(),
                    made.public_file.display(),
                    made.enroller,
                );
                Ok(Outcome::new(text, &made))
            }
            Self::Enrol(job) => {
                let done = enrol(&global.cpu_engine()?, &job)?;
                let mut text = format!(
                    "enrolled {} client(s), {} of them new, in {}",
                    done.enrolled, done.new, job.out
                );
                if done.other_key > 0 {
                    text += &format!(
                        "\nrefused {} row(s) whose client has another key",
                        done.other_key
                    );
                }
                if done.bad_key > 0 {
                    text += &format!(
                        "\nrefused {} row(s) whose key is not the 32 bytes of an Ed25519 public key",
                        done.bad_key
                    );
                }
                let is_futile = done.enrolled == 0 && done.other_key + done.bad_key > 0;
                Ok(Outcome::new(text, &done)
                    .with_shortfall(is_futile.then_some(FailureKind::CheckFailed)))
            }
        }
    }
}
