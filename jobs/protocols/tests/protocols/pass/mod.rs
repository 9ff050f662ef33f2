//! Anonymous subscriptions.

mod formats;
mod registration;
mod requests;
mod second_client;

use hushmill_protocols::pass::{Applicant, Application, Credential, Period, ServiceKey};
use rand::SeedableRng;
use rand::rngs::ChaCha20Rng;

const EPOCHS: u64 = 100;

fn world(seed: u64) -> (ServiceKey, Credential, ChaCha20Rng) {
    let mut rng = ChaCha20Rng::seed_from_u64(seed);
    let key = ServiceKey::generate(Period::new(1_800_000_000, 15, EPOCHS).unwrap(), &mut rng);
    let (_, _, credential) = register(&key, &mut rng);
    (key, credential, rng)
}

/// Both messages, and their result.
fn register(key: &ServiceKey, rng: &mut ChaCha20Rng) -> (Vec<u8>, Vec<u8>, Credential) {
    let applicant = Applicant::new(key.service().clone(), rng);
    let application = applicant.apply(&key.voucher(rng), rng);
    let reply = Application::check(&application, |_| Some(key)).unwrap().sign(rng);
    let credential = applicant.finish(&reply).unwrap();
    (application, reply, credential)
}
