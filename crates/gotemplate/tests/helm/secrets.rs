//! Passwords, keys and certificates. Since their bytes are random, Helm and we each read what the other made.

use gotemplate::{Engine, Host, Options, Value};
use jiff::Timestamp;
use x509_cert::Certificate;
use x509_cert::der::Decode;

use crate::{oracle, quoted, render, render_with};

/// The strings that Helm gives for the expressions, which may use `$ca`.
fn from_helm(ca: &str, expressions: &[&str]) -> Vec<String> {
    let list = expressions.iter().map(|expression| format!("({expression}) ")).collect::<String>();
    let output =
        oracle::template(&format!("{{{{ $ca := {ca} }}}}a: {{{{ list {list} | toJson }}}}")).unwrap();
    serde_json::from_str(&output["a: ".len()..]).unwrap()
}

/// All that a certificate says, apart from its serial number, its start and its signature.
fn content(text: &str) -> String {
    let certificate = Certificate::from_der(pem::parse(text).unwrap().contents()).unwrap();
    let content = certificate.tbs_certificate();
    let length =
        content.validity().not_after.to_unix_duration() - content.validity().not_before.to_unix_duration();
    let names = (content.issuer(), content.subject());
    format!(
        "{:?}",
        (content.signature(), names, length, content.subject_public_key_info(), content.extensions())
    )
}

fn assert_signed_by(text: &str, issuer: &str) {
    use aws_lc_rs::signature::{
        ECDSA_P256_SHA256_ASN1, ED25519, RSA_PKCS1_2048_8192_SHA256, VerificationAlgorithm,
    };
    use x509_cert::der::Encode;

    let [certificate, issuer] =
        [text, issuer].map(|text| Certificate::from_der(pem::parse(text).unwrap().contents()).unwrap());
    let key = issuer.tbs_certificate().subject_public_key_info().subject_public_key.raw_bytes();
    let (message, signature) =
        (certificate.tbs_certificate().to_der().unwrap(), certificate.signature().raw_bytes());
    let algorithms: [&dyn VerificationAlgorithm; 3] =
        [&RSA_PKCS1_2048_8192_SHA256, &ECDSA_P256_SHA256_ASN1, &ED25519];
    assert!(algorithms.iter().any(|algorithm| algorithm.verify_sig(key, &message, signature).is_ok()));
}

#[test]
fn certificates_say_what_helm_s_do_with_each_type_of_key() {
    for key in ["(genCA `x` 1).Key", "genPrivateKey `ecdsa`", "genPrivateKey `ed25519`"] {
        let key = quoted(&render(&format!("{{{{ {key} }}}}")).unwrap());
        let certificate = render(&format!("{{{{ (genCAWithKey `my-ca` 365 {key}).Cert }}}}")).unwrap();
        let ca = format!("buildCustomCert (b64enc {}) (b64enc {key})", quoted(&certificate));
        let expressions = [
            format!("(genCAWithKey `é_ca` 36500 {key}).Cert"),
            format!("(genSelfSignedCertWithKey `` (list `10.0.0.1`) nil 1 {key}).Cert"),
            format!(
                "(genSignedCertWithKey `*.a.b` (list `::1` `1.2.3.4`) (list `a.b` `c`) 30 $ca {key}).Cert"
            ),
            format!("(genSignedCertWithKey `my-ca` nil nil 30 $ca {key}).Cert"),
            format!("(genCAWithKey `x` 1 {key}).Key"),
        ];
        let helm = from_helm(&ca, &expressions.each_ref().map(String::as_str));
        let ours = expressions
            .map(|expression| render(&format!("{{{{ $ca := {ca} }}}}{{{{ {expression} }}}}")).unwrap());
        for (ours, helm) in ours.iter().zip(&helm).take(4) {
            assert_eq!(content(ours), content(helm));
            assert_signed_by(ours, &certificate);
        }
        assert_eq!(ours[4], helm[4]);
    }
}

#[test]
fn an_authority_from_helm_signs_a_new_key() {
    let [certificate, key] = from_helm("genCA `ca` 1", &["$ca.Cert", "$ca.Key"]).try_into().unwrap();
    let ca = format!("(buildCustomCert (b64enc {}) (b64enc {}))", quoted(&certificate), quoted(&key));
    assert_signed_by(
        &render(&format!("{{{{ (genSignedCert `a` nil nil 1 {ca}).Cert }}}}")).unwrap(),
        &certificate,
    );
    let own = render("{{ (genSelfSignedCert `a` nil nil 1).Cert }}").unwrap();
    assert_signed_by(&own, &own);
}

#[test]
fn a_seeded_host_gets_the_same_certificate_each_time() {
    struct Seeded(fastrand::Rng);

    impl Host for Seeded {
        fn fill_random(&mut self, bytes: &mut [u8]) {
            self.0.fill(bytes);
        }

        fn is_seeded(&self) -> bool {
            true
        }

        fn now(&mut self) -> Timestamp {
            Timestamp::UNIX_EPOCH
        }
    }

    let certificate = |seed| {
        let output = Engine::run(&mut Seeded(fastrand::Rng::with_seed(seed)), Options::default(), |engine| {
            let template = b"{{ genSignedCert `b` nil nil 1 (genCA `a` 1) }}";
            engine.parse("t", template).and_then(|()| engine.render("t", &Value::Nil))
        });
        output.unwrap().unwrap()
    };
    assert!(certificate(1) == certificate(1) && certificate(1) != certificate(2));
}

#[test]
fn helm_reads_our_large_keys() {
    let ca = "genCAWithKey `ca` 1 (genPrivateKey `ed25519`)";
    let [rsa, dsa] = ["rsa", "dsa"].map(|name| render(&format!("{{{{ genPrivateKey `{name}` }}}}")).unwrap());
    let reencoded = format!("(genCAWithKey `x` 1 {}).Key", quoted(&rsa));
    let accepted = format!("(buildCustomCert (b64enc $ca.Cert) (b64enc {})).Key", quoted(&dsa));
    assert_eq!(from_helm(ca, &[&reencoded, &accepted]), [rsa.as_str(), dsa.as_str()]);
    assert!(pem::parse(&rsa).unwrap().contents().len() > 2300, "the key has 4096 bits");
}

#[test]
fn passwords_and_wrong_arguments_agree_with_helm() {
    let key = "(genPrivateKey `ed25519`)";
    let ca = format!("(genCAWithKey `ca` 1 {key})");
    let encrypted = render("{{ encryptAES `key` `sixteen bytes..!` }}").unwrap();
    let cases = [
        format!("decryptAES `key` `{encrypted}`"),
        "derivePassword 1 `long` `password` `user` `example.com`".into(),
        "derivePassword 4294967298 `maximum` `p` `u` `s`".into(),
        "derivePassword 1 `nope` `p` `u` `s`".into(),
        "derivePassword -1 `pin` `p` `u` `s`".into(),
        "derivePassword (int 1) `pin` `p` `u` `s`".into(),
        "htpasswd `user` `password` | regexFind `^user:.2a.10.[./0-9A-Za-z]{53}$` | trunc 12".into(),
        "htpasswd `a:b` `password`".into(),
        "bcrypt (repeat 73 `a`)".into(),
        "bcrypt 1".into(),
        "genPrivateKey `nope`".into(),
        "genCA `a` 1.5".into(),
        "genCAWithKey `a` 1 `no key`".into(),
        "buildCustomCert `!` `!`".into(),
        format!("buildCustomCert (b64enc {key}) (b64enc {key})"),
        format!("buildCustomCert (b64enc {ca}.Cert) (b64enc {ca}.Cert)"),
        format!("typeOf {ca}"),
        format!("{ca} | toJson | fromJson | keys | sortAlpha"),
        format!("genSelfSignedCertWithKey `a` (list `1.2.3`) nil 1 {key}"),
        format!("genSelfSignedCertWithKey `a` nil (list 1) 1 {key}"),
        format!("genSelfSignedCertWithKey `a` nil (list `é`) 1 {key}"),
        "genSelfSignedCert `a` nil (splitList `,` `a`) 1".into(),
        "genSignedCert `a` nil nil 1 dict".into(),
        format!(
            "genSignedCertWithKey `a` nil nil 1 (buildCustomCert (b64enc {ca}.Cert) (b64enc {key})) {key}"
        ),
    ];
    assert_eq!(oracle::compare(&cases.map(|case| format!("{{{{ {case} }}}}"))).same_output, 10);
}

#[test]
fn a_hash_from_bcrypt_verifies() {
    assert!(bcrypt::verify("secret", &render("{{ bcrypt `secret` }}").unwrap()).unwrap());
}

#[test]
fn the_seed_decides_all_that_is_random() {
    let random = [
        "randAlphaNum 20",
        "randAlpha 20",
        "randNumeric 20",
        "randAscii 20",
        "randBytes 20",
        "randInt 0 1000000000",
        "uuidv4",
        "shuffle `abcdefghijklmnop`",
        "bcrypt `a`",
        "encryptAES `k` `t`",
        "genCAWithKey `a` 1 (genPrivateKey `ecdsa`)",
        "genCAWithKey `a` 1 (genPrivateKey `ed25519`)",
    ];
    for expression in random {
        let render =
            |seed| render_with(seed, Options::default(), &format!("{{{{ {expression} }}}}")).unwrap();
        let first = render(1);
        assert_eq!(first, render(1), "{expression}");
        assert_ne!(first, render(2), "{expression}");
    }
}
