//! The rounds that make a campaign: dealings, acceptances and approvals.

use hushmill_engine::{Engine, write_durably};
use hushmill_protocols::ballots::ceremony::{
    Dealings, Party, Round, approve, check_approval, deal, dealing_bytes,
};
use hushmill_protocols::ballots::{Campaign, Parameters};
use hushmill_run::replace_secret;

use super::error::CeremonyError;
use super::exchange::Exchange;
use super::progress::Stage;
use super::seat::{Receipt, exists};
use super::state::{CAMPAIGN, LEDGER, State, history_name, key_name};
use crate::history::History;
use crate::keygen::warn_of_minority;
use crate::keys::{read_campaign, read_key};
use crate::ledger::Ledger;

/// What a party's state has at the end.
fn results(party: Party) -> Vec<String> {
    let memory = party.trustee().map_or(LEDGER.to_owned(), |_| history_name(party));
    vec![CAMPAIGN.to_owned(), key_name(party), memory]
}

/// Refuses before the others have done any work what this party could not finish.
pub(super) fn require_means(
    engine: &Engine,
    state: &State,
    parameters: &Parameters,
    party: Party,
) -> Result<(), CeremonyError> {
    state.require_room(&results(party))?;
    warn_of_minority(engine, parameters);
    require_memory(engine, parameters)
}

/// A dealing and its copies; the commitments, as read and as summed; and the campaign.
fn require_memory(engine: &Engine, parameters: &Parameters) -> Result<(), CeremonyError> {
    let (threshold, trustees) = (parameters.threshold as usize, parameters.trustees as usize);
    let for_each_key = (64 + 128) * threshold + 32 * trustees + 16 * 64;
    let bytes = 3 * dealing_bytes(parameters) + parameters.elements() * for_each_key;
    Ok(engine.require_memory("this ceremony", bytes as u64)?)
}

pub(super) struct Generation<'a> {
    pub(super) exchange: &'a Exchange<'a>,
    pub(super) state: &'a State,
    pub(super) parameters: &'a Parameters,
    pub(super) trustees: Vec<Party>,
}

impl<'a> Generation<'a> {
    pub(super) fn advance(&self) -> Result<Stage, CeremonyError> {
        let Exchange { engine, seat, roster, identity, .. } = *self.exchange;
        require_memory(engine, self.parameters)?;
        if !exists(&seat.private(CAMPAIGN))?
            && let Some(waiting) = self.work_out_campaign()?
        {
            return Ok(waiting);
        }
        let campaign = read_campaign(&seat.private(CAMPAIGN).into())?;
        if identity.party().trustee().is_some() {
            self.exchange.send(Round::Approval, || Ok(approve(roster, identity, &campaign)))?;
        }
        if let Some(waiting) = self.exchange.collect(Round::Approval, &self.trustees)? {
            return Ok(waiting);
        }
        for approval in self.exchange.messages(Round::Approval, &self.trustees)? {
            if !check_approval(&approval, &campaign) {
                // The others may have been shown a right one, so this party stays able to finish.
                seat.forget(Round::Approval, approval.sender())?;
                return Err(CeremonyError::OtherApproval(approval.sender()));
            }
        }
        self.deliver(&campaign)?;
        let files = results(identity.party());
        Ok(Stage::Done(Receipt::new(roster.fingerprint(), campaign.id(), files)))
    }

    /// Stores the campaign and the party's key in its seat, or says what it waits for.
    fn work_out_campaign(&self) -> Result<Option<Stage>, CeremonyError> {
        let (exchange, parameters) = (self.exchange, self.parameters);
        let Exchange { engine, seat, roster, identity, .. } = *exchange;
        let is_trustee = identity.party().trustee().is_some();
        if is_trustee {
            let dealing = || Ok(engine.install(|| deal(roster, parameters, identity)));
            exchange.send(Round::Dealing, dealing)?;
        }
        if let Some(waiting) = exchange.collect(Round::Dealing, &self.trustees)? {
            return Ok(Some(waiting));
        }
        let mut checked = None;
        if is_trustee {
            let acceptance = || Ok(checked.insert(self.check_dealings()?).accept());
            exchange.send(Round::Acceptance, acceptance)?;
        }
        if let Some(waiting) = exchange.collect(Round::Acceptance, &self.trustees)? {
            return Ok(Some(waiting));
        }

        let dealings = checked.map_or_else(|| self.check_dealings(), Ok)?;
        let acceptances = exchange.messages(Round::Acceptance, &self.trustees)?;
        let concluded = engine.install(|| dealings.conclude(&acceptances));
        let (campaign, key) = concluded.map_err(|complaint| exchange.complain(complaint))?;
        if let Some(key) = key {
            replace_secret(&seat.private(&key_name(identity.party())), &key.to_bytes())?;
        }
        write_durably(&seat.private(CAMPAIGN), campaign.as_bytes())?;
        Ok(None)
    }

    fn check_dealings(&self) -> Result<Dealings<'a>, CeremonyError> {
        let Exchange { engine, roster, identity, .. } = *self.exchange;
        let progress = engine.progress("check", "dealings", Some(self.trustees.len() as u64));
        let mut dealings = Dealings::new(roster, self.parameters, identity);
        for &dealer in &self.trustees {
            let dealing = self.exchange.message(Round::Dealing, dealer)?;
            let added = engine.install(|| dealings.add(&dealing));
            added.map_err(|complaint| self.exchange.complain(complaint))?;
            progress.advance(1);
        }
        Ok(dealings)
    }

    /// The campaign comes last, so that there is never one without its key.
    fn deliver(&self, campaign: &Campaign) -> Result<(), CeremonyError> {
        let (Exchange { seat, identity, .. }, state) = (self.exchange, self.state);
        let party = identity.party();
        if party == Party::OPERATOR {
            let (key, ledger) = (identity.operator_key(), state.path(LEDGER));
            state.deliver_key(seat, party, &key.to_bytes())?;
            if !Ledger::is_in(&ledger) {
                Ledger::create(&ledger, campaign, Some(&key))?;
            }
            Ledger::read(&ledger, campaign)?;
        } else {
            let key = read_key(campaign, &seat.private(&key_name(party)))?;
            let history = state.path(&history_name(party));
            if !exists(&history)? {
                History::create(campaign, &history)?;
            }
            History::require(campaign, &history)?;
            state.deliver_key(seat, party, &key.to_bytes())?;
        }
        state.deliver_campaign(campaign)
    }
}
