//! Every function, on ordinary and on wrong arguments.

use fastrand::Rng;

use crate::{jumble, oracle, pick, quoted, rng, setting};

/// Functions, the kinds of their arguments, and what is done to make a result comparable. `*` repeats a kind.
pub const SIGNATURES: &[(&str, &str, &str)] = &[
    ("hello", "", ""),
    (
        "and or print println html js urlquery cat quote squote list tuple dict coalesce all any call",
        "*any",
        "",
    ),
    ("not len empty typeOf kindOf toString toStrings sortAlpha", "any", ""),
    ("deepCopy mustDeepCopy", "data", ""),
    ("toJson mustToJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson toYaml", "any", ""),
    ("toYamlPretty toToml", "data", ""),
    ("eq ne lt le gt ge deepEqual default", "any any", ""),
    ("eq ne lt le gt ge", "number number", ""),
    ("eq lt ge", "text text", ""),
    ("eq", "int *int", ""),
    ("index", "any *key", ""),
    ("index", "map key", ""),
    ("printf", "text *any", ""),
    ("ternary", "any any bool", ""),
    ("typeIs typeIsLike kindIs", "type any", ""),
    ("trim upper lower title untitle swapcase initials nospace camelcase snakecase kebabcase", "text", ""),
    ("sha1sum sha256sum sha512sum adler32sum b64enc b32enc regexQuoteMeta getHostByName", "text", ""),
    ("b64dec b32dec", "encoded", ""),
    ("contains hasPrefix hasSuffix trimAll trimall trimPrefix trimSuffix split splitList", "piece text", ""),
    ("trunc abbrev repeat indent nindent wrap", "int text", ""),
    ("substr abbrevboth", "int int text", ""),
    ("wrapWith", "int piece text", ""),
    ("replace", "piece piece text", ""),
    ("splitn", "piece int text", ""),
    ("plural", "text text int", ""),
    ("join", "piece list", ""),
    ("int int64 float64 toDecimal add1 add1f ceil floor", "number", ""),
    ("atoi", "numeral", ""),
    ("add mul max biggest min addf subf mulf divf maxf minf", "number *number", ""),
    ("sub div mod", "number number", ""),
    ("round", "number int *float", ""),
    ("until", "int", ""),
    ("untilStep", "int int int", ""),
    ("seq", "*int", ""),
    ("first mustFirst last mustLast rest mustRest initial mustInitial reverse mustReverse", "list", ""),
    ("compact mustCompact uniq mustUniq", "list", ""),
    ("append mustAppend push mustPush prepend mustPrepend", "list any", ""),
    ("without mustWithout", "list *key", ""),
    ("has mustHas", "key list", ""),
    ("concat", "*list", ""),
    ("slice mustSlice", "literal_list *int", ""),
    ("chunk mustChunk", "int list", ""),
    ("get hasKey unset", "map name", ""),
    ("set", "map name number", ""),
    ("pick omit", "map *name", ""),
    ("pluck", "name *map", ""),
    ("dig", "name *name any map", ""),
    ("keys", "*map", "| sortAlpha"),
    ("values", "map", "| sortAlpha"),
    ("merge mustMerge mergeOverwrite mustMergeOverwrite", "map *map", ""),
    ("base dir clean ext isAbs osBase osDir osClean osExt osIsAbs", "path", ""),
    ("urlParse", "url", ""),
    ("urlJoin", "url_parts", ""),
    ("fromJson mustFromJson fromJsonArray fromYaml fromYamlArray", "json", ""),
    ("fromToml", "toml", ""),
    ("regexMatch mustRegexMatch regexFind mustRegexFind", "regex text", ""),
    ("regexFindAll mustRegexFindAll regexSplit mustRegexSplit", "regex text int", ""),
    (
        "regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        "regex text expansion",
        "",
    ),
    ("semver", "version", ""),
    ("semverCompare", "version version", ""),
    ("tpl", "template map", ""),
    ("include", "name any", ""),
    ("lookup", "name name name name", ""),
    ("date", "layout time", ""),
    ("dateInZone date_in_zone", "layout time zone", ""),
    ("htmlDate unixEpoch", "time", ""),
    ("htmlDateInZone", "time zone", ""),
    ("toDate mustToDate", "layout text", ""),
    ("dateModify date_modify mustDateModify must_date_modify", "duration time", ""),
    ("duration", "number", ""),
    ("durationRound", "duration", ""),
    ("now", "", "| typeOf"),
    ("ago", "time", "| typeOf"),
    ("uuidv4", "", "| len"),
    ("randAlphaNum randAlpha randNumeric randAscii randBytes", "int", "| len"),
    ("randInt", "int int", "| typeOf"),
    ("shuffle", "text", "| splitList `` | sortAlpha"),
    ("encryptAES", "text text", "| len"),
    ("decryptAES", "text encoded", ""),
];

/// These have tests of their own, since they are slow or `helm lint` ignores them.
const TESTED_ELSEWHERE: &str = "fail required bcrypt htpasswd derivePassword genPrivateKey buildCustomCert genCA \
    genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey";

/// Their result for a wrong time is the present, which is not Helm's.
const CLOCK_READERS: &str = "date dateInZone date_in_zone htmlDate htmlDateInZone durationRound";

/// One of the choices, which `;` separates.
fn one_of(rng: &mut Rng, choices: &str) -> String {
    pick(rng, &choices.split(';').map(str::trim).collect::<Vec<_>>()).into()
}

/// A string of up to `most` of the pieces, which `¦` separates.
fn string_of(rng: &mut Rng, pieces: &str, most: usize) -> String {
    quoted(&jumble(rng, &pieces.split('¦').collect::<Vec<_>>(), most))
}

/// An expression for an argument of the given kind.
pub fn argument(rng: &mut Rng, kind: &str) -> String {
    let mut any_of = |kinds: &str| {
        let kind = one_of(rng, kinds);
        argument(rng, &kind)
    };
    match kind {
        "any" => any_of("data; data; data; data; data; data; odd"),
        "data" => any_of("text; int; number; bool; list; map; missing"),
        "key" => any_of("name; name; int; number; missing"),
        "number" => any_of("int; float; numeral; computed; computed"),
        "list" => any_of("literal_list; other_list"),
        "map" if rng.bool() => {
            one_of(rng, "$.m; $.m.c; $.nothing; $.Values; $.Values.m; (dict); (fromJson `null`)")
        }
        "map" => {
            let entry =
                |rng: &mut Rng| format!(" {} {}", one_of(rng, "`a`; `b`; `c`"), argument(rng, "data"));
            format!("(dict{})", (0..rng.usize(..3)).map(|_| entry(rng)).collect::<String>())
        }
        "literal_list" => {
            format!(
                "(list{})",
                (0..rng.usize(..4)).map(|_| format!(" {}", argument(rng, "key"))).collect::<String>()
            )
        }
        "int" if rng.u8(..4) > 0 => rng.i32(-2..9).to_string(),
        "url_parts" if rng.bool() => format!("(urlParse {})", argument(rng, "url")),
        "url_parts" => {
            let key = |rng: &mut Rng| one_of(rng, "scheme; host; path; query; opaque; fragment; userinfo");
            let entry = |rng: &mut Rng| format!(" `{}` {}", key(rng), argument(rng, "piece"));
            format!("(dict{})", (0..rng.usize(..5)).map(|_| entry(rng)).collect::<String>())
        }
        _ => expression(rng, kind).unwrap_or_else(|| string(rng, kind)),
    }
}

fn expression(rng: &mut Rng, kind: &str) -> Option<String> {
    let choices = match kind {
        "int" => "0; 1; -7; 12; 20; 0x10; 010; 'a'; 2.0; (len $.l); (int $.n)",
        "float" => "0.5; -1.5; 2.675; 0.1; 1e3; 1e21; 1.5e-7; 123456789.125; -0.0; 0.3; 1e300",
        "computed" => {
            "$.n; $.zero; $.big; $.f; $.t; $.null; (add 1 2); (int64 -4); 9223372036854775807; (index `a` 0)"
        }
        "bool" => "true; false; $.t; $.no",
        "missing" => "nil; $.null; $.missing; ($.missing)",
        "odd" => {
            "(semver `v1.2.3-a`).Major; (semver `1.2`).IncMinor.String; (toDate `2006` `2020`).Month; \"a\\xffb\""
        }
        "other_list" => {
            "$.l; $.words; $.none; (until 3); (splitList `,` `b,a,,b`); (concat); (chunk 1 $.words)"
        }
        "name" => "`a`; `b`; `c`; `d`; `z`; `m`; ``; `two`",
        "type" => {
            "`string`; `int`; `int64`; `float64`; `map`; `slice`; `invalid`; `bool`; `[]interface {}`; `<nil>`"
        }
        "time" => {
            "(toDate `2006-01-02 15:04:05` `2024-02-29 13:04:05.0123`); (toDate `2006-01-02T15:04Z07:00` \
             `1999-12-31T00:30-03:30`); (toDate `2006` `x`); (toDate `Jan 2 06 MST` `Jul 4 21 CET`)"
        }
        "zone" => {
            "`UTC`; `Local`; ``; `Europe/Berlin`; `America/St_Johns`; `Asia/Kathmandu`; `europe/berlin`; `Nowhere`"
        }
        "version" => "`1.2.3`; `v1.2`; `1`; `1.2.3-rc.1+b5`; `01.2.3`; `1.2.3-01`; `1.2.3.4`; `x`; ``",
        "template" => {
            "`{{ .a }}`; `plain <no value>`; ``; `{{ . | len }}`; `{{`; `{{ define \"x\" }}y{{ end }}`"
        }
        "json" => {
            "`{\"a\": [1, 2.5, null], \"b\": \"\\u00e9\"}`; `[1e6, {}, \"x\"]`; `null`; `3`; `\"s\"`; `true`; ``"
        }
        "toml" => {
            "`a = 1`; \"[t]\\nb = [1.5, 'x']\\nc.d = true\"; ``; \"[[t]]\\nx = 1\"; `d = 1979-05-27T07:32:00+01:00`"
        }
        _ => return None,
    };
    Some(one_of(rng, choices))
}

fn string(rng: &mut Rng, kind: &str) -> String {
    match kind {
        "text" => string_of(
            rng,
            "a¦b¦foo¦Bar¦HTTP¦X¦ ¦ ¦_¦-¦.¦,¦1¦20¦\n¦\t¦é¦Éß¦中¦\"¦'¦<&>¦%¦+¦\\¦ long words here ",
            8,
        ),
        "piece" => string_of(rng, "a¦b¦ ¦,¦.¦/¦:¦é¦o¦\n", 2),
        "numeral" => string_of(rng, "1¦7¦0¦0¦9¦-¦.¦.0¦e¦_¦0x¦ ¦+¦inf¦9999999999", 3),
        "encoded" => string_of(rng, "YQ¦YWJj¦MFRA¦ME¦A¦=¦==¦====¦\n¦!", 5),
        "path" => string_of(rng, "/¦/¦a¦b.c¦.¦..¦.tar.gz", 6),
        "url" => string_of(rng, "https://¦//¦x:¦u:p@¦a.b¦[::1]¦:80¦/¦p q¦%20¦%2F¦%z¦?¦q=1¦#¦é¦*¦@", 6),
        "expansion" => string_of(rng, "$¦1¦0¦2¦{¦}¦${1}¦$n¦x¦-", 4),
        "duration" => string_of(rng, "-¦1¦90¦.5¦0¦h¦1h¦30m¦2s¦ms¦9000h¦d", 3),
        "layout" => string_of(
            rng,
            "2006¦06¦01¦1¦Jan¦January¦02¦2¦_2¦002¦__2¦Mon¦Monday¦15¦03¦3¦04¦4¦05¦5¦PM¦pm¦MST¦Z07:00¦-0700¦-07¦Z070000¦\
             .000¦.999¦,00¦-¦:¦ ¦T¦_¦x",
            6,
        ),
        "regex" => string_of(
            rng,
            r"a¦b¦o¦.¦é¦ ¦\d¦\w¦\W¦\s¦\b¦\.¦\pL¦\p{Lu}¦\x41¦\Q.\E¦\1¦\<¦^¦$¦*¦+¦?¦|¦{2}¦{1,}¦{,2}¦{¦}¦(¦)¦(a)¦(\w+)¦(?P<n>.)¦(?i)¦(?m)¦(?s:.)¦(?=a)¦[a-f]¦[^\d_]¦[[:upper:]]¦[]a]¦[\w-.]¦[a&&b]¦[[]¦[¦]¦-",
            4,
        ),
        _ => panic!("no kind {kind}"),
    }
}

pub fn arguments(rng: &mut Rng, kinds: &str, mut make: impl FnMut(&mut Rng, &str) -> String) -> Vec<String> {
    let mut all = Vec::new();
    for kind in kinds.split_whitespace() {
        let count = if kind.starts_with('*') { rng.usize(..4) } else { 1 };
        all.extend((0..count).map(|_| make(rng, kind.trim_start_matches('*'))));
    }
    all
}

#[test]
fn every_function_has_a_test() {
    let rows = SIGNATURES.iter().map(|(names, ..)| *names).chain([TESTED_ELSEWHERE]);
    let mut tested: Vec<_> = rows.flat_map(str::split_whitespace).collect();
    tested.sort_unstable();
    tested.dedup();
    assert_eq!(tested, gotemplate::function_names());
}

#[test]
fn functions_agree_with_helm() {
    let (mut rng, mut cases) = (rng(), Vec::new());
    for (names, kinds, filter) in SIGNATURES {
        for name in names.split(' ') {
            for round in 0..setting("WINDLASS_CALLS", 32) {
                let mut given = arguments(&mut rng, kinds, argument);
                match round % 32 {
                    0 => drop(given.pop()),
                    1 => given.push("1".into()),
                    2..8 if !given.is_empty() => {
                        let at = if CLOCK_READERS.contains(name) { 0 } else { rng.usize(..given.len()) };
                        given[at] = argument(&mut rng, "data");
                    }
                    _ => {}
                }
                let filter = if CLOCK_READERS.contains(name) && round % 32 < 8 { "| typeOf" } else { filter };
                let call = format!("{name} {} {filter}", given.join(" "));
                cases.push(format!(
                    "{{{{ $r := {call} }}}}{{{{ printf `%T %v` $r $r }}}} {{{{ toJson $r }}}}"
                ));
            }
        }
    }
    cases.sort();
    cases.dedup();
    let counts = oracle::compare(&cases);
    assert!(counts.same_output > 2 * counts.both_failed && counts.skipped * 50 < cases.len(), "{counts:?}");
}

#[test]
fn merges_agree_with_helm_for_every_pair_of_kinds() {
    let values = "nil; false; true; 0; 1; ``; `s`; (list); (list 2); (dict); (dict `k` nil); (dict `k` 0 `j` 1); \
                  (dict `k` (dict `i` 1)); (split `,` `x`)";
    let mut cases = Vec::new();
    for function in ["merge", "mergeOverwrite"] {
        for old in values.split(';').map(|old| format!("`a` {old}")).chain([String::new()]) {
            for new in values.split(';') {
                cases.push(format!(
                    "{{{{ $new := dict `a` {new} }}}}{{{{ $r := {function} (dict {old}) $new }}}}{{{{ toJson $r }}}}\
                     {{{{ if typeIs (typeOf dict) $r.a }}}}{{{{ $_ := set $r.a `shared` 1 }}}}{{{{ $new }}}}{{{{ end }}}}"
                ));
            }
        }
    }
    oracle::compare(&cases);
}

#[test]
fn times_are_read_back_and_their_methods_agree_with_helm() {
    let (mut rng, mut cases) = (rng(), Vec::new());
    let methods = "Year; Month; Weekday; Day; YearDay; Hour; Minute; Second; Nanosecond; Unix; UnixMilli; UnixNano; UTC; \
                   Local; IsZero; String; Format `Jan _2`; Add 90000000000; AddDate 1 -13 31; Truncate 3600000000000; \
                   Round 60000000000; Before $u; After $u; Equal $u; Compare $u; Sub $u; Nope";
    for _ in 0..setting("WINDLASS_CALLS", 32) * 10 {
        let [layout, time, other, zone] =
            ["layout", "time", "time", "zone"].map(|kind| argument(&mut rng, kind));
        cases.push(format!("{{{{ toDate {layout} (dateInZone {layout} {time} {zone}) }}}}"));
        cases.push(format!("{{{{ $u := {other} }}}}{{{{ {time}.{} }}}}", one_of(&mut rng, methods)));
        cases.push(format!(
            "{{{{ ({time}.Sub {other}).{} }}}}",
            one_of(&mut rng, "Hours; Seconds; Abs; Round 7000")
        ));
        cases.push(format!("{{{{ dateInZone {layout} {} {zone} }}}}", rng.i64(-1 << 32..1 << 33)));
    }
    oracle::compare(&cases);
}
