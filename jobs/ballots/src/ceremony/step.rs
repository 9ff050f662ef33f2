//! `ceremony step`: takes one party as far as the board allows.

use std::ops::ControlFlow;

use hushmill_engine::Engine;
use hushmill_protocols::ballots::ceremony::{
    Fingerprint, Hello, Identity, Party, Proposal, Round, Terms, dealing_bytes, sum_bytes,
};

use super::board::{Slot, read_proposal};
use super::error::CeremonyError;
use super::exchange::Exchange;
use super::generate::{self, Generation};
use super::joining::{Joining, require_place};
use super::progress::{Progress, Stage, list};
use super::repair::{self, HelperFiles, Holdings};
use super::seat::Seat;
use super::state::{CAMPAIGN, Places, State, in_use};
use crate::keys::read_campaign;

/// Do all that this party can do now, and say what comes next
///
/// Run it again while it ends with status 4. It is safe to repeat, and to kill.
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots ceremony step --as 2 --board board --state trustee-2"
)]
pub struct Step {
    /// `operator`, or this trustee's number
    #[arg(long = "as", value_name = "PARTY")]
    pub party: Party,
    /// The board and the state.
    #[command(flatten)]
    pub places: Places,
    /// The fingerprint that the other parties gave you, by another channel than the board
    #[arg(long, value_name = "FINGERPRINT")]
    pub confirm: Option<Fingerprint>,
    /// Only for a helper.
    #[command(flatten)]
    pub helper: HelperFiles,
}

/// Joins the board's ceremony if need be, and goes on until it needs another party or a person.
pub fn step(engine: &Engine, job: &Step) -> Result<Progress, CeremonyError> {
    let proposal = read_proposal(&job.places.board)?;
    let state = State::lock(&job.places)?;
    let turn = Turn { engine, job, proposal: &proposal, state: &state };
    let seat = state.seat_in(&proposal, job.party)?.map_or_else(|| turn.join(), Ok)?;
    turn.post_all(&seat)?;
    let stage = match seat.receipt()? {
        Some(receipt) => Stage::Done(receipt),
        None => turn.advance(&seat)?,
    };
    if let Stage::Done(receipt) = &stage {
        seat.finish(receipt)?;
    }
    Ok(Progress::new(&proposal, job.party, &job.places.state, stage))
}

struct Turn<'a> {
    engine: &'a Engine,
    job: &'a Step,
    proposal: &'a Proposal,
    state: &'a State,
}

impl Turn<'_> {
    fn join(&self) -> Result<Seat, CeremonyError> {
        let Self { engine, job, proposal, state } = *self;
        let (party, invited) = (job.party, proposal.terms().invited());
        if let Some(other) = state.unfinished()? {
            return Err(in_use(&other));
        } else if party == proposal.message().sender() {
            let problem = format!("must be the folder from which {party} made this proposal");
            return Err(CeremonyError::option("state", problem));
        } else if !invited.contains(&party) {
            let problem = format!("names {party}, but this ceremony invites {}", list(&invited));
            return Err(CeremonyError::option("as", problem));
        }
        if let Terms::Campaign(parameters) = proposal.terms() {
            generate::require_means(engine, state, parameters, party)?;
        }
        let identity = match self.holdings()? {
            Some(holdings) => Identity::of_helper(&holdings.key),
            None => Identity::generate(party),
        };
        require_place(&job.places.board, proposal, party, None)?;
        let hello = Hello::new(proposal, &identity);
        state.take_seat(proposal, &identity, |seat| seat.keep(Round::Hello, hello.message()))
    }

    /// What the party brings, if it is a helper.
    fn holdings(&self) -> Result<Option<Holdings>, CeremonyError> {
        let Self { job, proposal, .. } = *self;
        match proposal.terms() {
            Terms::Repair(terms) if job.party != proposal.message().sender() => {
                Holdings::read(&job.helper, &job.places, (proposal, terms), job.party).map(Some)
            }
            _ if job.helper == HelperFiles::default() => Ok(None),
            _ => {
                let problem =
                    "is only for the helpers of a repair, as are --campaign and --history";
                Err(CeremonyError::option("key", problem))
            }
        }
    }

    /// Finishes what a kill cut short, and mends what the board has lost or changed.
    fn post_all(&self, seat: &Seat) -> Result<(), CeremonyError> {
        let (board, party) = (&self.job.places.board, self.job.party);
        for round in Round::ALL.into_iter().filter(|&round| round != Round::Proposal) {
            if seat.has(round, party)? {
                let message = seat.read(round, party, Ok)?;
                if round == Round::Hello && !seat.is_confirmed()? {
                    require_place(board, self.proposal, party, Some(&message))?;
                }
                Slot::new(board, round, party).post(self.engine, &message)?;
            }
        }
        Ok(())
    }

    fn advance(&self, seat: &Seat) -> Result<Stage, CeremonyError> {
        let Self { engine, job, proposal, state } = *self;
        let (board, party, invited) = (&job.places.board, job.party, proposal.terms().invited());
        let holdings = self.holdings()?;
        let is_receiver = holdings.is_none() && matches!(proposal.terms(), Terms::Repair(_));
        let own_campaign = is_receiver.then(|| read_campaign(&seat.private(CAMPAIGN).into()));
        let own_campaign = own_campaign.transpose()?;
        let campaign = holdings.as_ref().map(|it| &it.campaign).or(own_campaign.as_ref());

        let joining = Joining { board, seat, proposal, party, campaign };
        let roster = match joining.roster(job.confirm)? {
            ControlFlow::Continue(roster) => roster,
            ControlFlow::Break(stage) => return Ok(stage),
        };
        let identity = seat.identity()?;
        let exchange = |longest| {
            let exchange =
                Exchange { engine, board, seat, roster: &roster, identity: &identity, longest };
            exchange.require_no_complaint().map(|()| exchange)
        };
        match proposal.terms() {
            Terms::Campaign(parameters) => {
                let exchange = &exchange(dealing_bytes(parameters))?;
                Generation { exchange, state, parameters, trustees: invited }.advance()
            }
            Terms::Repair(terms) => {
                let campaign = campaign.expect("each party of a repair has the campaign");
                repair::require_memory(engine, campaign)?;
                let exchange = &exchange(sum_bytes(campaign))?;
                match &holdings {
                    Some(holdings) => repair::help(exchange, terms, &invited, holdings),
                    None => repair::receive(exchange, terms, &invited, (state, campaign)),
                }
            }
        }
    }
}
