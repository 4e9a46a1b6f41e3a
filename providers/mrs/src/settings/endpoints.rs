//! The address of each service.

use reqwest::Url;
use tfplugin::{Diagnostic, Path};

use super::Sources;

const HUAWEI_CLOUD: &str = "myhuaweicloud.com";
const OPEN_TELEKOM_CLOUD: &str = "otc.t-systems.com";
const SWISS_TELEKOM_CLOUD: &str = "sc.otc.t-systems.com";
const FLEXIBLE_ENGINE: &str = "prod-cloud-ocb.orange-business.com";

/// Regions that live under another domain than the rest of their cloud.
const OUTLIERS: [(&str, &str, &str); 2] =
    [(HUAWEI_CLOUD, "eu-west-101", "myhuaweicloud.eu"), (OPEN_TELEKOM_CLOUD, "eu-ch2", SWISS_TELEKOM_CLOUD)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Mrs,
    Iam,
    Vpc,
}

impl Service {
    const ALL: [Self; 3] = [Self::Mrs, Self::Iam, Self::Vpc];

    fn name(self) -> &'static str {
        match self {
            Self::Mrs => "mrs",
            Self::Iam => "iam",
            Self::Vpc => "vpc",
        }
    }
}

pub struct Endpoints {
    domain: String,
    /// Of two for one service, the first wins.
    overrides: Vec<(Service, Url)>,
}

impl Endpoints {
    pub(super) fn resolve(sources: &Sources) -> Result<Self, Diagnostic> {
        let mut overrides = Vec::new();
        for (name, address) in sources.block["endpoints"].string_entries() {
            let path = Path::new("endpoints").key(name);
            let Some(service) = Service::ALL.into_iter().find(|service| service.name() == name) else {
                let detail = format!("`endpoints` takes mrs, iam and vpc, not {name:?}.");
                return Err(Diagnostic::error("Unknown service", detail).at(path));
            };
            if !address.trim().is_empty() {
                overrides.push((service, parse(address.trim(), path)?));
            }
        }
        if let Some(address) = sources.get("auth_url") {
            overrides.push((Service::Iam, parse(&address, Path::new("auth_url"))?));
        }

        let mut endpoints = Self { domain: HUAWEI_CLOUD.to_owned(), overrides };
        let cloud = sources.get("cloud");
        let implied = endpoints.sign_in_place().map(|(_, domain)| domain.to_owned());
        match (cloud.as_deref().and_then(domain_of), implied, cloud) {
            (Some(domain), ..) => endpoints.domain = domain,
            // For OpenStack's tools, OS_CLOUD names an entry of clouds.yaml, which is no use here.
            (None, Some(domain), _) if sources.written("cloud").is_none() => endpoints.domain = domain,
            (None, _, Some(cloud))
                if sources.written("cloud").is_some() || endpoints.overrides.is_empty() =>
            {
                let detail = format!(
                    "{cloud:?} is not huaweicloud, opentelekomcloud, flexibleengine or a DNS domain. Set `cloud` \
                     to one of those; it outranks HW_CLOUD and OS_CLOUD. clouds.yaml is not read."
                );
                return Err(Diagnostic::error("Unknown cloud", detail).at("cloud"));
            }
            _ => {}
        }
        Ok(endpoints)
    }

    /// A service's address, with no slash at the end.
    pub fn of(&self, service: Service, region: &str) -> String {
        if let Some(url) = self.override_of(service) {
            let address = url.as_str().trim_end_matches('/');
            return address.strip_suffix("/v3").unwrap_or(address).to_owned();
        }
        let outlier = OUTLIERS.iter().find(|(cloud, outlier, _)| *cloud == self.domain && *outlier == region);
        let domain = outlier.map_or(self.domain.as_str(), |(.., domain)| domain);
        match (service, domain) {
            (Service::Iam, FLEXIBLE_ENGINE) => format!("https://iam.eu-west-0.{domain}"),
            (Service::Iam, SWISS_TELEKOM_CLOUD) => format!("https://iam-pub.{region}.{domain}"),
            _ => format!("https://{}.{region}.{domain}", service.name()),
        }
    }

    pub(super) fn sign_in_region(&self) -> Option<&str> {
        self.sign_in_place().map(|(region, _)| region)
    }

    /// The region and the domain, if IAM's address has the form `iam.REGION.DOMAIN`.
    fn sign_in_place(&self) -> Option<(&str, &str)> {
        let (service, place) = self.override_of(Service::Iam)?.domain()?.split_once('.')?;
        place.split_once('.').filter(|(_, domain)| service.starts_with("iam") && domain.contains('.'))
    }

    fn override_of(&self, service: Service) -> Option<&Url> {
        self.overrides.iter().find(|(other, _)| *other == service).map(|(_, url)| url)
    }
}

fn domain_of(cloud: &str) -> Option<String> {
    let cloud = cloud.to_ascii_lowercase();
    let domain = match cloud.replace(['-', '_', ' '], "").as_str() {
        "huaweicloud" | "huawei" => HUAWEI_CLOUD,
        "opentelekomcloud" | "otc" => OPEN_TELEKOM_CLOUD,
        "flexibleengine" => FLEXIBLE_ENGINE,
        _ if cloud.contains('.') && cloud.split('.').all(crate::checks::is_dns_label) => &cloud,
        _ => return None,
    };
    Some(domain.to_owned())
}

fn parse(address: &str, path: Path) -> Result<Url, Diagnostic> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.authority().contains('@')
            && url.query().or(url.fragment()).is_none()
    };
    let address = if address.contains("://") { address.to_owned() } else { format!("https://{address}") };
    Url::parse(&address).ok().filter(is_plain).ok_or_else(|| {
        let detail =
            format!("`{path}` must be like https://mrs.eu-west-0.example.com, with no user and no query.");
        Diagnostic::error("Invalid address", detail).at(path)
    })
}
