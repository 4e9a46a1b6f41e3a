//! A repository's `index.yaml`, which can have tens of megabytes.
//!
//! It stays in a temporary file. One pass over its lines finds where each chart's versions are, and only the chart
//! that is asked for is parsed. An index that is laid out in another way is parsed whole.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use gotemplate::semver::{Constraints, Version};
use kubeyaml::Node;
use serde::Deserialize;

use super::FetchError;

/// One version of a chart.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default)]
pub struct Entry {
    pub version: String,
    pub urls: Option<Vec<String>>,
    pub digest: Option<String>,
}

type Charts = HashMap<String, Vec<Entry>>;

pub struct Index(Mutex<Content>);

enum Content {
    Sections(File, HashMap<String, Range<u64>>),
    Parsed(Charts),
}

impl Index {
    pub fn read(mut file: File) -> Result<Self, String> {
        let content = match sections(&mut file).map_err(|error| error.to_string())? {
            Some(sections) => Content::Sections(file, sections),
            None => Content::Parsed(parse_whole(&mut file)?),
        };
        Ok(Self(content.into()))
    }

    /// The versions of a chart, or `None` if it is not listed.
    pub fn entries(&self, name: &str) -> Result<Option<Vec<Entry>>, String> {
        let mut content = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let charts = match &mut *content {
            Content::Parsed(charts) => return Ok(charts.get(name).cloned()),
            Content::Sections(file, sections) => {
                let Some(range) = sections.get(name) else { return Ok(None) };
                // A section does not stand alone if it has an alias for an anchor in another.
                match parse_yaml(file, range.clone()) {
                    Ok(section) => return Ok(section.get(name).map(entries)),
                    Err(_) => parse_whole(file)?,
                }
            }
        };
        let found = charts.get(name).cloned();
        *content = Content::Parsed(charts);
        Ok(found)
    }
}

/// Where each key of the block map `entries` stands, with its value. `None` if there is no such map.
fn sections(file: &mut File) -> io::Result<Option<HashMap<String, Range<u64>>>> {
    file.rewind()?;
    let mut reader = BufReader::with_capacity(1 << 16, file);
    if is_json(&mut reader)? {
        return Ok(None);
    }
    let mut sections = Vec::<(String, Range<u64>)>::new();
    let (mut line, mut offset, mut is_inside, mut key_indent) = (Vec::new(), 0, false, None);
    while reader.read_until(b'\n', &mut line)? > 0 {
        let end = offset + line.len() as u64;
        let indent = line.iter().take_while(|byte| **byte == b' ').count();
        let text = line[indent..].trim_ascii_end();
        if !matches!(text.first(), None | Some(b'#' | b'-')) {
            if indent == 0 {
                is_inside = text == b"entries:";
            } else if is_inside && indent == *key_indent.get_or_insert(indent) {
                let Some(name) = key(text) else { return Ok(None) };
                sections.push((name, offset..end));
            }
        }
        if let Some((_, range)) = sections.last_mut().filter(|_| is_inside) {
            range.end = end;
        }
        offset = end;
        line.clear();
    }
    Ok((!sections.is_empty()).then(|| sections.into_iter().collect()))
}

fn key(line: &[u8]) -> Option<String> {
    let name = str::from_utf8(line).ok()?.split_once(':')?.0.trim_matches(['"', '\'']);
    name.chars().all(|letter| letter.is_alphanumeric() || "-_./".contains(letter)).then(|| name.into())
}

fn is_json(reader: &mut impl BufRead) -> io::Result<bool> {
    Ok(reader.fill_buf()?.trim_ascii_start().starts_with(b"{"))
}

fn parse_whole(file: &mut File) -> Result<Charts, String> {
    #[derive(Deserialize)]
    struct Json {
        entries: Charts,
    }
    file.rewind().map_err(|error| error.to_string())?;
    if let Ok(Json { entries }) = serde_json::from_reader(BufReader::new(&mut *file)) {
        return Ok(entries);
    }
    match parse_yaml(file, 0..u64::MAX)?.get("entries") {
        Some(Node::Map(charts)) => {
            Ok(charts.iter().map(|(name, list)| (name.to_string(), entries(list))).collect())
        }
        Some(Node::Null) => Ok(Charts::new()),
        _ => Err("it has no `entries`".into()),
    }
}

fn parse_yaml(file: &mut File, range: Range<u64>) -> Result<Node, String> {
    let (mut bytes, length) = (Vec::new(), (range.end - range.start).min(kubeyaml::MAX_BYTES as u64 + 1));
    let read =
        file.seek(SeekFrom::Start(range.start)).and_then(|_| file.take(length).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string())?;
    let first = kubeyaml::text(&bytes).and_then(|text| kubeyaml::documents(&text)?.next().transpose());
    Ok(first.map_err(|error| error.to_string())?.map(|document| document.value).unwrap_or_default())
}

fn entries(list: &Node) -> Vec<Entry> {
    let text = |node: &Node| match node {
        Node::String(text) => Some(text.to_string()),
        Node::Integer(_) | Node::Number(_) => Some(node.to_json().to_string()),
        _ => None,
    };
    let entry = |node: &Node| {
        let urls = node.get("urls").map(|urls| items(urls).iter().filter_map(text).collect());
        Some(Entry { version: text(node.get("version")?)?, urls, digest: node.get("digest").and_then(text) })
    };
    items(list).iter().filter_map(entry).collect()
}

fn items(node: &Node) -> &[Node] {
    if let Node::List(items) = node { items } else { &[] }
}

/// The position of the version that is spelt as `wanted`, or else of the newest in that range.
pub fn choose<'a>(
    chart: &str,
    versions: impl Iterator<Item = &'a str>,
    wanted: &str,
) -> Result<usize, FetchError> {
    let wanted = if wanted.is_empty() { "*" } else { wanted };
    let range = Constraints::parse(wanted).map_err(|_| FetchError::Range(wanted.into()))?;
    let mut versions: Vec<_> =
        versions.enumerate().filter_map(|(at, text)| Some((Version::parse(text).ok()?, at))).collect();
    versions.sort_by(|(one, _), (other, _)| other.cmp(one));
    let exact = versions.iter().find(|(version, _)| version.original() == wanted);
    let found = exact.or_else(|| versions.iter().find(|(version, _)| range.matches(version)));
    found.map(|(_, at)| *at).ok_or_else(|| FetchError::NoVersion {
        chart: chart.into(),
        wanted: wanted.into(),
        versions: versions.iter().map(|(version, _)| version.original().into()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn index(text: &str) -> Result<Index, String> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        Index::read(file)
    }

    #[test]
    fn every_layout_gives_the_same_entries() {
        let helm = "apiVersion: v1\nentries:\n  a:\n  - description: |\n      x\n\n      web:\n    version: 2.0.0\n  \
                    web:\n  # a comment\n  - urls:\n    - w.tgz\n    version: 1.0.0\n  z: []\ngenerated: x\n";
        for text in [
            helm,
            &format!("\u{feff}{}", helm.replace('\n', "\r\n")),
            "---\nentries:\n    \"web\":\n        - {version: 1.0.0, urls: [w.tgz]}\n        - null\n...\n",
            "entries:\n  a:\n  - urls: &u [w.tgz]\n  web:\n  - {version: 1.0.0, urls: *u}\n",
            "entries: {web: [{version: 1.0.0, urls: [w.tgz]}]}",
            r#"{"apiVersion": "v1", "entries": {"web": [{"version": "1.0.0", "urls": ["w.tgz"], "x": 1}]}}"#,
        ] {
            let (index, urls) = (index(text).unwrap(), Some(vec!["w.tgz".into()]));
            assert_eq!(
                index.entries("web"),
                Ok(Some(vec![Entry { version: "1.0.0".into(), urls, digest: None }])),
                "{text}"
            );
            assert_eq!(index.entries("other"), Ok(None));
        }
    }

    #[test]
    fn other_charts_are_not_parsed() {
        let index = index("entries:\n  a:\n  - [broken\n  web:\n  - version: 1.0.0\n").unwrap();
        assert_eq!(index.entries("web").unwrap().unwrap().len(), 1);
        assert!(index.entries("a").is_err());
    }

    #[test]
    fn a_web_page_is_no_index() {
        for text in ["", "<html>\n  <a>x: y</a>\n</html>", "{}"] {
            assert!(index(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_exact_spelling_wins_and_a_prerelease_must_be_asked_for() {
        let versions = ["1.2.0", "junk", "1.10.0", "v1.2", "2.0.0-rc.1", "1.2.5"];
        let chosen = |wanted| {
            choose("web", versions.into_iter(), wanted)
                .map(|at| versions[at])
                .map_err(|error| error.to_string())
        };
        for (wanted, version) in
            [("", "1.10.0"), ("1.2", "1.2.5"), ("v1.2", "v1.2"), (">0.0.0-0", "2.0.0-rc.1")]
        {
            assert_eq!(chosen(wanted), Ok(version));
        }
        assert!(chosen("3.x").unwrap_err().contains("the newest are 2.0.0-rc.1, 1.10.0"));
        assert!(chosen("latest").unwrap_err().contains("neither a version nor a range"));
    }
}
