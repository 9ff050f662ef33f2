//! The client: encrypts votes and proves that they are few.

use curve25519_dalek::traits::Identity;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{Affine, msm_vartime};
use rand::CryptoRng;
use subtle::{ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

use super::prover::{Liberties, Mark, Prover};
use super::{Campaign, Credential, MAX_LABEL_BYTES, MAX_WINDOW_BYTES, Vote, Voter, is_window_name};
use crate::parallel;

/// Why a ballot cannot be made.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum CastError {
    #[error("a window's name has 1 to {MAX_WINDOW_BYTES} bytes and no control characters")]
    Window,
    #[error("a client and a bucket each have 1 to {MAX_LABEL_BYTES} bytes")]
    Voter,
    #[error("a ballot of this campaign holds at most {most} votes")]
    TooManyVotes { most: u32 },
    #[error("a vote names a slot or a counter that the campaign lacks")]
    UnknownCounter,
    #[error("this campaign is enrolled, so a ballot needs its client's credential")]
    NoCredential,
    #[error("the credential is for another campaign")]
    OtherCampaign,
}

/// Makes one ballot. Its size is the same whatever the votes, of which there may be none, and
/// the arithmetic on them takes constant time.
///
/// ```
/// use hushmill_protocols::ballots::{Parameters, Vote, Voter, cast, deal};
///
/// let (campaign, _keys) = deal(&Parameters::new(10, vec!["view".into()]))?;
/// let voter = Voter { client: "device-17", bucket: "NZ" };
/// let votes = [Vote { slot: 4, counter: 0 }];
/// let ballot = cast(&campaign, "2026-01-31", voter, &votes, &mut rand::rng())?;
/// assert_eq!(ballot.len(), campaign.ballot_bytes("2026-01-31"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn cast(
    campaign: &Campaign,
    window: &str,
    voter: Voter<'_>,
    votes: &[Vote],
    rng: &mut impl CryptoRng,
) -> Result<Vec<u8>, CastError> {
    if campaign.is_enrolled() {
        return Err(CastError::NoCredential);
    }
    encrypt_and_prove(campaign, window, voter, votes, &Zeroizing::new(Scalar::random(rng)), rng)
}

/// As [`cast`], in an enrolled campaign. The ballot's client is [`Credential::client`].
///
/// ```
/// use hushmill_protocols::ballots::*;
///
/// let enroller = EnrollerKey::generate();
/// let mut parameters = Parameters::new(10, vec!["view".into()]);
/// parameters.enroller = Some(enroller.public());
/// let (campaign, _keys) = deal(&parameters)?;
///
/// let (key, rng) = (ClientKey::generate(&mut rand::rng()), &mut rand::rng());
/// let certificate = enroller.certify(&campaign, &key.public())?;
/// let credential = Credential::new(key, certificate).unwrap();
/// let ballot = cast_enrolled(&campaign, "2026-01-31", "NZ", &credential, &[], rng)?;
///
/// let arrived = Ballot::parse(&campaign, &ballot).unwrap();
/// assert_eq!(arrived.enrolled_client("NZ", rng)?, credential.client());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn cast_enrolled(
    campaign: &Campaign,
    window: &str,
    bucket: &str,
    credential: &Credential,
    votes: &[Vote],
    rng: &mut impl CryptoRng,
) -> Result<Vec<u8>, CastError> {
    credential.require_for(campaign)?;
    let voter = Voter { client: &credential.client(), bucket };
    let r = Zeroizing::new(Scalar::random(rng));
    let ballot = encrypt_and_prove(campaign, window, voter, votes, &r, rng)?;
    Ok(credential.sign(campaign, ballot, voter, &r, rng))
}

fn encrypt_and_prove(
    campaign: &Campaign,
    window: &str,
    voter: Voter<'_>,
    votes: &[Vote],
    r: &Scalar,
    rng: &mut impl CryptoRng,
) -> Result<Vec<u8>, CastError> {
    check_request(campaign, window, voter, votes)?;
    let marks = Mark::all(campaign, votes);
    let prover = Prover::new(campaign, (window, voter), &encrypt(campaign, &marks, r), &marks, rng);
    let folded_key = msm_vartime(&campaign.ballot_key().keys, &prover.challenges);
    Ok(prover.finish(r, &folded_key.to_affine().to_dalek(), Liberties::NONE, rng))
}

/// K, and then the c_i.
fn encrypt(campaign: &Campaign, marks: &[Mark], r: &Scalar) -> Vec<Affine> {
    /// The elements that share an inversion.
    const RUN: usize = 64;

    // Each mark gets the whole plaintext of its element, so an element takes one addition.
    let plaintext_of = |mark: &Mark| {
        let share = |other: &Mark| {
            let weight = other.weight(campaign.parameters());
            Scalar::conditional_select(&Scalar::ZERO, &weight, other.element.ct_eq(&mark.element))
        };
        EdwardsPoint::mul_base(&marks.iter().map(share).sum())
    };
    let plaintexts = Zeroizing::new(marks.iter().map(plaintext_of).collect::<Vec<_>>());
    let keys = campaign.client_keys();
    let element = |i: usize| {
        let mut plaintext = EdwardsPoint::identity();
        for (mark, of_mark) in marks.iter().zip(plaintexts.iter()) {
            plaintext.conditional_assign(of_mark, mark.element.ct_eq(&(i as u32)));
        }
        keys[i] * r + plaintext
    };
    let runs = parallel::map(keys.len().div_ceil(RUN), |run| {
        let places = run * RUN..keys.len().min((run + 1) * RUN);
        // The elements are public from here on.
        Affine::batch_from_dalek(&places.map(element).collect::<Vec<_>>())
    });
    let k = Affine::from_dalek(&EdwardsPoint::mul_base(r));
    [k].into_iter().chain(runs.into_iter().flatten()).collect()
}

pub(super) fn check_request(
    campaign: &Campaign,
    window: &str,
    voter: Voter<'_>,
    votes: &[Vote],
) -> Result<(), CastError> {
    let parameters = campaign.parameters();
    let exists = |vote: &Vote| {
        vote.slot < parameters.ads && (vote.counter as usize) < parameters.counters.len()
    };
    if !is_window_name(window) {
        Err(CastError::Window)
    } else if !voter.is_well_formed() {
        Err(CastError::Voter)
    } else if votes.len() > parameters.votes as usize {
        Err(CastError::TooManyVotes { most: parameters.votes })
    } else if !votes.iter().all(exists) {
        Err(CastError::UnknownCounter)
    } else {
        Ok(())
    }
}
