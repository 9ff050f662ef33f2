//! An operator who holds its own signing key, and makes whatever release it likes.

use std::fs;
use std::ops::Range;

use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signer, SigningKey};
use hushmill_kernels::ed25519::{Affine, Encoding};
use hushmill_protocols::ballots::{
    ClientKey, Credential, EnrollerKey, POOL_BUCKET, Release, Roll, Scope, Stub, TrusteeKey, deal,
};
use rand::RngExt;
use rayon::prelude::*;

use super::{Enrolled, as_trustee, enrolled};

const SMALL: &str = "--ads 2 --min-clients 3 --max-per-client 3";

/// What the operator claims of an aggregate. Trustees use no point of it but K.
#[derive(Clone)]
struct Claim {
    window: &'static str,
    bucket: &'static str,
    stubs: Vec<Stub>,
    k: EdwardsPoint,
    pooled: Vec<(String, u64)>,
}

fn k_of(stub: &Stub) -> EdwardsPoint {
    Affine::decode(&stub[32..96], Encoding::Uncompressed).unwrap().to_dalek()
}

fn put(stub: &mut Stub, at: usize, point: &Affine) {
    let mut bytes = Vec::new();
    point.encode(Encoding::Uncompressed, &mut bytes);
    stub[at..at + 64].copy_from_slice(&bytes);
}

/// The aggregate that these stubs do add up to.
fn sum_of(window: &'static str, bucket: &'static str, stubs: &[Stub]) -> Claim {
    let k = stubs.iter().map(k_of).sum();
    Claim { window, bucket, stubs: stubs.to_vec(), k, pooled: Vec::new() }
}

impl Enrolled {
    fn stub_by(&mut self, credential: &Credential, window: &str, bucket: &str) -> Stub {
        let (scope, rng) =
            (Scope::new(self.clients.campaign, window, bucket), &mut self.clients.rng);
        credential.stub(&scope, &rng.random(), &Scalar::random(rng), rng)
    }

    fn stubs(&mut self, window: &str, bucket: &str, clients: Range<u32>) -> Vec<Stub> {
        clients.map(|client| self.stub_by(&self.credential(client), window, bucket)).collect()
    }

    /// A stub for any K, truly signed by a client that the operator controls.
    fn signed_by_accomplice(&mut self, client: u32, k: EdwardsPoint) -> Stub {
        let (mut stub, campaign) =
            (self.stubs("w", "a", client..client + 1)[0], self.clients.campaign);
        let secret = self.enroller.key_for(campaign, &client.to_string()).to_bytes();
        let key = SigningKey::from_bytes(secret.last_chunk().unwrap());
        let scope =
            [&campaign.id()[..], &1u64.to_le_bytes(), b"w", &1u64.to_le_bytes(), b"a"].concat();
        let scope = blake3::derive_key("hushmill stub v1 scope", &scope);
        let fields =
            [&scope, &stub[..32], &k.compress().0, key.verifying_key().as_bytes()].concat();
        let signature = key.sign(&blake3::derive_key("hushmill stub v1 message", &fields));
        put(&mut stub, 32, &Affine::from_dalek(&k));
        put(&mut stub, 256, &Affine::decode(signature.r_bytes(), Encoding::Compressed).unwrap());
        stub[320..352].copy_from_slice(signature.s_bytes());
        stub
    }

    /// Writes a signed release, and returns its digest.
    fn publish(
        &self,
        folder: &str,
        history: &[&String],
        closed: &[(&str, u64)],
        claims: &[Claim],
    ) -> String {
        let campaign = self.clients.campaign;
        let mut release =
            Release::new(campaign, history.iter().map(|&it| it.clone()).collect(), vec![]);
        release.closed = closed.iter().map(|&(window, count)| (window.to_owned(), count)).collect();
        let (mut sums, mut rolls) = (Vec::new(), Roll::header());
        for Claim { window, bucket, stubs, k, pooled } in claims {
            let mut roll = Roll::new(blake3::hash(stubs.as_flattened()).into());
            roll.pooled.clone_from(pooled);
            let sum = [&[Affine::from_dalek(k)], &campaign.ballot_key().keys[..]].concat();
            sums.extend(release.add(window, (bucket, &[]), (stubs.len() as u64, roll), &sum));
            rolls.extend(stubs.as_flattened());
        }
        self.sandbox.write(&format!("{folder}/aggregates.bin"), sums);
        self.sandbox.write(&format!("{folder}/rolls.bin"), rolls);
        self.sandbox.sign_manifest(&self.clients, folder, &release.to_bytes())
    }

    #[track_caller]
    fn endorses(&self, trustee: u32, folder: &str) {
        self.sandbox.ok(&format!("ballots endorse {folder} {}", as_trustee(trustee)));
    }

    /// The trustee neither endorses nor opens it, and remembers nothing of it.
    #[track_caller]
    fn refuses(&self, trustee: u32, folder: &str, words: &str) {
        let Self { sandbox, .. } = self;
        let history = || sandbox.read(&format!("keys/trustee-{trustee}.history"));
        let (before, who) = (history(), as_trustee(trustee));
        for command in ["endorse", "decrypt"] {
            sandbox.refuses(3, &format!("ballots {command} {folder} {who} --out given"), &[words]);
        }
        assert!(!sandbox.path("given").exists() && history() == before);
    }

    #[track_caller]
    fn refuses_first(&self, claims: &[Claim], words: &str) {
        self.publish("first", &[], &[], claims);
        self.refuses(1, "first", words);
    }
}

#[test]
fn one_ballot_padded_with_the_operators_own_is_refused() {
    let mut it = enrolled(SMALL);
    let victim = it.stubs("w", "a", 0..1)[0];

    // Its own clients have certificates of its own making.
    let (own, mut parameters) = (EnrollerKey::generate(), it.clients.campaign.parameters().clone());
    parameters.enroller = Some(own.public());
    let (other, mut padded) = (deal(&parameters).unwrap().0, vec![victim]);
    for _ in 0..2 {
        let key = ClientKey::generate(&mut it.clients.rng);
        let certificate = own.certify(&other, &key.public()).unwrap();
        padded.push(it.stub_by(&Credential::new(key, certificate).unwrap(), "w", "a"));
    }
    it.refuses_first(&[sum_of("w", "a", &padded)], "number 1: its certificate is not from");

    // It controls one real client, which casts twice.
    let padded = [vec![victim], it.stubs("w", "a", 9..10), it.stubs("w", "a", 9..10)].concat();
    it.refuses_first(&[sum_of("w", "a", &padded)], "has 2 different client(s)");

    // It lists a real crowd, and leaves their ballots out of the sum.
    let crowd = [vec![victim], it.stubs("w", "a", 1..3)].concat();
    it.refuses_first(
        &[Claim { k: k_of(&victim), ..sum_of("w", "a", &crowd) }],
        "not the sum of its stubs",
    );

    // None of that has spoilt the true release.
    it.publish("true", &[], &[], &[sum_of("w", "a", &crowd)]);
    it.sandbox.ok(&format!("ballots decrypt true {} --out 1.share", as_trustee(1)));
}

#[test]
fn a_scaled_k_is_refused() {
    let mut it = enrolled(SMALL);
    let mut stubs = it.stubs("w", "a", 0..3);
    // The victim's votes would stand out of the counts, a thousand times over.
    let scaled = k_of(&stubs[0]) * Scalar::from(1000u32);
    let k = scaled + k_of(&stubs[1]) + k_of(&stubs[2]);
    it.refuses_first(&[Claim { k, ..sum_of("w", "a", &stubs) }], "not the sum of its stubs");

    let copied = [&stubs[1..], &[it.signed_by_accomplice(9, scaled)]].concat();
    it.refuses_first(&[sum_of("w", "a", &copied)], "does not prove that its client made its K");

    put(&mut stubs[0], 32, &Affine::from_dalek(&scaled));
    it.refuses_first(&[sum_of("w", "a", &stubs)], "number 0: its client did not sign it");
}

#[test]
fn a_k_that_cancels_others_is_refused() {
    let mut it = enrolled(SMALL);
    let mut stubs = it.stubs("w", "a", 0..3);
    let cancelling = EdwardsPoint::mul_base(&Scalar::from(5u8)) - k_of(&stubs[1]) - k_of(&stubs[2]);
    stubs.push(it.signed_by_accomplice(9, cancelling));
    it.refuses_first(
        &[sum_of("w", "a", &stubs)],
        "number 3: it does not prove that its client made its K",
    );
}

#[test]
fn one_stub_listed_twice_is_refused() {
    let mut it = enrolled(SMALL);
    let stubs = it.stubs("w", "a", 0..3);
    it.refuses_first(
        &[sum_of("w", "a", &[&stubs[..], &stubs[..1]].concat())],
        "lists one ballot twice",
    );
}

#[test]
fn one_ballot_in_two_aggregates_is_refused() {
    let mut it = enrolled(SMALL);
    let (crowd, others) = (it.stubs("w", "a", 0..3), it.stubs("w", "a", 3..6));
    let (first, overlapping) = (sum_of("w", "a", &crowd), [&others[..], &crowd[..1]].concat());
    let second = sum_of("w", "a", &overlapping);
    it.refuses_first(&[first.clone(), second.clone()], "shares a ballot with aggregate 0");

    // Nor does it help to put the second in a later release, a pool, another bucket or window.
    let earlier = it.publish("earlier", &[], &[], &[first]);
    it.endorses(1, "earlier");
    let pool = Claim { bucket: POOL_BUCKET, pooled: vec![("a".into(), 4)], ..second.clone() };
    for (claim, words) in [
        (second, "shares a ballot with another release"),
        (pool, "shares a ballot with another release"),
        (sum_of("w", "b", &overlapping), "did not sign it for this window and bucket"),
        (sum_of("v", "a", &overlapping), "did not sign it for this window and bucket"),
    ] {
        it.publish("later", &[&earlier], &[], &[claim]);
        it.refuses(1, "later", words);
    }

    // Without its memory of the earlier one, the trustee checks nothing.
    it.publish("later", &[&earlier], &[], &[sum_of("w", "a", &others)]);
    it.sandbox.rename("keys/trustee-1.history.stubs", "aside");
    it.sandbox.refuses(
        1,
        &format!("ballots endorse later {}", as_trustee(1)),
        &["restore its folder"],
    );
    it.sandbox.copy_folder("aside", "keys/trustee-1.history.stubs");
    it.endorses(1, "later");
    it.sandbox.rename("keys/trustee-1.history", "lost");
    it.sandbox.refuses(1, &format!("ballots init {}", as_trustee(1)), &["restore the history"]);
}

#[test]
fn a_client_over_its_limit_is_refused_across_releases() {
    let mut it = enrolled(SMALL);
    let mut twice =
        || sum_of("w", "a", &[it.stubs("w", "a", 0..3), it.stubs("w", "a", 0..1)].concat());
    let (first, second) = (twice(), twice());
    let earlier = it.publish("earlier", &[], &[], &[first]);
    it.endorses(1, "earlier");
    it.publish("later", &[&earlier], &[], &[second]);
    it.refuses(1, "later", "gives one client 4 ballots in its window, over the limit of 3");
}

#[test]
fn different_rolls_shown_to_different_trustees_never_both_open() {
    let mut it = enrolled(&format!("{SMALL} --trustees 5 --threshold 3"));
    let stubs = it.stubs("w", "a", 0..4);
    let group = it.publish("group", &[], &[], &[sum_of("w", "a", &stubs[..3])]);
    let with_victim = [sum_of("w", "a", &stubs)];
    let forked = it.publish("forked", &[], &[], &with_victim);
    let chained = it.publish("chained", &[&group], &[], &with_victim);

    // Trustees 4 and 5 are with the operator, and sign anything. One honest share of each would do.
    let Enrolled { sandbox, clients, .. } = &it;
    for (folder, digest) in [("group", &group), ("forked", &forked), ("chained", &chained)] {
        for trustee in [4, 5] {
            let key = sandbox.read(&format!("keys/trustee-{trustee}.key"));
            let key = TrusteeKey::from_bytes(clients.campaign, &key).unwrap();
            let digest = hex::FromHex::from_hex(digest).unwrap();
            let file = key.endorse(clients.campaign, &digest).unwrap().to_bytes();
            sandbox.write(&format!("{folder}/endorsements/{trustee}"), &file);
            sandbox.write(&format!("{folder}/endorsements/{trustee}-again"), &file);
        }
    }
    let decrypt = |trustee, folder| {
        format!("ballots decrypt {folder} {} --out {trustee}.share", as_trustee(trustee))
    };
    sandbox.refuses(4, &decrypt(1, "group"), &["of 4 trustees", "[2, 3]"]);
    it.endorses(2, "group");
    sandbox.ok(&decrypt(1, "group"));

    let history = sandbox.read("keys/trustee-3.history");
    for (folder, words) in [("forked", "forks the history"), ("chained", "shares a ballot")] {
        it.refuses(1, folder, words);
        it.refuses(2, folder, words);
        // Trustee 3 has seen no other, and endorses it. The group's endorsements do not count for it.
        sandbox.write("keys/trustee-3.history", &history);
        it.endorses(3, folder);
        sandbox.refuses(
            4,
            &format!("{} --endorsements group/endorsements", decrypt(3, folder)),
            &["[1, 2]"],
        );
        assert!(!sandbox.path("3.share").exists());
    }
}

#[test]
fn a_closed_window_reopened_is_refused() {
    let mut it = enrolled(&format!("{SMALL} --trustees 2 --threshold 1"));
    let [stubs, late] = [0..4, 4..7].map(|clients| it.stubs("w", "a", clients));
    let first = it.publish("first", &[], &[], &[sum_of("w", "a", &stubs[..3])]);
    let closing = it.publish("closing", &[&first], &[("w", 2)], &[sum_of("w", "a", &late)]);
    it.publish("reopening", &[&first, &closing], &[], &[sum_of("w", "a", &stubs)]);

    it.endorses(1, "first");
    it.endorses(1, "closing");
    assert_eq!(it.sandbox.remembered(1), 0);
    it.refuses(1, "reopening", "reopens a window that was closed");
    it.sandbox.ok(&format!("ballots endorse first {} --out again", as_trustee(1)));

    // A trustee that gets the closing release first keeps its ids until it has had the other.
    it.endorses(2, "closing");
    assert_eq!(it.sandbox.remembered(2), 2);
    it.refuses(2, "reopening", "reopens a window that was closed");
    it.endorses(2, "first");
    assert_eq!(it.sandbox.remembered(2), 0);
}

#[test]
fn rolls_that_the_manifest_does_not_pin_are_refused() {
    let mut it = enrolled(SMALL);
    let stubs = it.stubs("w", "a", 0..3);
    it.publish("first", &[], &[], &[sum_of("w", "a", &stubs)]);
    let reordered = [Roll::header(), [stubs[1], stubs[0], stubs[2]].concat()].concat();
    let endorse = format!("ballots endorse first {}", as_trustee(1));
    for rolls in [&reordered[..], &reordered[..500], &[]] {
        it.sandbox.write("first/rolls.bin", rolls);
        it.sandbox.refuses(1, &endorse, &["rolls.bin"]);
    }
    fs::remove_file(it.sandbox.path("first/rolls.bin")).unwrap();
    it.sandbox.refuses(1, &endorse, &["rolls.bin"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow: it makes and checks 180 MB of stubs"]
fn a_trustees_memory_follows_the_option() {
    const MEMORY: u64 = 16 << 20;

    let it = enrolled("--ads 2 --votes 1 --lane-bits 20");
    let scope = Scope::new(it.clients.campaign, "w", "a");
    let (campaign, enroller) = (it.clients.campaign, &it.enroller);
    let stub = |_| {
        let rng = &mut rand::rng();
        let (key, r) = (ClientKey::generate(rng), Scalar::random(rng));
        let certificate = enroller.certify(campaign, &key.public()).unwrap();
        Credential::new(key, certificate).unwrap().stub(&scope, &rng.random(), &r, rng)
    };
    // A child starts with its parent's peak, so the stubs never meet in this process.
    let (mut hasher, mut k) = (blake3::Hasher::new(), EdwardsPoint::default());
    it.sandbox.write("large/rolls.bin", Roll::header());
    let mut file =
        fs::File::options().append(true).open(it.sandbox.path("large/rolls.bin")).unwrap();
    for _ in 0..400 {
        let stubs: Vec<Stub> = (0..1000).into_par_iter().map(stub).collect();
        k += stubs.iter().map(k_of).sum::<EdwardsPoint>();
        hasher.update(stubs.as_flattened());
        std::io::Write::write_all(&mut file, stubs.as_flattened()).unwrap();
    }
    let mut release = Release::new(campaign, vec![], vec![]);
    let sum = [&[Affine::from_dalek(&k)], &campaign.ballot_key().keys[..]].concat();
    let sum = release.add("w", ("a", &[]), (400_000, Roll::new(hasher.finalize().into())), &sum);
    it.sandbox.write("large/aggregates.bin", sum);
    it.sandbox.sign_manifest(&it.clients, "large", &release.to_bytes());

    let endorse = format!("ballots endorse large {} --memory {MEMORY} --threads 2", as_trustee(1));
    // The second time there is nothing to check, which shows what the program itself takes.
    let (peak, idle) = (it.sandbox.peak_memory(&endorse), it.sandbox.peak_memory(&endorse));
    println!("{peak} bytes, and {idle} idle");
    assert!(peak < idle + MEMORY, "{peak} bytes, and {idle} idle");
}
