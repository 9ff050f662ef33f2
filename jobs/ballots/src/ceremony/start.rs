//! `ceremony propose` and `ceremony repair`, which put a proposal on a board.

use hushmill_engine::{Engine, write_durably};
use hushmill_protocols::ballots::Parameters;
use hushmill_protocols::ballots::ceremony::{Identity, Party, Proposal, Repair, Round, Terms};
use hushmill_tables::Location;

use super::board::{SMALL_MESSAGE_BYTES, Slot};
use super::error::CeremonyError;
use super::progress::{Progress, Stage};
use super::seat::{Seat, exists};
use super::state::{CAMPAIGN, Places, State, history_name, in_use, key_name};
use super::{first_windows, generate, repair};
use crate::history::History;
use crate::keys::read_campaign;

/// Proposes a campaign, as its operator.
pub fn propose(
    engine: &Engine,
    parameters: &Parameters,
    places: &Places,
) -> Result<Progress, CeremonyError> {
    let operator = Identity::generate(Party::OPERATOR);
    let proposal = Proposal::new(&operator, Terms::Campaign(parameters.clone()))?;
    let state = State::lock(places)?;
    generate::require_means(engine, &state, parameters, Party::OPERATOR)?;
    open_board(places, &state, (proposal, &operator), |_| Ok(()))
}

/// Ask other trustees to rebuild your lost key
///
/// They learn nothing of it. The new key opens only windows that begin after this request, because
/// nobody knows any more what the old one opened.
#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "Example:\n  hushmill ballots ceremony repair --as 2 --helpers 1,3,5 \
    --campaign campaign.pub --board repair-board --state trustee-2")]
pub struct AskForRepair {
    /// The number of the trustee whose key is lost
    #[arg(long = "as", value_name = "J")]
    pub party: Party,
    /// The numbers of the trustees who help, as many as the campaign's threshold
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',', required = true, num_args = 1..)]
    pub helpers: Vec<Party>,
    /// campaign.pub
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub campaign: Location,
    /// The first window of each series of names that the new key opens. It must not have begun
    /// [default: the next date that has not begun in any time zone]
    #[arg(long = "first-window", value_name = "NAME", num_args = 1..)]
    pub first_windows: Vec<String>,
    /// The board and the state.
    #[command(flatten)]
    pub places: Places,
}

/// Asks for a key to be rebuilt, as the trustee who lost it.
pub fn ask_for_repair(engine: &Engine, job: &AskForRepair) -> Result<Progress, CeremonyError> {
    let campaign = read_campaign(&job.campaign)?;
    let mut helpers: Vec<u32> = job.helpers.iter().map(|it| it.trustee().unwrap_or(0)).collect();
    helpers.sort_unstable();
    let first_windows = first_windows::choose(&job.first_windows)?;
    let terms = Repair { campaign: campaign.id(), helpers, first_windows };
    terms.check_against(&campaign, job.party)?;
    let receiver = Identity::generate(job.party);
    let proposal = Proposal::new(&receiver, Terms::Repair(terms))?;

    repair::require_memory(engine, &campaign)?;
    let state = State::lock(&job.places)?;
    state.require_room(&[key_name(job.party)])?;
    let (old_campaign, old_history) = (state.path(CAMPAIGN), state.path(&history_name(job.party)));
    if exists(&old_campaign)? && read_campaign(&old_campaign.into())?.id() != campaign.id() {
        return Err(state.occupied(CAMPAIGN));
    } else if exists(&old_history)? {
        History::require(&campaign, &old_history)?;
    }
    let furnish = |seat: &Seat| Ok(write_durably(&seat.private(CAMPAIGN), campaign.as_bytes())?);
    open_board(&job.places, &state, (proposal, &receiver), furnish)
}

/// Posts the proposal, or the one that an earlier call made for the same terms.
fn open_board(
    places: &Places,
    state: &State,
    (fresh, proposer): (Proposal, &Identity),
    furnish: impl FnOnce(&Seat) -> Result<(), CeremonyError>,
) -> Result<Progress, CeremonyError> {
    let (slot, party) = (Slot::of_proposal(&places.board), proposer.party());
    let (posted, seat) = (slot.read(SMALL_MESSAGE_BYTES)?, state.unfinished()?);
    let earlier = seat.as_ref().map(Seat::proposal).transpose()?;
    let proposal = earlier.as_ref().unwrap_or(&fresh);
    let is_posted = posted.as_deref() == Some(proposal.message().as_bytes());
    if let Some(seat) = &seat {
        // Once keys are confirmed, a new board means a new start, which needs fresh secrets.
        let is_same = proposal.terms() == fresh.terms() && seat.identity()?.party() == party;
        if !is_same || !is_posted && seat.is_confirmed()? {
            return Err(in_use(seat));
        }
    }
    if !is_posted {
        let hello = |invited| Slot::new(&places.board, Round::Hello, invited).file;
        let hellos = proposal.terms().invited().into_iter().map(hello);
        for file in [slot.file.clone()].into_iter().chain(hellos) {
            if file.exists()? {
                return Err(CeremonyError::BoardInUse { file: file.to_string() });
            }
        }
        if seat.is_none() {
            state.take_seat(proposal, proposer, furnish)?;
        }
        slot.file.write_new(proposal.message().as_bytes())?;
    }
    Ok(Progress::new(proposal, party, &places.state, Stage::Proposed))
}
