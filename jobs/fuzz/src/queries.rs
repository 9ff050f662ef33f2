//! What clients and servers send each other in binary: OPRF messages, and the chunks of a row.

use std::sync::LazyLock;

use hushmill_protocols::oprf::{self, Blinded, SecretKey};
use hushmill_protocols::pir::{ColumnRange, Generation, Opener, Publisher};

use crate::samples;

static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::generate(&mut samples::rng()));
static CLIENT: LazyLock<Blinded> =
    LazyLock::new(|| Blinded::new(&["a", "b"], &mut samples::rng()).unwrap());

static LIBRARY: LazyLock<Generation> = LazyLock::new(|| {
    let publisher = Publisher::from_file(&samples::file("pir/lib/public/publisher.pub")).unwrap();
    Generation::verify(samples::file("pir/lib/public/manifest"), publisher).unwrap()
});

static ROW: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let part = LIBRARY.objects().get(0).0.parts[0];
    samples::file(&format!("pir/lib/public/rows/{}", part.root))
});

/// A client may take only the true outputs, and the true row.
pub fn read(bytes: &[u8]) {
    if let Ok(response) = KEY.respond(bytes, &mut samples::rng()) {
        assert_eq!(response.len(), bytes.len() + oprf::PROOF_BYTES);
    }
    if let Ok(outputs) = CLIENT.finalize(bytes, &KEY.public_key()) {
        assert_eq!(outputs, [KEY.evaluate(b"a").unwrap(), KEY.evaluate(b"b").unwrap()]);
    }
    if let Some(range) = str::from_utf8(bytes).ok().and_then(|it| it.parse::<ColumnRange>().ok()) {
        assert!(!range.range().is_empty());
        assert_eq!(range.to_string().parse(), Ok(range));
    }
    read_row(bytes);
}

/// A request, its response, a range of columns and a row.
pub fn seeds() -> Vec<Vec<u8>> {
    let response = KEY.respond(CLIENT.request(), &mut samples::rng()).unwrap();
    vec![CLIENT.request().to_vec(), response, b"2-5".to_vec(), ROW.clone()]
}

fn read_row(bytes: &[u8]) {
    let manifest = LIBRARY.manifest();
    let mut opener = Opener::new(manifest.framing(), LIBRARY.objects().get(0).0.parts[0], None);
    let mut true_bytes = ROW.iter().chain(std::iter::repeat(&0));
    for chunk in bytes.chunks(manifest.layout.chunk_bytes()) {
        if opener.open(&mut chunk.to_vec()).is_ok() {
            assert!(chunk.iter().eq(true_bytes.by_ref().take(chunk.len())), "a forged chunk");
        }
    }
}
