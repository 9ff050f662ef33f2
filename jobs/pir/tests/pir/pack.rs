use std::os::unix::fs::{MetadataExt, symlink};

use hushmill_pir::read_generation;
use serde_json::json;

use super::*;

#[test]
fn the_report_gives_the_waste_and_the_bitrate_at_which_a_long_film_fits() {
    let sandbox = with_films(&[("a", 1000), ("b", 2000), ("epic.MP4", 9000)]);
    let report = sandbox.ok("pir pack films --plain --out lib");
    assert_eq!([&report["row_bytes"], &report["waste_bytes"]], [9000, 15_000]);
    let fit = json!([{"name": "epic.MP4", "bytes": 9000, "fit_mbps": 4.0 * 4000.0 / 9000.0}]);
    assert_eq!(report["long_objects"], fit);

    sandbox.refuses(
        1,
        "pir pack films --row-size 2250 --out short",
        &["\"epic.MP4\" would fit at 1 Mbps"],
    );
    assert!(!sandbox.path("short").exists());
    let split = sandbox.ok("pir pack films --row-size 2250 --split --out split");
    assert_eq!([&split["objects"], &split["rows"]], [3, 6]);
    assert_eq!(sandbox.ok("pir pack films --from split --out next")["kept"], 3);
}

#[test]
fn only_media_have_a_bitrate() {
    let sandbox = with_films(&[("a.json", 10), ("b.png", 9000)]);
    let text = sandbox.run("pir pack films --out lib").stdout;
    assert!(text.contains("\"b.png\" has 9000B") && !text.contains("Mbps"), "{text}");
    let report = sandbox.ok("pir pack films --from lib --out next");
    assert_eq!(report["long_objects"], json!([{"name": "b.png", "bytes": 9000}]));
    assert!(!sandbox.run("pir pack films --row-size 99 --out short").stderr.contains("Mbps"));
    assert!(sandbox.run("pir pack films --mbps 4 --out chosen").stdout.contains("would fit at"));
}

#[test]
fn the_public_folder_holds_no_content_and_the_secrets_are_private() {
    let sandbox = with_films(&[("a", 5000)]);
    sandbox.ok("pir pack films --out lib");
    let row = fs::read(row_file(&sandbox, "lib", "a")).unwrap();
    assert!(!row.windows(8).any(|window| window == &content("a", 8)[..]));
    for (name, mode) in [("", 0o700), ("publisher.key", 0o600), ("oprf.key", 0o600)] {
        assert_eq!(sandbox.path("lib/secret").join(name).metadata().unwrap().mode() & 0o777, mode);
    }
}

#[test]
fn hidden_files_are_published_only_when_asked_for() {
    let files = [".env", ".git/config", "a.b", "season/.DS_Store", "season/one"];
    let sandbox = with_films(&files.map(|name| (name, 10)));
    let names = |library: &str| {
        let generation = read_generation(&sandbox.path(library).join("public")).unwrap();
        generation.objects().iter().map(|it| it.name).collect::<Vec<_>>()
    };
    let report = sandbox.ok("pir pack films --out lib");
    assert_eq!(names("lib"), ["a.b", "season/one"]);
    assert_eq!(report["left_out"], json!([".env", ".git", "season/.DS_Store"]));

    sandbox.ok("pir pack films --hidden --out all");
    assert_eq!(names("all"), files);
    let next = sandbox.run("pir pack films --from all --out next");
    assert!(next.stdout.contains("3 hidden, and so left out:\n  .env\n"), "{}", next.stdout);
    assert_eq!(names("next"), names("lib"));
    sandbox.ok("pir pack films/.git --out named");
}

#[test]
fn the_next_generation_shares_unchanged_rows_and_rekeys_a_changed_one() {
    let sandbox = with_films(&[("changed", 9000), ("kept", 20_000), ("removed", 10)]);
    sandbox.ok("pir pack films --chunk 4KiB --mbps 1 --out one");
    fs::remove_file(sandbox.path("films/removed")).unwrap();
    sandbox.write("films/changed", [content("changed", 8999), vec![0]].concat());
    // Longer than a block of the packer, and than the old rows.
    sandbox.write("films/added", content("added", 5 << 20));

    let report = sandbox.ok("pir pack films --from one --out two");
    assert_eq!([&report["number"], &report["kept"], &report["removed"]], [2, 1, 1]);
    let inode = |library| row_file(&sandbox, library, "kept").metadata().unwrap().ino();
    assert_eq!(inode("one"), inode("two"));
    assert_eq!(fs::read_dir(sandbox.path("two/public/rows")).unwrap().count(), 3);
    assert_eq!(sandbox.read("one/public/publisher.pub"), sandbox.read("two/public/publisher.pub"));
    let start = |library| fs::read(row_file(&sandbox, library, "changed")).unwrap()[..16].to_vec();
    assert_ne!(start("one"), start("two"), "the same key and nonce would give the same start");
    assert_eq!(sandbox.ok("pir check --library two/public")["rows"], 3);

    sandbox.refuses(2, "pir pack films --from two --plain --out three", &["leave out --plain"]);
    sandbox.ok("pir pack films --out other");
    fs::copy(sandbox.path("other/secret/oprf.key"), sandbox.path("two/secret/oprf.key")).unwrap();
    sandbox.refuses(1, "pir pack films --from two --out three", &["belongs to another library"]);
}

#[test]
fn what_cannot_be_packed_is_refused_and_nothing_is_replaced() {
    let sandbox = with_films(&[("a", 10)]);
    sandbox.ok("pir pack films --out lib");
    let keys = sandbox.read("lib/secret/oprf.key");
    sandbox.refuses(1, "pir pack films --out lib", &["already holds a library"]);
    assert_eq!(sandbox.read("lib/secret/oprf.key"), keys);

    fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.refuses(1, "pir pack empty --out new", &["holds no files"]);
    sandbox.refuses(1, "pir pack missing --out new", &["missing"]);
    sandbox.refuses(1, "pir pack . --out new", &["secret keys"]);
    sandbox.write("copied/oprf.key", keys);
    sandbox.refuses(1, "pir pack copied --out new", &["secret keys"]);
    sandbox.refuses(2, "pir pack films --chunk 5000 --out new", &["power of two"]);
    sandbox.refuses(2, "pir pack films --mbps 1e30 --out new", &["bitrate"]);
    sandbox.refuses(2, "pir pack films --row-size 2TiB --out new", &["1TiB"]);
    symlink(".", sandbox.path("films/loop")).unwrap();
    sandbox.refuses(1, "pir pack films --out new", &["links to a folder above"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_damaged_library_is_named() {
    let sandbox = with_films(&[("a", 10), ("b", 9000)]);
    sandbox.ok("pir pack films --chunk 4KiB --out lib");
    sandbox.refuses(1, "pir check --library lib", &["as in LIB/public"]);
    damage(&sandbox, "b", 5000);
    sandbox.refuses(3, "pir check --library lib/public", &["chunk 1 is corrupt"]);
    sandbox.write("q.csv", "id,query\n1,03\n");
    for command in ["pir answer q.csv --out a.csv", "pir serve"] {
        let words = ["the row of \"b\"", "chunk 1 is corrupt"];
        sandbox.refuses(1, &format!("{command} --library lib/public"), &words);
    }
    assert_eq!(sandbox.ok("pir pack films --from lib --out next")["kept"], 1);
    sandbox.ok("pir check --library next/public");
    fs::write(row_file(&sandbox, "lib", "b"), "short").unwrap();
    sandbox.refuses(1, "pir serve --library lib/public", &["the row of \"b\""]);

    let manifest = String::from_utf8(sandbox.read("lib/public/manifest")).unwrap();
    sandbox.write("lib/public/manifest", manifest.replace("\"b\"", "\"c\""));
    sandbox.refuses(1, "pir serve --library lib/public", &["not signed by this publisher"]);
    sandbox.write("lib/public/manifest", manifest.replace("\"version\":1", "\"version\":7"));
    sandbox.refuses(1, "pir serve --library lib/public", &["format version 7"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow: packs 1 GiB"]
fn packing_holds_little_of_a_library_in_memory() {
    let sandbox = with_films(&[("long", 0)]);
    fs::File::create(sandbox.path("films/long")).unwrap().set_len(1 << 30).unwrap();
    assert!(sandbox.peak_memory("pir pack films --plain --out lib") < 128 << 20);
}
