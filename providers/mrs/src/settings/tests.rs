use serde_json::{Value as Json, json};

use super::*;

const KEYS: [(&str, &str); 2] = [("OS_ACCESS_KEY", "ak"), ("OS_SECRET_KEY", "sk")];

fn resolve(block: Json, variables: &[(&str, &str)]) -> Result<Settings, Diagnostic> {
    let lookup =
        |name: &str| variables.iter().chain(&KEYS).find(|pair| pair.0 == name).map(|pair| pair.1.into());
    Settings::resolve(&Value::from_json(&block), &lookup)
}

#[test]
fn finds_each_cloud() {
    const SWISS: &str = "eu-ch2.sc.otc.t-systems.com";
    const SWISS_IAM: &str = "iam-pub.eu-ch2.sc.otc.t-systems.com";
    let telekom = [("OS_CLOUD", "work"), ("OS_AUTH_URL", "https://iam.eu-de.otc.t-systems.com:443/v3/")];
    for (block, variables, mrs, iam) in [
        (json!({"region": "la-south-2"}), &[][..], "la-south-2.myhuaweicloud.com", None),
        (json!({"region": "eu-west-101"}), &[], "eu-west-101.myhuaweicloud.eu", None),
        (
            json!({"cloud": "Open Telekom Cloud", "project_name": "eu-de_etl"}),
            &[],
            "eu-de.otc.t-systems.com",
            None,
        ),
        (json!({}), &telekom, "eu-de.otc.t-systems.com", None),
        (
            json!({"region": "r"}),
            &[("OS_CLOUD", "example.com"), ("HW_REGION_NAME", "x")],
            "r.example.com",
            None,
        ),
        (
            json!({"cloud": "flexibleengine", "region": "eu-west-1"}),
            &[],
            "eu-west-1.prod-cloud-ocb.orange-business.com",
            Some("iam.eu-west-0.prod-cloud-ocb.orange-business.com"),
        ),
        (json!({"cloud": "otc", "region": "eu-ch2"}), &[], SWISS, Some(SWISS_IAM)),
        (json!({"auth_url": format!("https://{SWISS_IAM}/v3")}), &[], SWISS, Some(SWISS_IAM)),
    ] {
        let Settings { endpoints, region, .. } = resolve(block, variables).unwrap();
        assert_eq!(endpoints.of(Service::Mrs, &region), format!("https://mrs.{mrs}"));
        assert_eq!(
            endpoints.of(Service::Iam, &region),
            format!("https://{}", iam.unwrap_or(&format!("iam.{mrs}")))
        );
    }
}

#[test]
fn the_block_outranks_the_environment() {
    let stray =
        [("HW_AUTH_TOKEN", "t"), ("OS_SECURITY_TOKEN", "s"), ("OS_PROJECT_ID", "p"), ("OS_REGION", "r")];
    let block = json!({"access_key": "\u{feff}mine\r\n", "secret_key": "secret\n", "project_name": "r_etl"});
    let settings = resolve(block, &stray).unwrap();
    assert_eq!(settings.credentials.secrets(), ["mine", "secret"]);
    assert_eq!(settings.project, Project::Name("r_etl".into()));

    let settings = resolve(json!({}), &stray).unwrap();
    assert_eq!(settings.credentials.secrets(), ["t"]);
    assert_eq!(settings.project, Project::Id("p".into()));
}

#[test]
fn a_mistake_is_reported_at_its_argument() {
    for (block, variables, path) in [
        (json!({}), &[][..], "region"),
        (json!({"region": "evil.example/"}), &[], "region"),
        (json!({"region": "r"}), &[("OS_CLOUD", "work")], "cloud"),
        (json!({"region": "r", "cloud": "a.b/c"}), &[], "cloud"),
        (json!({"region": "r", "endpoints": {"ecs": "x"}}), &[], r#"endpoints["ecs"]"#),
        (json!({"region": "r", "endpoints": {"mrs": "ftp://x"}}), &[], r#"endpoints["mrs"]"#),
        (json!({"region": "r", "password": "p"}), &[], "user_name"),
        (json!({"region": "r", "password": "p", "user_name": "u"}), &[], "domain_name"),
        // The CLI would quote the line of a secret.
        (json!({"region": "r", "token": "a\nb"}), &[], ""),
        (json!({"region": "r"}), &[("OS_CERT", "c.pem")], "key"),
    ] {
        assert_eq!(resolve(block, variables).err().unwrap().path.to_string(), path);
    }
}
