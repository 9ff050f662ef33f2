//! CSV as spreadsheets and people save it.

use hushmill_tables::{Batch, Column, ReadOptions, TableError};
use tempfile::NamedTempFile;

use crate::heap::peak_heap;
use crate::support::*;

const EVENTS: [Column; 2] = [Column::text("client"), Column::text("ad")];

fn parse(bytes: impl AsRef<[u8]>, columns: &[Column]) -> Result<Vec<Batch>, TableError> {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(&file, &ReadOptions::new(columns))
}

#[test]
fn every_dialect_gives_the_same_rows() {
    let plain = "client,ad\n007,café\nb,\"x, y\"\n";
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let dialects: Vec<Vec<u8>> = vec![
        plain.into(),
        plain.trim_end().into(),
        format!("\u{feff}{plain}").into(),
        format!("{plain}\x1a").into(),
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        plain.replace('\n', "\r\r\n").into(),
        utf16("\u{feff}client\tad\r\n007\tcafé\r\nb\tx, y\r\n", u16::to_le_bytes),
        utf16(plain, u16::to_be_bytes),
        b"client;ad\n007;caf\xe9\nb;x, y\n".into(),
        "sep=:\nclient:ad\n007:café\nb:x, y\n".into(),
        format!("Events; by client,,\n,,\n\nclient\n{plain},\n\n").into(),
        " AD , Client\u{a0},note,\n café ,=\"007\",,\n \"x, y\" ,b\n".into(),
        "client,ad\n007,café\n\u{feff}client,ad\nb,\"x, y\"\n".into(),
    ];
    for bytes in dialects {
        let batches = parse(&bytes, &EVENTS).unwrap();
        assert_eq!(lines(&batches), ["007|café", "b|x, y"], "{}", bytes.escape_ascii());
        assert_eq!(map_rows(&batches, Batch::row), [0, 1]);
    }
}

#[test]
fn bytes_are_hex_in_any_spelling() {
    let text = "ballot\nab0f\n0xAB0F\n\\xab0f\n  Ab0f \nab0\nxyzw\n";
    let batches = parse(text, &BALLOTS[1..]).unwrap();
    assert!((0..4).all(|i| batches[0].bytes(0, i) == Some(&[0xab, 0x0f])));
    assert!((4..6).all(|i| batches[0].fault(0, i).unwrap().contains("not hex")));
}

#[test]
fn integers_are_never_guessed() {
    let text = "n;\n+7\n-7.0\n7,00\n7.000\n7,5\n9223372036854775808\n1E+03\n";
    let batches = parse(text, &[Column::integer("n")]).unwrap();
    let values = map_rows(&batches, |b, i| b.integer(0, i).ok_or_else(|| b.fault(0, i).is_some()));
    assert_eq!(values, [Ok(7), Ok(-7), Ok(7), Err(true), Err(true), Err(true), Err(true)]);
}

#[test]
fn numbers_in_disguise_read_only_if_exact() {
    let text = "n\n1.234E+03\n0.00E+00\n1.23E+03\n1.2345E+03\n1.23456789012345000E+17\n";
    let batches = parse(text, &[Column::integer("n")]).unwrap();
    assert_eq!(map_rows(&batches, |b, i| b.integer(0, i)), [Some(1234), Some(0), None, None, None]);
    let ids = parse("client\n17.0\n\"17.0\"\n017.0\nv1.0\n1.7E+01\n", &EVENTS[..1]).unwrap();
    assert_eq!(lines(&ids), ["17", "17.0", "017.0", "v1.0", "!"]);
}

#[test]
fn a_bad_value_or_row_spares_its_neighbours() {
    let text = b"\xef\xbb\xbfclient,ad\n1.23E+15,a\n1e15,caf\xe9\nb,x,y\nc\n\"d\"e,5\" disk\n";
    let batches = parse(text, &EVENTS).unwrap();
    assert_eq!(lines(&batches), ["!|a", "1e15|!", "!|!", "c|-", "de|5\" disk"]);
    assert!(batches[0].fault(0, 0).unwrap().contains("export the column as text"));
}

#[test]
fn rows_are_never_swallowed() {
    assert_refused(parse("client,ad\na,b\n\"c,d\ne,f\n", &EVENTS), &["line 3", "never closes"]);
    assert_refused(parse("client,ad\n\"c,d\ne,\"f\"\n", &EVENTS), &["line 2", "stray quote"]);
    assert_refused(parse("client,ad\na,b\nc", &EVENTS), &["truncated", "line 3"]);
    assert_refused(parse("Title\nclient;advert\na;b\n", &EVENTS), &[r#""client", "advert""#]);
}

#[test]
fn a_huge_field_is_passed_without_being_held() {
    let text = format!("client,ad\n{},a\nb,c\n", "x".repeat(8 << 20));
    let peak = peak_heap(|| assert_eq!(lines(&parse(&text, &EVENTS).unwrap()), ["!|a", "b|c"]));
    assert!(peak < 2 << 20, "{peak} bytes");
}
