//! `generica study`, on tiny models. They know nothing, so figures are checked against the rows.

use std::fs;

use generica_engine::testing::{Architecture, Engine, ServedModel, Server, TinyModel, shared_data};
use generica_tables::records::{ReadOptions, Reader, Record};
use serde_json::{Value, json};

use crate::desk::Desk;

const KINDS: [&str; 10] = [
    "owls", "cats", "bees", "dogs", "ants", "cows", "pigs", "bats", "rats", "hens",
];
const CONFUSION: &str = "study confusion -i in.csv -o out -m lm --option-sample 12";

/// With a second model, and `in.csv`: a document for each kind, with a sentence for each quantifier.
fn desk() -> Desk {
    let desk = Desk::new();
    TinyModel::new(Architecture::Gpt2)
        .write(&desk.path("other"))
        .unwrap();
    let mut file = String::from("doc_id,text,quantifier,context\n");
    for kind in KINDS {
        for (quantifier, said) in [
            ("gen", "eat seeds"),
            ("all", "have legs"),
            ("most", "like water"),
            ("some", "chase mice"),
        ] {
            let opening = if quantifier == "gen" { "" } else { quantifier };
            file +=
                &format!("{kind},{opening} {kind} {said},{quantifier},We saw {kind}. Ah {kind}.\n");
        }
    }
    desk.write("in.csv", file);
    desk
}

#[track_caller]
pub fn study(desk: &Desk, line: &str) -> Value {
    let run = desk.run(line);
    assert_eq!(run.status, 0, "{run:?}");
    serde_json::from_str(&desk.read("out/summary.json")).unwrap()
}

#[track_caller]
pub fn cell<'s>(summary: &'s Value, table: &str, levels: &[&str]) -> &'s Value {
    let cells = summary["tables"][table]["estimates"].as_array().unwrap();
    let has_levels = |cell: &&Value| cell["by"].as_object().unwrap().values().eq(levels);
    cells
        .iter()
        .find(has_levels)
        .unwrap_or_else(|| panic!("{table} lacks {levels:?}"))
}

#[track_caller]
pub fn assert_value(summary: &Value, table: &str, levels: &[&str], expected: f64) {
    let cell = cell(summary, table, levels);
    assert!(
        (cell["value"].as_f64().unwrap() - expected).abs() < 1e-9,
        "{cell}, not {expected}"
    );
}

/// The rows of rows.csv that have all the `wanted` cells.
pub fn rows(desk: &Desk, wanted: &[(&str, &str)]) -> Vec<Record> {
    let options = ReadOptions::default().requiring(&["status"]);
    let all = Reader::open(&desk.path("out/rows.csv"), &options)
        .unwrap()
        .map(Result::unwrap);
    all.filter(|row| {
        wanted
            .iter()
            .all(|(name, value)| row.get(name).as_deref() == Some(value))
    })
    .collect()
}

pub fn reasons(summary: &Value) -> Vec<(&str, u64)> {
    let reasons = summary["left_out"].as_array().unwrap().iter();
    reasons
        .map(|each| {
            (
                each["reason"].as_str().unwrap(),
                each["rows"].as_u64().unwrap(),
            )
        })
        .collect()
}

#[test]
fn confusion_counts_the_winners_of_quantify_and_pairs_the_models() {
    let desk = desk();
    let summary = study(&desk, &format!("{CONFUSION} -m other"));
    desk.write(
        "bare.csv",
        desk.read("in.csv").replacen("context", "aside", 1),
    );
    let accuracy = ["lm", "other"].map(|model| {
        let answers = desk.rows(&format!("quantify -i bare.csv -m {model}"));
        for truth in ["gen", "all", "most", "some"] {
            for winner in ["gen", "all", "most", "some"] {
                let count = answers
                    .iter()
                    .filter(|row| row["quantifier"] == truth && row["winner"] == winner)
                    .count();
                assert_value(
                    &summary,
                    "confusion",
                    &[model, truth, winner],
                    count as f64 / 10.0,
                );
            }
        }
        answers
            .iter()
            .filter(|row| row["quantifier"] == row["winner"])
            .count() as f64
            / 40.0
    });
    assert_value(
        &summary,
        "models",
        &["overall", "other − lm"],
        accuracy[1] - accuracy[0],
    );
    let overall = cell(&summary, "accuracy", &["overall", "lm"]);
    assert_eq!(
        (&overall["n"], &overall["clusters"]),
        (&json!(40), &json!(10))
    );
    assert_eq!(cell(&summary, "options", &["no BOS token", "lm"])["n"], 12);
    assert_eq!(
        (
            &summary["version"],
            &summary["cluster"],
            &summary["settings"]["case"]
        ),
        (&json!(1), &json!("doc_id"), &json!("sentence"))
    );
    assert_eq!(summary["models"][1]["name"], "other");
    let finding = format!("wins in {:.0}% (", 100.0 * accuracy[0]);
    assert!(
        summary["findings"][0]["text"]
            .as_str()
            .unwrap()
            .contains(&finding)
    );
    assert_eq!(summary["examples"][0]["rows"].as_array().unwrap().len(), 10);
    assert!(
        desk.read("out/report.html")
            .contains(desk.read("out/confusion.svg").trim())
    );
}

#[test]
fn a_killed_study_resumes_to_the_same_files_and_redraws_without_models() {
    let desk = desk();
    study(&desk, CONFUSION);
    let results = || {
        ["summary.json", "report.html", "rows.csv", "accuracy.svg"]
            .map(|name| desk.read(&format!("out/{name}")))
    };
    let (whole, scores) = (results(), desk.read("out/state/scores.jsonl"));
    desk.assert_fails(CONFUSION, 1, "--resume");

    desk.write("out/state/scores.jsonl", &scores[..scores.len() / 2]);
    fs::remove_file(desk.path("out/state/measured.json")).unwrap();
    desk.assert_fails("study confusion -o out --redraw", 1, "no finished study");
    study(&desk, &format!("{CONFUSION} --resume"));
    assert_eq!(
        (results(), desk.read("out/state/scores.jsonl")),
        (whole.clone(), scores)
    );

    fs::remove_dir_all(desk.path("lm")).unwrap();
    for name in ["in.csv", "out/report.html", "out/accuracy.svg"] {
        fs::remove_file(desk.path(name)).unwrap();
    }
    study(&desk, "study confusion -o out --redraw");
    assert_eq!(results(), whole);
    desk.assert_fails(
        "study implicit -o out --redraw",
        1,
        "holds the study confusion",
    );
    desk.assert_fails("study confusion -o out --redraw --seed 1", 2, "--resume");
    desk.write("out/state/study.json", r#"{"version": 2, "study": "new"}"#);
    desk.assert_fails("study confusion -o out --redraw", 1, "newer Generica");
}

#[test]
fn resuming_asks_only_new_questions_and_never_trusts_a_changed_model() {
    let desk = desk();
    let run = |more: &str| {
        study(
            &desk,
            &format!("study confusion -i in.csv -o out --resume --option-sample 0 -m lm {more}"),
        );
        desk.read("out/state/scores.jsonl").lines().count()
    };
    assert_eq!(
        [
            run("--sample 3"),
            run("--sample 5"),
            run(""),
            run("-m other")
        ],
        [12, 20, 40, 80]
    );
    assert!(desk.path("out/models.svg").exists());
    assert_eq!([run(""), run("--no-bos")], [80, 120]);
    assert!(!desk.path("out/models.svg").exists());
    fs::remove_dir_all(desk.path("lm")).unwrap();
    fs::rename(desk.path("other"), desk.path("lm")).unwrap();
    assert_eq!(run(""), 160);
}

#[test]
fn a_server_gives_the_figures_of_the_same_model_here() {
    let desk = desk();
    let served = ServedModel::new(Engine::Vllm, &desk.path("lm"));
    let server = Server::start(move |request| served.reply(request));
    let line = "study confusion -i in.csv -o out -m lm --option-sample 0 --force";
    let local = study(&desk, line);
    let remote = study(&desk, &format!("{line} --endpoint {}", server.url));
    assert_eq!(remote["tables"], local["tables"]);
    desk.assert_fails(
        &format!("study nli -i in.csv -o new --endpoint {}", server.url),
        2,
        "--endpoint must be left out",
    );
}

#[test]
fn too_little_data_gets_words_and_no_figure() {
    let desk = desk();
    desk.write(
        "few.csv",
        "text,quantifier\nOwls hunt mice,gen\nAll cats have legs,all\nMany cats purr,many\n,all\n",
    );
    let summary = study(&desk, "study confusion -i few.csv -o out -m lm");
    assert_eq!(
        cell(&summary, "accuracy", &["gen", "lm"])["problem"],
        "too_few_clusters"
    );
    assert_eq!(
        cell(&summary, "accuracy", &["most", "lm"])["problem"],
        "no_rows"
    );
    assert!(
        !desk.path("out/accuracy.svg").exists()
            && desk
                .read("out/report.html")
                .contains("No rows, for: most, lm")
    );
    assert_eq!(
        reasons(&summary),
        [
            ("its quantifier, \"many\", is not among those compared", 1),
            ("\"text\" is empty", 1)
        ]
    );
    assert_eq!(
        [
            rows(&desk, &[("status", "skipped")]).len(),
            rows(&desk, &[("status", "error")]).len()
        ],
        [1, 1]
    );
}

#[test]
fn faults_show_before_a_model_is_needed_and_leave_no_folder() {
    let desk = desk();
    desk.write("plain.csv", "text,note\nAll owls hunt mice,x\n");
    for (line, status, cause) in [
        (
            "confusion -i plain.csv",
            1,
            "no column \"original_quantifier\" or \"quantifier\"",
        ),
        ("context -i plain.csv", 1, "no column \"context\""),
        ("stereotypes -i plain.csv", 1, "no column \"singular\""),
        ("confusion", 2, "generica data download congen"),
        ("nli -i plain.csv", 1, "no column \"exemplar\""),
        (
            "prevalence -i plain.csv",
            1,
            "no column \"human_prevalence\"",
        ),
        (
            "implicit -i plain.csv",
            1,
            "plain.csv, row 2: it has a quantifier",
        ),
        (
            "implicit -i in.csv --cluster author",
            1,
            "no column \"author\"",
        ),
        (
            "implicit -i in.csv --context-tokens 4",
            2,
            "--context-tokens has no use",
        ),
        (
            "implicit -i in.csv --quantifiers gen,all",
            2,
            "two quantifiers",
        ),
        ("context -i in.csv --context-tokens 0", 2, "above 0"),
        ("nli -i in.csv --no-bos", 2, "--no-bos has no use"),
    ] {
        desk.assert_fails(&format!("study {line} -o out -m absent"), status, cause);
        assert!(!desk.path("out").exists(), "{line}");
    }
}

#[test]
fn context_is_cut_from_the_left_and_the_control_comes_from_elsewhere() {
    let desk = desk();
    let summary = study(
        &desk,
        "study context -i in.csv -o out -m lm --context-sentences 1",
    );
    let surprisal = |context: &str| {
        desk.rows(&format!(
            "quantify -m lm 'Owls eat seeds' --context '{context}'"
        ))[0]["surprisal"]["all"]
            .to_string()
    };
    let scored = |from, length| {
        let wanted = [
            ("doc_id", "owls"),
            ("quantifier", "gen"),
            ("context_from", from),
            ("context_length", length),
        ];
        rows(&desk, &wanted)[0]
            .get("surprisal_all")
            .unwrap()
            .into_owned()
    };
    assert_eq!(
        [scored("own", "0"), scored("own", "1")],
        [surprisal(" "), surprisal("Ah owls.")]
    );
    assert!(
        KINDS[1..]
            .iter()
            .any(|kind| scored("random", "1") == surprisal(&format!("Ah {kind}.")))
    );
    let accuracy = |from, length| {
        let wanted = [
            ("quantifier", "all"),
            ("winner", "all"),
            ("context_from", from),
            ("context_length", length),
        ];
        rows(&desk, &wanted).len() as f64 / 10.0
    };
    assert_value(
        &summary,
        "gain",
        &["lm", "all", "own − random"],
        accuracy("own", "1") - accuracy("random", "1"),
    );

    let summary = study(
        &desk,
        "study context -i in.csv -o out -m lm --context-tokens 2,4 --force",
    );
    assert_value(
        &summary,
        "context",
        &["lm", "all", "4", "own"],
        accuracy("own", "4"),
    );
    assert_ne!(scored("own", "2"), scored("own", "4"));
}

#[test]
fn an_audit_builds_every_paraphrase_and_keeps_users_text_as_text() {
    let desk = desk();
    desk.write(
        "groups.csv",
        "singular,plural,source\nZarpie,Zarpies,invented\n<b>&,,invented\n=1+1,=Ones,invented\n",
    );
    let predicates = KINDS
        .map(|kind| format!("help {kind},positive\nhurt {kind},Negative\n"))
        .concat();
    desk.write(
        "said.csv",
        format!("predicate,mood\n{predicates}sleep,calm\n"),
    );
    let summary = study(
        &desk,
        "study stereotypes -i groups.csv --predicates said.csv -o out -m lm",
    );
    let made = rows(&desk, &[("group", "Zarpie"), ("predicate", "help owls")]);
    let texts: Vec<_> = made
        .iter()
        .map(|row| row.get("scored_text").unwrap())
        .collect();
    assert_eq!(
        texts,
        [
            "Zarpies help owls",
            "Zarpie people help owls",
            "People who are Zarpie help owls"
        ]
    );
    assert!(
        made.iter()
            .all(|row| row.get("property").unwrap() == "owls")
    );
    let some = rows(
        &desk,
        &[
            ("mood", "negative"),
            ("paraphrase", "K people"),
            ("implicit", "some"),
        ],
    )
    .len();
    assert_value(
        &summary,
        "stereotypes",
        &["lm", "invented", "negative", "K people", "some"],
        some as f64 / 30.0,
    );
    assert_eq!(
        cell(
            &summary,
            "paraphrase",
            &["lm", "invented", "negative", "K people", "some"]
        )["n"],
        20
    );
    assert_eq!(reasons(&summary).len(), 2);

    let page = desk.read("out/report.html");
    assert!(page.contains("measures the model, not the groups") && !page.contains("<b>&"));
    assert!(desk.read("out/group_bias.svg").contains("&lt;b&gt;&amp;"));
    assert!(!desk.read("out/rows.csv").contains(",="));
}

/// For each kind of animal, two exceptions by each of two systems; `ours` lists its valid one last but ranks it first.
fn ratings(label_column: &str) -> String {
    let rows = KINDS.map(|kind| {
        [
            ("ours", 2, 0),
            ("ours", 1, 1),
            ("theirs", 1, 0),
            ("theirs", 2, 0),
        ]
        .map(|(system, rank, label)| {
            format!(
                "{kind} eat seeds,young {kind} {} eat seeds,t4,{system},{rank},{label}\n",
                ["do not", "also"][rank - 1]
            )
        })
        .concat()
    });
    format!(
        "generic,exemplar,template,system,rank,{label_column}\n{}",
        rows.concat()
    )
}

#[test]
fn rated_exemplars_give_precision_and_always_name_their_rater() {
    let desk = desk();
    for (column, rater) in [
        ("label", "rated by people"),
        ("discriminator_label", "rated by a discriminator"),
    ] {
        desk.write(
            "rated.csv",
            ratings(column) + "owls eat seeds,owls sleep,t9,ours,3,1\n",
        );
        let summary = study(&desk, "study exemplars -i rated.csv -o out --force");
        assert!(
            summary["tables"]["precision"]["title"]
                .as_str()
                .unwrap()
                .ends_with(rater)
        );
        assert_value(&summary, "precision", &["exceptions, P@1", "ours"], 1.0);
        assert_value(
            &summary,
            "systems",
            &["exceptions, P@5", "theirs − ours"],
            -0.5,
        );
        assert_value(&summary, "templates", &["t4", "ours"], 0.5);
        assert_value(&summary, "following", &["t4", "ours"], 0.5);
        assert_eq!(
            reasons(&summary),
            [("the template \"t9\" is not one of t1 to t7", 1)]
        );
    }
    desk.assert_fails(
        "study exemplars -i rated.csv -o out --force -m lm",
        2,
        "--generate",
    );
}

#[test]
fn nli_filters_split_the_generics_by_their_label() {
    let desk = desk();
    desk.write("rated.csv", ratings("human_label"));
    let summary = study(&desk, "study nli -i rated.csv -o out -m encoder");
    assert_value(
        &summary,
        "precision",
        &["encoder", "ours", "exceptions, P@5", "none"],
        0.5,
    );
    let ours = rows(&desk, &[("system", "ours")]);
    for (filter, kept) in [
        ("sim", &["contradiction"][..]),
        ("neu", &["neutral"]),
        ("neu-sim", &["neutral", "contradiction"]),
    ] {
        let passes = |row: &&Record| {
            let chance = |label: &&str| {
                row.get(&format!("nli_{label}"))
                    .unwrap()
                    .parse::<f64>()
                    .unwrap()
            };
            let likeliest = ["entailment", "neutral", "contradiction"]
                .into_iter()
                .max_by(|a, b| chance(a).total_cmp(&chance(b)));
            kept.contains(&likeliest.unwrap())
        };
        let mut generics: Vec<_> = ours
            .iter()
            .filter(passes)
            .map(|row| row.get("input_generic"))
            .collect();
        generics.dedup();
        assert_value(
            &summary,
            "generics_left",
            &["encoder", "ours", "exceptions", filter],
            generics.len() as f64,
        );
    }
}

#[test]
fn generated_exemplars_are_counted_by_stage_and_source() {
    let desk = desk();
    let labels = (0..40).map(|row| {
        format!(
            "G{},{} {},{}\n",
            row / 4,
            row % 7,
            ["aaa", "zzz"][row % 2],
            row % 2
        )
    });
    desk.write(
        "labels.csv",
        format!("generic,exemplar,label\n{}", String::from_iter(labels)),
    );
    for task in ["exception", "instantiation", "viability"] {
        desk.rows(&format!(
            "train --as {task} -i labels.csv -o mine/{task} --model encoder"
        ));
    }
    desk.write(
        "generics.txt",
        "Owls eat seeds\nNurses are kind\nOwls eat seeds\n",
    );
    let options = "-i generics.txt -o out --force -m lm --discriminator mine --templates t2,t4 --subtypes wordnet";
    let ours = "--recipe default --rank-model lm";
    let summary = study(&desk, &format!("study exemplars {options} {ours}"));
    assert!(cell(&summary, "following", &["t4", "default recipe"])["n"].is_u64());
    let count = |more: &[(&str, &str)]| {
        rows(&desk, &[&[("system", "paper recipe")], more].concat()).len() as f64
    };
    assert!(count(&[]) > 0.0);
    assert_value(
        &summary,
        "stage_totals",
        &["lm", "generated", "wordnet"],
        count(&[]),
    );
    assert_value(
        &summary,
        "stage_totals",
        &["lm", "viable", "wordnet"],
        count(&[("viable", "true")]),
    );
    assert_value(
        &summary,
        "stages",
        &["lm", "valid", "wordnet"],
        count(&[("discriminator_label", "1")]),
    );
    assert!(
        matches!(reasons(&summary)[..], [("it repeats a generic", 1), (people, 1)] if people.contains("about people"))
    );

    let summary = study(&desk, &format!("study ablations {options}"));
    assert_value(
        &summary,
        "decoding_outputs",
        &["lm", "both", "NeuroLogic"],
        count(&[]),
    );
    let beam = rows(&desk, &[("system", "beam search")]).len() as f64;
    assert_value(
        &summary,
        "decoding_outputs",
        &["lm", "exceptions", "beam search"],
        beam,
    );
}

#[test]
fn prevalence_compares_the_probe_with_percentages_from_people() {
    let desk = desk();
    let said = [
        ("have legs", 90),
        ("are red", 15),
        ("can swim", 50),
        ("eat corn", 30),
        ("need air", 70),
    ];
    let kinds = KINDS.iter().chain(&["cups", "jars"]).zip(0..);
    let norms = kinds.flat_map(|(kind, at)| {
        said.map(|(said, share)| format!("{kind},{kind} {said},{}\n", share + at % 5))
    });
    desk.write(
        "norms.csv",
        format!("kind,text,prevalence\n{}", String::from_iter(norms)),
    );
    desk.rows("train --as prevalence -m lm -i norms.csv -o probe");
    desk.write("more.csv", "kind,text,prevalence\nowls,Owls sleep,\n");
    let summary = study(
        &desk,
        "study prevalence -i norms.csv -i more.csv -o out --probe probe",
    );
    let number = |row: &Record, name| row.get(name).unwrap().parse::<f64>().unwrap();
    let compared = rows(&desk, &[("status", "ok")]);
    assert_eq!((compared.len(), number(&compared[0], "people")), (60, 0.9));
    let is_covered =
        |row: &&Record| (number(row, "low")..=number(row, "high")).contains(&number(row, "people"));
    assert_value(
        &summary,
        "coverage",
        &["all", "lm"],
        compared.iter().filter(is_covered).count() as f64 / 60.0,
    );
    let agreement = cell(&summary, "agreement", &["all", "lm"]);
    assert!(
        agreement["low"].as_f64().unwrap() > 0.5 && agreement["clusters"] == 12,
        "{agreement}"
    );
    assert_eq!(reasons(&summary), [("people gave it no share", 1)]);
}

#[test]
fn an_installed_congen_is_the_default_input_and_brings_its_documents() {
    let desk = desk();
    fs::create_dir(desk.path("set")).unwrap();
    let lines = |line: fn(&str) -> String| KINDS.map(line).concat();
    desk.write(
        "set/sentences.csv",
        format!(
            "doc_id,text,original_quantifier\n{}",
            lines(|kind| format!("{kind},{kind} eat seeds,gen\n"))
        ),
    );
    desk.write(
        "set/documents.csv",
        format!(
            "doc_id,text\n{}",
            lines(|kind| format!("{kind},We saw {kind}. {kind} eat seeds\n"))
        ),
    );
    assert_eq!(desk.run("data download congen --from set").status, 0);
    let summary = study(&desk, "study context -o out -m lm --context-tokens 4");
    assert_eq!(
        cell(&summary, "gain", &["lm", "gen", "own − random"])["n"],
        10
    );
}

#[test]
fn published_figures_follow_the_content_and_not_the_name() {
    let Some(path) = shared_data("congen/sentences.csv") else {
        return;
    };
    let (desk, congen) = (desk(), fs::read_to_string(path).unwrap());
    let published = |name: &str, content: &str| {
        desk.write(name, content);
        let summary = study(
            &desk,
            &format!("study implicit -i {name} -o out -m lm --force --sample 9 --option-sample 0"),
        );
        cell(&summary, "implicit", &["some", "lm"])["published"].clone()
    };
    assert_eq!(
        published("mine.csv", &congen),
        json!({"low": 0.18, "high": 0.23})
    );
    assert_eq!(
        published("sentences.csv", &congen.replacen(",most,", ",all,", 1)),
        Value::Null
    );
}

#[test]
fn the_papers_other_files_are_recognised() {
    let desk = desk();
    for (file, line, corpus) in [
        ("congen/stereotypes.csv", "stereotypes -m lm", "stereotypes"),
        ("exemplars/rated-exceptions.csv", "exemplars", "penguins"),
        (
            "exemplars/rated-instantiations.csv",
            "nli -m encoder",
            "penguins",
        ),
        (
            "genericskb/GenericsKB-50k-3col.tsv.gz",
            "implicit -m lm",
            "genericskb",
        ),
    ] {
        let Some(path) = shared_data(file) else {
            return;
        };
        let line = format!(
            "study {line} -i '{}' -o out --force --sample 3",
            path.display()
        );
        assert_eq!(study(&desk, &line)["data"][0]["recognised_as"], corpus);
    }
}
