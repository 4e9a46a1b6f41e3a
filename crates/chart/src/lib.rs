//! Helm charts, as Helm 3.18.5 treats them. This crate knows a cluster only through the trait [`Cluster`].
//!
//! 1. A [`Fetcher`] finds a [`Chart`] in a folder, at a URL, in a repository or in an OCI registry.
//! 2. [`render`] merges the user's [`Values`] with the chart's, and runs the templates. It does no I/O.
//!
//! [`verify`] checks a chart's signature, and [`lint`] gives the errors of `helm lint`. Neither does I/O.
//!
//! ```
//! use chart::{Capabilities, Chart, File, Release, Request, Values};
//!
//! let chart = Chart::from_files(vec![
//!     File::new("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
//!     File::new("templates/a.yaml", "kind: {{ .Values.kind }}"),
//! ])?;
//! let values = [Values::Yaml("kind: Pod".into())];
//! let request = Request::new(Release::install("shop", "default"), &values);
//! let rendered = chart::render(&chart, &request, &mut Capabilities::default())?;
//! assert_eq!(rendered.manifests[0].to_string(), "---\n# Source: web/templates/a.yaml\nkind: Pod\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod digest;
mod fetch;
mod fields;
mod glob;
mod lint;
mod load;
mod manifest;
mod metadata;
mod provenance;
mod render;
mod subcharts;
mod values;

pub use fetch::{Access, Credentials, FetchError, Fetcher, Reference, Settings, Tls};
pub use glob::Glob;
pub use lint::{Finding, lint};
pub use load::{Chart, File, LoadError, MAX_CHART_BYTES, MAX_FILE_BYTES};
pub use manifest::{Event, Hook, Manifest, split_documents};
pub use metadata::{Dependency, Import, Maintainer, Metadata, is_in_range};
pub use provenance::{Keyring, VerifyError, verify};
pub use render::{
    Capabilities, Cluster, Entropy, KubeVersion, Lookup, Release, RenderError, Rendered, Request, crds,
    render,
};
pub use values::{SetType, Values, ValuesError, merge_values};
