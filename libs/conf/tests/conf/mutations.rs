//! Damaged values and files are read or refused, and never panic. `FERRO_FUZZ_ROUNDS` asks for more of them.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use ferro_conf::{ByteSize, Conf, Memory, Pool, Value, core_site, properties, settings, text};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const POOLS: &str = "<?xml version='1.0'?><!DOCTYPE a [<!ENTITY two '2'>]><allocations><!-- note --><pool name='a'>\
    <weight>&two;</weight><minShare>3</minShare><schedulingMode>FAIR</schedulingMode></pool></allocations>";
const CORE_SITE: &str = "<configuration><property name='b' value='c'/>\
    <property><name>fs.s3a.a</name><value>${b}${fs.s3a.a}</value></property></configuration>";
const ODD_PIECES: &str =
    "\\ \\u \\u00 \\ud800 \n \r \0 \t = : # - . é İ \u{feff} 0 18446744073709551615 < > </ & &#0; ${ }";

fn mutations(seed: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let rounds = std::env::var("FERRO_FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let (mut rng, odd) = (StdRng::seed_from_u64(1), Vec::from_iter(ODD_PIECES.split(' ')));
    (0..2_000 * rounds).map(move |_: usize| {
        let mut bytes = seed.to_vec();
        for _ in 0..rng.random_range(1..4) {
            let start = rng.random_range(0..=bytes.len());
            let end = bytes.len().min(start + rng.random_range(0..4));
            let piece = match rng.random_range(0..4) {
                0 => Vec::new(),
                1 => vec![rng.random()],
                2 => bytes[start..end].repeat(rng.random_range(2..30)),
                _ => odd.choose(&mut rng).unwrap().as_bytes().to_vec(),
            };
            bytes.splice(start..end, piece);
        }
        bytes
    })
}

fn texts(seed: &str) -> impl Iterator<Item = String> {
    mutations(seed.as_bytes()).filter_map(|bytes| text::decode(&bytes).ok())
}

#[test]
fn a_size_or_a_duration_that_is_read_is_a_whole_multiple_of_its_number() {
    for text in texts("512mb").chain(texts("16383p")).chain(texts("30min")) {
        let number = text.trim().trim_end_matches(char::is_alphabetic).parse::<u128>().ok();
        let sizes = [Memory::parse(&text).map(|size| size.0), ByteSize::parse(&text).map(|size| size.0)];
        let micros = Duration::parse(&text).map(|duration| duration.as_micros());
        for read in sizes.into_iter().flatten().map(u128::from).chain(micros).filter(|read| *read > 0) {
            assert!(number.is_some_and(|number| read.is_multiple_of(number)), "{text:?} gave {read}");
        }
    }
}

#[test]
fn any_setting_takes_a_value_or_refuses_it_by_name() {
    let entries = Vec::from_iter(settings::all());
    for (entry, value) in entries.iter().cycle().zip(texts("10").chain(texts("1g")).chain(texts("0.5"))) {
        if let Err(error) = Conf::default().set(entry.key, &value) {
            assert!(error.to_string().contains(entry.key), "{error}");
        }
    }
}

#[test]
fn properties_that_are_read_are_the_same_when_written_and_read_again() {
    for bytes in mutations(b"# note\nspark.a = b \\\n  c\r\nspark.\\u00e9:\\t1\nspark.d e\\=f\n") {
        let Ok(mut pairs) = properties::parse(&bytes, "text") else { continue };
        pairs.retain(|(key, _)| key.starts_with("spark."));
        let written = properties::write(pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        assert_eq!(properties::parse(written.as_bytes(), "text").unwrap(), pairs, "{}", bytes.escape_ascii());
    }
}

#[test]
fn properties_that_end_within_a_character_are_refused() {
    let error = properties::parse(b"spark.a=b\nspark.c=\xc3", "text").unwrap_err();
    assert!(error.to_string().contains("line 2 is not UTF-8"), "{error}");
}

#[test]
fn a_pool_file_that_is_read_has_one_default_pool() {
    for (pools, _) in texts(POOLS).filter_map(|xml| Pool::parse_all(&xml).ok()) {
        assert_eq!(pools.iter().filter(|pool| pool.name == Pool::DEFAULT_NAME).count(), 1);
    }
}

#[test]
fn a_core_site_gives_only_hadoop_settings() {
    for (key, _) in texts(CORE_SITE).filter_map(|xml| core_site::parse(&xml).ok()).flatten() {
        assert!(key.starts_with("spark.hadoop.fs."), "{key}");
    }
}

#[test]
fn deep_xml_is_read_and_entities_that_would_fill_the_memory_are_refused() {
    let deep = format!("{}<pool name='deep'/>{}", "<a>".repeat(100_000), "</a>".repeat(100_000));
    assert_eq!(Pool::parse_all(&deep).unwrap().0[0].name, "deep");
    let swelling = format!("<!DOCTYPE a [<!ENTITY e '{}'>]><a>{}</a>", "x".repeat(100_000), "&e;".repeat(5_000));
    assert!(Pool::parse_all(&swelling).unwrap_err().contains("256 MiB"));
    assert_eq!(Pool::parse_all(POOLS).unwrap().0[0].weight.get(), 2);
}
