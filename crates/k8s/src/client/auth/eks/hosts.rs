//! The names of AWS's endpoints, by the rules of its SDKs.

/// Each partition other than `aws` and `aws-us-gov`: how its regions begin, its domain, and its dual-stack domain.
const PARTITIONS: [(&str, &str, &str); 6] = [
    ("cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"),
    ("eusc-", "amazonaws.eu", "api.amazonwebservices.eu"),
    ("us-iso-", "c2s.ic.gov", "api.aws.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov", "api.aws.scloud"),
    ("us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"),
    ("eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"),
];

/// A region, and which of its endpoints to use.
pub(super) struct Hosts {
    pub region: String,
    pub use_fips: bool,
    pub use_dual_stack: bool,
}

impl Hosts {
    /// For the service `sts` or `eks`.
    pub fn of(&self, service: &str) -> String {
        let region = &self.region;
        let partition = PARTITIONS.into_iter().find(|(prefix, ..)| region.starts_with(prefix));
        let (_, domain, dual_stack_domain) = partition.unwrap_or(("", "amazonaws.com", "api.aws"));
        match (self.use_fips, self.use_dual_stack) {
            (false, false) => format!("{service}.{region}.{domain}"),
            (false, true) => format!("{service}.{region}.{dual_stack_domain}"),
            (true, true) => format!("{service}-fips.{region}.{dual_stack_domain}"),
            // GovCloud's ordinary endpoints are FIPS endpoints.
            (true, false) if region.starts_with("us-gov-") => format!("{service}.{region}.{domain}"),
            (true, false) if service == "eks" && partition.is_none() => format!("fips.eks.{region}.{domain}"),
            (true, false) => format!("{service}-fips.{region}.{domain}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected names are botocore's.
    #[test]
    fn fips_and_dual_stack_names_have_their_exceptions() {
        for (service, region, use_fips, use_dual_stack, expected) in [
            ("eks", "us-east-1", true, false, "fips.eks.us-east-1.amazonaws.com"),
            ("eks", "us-east-1", true, true, "eks-fips.us-east-1.api.aws"),
            ("eks", "us-gov-west-1", true, false, "eks.us-gov-west-1.amazonaws.com"),
            ("eks", "us-iso-east-1", true, false, "eks-fips.us-iso-east-1.c2s.ic.gov"),
            ("sts", "us-gov-west-1", true, false, "sts.us-gov-west-1.amazonaws.com"),
            ("sts", "cn-north-1", false, true, "sts.cn-north-1.api.amazonwebservices.com.cn"),
        ] {
            assert_eq!(Hosts { region: region.into(), use_fips, use_dual_stack }.of(service), expected);
        }
    }
}
