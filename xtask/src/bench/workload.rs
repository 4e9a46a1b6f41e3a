//! What the benchmark applies.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Workload {
    /// 100 Deployments as manifests
    Manifests,
    /// 40 each of Deployment, Service, ConfigMap, Secret and ServiceAccount
    Typed,
    /// One ConfigMap
    One,
    /// 10 big CRDs and 100 other objects as one bundle, beside kubectl
    Bundle,
    /// One chart rendered 10 times, beside `helm template` and hashicorp/helm
    Chart,
    /// 10 releases from a repository with a 3,000-entry index, beside hashicorp/helm
    Releases,
}

impl Workload {
    pub const ALL: [Self; 6] =
        [Self::Manifests, Self::Typed, Self::One, Self::Bundle, Self::Chart, Self::Releases];

    /// How many objects it has.
    pub fn objects(self, scale: u32) -> u32 {
        match self {
            Self::Manifests => 100 * scale,
            Self::Typed => 200 * scale,
            Self::One => scale,
            Self::Bundle => 10 + 100 * scale,
            Self::Chart | Self::Releases => 10 * scale,
        }
    }

    pub fn title(self, count: u32) -> String {
        match self {
            Self::Manifests => format!("{count} Deployments as manifests"),
            Self::Typed => format!("{count} typed objects"),
            Self::One => format!("{count} ConfigMap"),
            Self::Bundle => format!("A bundle of {count} objects"),
            Self::Chart => format!("A chart rendered {count} times"),
            Self::Releases => format!("{count} releases"),
        }
    }

    pub fn configuration(self, scale: u32) -> String {
        let resources = match self {
            Self::Manifests => include_str!("manifests.tf"),
            Self::Typed => include_str!("typed.tf"),
            Self::One => include_str!("one.tf"),
            Self::Bundle => include_str!("bundle.tf"),
            Self::Chart => include_str!("chart.tf"),
            Self::Releases => include_str!("releases.tf"),
        };
        format!("variable \"namespace\" {{}}\nlocals {{ scale = {scale} }}\n{resources}")
    }
}

/// As many resources that need no provider, which shows what the CLI costs by itself.
pub fn floor(count: u32) -> String {
    format!("resource \"terraform_data\" \"floor\" {{\n  count = {count}\n  input = count.index\n}}\n")
}
