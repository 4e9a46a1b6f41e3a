//! Generated trees of charts and values, rendered by Helm and by us.
//!
//! `WINDLASS_CHART_ROUNDS` and `WINDLASS_CHART_SEED` choose more trees, or other ones.

use fastrand::Rng;
use serde_json::{Map, Value as Json, json};

use crate::support::Scratch;

const NAMES: [&str; 2] = ["p", "q"];
const ALIASES: [&str; 2] = ["x", "y"];
const KEYS: [&str; 3] = ["a", "b", "c"];

/// Shows what a chart sees. Then it changes some of that, which shows where maps are shared.
const TEMPLATE: &str = r#"# {{ .Template.Name }} {{ toJson .Chart }}
# {{ toJson .Values }}
# {{ keys .Subcharts | sortAlpha }} {{ include "winner" . }}
{{- range $_, $map := list .Values .Values.global (kindIs "map" .Values.global | ternary .Values.global dict).a }}
{{- if kindIs "map" $map }}{{ $_ := set $map "seen" $.Chart.Name }}{{ end }}
{{- end }}
"#;

struct Generator {
    rng: Rng,
    files: Vec<(String, String)>,
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn value(&mut self, depth: u8) -> Json {
        if depth > 0 && self.chance(55) {
            return self.map(depth - 1).into();
        }
        let number = self.rng.u8(..100);
        self.pick(&[
            json!(null),
            json!(null),
            json!(true),
            json!(false),
            json!(number),
            json!(number),
            json!(""),
            json!([number]),
        ])
    }

    fn map(&mut self, depth: u8) -> Map<String, Json> {
        (0..self.rng.usize(..4)).map(|_| (self.pick(&KEYS).into(), self.value(depth))).collect()
    }

    /// Values for a chart that may have `depth` levels of subcharts.
    fn values(&mut self, depth: u8) -> Json {
        let mut values = self.map(2);
        for (key, percent, value) in [
            ("global", 50, self.map(2).into()),
            ("global", 4, self.value(0)),
            ("on", 30, self.chance(70).into()),
            (
                "tags",
                25,
                json!({self.pick(&["s", "t"]): self.pick(&[json!(true), json!(false), json!("no")])}),
            ),
            ("exports", 30, json!({"a": self.map(1)})),
            (self.pick(&NAMES), 1, self.value(0)),
        ] {
            if self.chance(percent) {
                values.insert(key.into(), value);
            }
        }
        for name in NAMES.into_iter().chain(ALIASES) {
            if depth > 0 && self.chance(35) {
                values.insert(name.into(), self.values(depth - 1));
            }
        }
        values.into()
    }

    fn dependency(&mut self, name: &str, alias: &str) -> Json {
        let local_name = if alias.is_empty() { name } else { alias };
        let imports = (0..self.rng.usize(..3)).map(|_| match self.chance(30) {
            true => json!("a"),
            false => {
                json!({"child": self.pick(&["a", "b", "a.b"]), "parent": self.pick(&[".", "c", "i", "i.j"])})
            }
        });
        json!({
            "import-values": imports.collect::<Vec<_>>(),
            "name": name,
            "alias": alias,
            "version": self.pick(&["1.x", "1.x", "1.x", "*", "1.0.0", "1.0.0", "2.x", ""]),
            "condition": self.pick(&[String::new(), format!("{local_name}.on"), format!("a,{local_name}.on, on"), "global.a,on".into()]),
            "tags": self.pick(&[json!([]), json!(["s"]), json!(["s", "t"])]),
        })
    }

    fn chart(&mut self, folder: &str, name: &str, depth: u8) {
        let mut metadata = json!({"apiVersion": "v2", "name": name, "version": "1.0.0"});
        let mut dependencies = Vec::new();
        for (name, alias) in NAMES.into_iter().zip(ALIASES) {
            if depth > 0 && self.chance(70) {
                self.chart(&format!("{folder}charts/{name}/"), name, depth - 1);
                let aliases = self.pick(&[&[][..], &[""], &[""], &[""], &[alias], &["", alias]]).to_vec();
                dependencies.extend(aliases.iter().map(|alias| self.dependency(name, alias)));
            }
        }
        if !dependencies.is_empty() || self.chance(30) {
            metadata["dependencies"] = dependencies.into();
        }
        if !folder.is_empty() && self.chance(10) {
            metadata["type"] = "library".into();
        }
        let values = self.values(depth).to_string();
        let helper = if folder.is_empty() && self.chance(80) {
            String::new()
        } else {
            format!(r#"{{{{ define "winner" }}}}{folder}.{{{{ end }}}}"#)
        };
        let files = [
            ("Chart.yaml", metadata.to_string()),
            ("values.yaml", values),
            ("templates/_helpers.tpl", helper),
            ("templates/a.yaml", TEMPLATE.into()),
        ];
        self.files.extend(files.map(|(name, text)| (format!("{folder}{name}"), text)));
    }
}

#[test]
fn generated_trees_render_as_in_helm() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (first, rounds) = (number("WINDLASS_CHART_SEED", 0), number("WINDLASS_CHART_ROUNDS", 60));
    let (mut rendered, mut differences) = (0, Vec::new());
    for seed in first..first + rounds {
        let mut generator = Generator { rng: Rng::with_seed(seed), files: Vec::new() };
        generator.chart("", "web", 2);
        let (scratch, values) = (Scratch::with_chart(&generator.files), generator.values(2).to_string());
        let ours = scratch.template(&values);
        rendered += u64::from(ours.is_ok());
        let theirs = || {
            Some(scratch.helm_template(&values))
                .filter(testbed::Outcome::succeeded)
                .map(|outcome| outcome.stdout)
        };
        // Helm takes subcharts that Chart.yaml does not list in random order, which shared globals can show.
        if !(0..30).any(|_| theirs().as_ref() == ours.as_ref().ok()) {
            println!(
                "seed {seed}: {values}\n{:#?}\nours: {}\nHelm's: {}",
                generator.files,
                ours.unwrap_or_else(|error| error),
                scratch.helm_template(&values)
            );
            differences.push(seed);
        }
    }
    println!("{rendered} of {rounds} trees rendered, and the others were refused");
    assert_eq!(differences, [0; 0]);
    assert!(rendered * 2 >= rounds);
}
