//! Checking the operator: rolls, audits of ballots, enrolled campaigns, and a trustee's night.

mod audits;
mod cheats;
mod enrolling;
mod trustee_nights;

use std::ops::Range;

use hushmill_protocols::ballots::{Credential, EnrollerKey, OperatorKey, Release, Tampering, Vote};
use rand::RngExt;
use serde_json::Value;

use super::{CAMPAIGN, Clients, Row, campaign};
use crate::testing::sandbox::Sandbox;

/// An enrolled campaign in `keys/`, whose enroller is in `enroller/`.
struct Enrolled {
    sandbox: Sandbox,
    clients: Clients,
    enroller: EnrollerKey,
}

fn enrolled(options: &str) -> Enrolled {
    let home = Sandbox::new();
    home.ok("ballots enroller keygen --out enroller");
    let public = home.path("enroller/enroller.pub");
    let (sandbox, clients) = campaign(&format!("{options} --enroller {}", public.display()));
    sandbox.copy_folder(home.path("enroller").to_str().unwrap(), "enroller");
    let enroller = EnrollerKey::from_bytes(&sandbox.read("enroller/enroller.key")).unwrap();
    Enrolled { sandbox, clients, enroller }
}

impl Enrolled {
    fn credential(&self, client: u32) -> Credential {
        let key = self.enroller.key_for(self.clients.campaign, &client.to_string());
        let certificate = self.enroller.certify(self.clients.campaign, &key.public()).unwrap();
        Credential::new(key, certificate).unwrap()
    }

    /// One view of some ad.
    fn tampered(&mut self, window: &str, bucket: &str, client: u32, how: Option<Tampering>) -> Row {
        let credential = self.credential(client);
        let Clients { campaign, simulator, rng } = &mut self.clients;
        let slot = rng.random_range(0..campaign.parameters().ads);
        let votes = [Vote { slot, counter: 0 }];
        let ballot = simulator.enrolled_ballot(window, (bucket, &credential), &votes, how, rng);
        Row {
            client: Some(credential.client()),
            bucket: Some(bucket.to_owned()),
            ballot: Some(ballot.unwrap()),
            votes: vec![format!("{window}|{bucket}|{slot}|view")],
        }
    }

    fn rows(&mut self, window: &str, bucket: &str, clients: Range<u32>) -> Vec<Row> {
        clients.map(|client| self.tampered(window, bucket, client, None)).collect()
    }
}

/// The options of a trustee's commands.
fn as_trustee(number: u32) -> String {
    format!("{CAMPAIGN} --key keys/trustee-{number}.key")
}

impl Sandbox {
    fn manifest(&self, release: &str) -> Value {
        serde_json::from_slice(&self.read(&format!("{release}/manifest.json"))).unwrap()
    }

    /// Writes a manifest and signs it, as the operator can. Returns its digest.
    fn sign_manifest(&self, clients: &Clients, release: &str, manifest: &[u8]) -> String {
        let key = OperatorKey::from_bytes(clients.campaign, &self.read("keys/operator.key"));
        let digest = Release::digest(manifest);
        self.write(&format!("{release}/manifest.json"), manifest);
        self.write(&format!("{release}/signature"), key.unwrap().sign(&digest));
        hex::encode(digest)
    }

    /// The number of files in which a trustee remembers stubs.
    fn remembered(&self, trustee: u32) -> usize {
        self.path(&format!("keys/trustee-{trustee}.history.stubs")).read_dir().unwrap().count()
    }
}

/// The same rows, as they count in a pool.
fn pooled(rows: &[Row]) -> Vec<Row> {
    let renamed = |row: &Row| {
        let own = format!("|{}|", row.bucket.as_ref().unwrap());
        let votes = row.votes.iter().map(|vote| vote.replacen(&own, "|(other)|", 1));
        Row { votes: votes.collect(), ..row.clone() }
    };
    rows.iter().map(renamed).collect()
}
