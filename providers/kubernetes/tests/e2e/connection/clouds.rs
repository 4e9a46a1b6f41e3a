//! `gke` and `eks`, against stand-ins for the clouds' APIs in front of the real API server.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use aws_lc_rs::{digest, hmac};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use testbed::{Cli, Cluster, dead_end, on_both_clis};

use super::{assert_says, config_map, probe};
use crate::gateway::{Fault, Gateway, Request};
use crate::support::scenario;

const CONFIG_MAPS: &str = r#"
resource "kubernetes_manifest" "it" {
  for_each = toset(["made", "imported"])
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = each.key, namespace = var.namespace }
    data       = { key = "value" }
  }
}
"#;

fn authority(file: &str) -> String {
    BASE64_STANDARD.encode(Cluster::shared().read(file))
}

/// Google's token, impersonation and cluster APIs, and a cluster that takes only their tokens.
struct Google {
    apis: Gateway,
    cluster: Gateway,
    /// How many more requests each token is good for. Running out stands for expiring in mid-run.
    tokens: Arc<Mutex<HashMap<String, u32>>>,
}

impl Google {
    fn start() -> Self {
        let tokens = Arc::new(Mutex::new(HashMap::<String, u32>::new()));
        let (checked, issued) = (tokens.clone(), tokens.clone());
        let cluster = Gateway::start(move |request| {
            let mut tokens = checked.lock().unwrap();
            let Some(uses @ 1..) = tokens.get_mut(request.token()) else { return Fault::status(401) };
            *uses -= 1;
            Fault::None
        });
        let host = cluster.url().trim_start_matches("https://").to_owned();
        let apis = Gateway::plain(move |request| {
            let mut tokens = issued.lock().unwrap();
            let is_signed_in = tokens.get(request.token()).is_some_and(|uses| *uses > 0);
            let mut issue = |owner: &str| {
                let token = format!("ya29.{owner}-{}", tokens.len());
                tokens.insert(token.clone(), 4);
                token
            };
            // Each cluster can be reached at one of its addresses only.
            let described = |private: &str, dns: &str, public: &str, signer: &str| {
                Fault::json(json!({
                    "endpoint": public,
                    "masterAuth": {"clusterCaCertificate": authority(signer)},
                    "controlPlaneEndpointsConfig": {
                        "ipEndpointsConfig": {"privateEndpoint": private},
                        "dnsEndpointConfig": {"endpoint": dns},
                    },
                }))
            };
            let nowhere = &dead_end().to_string();
            match request.target.trim_start_matches("/v1/projects/shop/locations/europe-west1/clusters/") {
                "/token" => Fault::json(json!({"access_token": issue("ann"), "expires_in": 3600})),
                _ if !is_signed_in => Fault::status(401),
                target if target.ends_with(":generateAccessToken") => {
                    Fault::json(json!({"accessToken": issue("robot"), "expireTime": "2100-01-01T00:00:00Z"}))
                }
                "public" => described(nowhere, nowhere, &host, "ca.crt"),
                "private" => described(&host, nowhere, nowhere, "ca.crt"),
                "dns" => described(nowhere, &host, nowhere, "admin.crt"),
                _ => {
                    Fault::Answer(404, json!({"error": {"message": "Not found: that cluster."}}).to_string())
                }
            }
        });
        Self { apis, cluster, tokens }
    }

    fn environment(&self) -> [(&'static str, String); 4] {
        let login = json!({
            "type": "authorized_user",
            "client_id": "cli",
            "client_secret": "hush",
            "refresh_token": "made-up",
            "token_uri": format!("{}/token", self.apis.url()),
        });
        [
            ("GOOGLE_CREDENTIALS", login.to_string()),
            ("GOOGLE_PROJECT", "shop".into()),
            ("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", format!("{}/v1/", self.apis.url())),
            ("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", format!("{}/v1/", self.apis.url())),
        ]
    }

    fn expire_all_tokens(&self) {
        self.tokens.lock().unwrap().values_mut().for_each(|uses| *uses = 0);
    }
}

fn gke(cluster: &str, more: &str) -> String {
    format!("gke {{\n location = \"europe-west1\"\n cluster = \"{cluster}\"\n {more}\n}}")
}

#[test]
fn import_and_destroy_work_through_gke_after_the_first_token_has_expired() {
    on_both_clis(|cli| {
        let google = Google::start();
        let (mut workspace, namespace) = scenario(cli, CONFIG_MAPS);
        for (name, value) in google.environment() {
            workspace.env(name, value);
        }
        workspace.write("provider.tf", format!("provider \"kubernetes\" {{\n{}\n}}", gke("public", "")));
        workspace
            .run(&["apply", "-auto-approve", r#"-target=kubernetes_manifest.it["made"]"#])
            .assert_success();

        google.expire_all_tokens();
        namespace.apply(config_map(namespace.name(), "imported", "value"));
        let id = format!("apiVersion=v1,kind=ConfigMap,namespace={},name=imported", namespace.name());
        workspace.import(r#"kubernetes_manifest.it["imported"]"#, &id);
        workspace.assert_empty_plan();
        assert!(!workspace.state().to_string().contains("ya29."));

        google.expire_all_tokens();
        workspace.destroy();
        assert!(!namespace.exists("configmap/made") && !namespace.exists("configmap/imported"));
        assert!(google.cluster.requests().len() > 8);
    });
}

#[test]
fn gke_reaches_private_and_dns_endpoints_and_impersonates() {
    let google = Google::start();
    let impersonating = gke("never-asked-for", r#"impersonate_service_account = "robot@shop.test""#);
    let mut configuration = probe("private", &gke("private", r#"endpoint = "private""#))
        + &probe("given", &format!("host = \"{}\"\n{impersonating}", google.cluster.url()));
    // Only there can a variable stand in for the public roots.
    if cfg!(target_os = "linux") {
        configuration += &probe("dns", &gke("dns", r#"endpoint = "dns""#));
    }
    let (mut workspace, _namespace) = scenario(Cli::BOTH[0], &configuration);
    for (name, value) in google.environment() {
        workspace.env(name, value);
    }
    workspace.env("SSL_CERT_FILE", Cluster::shared().dir().join("ca.crt"));
    let authority = format!("cluster_ca_certificate = {}\nhost =", json!(Cluster::shared().read("ca.crt")));
    workspace.edit("main.tf", "host =", &authority);
    workspace.apply();
    assert!(google.cluster.requests().iter().any(|request| request.token().starts_with("ya29.robot")));
    assert!(!google.apis.requests().iter().any(|request| request.target.contains("never-asked-for")));

    workspace.write("main.tf", probe("wrong", &gke("misspelt", "")));
    workspace.plan_fails().assert_says("Not found: that cluster. Check `project`, `location` and `cluster`");
}

const ASSUMED: &str = "<AssumeRoleResponse><AssumeRoleResult><Credentials>\
    <AccessKeyId>KEYOFROLE</AccessKeyId><SecretAccessKey>made-up</SecretAccessKey>\
    <SessionToken>session</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>\
    </Credentials></AssumeRoleResult></AssumeRoleResponse>";

const PROFILES: &str = "\
[profile ann]\r
region = eu-north-1\r
aws_access_key_id = KEYOFPROFILE\r
aws_secret_access_key = made-up\r
[profile chained]\r
role_arn = arn:aws:iam::1:role/chained\r
source_profile = ann\r
[profile process]\r
credential_process = cat process.json\r
[profile federated]\r
role_arn = arn:aws:iam::1:role/federated\r
web_identity_token_file = identity.jwt\r
[profile console]\r
login_session = arn:aws:iam::1:user/ann\r
use_fips_endpoint = true\r
";

#[test]
fn eks_signs_in_with_the_environments_keys_a_profile_or_a_role() {
    let cluster = Gateway::start(|_| Fault::None);
    let described = json!({"cluster": {"endpoint": cluster.url(), "certificateAuthority": {"data": authority("ca.crt")}}});
    let apis = Gateway::plain(move |request| match request.target.as_str() {
        "/clusters/shop" if request.header("authorization").contains("/eks/aws4_request") => {
            Fault::json(described.clone())
        }
        "/" if request.body.contains("Action=AssumeRoleWithWebIdentity") => {
            Fault::Answer(200, ASSUMED.replace("AssumeRole", "AssumeRoleWithWebIdentity"))
        }
        "/" if request.body.contains("Action=AssumeRole") => Fault::Answer(200, ASSUMED.into()),
        _ => Fault::Answer(404, json!({"message": "No such cluster."}).to_string()),
    });
    let eks = |arguments: &str| format!("eks {{\n cluster = \"shop\"\n {arguments}\n}}");
    let configuration = probe("keys", &eks(r#"region = "us-east-1""#))
        + &probe("profile", &eks(r#"profile = "ann""#))
        + &probe("chained", &eks("profile = \"chained\"\n region = \"eu-west-2\""))
        + &probe("process", &eks("profile = \"process\"\n region = \"us-west-1\""))
        + &probe("federated", &eks("profile = \"federated\"\n region = \"us-west-2\""))
        + &probe("role", &eks("role_arn = \"arn:aws:iam::1:role/deploy\"\n region = \"eu-west-3\""));
    let (mut workspace, _namespace) = scenario(Cli::BOTH[1], &configuration);
    let printed = json!({"Version": 1, "AccessKeyId": "KEYOFPROCESS", "SecretAccessKey": "made-up"});
    workspace.write("process.json", printed.to_string());
    workspace.write("identity.jwt", "made-up");
    let profiles = workspace.write("aws-config", PROFILES);
    workspace.env("AWS_CONFIG_FILE", profiles).env("AWS_ENDPOINT_URL", apis.url());
    workspace.env("HTTPS_PROXY", format!("http://{}", dead_end()));
    workspace.env("AWS_ACCESS_KEY_ID", "KEYOFENVIRONMENT").env("AWS_SECRET_ACCESS_KEY", "made-up");
    workspace.apply();

    let url = |token: &str| {
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(&token["k8s-aws-v1.".len()..]).unwrap()).unwrap()
    };
    let urls: Vec<_> = cluster.requests().iter().map(|request| url(request.token())).collect();
    for (region, key) in [
        ("us-east-1", "ENVIRONMENT"),
        ("eu-north-1", "PROFILE"),
        ("eu-west-2", "ROLE"),
        ("eu-west-3", "ROLE"),
        ("us-west-1", "PROCESS"),
        ("us-west-2", "ROLE"),
    ] {
        let signed = urls.iter().find(|url| url.starts_with(&format!("https://sts.{region}.amazonaws.com/")));
        assert_says(signed.unwrap(), &[&format!("X-Amz-Credential=KEYOF{key}%2F")]);
    }

    workspace.unset_env("AWS_ACCESS_KEY_ID").unset_env("AWS_SECRET_ACCESS_KEY");
    let absent = probe("absent", &eks("profile = \"absent\"\n region = \"us-east-1\""));
    workspace.write("main.tf", probe("none", &eks(r#"region = "us-east-1""#)) + &absent);
    let failed = workspace.plan_fails();

    failed.assert_says("Set `profile`, or AWS_ACCESS_KEY_ID").assert_says("profile `absent`");
}

#[test]
fn eks_on_outposts_is_signed_in_to_by_the_clusters_id() {
    on_both_clis(|cli| {
        let cluster = Gateway::start(|_| Fault::None);
        let described = json!({"cluster": {
            "endpoint": cluster.url(), "certificateAuthority": {"data": authority("ca.crt")},
            "id": "found-id", "outpostConfig": {"outpostArns": ["arn:aws:outposts:::op-1"]},
        }});
        let apis = Gateway::plain(move |_| Fault::json(described.clone()));
        let eks = |arguments: &str| format!("eks {{\n cluster = \"shop\"\n {arguments}\n}}");
        let (host, authority) = (cluster.url(), json!(Cluster::shared().read("ca.crt")));
        let given = eks("region = \"eu-west-1\"\n cluster_id = \"given-id\"");
        let configuration = probe("found", &eks(r#"region = "us-east-1""#))
            + &probe("given", &format!("host = \"{host}\"\ncluster_ca_certificate = {authority}\n{given}"));
        let (mut workspace, _namespace) = scenario(cli, &configuration);
        workspace.env("AWS_ENDPOINT_URL", apis.url()).env("HTTPS_PROXY", format!("http://{}", dead_end()));
        workspace.env("AWS_ACCESS_KEY_ID", "KEY").env("AWS_SECRET_ACCESS_KEY", "made-up").apply();

        let signed_for = |request: &Request| {
            ["shop", "found-id", "given-id"].into_iter().find(|id| is_signed_for(request.token(), id))
        };
        let ids: BTreeSet<_> = cluster.requests().iter().map(signed_for).collect();
        assert_eq!(ids, [Some("found-id"), Some("given-id")].into());
    });
}

/// Checks a token as STS does for a cluster that sends `id` in the header `x-k8s-aws-id`.
fn is_signed_for(token: &str, id: &str) -> bool {
    let url =
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(&token["k8s-aws-v1.".len()..]).unwrap()).unwrap();
    let (host, query) = url["https://".len()..].split_once("/?").unwrap();
    let (query, signature) = query.split_once("&X-Amz-Signature=").unwrap();
    let mut pairs: Vec<_> = query.split('&').collect();
    pairs.sort_unstable();
    let parameter = |name| pairs.iter().find_map(|pair| pair.strip_prefix(name)).unwrap();
    let scope = parameter("X-Amz-Credential=KEY%2F").replace("%2F", "/");

    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let hash = |text: &str| hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref());
    let headers = format!("host:{host}\nx-k8s-aws-id:{id}\n\nhost;x-k8s-aws-id");
    let request = format!("GET\n/\n{}\n{headers}\n{}", pairs.join("&"), hash(""));
    let signed = format!("AWS4-HMAC-SHA256\n{}\n{scope}\n{}", parameter("X-Amz-Date="), hash(&request));
    let sign = |key: Vec<u8>, text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
    };
    hex(&scope.split('/').chain([signed.as_str()]).fold(b"AWS4made-up".to_vec(), sign)) == signature
}

#[test]
fn eks_takes_an_aws_login_session_a_ca_bundle_and_endpoint_variants() {
    let cluster = Gateway::start(|_| Fault::None);
    let described = json!({"cluster": {"endpoint": cluster.url(), "certificateAuthority": {"data": authority("ca.crt")}}});
    let apis = Gateway::start(move |request| match request.target.as_str() {
        "/clusters/shop" => Fault::json(described.clone()),
        _ => Fault::Answer(200, ASSUMED.into()),
    });
    let eks = |profile: &str| {
        format!("eks {{\n cluster = \"shop\"\n region = \"us-east-2\"\n profile = \"{profile}\"\n}}")
    };
    let (mut workspace, _namespace) = scenario(Cli::BOTH[0], &probe("console", &eks("console")));
    let keys = json!({
        "accessKeyId": "KEYOFLOGIN",
        "secretAccessKey": "made-up",
        "sessionToken": "session",
        "accountId": "1",
        "expiresAt": "2100-01-01T00:00:00Z",
    });
    let session = json!({"accessToken": keys, "tokenType": "aws_sigv4", "refreshToken": "a", "clientId": "b", "dpopKey": "c"});
    let hash = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, b"arn:aws:iam::1:user/ann");
    let name: String = hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    workspace.write(workspace.home().join(format!(".aws/login/cache/{name}.json")), session.to_string());
    let profiles = workspace.write("aws-config", PROFILES);
    workspace.env("AWS_CONFIG_FILE", profiles).env("AWS_ENDPOINT_URL", apis.url());
    workspace.env("HTTPS_PROXY", format!("http://{}", dead_end()));
    workspace.plan_fails().assert_says("certificate");

    let signed_url = || {
        let token = cluster.requests().pop().unwrap().token().replace("k8s-aws-v1.", "");
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).unwrap()).unwrap()
    };
    let bundle = Cluster::shared().dir().join("ca.crt");
    workspace.env("AWS_CA_BUNDLE", &bundle).env("AWS_USE_DUALSTACK_ENDPOINT", "true").apply();
    assert_says(signed_url(), &["https://sts-fips.us-east-2.api.aws/", "KEYOFLOGIN"]);

    let role = "role_arn = arn:aws:iam::1:role/deploy\nsource_profile = ann";
    workspace.write(
        "aws-config",
        format!("{PROFILES}[profile inspected]\n{role}\nca_bundle = {}", bundle.display()),
    );
    workspace.write("main.tf", probe("console", &eks("inspected")));
    workspace.unset_env("AWS_CA_BUNDLE").unset_env("AWS_USE_DUALSTACK_ENDPOINT").apply();
    assert_says(signed_url(), &["https://sts.us-east-2.amazonaws.com/", "KEYOFROLE"]);
}
