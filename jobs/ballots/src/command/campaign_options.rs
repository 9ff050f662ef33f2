//! The options that say what a new campaign fixes.

use hushmill_protocols::ballots::Parameters;
use hushmill_tables::Location;

use crate::BallotsError;
use crate::keys::read_enroller;

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct CampaignOptions {
    /// Ad slots; a catalog can give them to other ads each day
    #[arg(long, value_name = "N")]
    ads: u32,
    /// What is counted for each ad
    #[arg(long, value_name = "NAMES", value_delimiter = ',', default_value = "view,click")]
    counters: Vec<String>,
    /// The most votes in a ballot, up to 64 [default: 20, fewer if --min-clients needs the room]
    #[arg(long, value_name = "M")]
    votes: Option<u32>,
    /// Counters packed into one point [default: up to 4, fewer for small campaigns]
    #[arg(long, value_name = "L")]
    lanes: Option<u32>,
    /// The width of a counter
    #[arg(long, value_name = "W", default_value_t = usual().lane_bits)]
    lane_bits: u32,
    /// The fewest distinct clients in a released aggregate
    #[arg(long, value_name = "N", default_value_t = usual().min_clients)]
    min_clients: u32,
    /// The most ballots of one client that count in one window
    #[arg(long, value_name = "N", default_value_t = usual().max_per_client)]
    max_per_client: u32,
    /// How many trustees get a key
    #[arg(long, value_name = "N", default_value_t = usual().trustees)]
    trustees: u32,
    /// How many of them must decrypt [default: a majority]
    #[arg(long, value_name = "T")]
    threshold: Option<u32>,
    /// A forgery succeeds with probability at most 2^-BITS a try
    #[arg(long, value_name = "BITS", default_value_t = usual().soundness)]
    soundness: u32,
    /// 64, or 32 for half the upload and a slower check
    #[arg(long, value_name = "BYTES", default_value_t = usual().point_bytes)]
    point_bytes: u32,
    /// enroller.pub: only its clients count, and trustees check each release
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    enroller: Option<Location>,
}

/// The protocol states the defaults, which do not depend on the ads or the counters.
fn usual() -> Parameters {
    Parameters::new(1, Vec::new())
}

impl CampaignOptions {
    pub(crate) fn parameters(self) -> Result<Parameters, BallotsError> {
        let counters = self.counters.iter().map(|name| name.trim().to_owned()).collect();
        let mut parameters = Parameters::new(self.ads, counters);
        parameters.lane_bits = self.lane_bits;
        parameters.lanes = self.lanes.unwrap_or_else(|| parameters.default_lanes());
        parameters.min_clients = self.min_clients;
        parameters.votes = self.votes.unwrap_or_else(|| parameters.default_votes());
        parameters.max_per_client = self.max_per_client;
        parameters.trustees = self.trustees;
        parameters.threshold = self.threshold.unwrap_or(self.trustees / 2 + 1);
        parameters.soundness = self.soundness;
        parameters.point_bytes = self.point_bytes;
        parameters.enroller = self.enroller.as_ref().map(read_enroller).transpose()?;
        parameters.check()?;
        Ok(parameters)
    }
}
