//! The corners of the language, one template to a line of `language.txt`.

use gotemplate::ErrorKind;

use crate::{oracle, render};

#[test]
fn the_corners_of_the_language_agree_with_helm() {
    let cases: Vec<_> = include_str!("language.txt").lines().map(String::from).collect();
    assert_eq!(oracle::compare(&cases).skipped, 0);
}

#[test]
fn required_passes_all_but_nil_and_the_empty_string() {
    let template =
        "a: {{ list (required `m` 0) (required `m` false) (required `m` dict) (required `m` ` `) | toJson }}";
    assert_eq!(render(template).unwrap(), oracle::template(template).unwrap());
}

#[test]
fn fail_and_required_stop_with_the_chart_s_own_message() {
    for template in
        ["{{ fail `say why` }}", "{{ required `say why` .missing }}", "{{ `` | required `say why` }}"]
    {
        let error = render(template).unwrap_err();
        assert_eq!((error.kind, error.message.as_str()), (ErrorKind::Fail, "say why"));
        assert!(oracle::template(template).unwrap_err().contains("): say why"));
    }
    for template in ["{{ fail 1 }}", "{{ required 1 1 }}", "{{ required `m` }}"] {
        assert_eq!(render(template).unwrap_err().kind, ErrorKind::Execute);
        assert!(oracle::template(template).is_err());
    }
}
