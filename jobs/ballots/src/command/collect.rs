//! `hushmill ballots collect`.

use hushmill_http::server;
use hushmill_run::network::serve;
use hushmill_run::{Failure, Global, Outcome};

use crate::collect::{Collect, Collector};

/// Serve the campaign to clients, and store their ballots for the nightly job
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hushmill ballots collect --campaign keys/campaign.pub \
    --client-header X-Client --out ballots --listen 127.0.0.1:8000")]
pub struct CollectArguments {
    #[command(flatten)]
    options: Collect,
    #[command(flatten)]
    listen: server::Options,
}

impl CollectArguments {
    pub(super) fn run(self, global: &Global) -> Result<Outcome, Failure> {
        let mut started = None;
        let served = serve(&self.listen, || {
            Ok(started.insert(Collector::start(global.cpu_engine()?, self.options)?).clone())
        });
        let finished = started.map_or(Ok(()), |collector| collector.finish());
        served.and_then(|outcome| Ok(finished.map(|()| outcome)?))
    }
}
