//! Compares the crate with the real Helm, and tests what Helm cannot judge: limits, errors and determinism.
//!
//! `WINDLASS_TEMPLATES` sets the number of generated templates, `WINDLASS_CALLS` that of the calls of each function,
//! and `WINDLASS_SEED` the seed of both.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod engine;
mod formats;
mod functions;
mod generated;
mod language;
mod oracle;
mod secrets;
mod versions;

use fastrand::Rng;
use gotemplate::{Engine, Error, Host, Map, MapType, Options, Value};
use jiff::Timestamp;

/// What templates get as `.`, with a copy of it as `.Values`.
const DATA: &str = r#"{
    "s": "Hello, World", "empty": "", "n": 3, "zero": 0, "big": 1000000, "f": 2.5, "t": true, "no": false, "null": null,
    "l": [1, "two", null, [3], {"k": "v"}], "words": ["b", "a", "c", "a"], "none": [], "nothing": {},
    "m": {"a": 1, "b": "x", "c": {"d": [1, 2], "e": false}, "z": null}
}"#;

/// A host with a seed and a stopped clock.
struct Seeded(Rng);

impl Host for Seeded {
    fn fill_random(&mut self, bytes: &mut [u8]) {
        self.0.fill(bytes);
    }

    fn now(&mut self) -> Timestamp {
        Timestamp::constant(1_700_000_000, 0)
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn rng() -> Rng {
    Rng::with_seed(setting("WINDLASS_SEED", 1))
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Up to `most` of the pieces, in a row.
fn jumble(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, pieces)).collect()
}

/// The text as a template's string.
fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap().replace('\u{feff}', "\\ufeff")
}

fn data() -> Value {
    let read = || Value::from_yaml(DATA.as_bytes()).unwrap().as_map().cloned().unwrap();
    let (data, values): (Map, Map) = (read(), read());
    values.remove("null");

    data.insert("Values", values.with_type(MapType::Values));
    data.into()
}

fn render_with(seed: u64, options: Options, template: &str) -> Result<String, Error> {
    let output = Engine::run(&mut Seeded(Rng::with_seed(seed)), options, |engine| {
        engine.parse("test", template.as_bytes())?;
        engine.render("test", &data())
    });
    Ok(String::from_utf8_lossy(&output??).into())
}

fn render(template: &str) -> Result<String, Error> {
    render_with(1, Options::default(), template)
}
