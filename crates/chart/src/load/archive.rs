//! A gzipped tar archive, whose entries lie in one folder.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::{Budget, File, LoadError};

pub(super) fn read(packed: impl Read, budget: &mut Budget) -> Result<Vec<File>, LoadError> {
    // The tar reader holds long names and extended headers in memory, so the stream needs a limit of its own.
    let mut archive = tar::Archive::new(MultiGzDecoder::new(packed).take(budget.0 as u64));
    let files = entries(&mut archive, budget);
    if archive.into_inner().limit() == 0 { Err(LoadError::ChartTooLarge) } else { files }
}

fn entries(archive: &mut tar::Archive<impl Read>, budget: &mut Budget) -> Result<Vec<File>, LoadError> {
    let mut files = Vec::new();
    for entry in archive.entries().map_err(LoadError::NotAnArchive)? {
        let mut entry = entry.map_err(LoadError::NotAnArchive)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        budget.spend(&path, entry.size())?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with('/') {
            continue;
        }
        let name = name_in_chart(&path)
            .ok_or_else(|| LoadError::invalid(&path, "it lies outside the chart's folder"))?;
        let mut data = Vec::new();
        entry.read_to_end(&mut data).map_err(LoadError::NotAnArchive)?;
        files.push(File::new(name, data));
    }
    Ok(files)
}

/// The path below the top folder. An archive from Windows may have backslashes.
fn name_in_chart(path: &str) -> Option<String> {
    let (_, below) = path.split_once(['/', '\\'])?;
    let mut parts = Vec::new();
    for (index, part) in below.split(['/', '\\']).enumerate() {
        match part {
            _ if index == 0 && (part.is_empty() || part.ends_with(':')) => return None,
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/")).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::{Compression, write::GzEncoder};

    use crate::{Chart, MAX_FILE_BYTES};

    const METADATA: &[u8] = b"{name: a, version: 1.0.0}";

    fn pack(entries: &[(&str, &[u8])]) -> Vec<u8> {
        let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (name, data) in entries {
            // The builder's own setter refuses the names that these tests are about.
            let mut header = tar::Header::new_gnu();
            (&mut header.as_old_mut().name[..]).write_all(name.as_bytes()).unwrap();
            header.set_size(data.len() as u64);
            header.set_cksum();
            builder.append(&header, *data).unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap()
    }

    fn error(entries: &[(&str, &[u8])]) -> String {
        Chart::from_archive(&pack(entries)).unwrap_err().to_string()
    }

    #[test]
    fn names_are_cleaned() {
        let chart =
            Chart::from_archive(&pack(&[(r"a\Chart.yaml", METADATA), ("a/./b//c/../d", b"")])).unwrap();
        assert_eq!(chart.files[0].name, "b/d");
    }

    #[test]
    fn an_entry_outside_the_folder_is_refused() {
        for name in ["a/../b", "a//etc/b", "a/c:/b", "a/b/../../c", "Chart.yaml"] {
            assert!(error(&[("a/Chart.yaml", METADATA), (name, b"")]).contains("outside"), "{name}");
        }
    }

    #[test]
    fn sizes_are_limited_across_subcharts() {
        let large = vec![0; MAX_FILE_BYTES + 1];
        assert!(error(&[("a/big", &large)]).contains("a/big is larger than 5 MiB"));
        let half = pack(&[&[("a/Chart.yaml", METADATA)][..], &[("a/big", &large[1..]); 11]].concat());
        assert!(Chart::from_archive(&half).is_ok());
        let both = [("a/Chart.yaml", METADATA), ("a/charts/b.tgz", &half), ("a/charts/c.tgz", &half)];
        assert!(error(&both).contains("more than 100 MiB"));
    }

    #[test]
    fn a_damaged_archive_never_panics() {
        let (whole, mut rng) =
            (pack(&[("a/Chart.yaml", METADATA), ("a/values.yaml", b"a: 1")]), fastrand::Rng::with_seed(1));
        assert!(Chart::from_archive(b"<html>").unwrap_err().to_string().contains("archive"));
        assert!(Chart::from_archive(&whole[..whole.len() / 2]).is_err());
        for _ in 0..300 {
            let mut damaged = whole.clone();
            damaged[rng.usize(..whole.len())] = rng.u8(..);
            _ = Chart::from_archive(&damaged);
        }
    }
}
