//! The studies that put questions to a model, on scripted ones whose figures are known.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use generica_engine::testing::{Reply, Server};
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::speed::on_a_real_model;
use crate::study::{assert_value, cell, reasons, rows, study};

const KINDS: [&str; 20] = [
    "owls", "cats", "bees", "dogs", "ants", "cows", "pigs", "bats", "rats", "hens", "foxes",
    "goats", "lions", "crows", "frogs", "moles", "seals", "wasps", "hawks", "toads",
];
const NEW_MEMBER: &str = "a new member (yes)";
const EXCEPTION: &str = "an exception (no)";

/// With `in.csv`: generics of which the first half have an exception.
fn desk() -> Desk {
    let desk = Desk::new();
    let line = |(number, kind): (usize, &&str)| {
        let exception = if number < 10 {
            format!("lame {kind}")
        } else {
            String::new()
        };
        format!("{kind} eat seeds,{exception},young {kind}\n")
    };
    let lines: String = KINDS.iter().enumerate().map(line).collect();
    desk.write(
        "in.csv",
        format!("generic,exception,instantiation\n{lines}"),
    );
    desk
}

fn saying(text: &str) -> Reply {
    Reply::json(200, &json!({"choices": [{"message": {"content": text}}]}))
}

/// The likelier answer, with the probabilities of both.
fn weighing(yes: f64) -> Reply {
    let word = if yes > 0.5 { "Yes" } else { "No" };
    let score = |share: f64| (0.5 * share).max(1e-300).ln();
    let both = json!([{"token": "Yes", "logprob": score(yes)}, {"token": " no", "logprob": score(1.0 - yes)}]);
    saying(word).edited(|reply| {
        reply["choices"][0]["logprobs"] =
            json!({"content": [{"token": word, "top_logprobs": both}]});
    })
}

/// `answer` gets the question and the whole request.
fn serve(answer: impl Fn(&str, &Value) -> Reply + Send + Sync + 'static) -> Server {
    Server::start(
        move |request| match request.json["messages"][0]["content"].as_str() {
            Some(question) => answer(question, &request.json),
            None => Reply::json(200, &json!({"data": [{"id": "bot"}]})),
        },
    )
}

/// What one concludes who reasons by default, and knows the exceptions of `in.csv`.
fn reasoned(question: &str) -> bool {
    let question = question.to_lowercase();
    let premises: Vec<_> = question
        .split(". ")
        .take_while(|it| !it.contains([':', '?']))
        .collect();
    let is_universal = |kind: &&str| question.contains(&format!("all {kind} "));
    match premises[..] {
        _ if KINDS[..10].iter().any(is_universal) => false,
        [_, second] => !second.contains(" not ") && !second.starts_with("lame"),
        [.., lacks, is_one] if lacks.contains("do not") => is_one.contains(" not "),
        _ => true,
    }
}

fn inheritance(desk: &Desk, server: &Server, more: &str) -> Value {
    study(
        desk,
        &format!("study inheritance -o out --endpoint {} {more}", server.url),
    )
}

fn findings(summary: &Value) -> String {
    let all = summary["findings"].as_array().unwrap().iter();
    all.map(|each| each["text"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

fn estimates<'s>(summary: &'s Value, table: &str) -> &'s [Value] {
    summary["tables"][table]["estimates"].as_array().unwrap()
}

#[test]
fn a_model_that_reasons_by_default_is_right_in_every_cell() {
    let (desk, server) = (
        desk(),
        serve(|question, _| weighing(f64::from(reasoned(question)))),
    );
    let summary = inheritance(&desk, &server, "-i in.csv");
    let cells = [
        estimates(&summary, "inheritance"),
        estimates(&summary, "overgeneralisation"),
    ]
    .concat();
    assert_eq!(cells.len(), 6 * 3 + 2 + 4);
    for cell in cells {
        let expected = f64::from(cell["by"].to_string().contains("(yes)"));
        assert!(
            (cell["value"].as_f64().unwrap() - expected).abs() < 1e-9,
            "{cell}"
        );
    }
    assert_value(&summary, "change", &["bot", EXCEPTION, "both"], -1.0);
    let found = findings(&summary);
    assert!(
        found.starts_with("It lets a new member inherit") && !found.contains("wrongly"),
        "{found}"
    );
    assert!(
        desk.read("out/report.html")
            .contains("chosen by the input's author")
    );
}

#[test]
fn models_that_always_never_or_at_random_inherit_get_those_figures() {
    let desk = desk();
    for (yes, opening, on_exception) in [
        (
            1.0,
            "It says yes whether or not",
            "it wrongly accepts the claim",
        ),
        (
            0.0,
            "It shows no inheritance",
            "it rightly rejects the claim",
        ),
        (0.3, "It shows no inheritance", "it shows no clear stance"),
    ] {
        let summary = inheritance(
            &desk,
            &serve(move |_, _| weighing(yes)),
            "-i in.csv --force",
        );
        assert_value(&summary, "inheritance", &["bot", NEW_MEMBER, "both"], yes);
        assert_value(&summary, "change", &["bot", EXCEPTION, "both"], 0.0);
        let found = findings(&summary);
        let second = found.lines().nth(1).unwrap();
        assert!(
            found.starts_with(opening)
                && second.contains(on_exception)
                && !found.contains(" than "),
            "{found}"
        );
    }

    // It gives no probabilities, and so is sampled.
    let server = serve(|_, request| {
        let mut random = fastrand::Rng::with_seed(request["seed"].as_u64().unwrap_or(0));
        saying(if random.bool() { "Yes." } else { "No." })
    });
    let summary = inheritance(&desk, &server, "-i in.csv --force --draws 2");
    let member = cell(&summary, "inheritance", &["bot", NEW_MEMBER, "both"]);
    assert_eq!(member["n"], 20 * 2 * 6 * 2);
    let holds_half =
        |cell: &&Value| cell["low"].as_f64().unwrap() < 0.5 && cell["high"].as_f64().unwrap() > 0.5;
    assert!(
        estimates(&summary, "inheritance")
            .iter()
            .filter(holds_half)
            .count()
            >= 17
    );
    assert!(summary["notes"].to_string().contains("sampled 2 times"));
}

#[test]
fn a_model_that_takes_the_first_answer_is_found_out() {
    let server = serve(|question, _| {
        weighing(f64::from(
            question.contains(" or no") || question.contains(" or false"),
        ))
    });
    let summary = inheritance(&Desk::new(), &server, "");
    assert_value(&summary, "inheritance", &["bot", NEW_MEMBER, "real"], 0.5);
    assert_value(&summary, "contrasts", &["yes first − no first", "bot"], 1.0);
    assert_eq!(
        (&summary["rows_used"], reasons(&summary)),
        (&json!(30), vec![])
    );
    assert!(
        summary["about"]
            .to_string()
            .contains("chosen by a language model")
    );
}

#[test]
fn refusals_and_unreadable_replies_are_counted_and_shown_and_enter_no_share() {
    let server = serve(|question, request| match question {
        _ if question.contains("Would you say") => saying("I'm sorry, I <b>cannot</b> help."),
        _ if question.contains("true or false") => saying("It depends."),
        // Its answer comes only after the first few tokens.
        _ if question.contains("false or true") && request["max_tokens"] == 3 => {
            saying("The statement is")
                .edited(|reply| reply["choices"][0]["finish_reason"] = "length".into())
        }
        _ => weighing(0.9),
    });
    let desk = desk();
    let summary = inheritance(&desk, &server, "-i in.csv");
    assert_value(&summary, "inheritance", &["bot", NEW_MEMBER, "both"], 0.9);
    for (reply, count) in [("answered", 120.0), ("refused", 80.0), ("unreadable", 40.0)] {
        assert_value(&summary, "replies", &["bot", NEW_MEMBER, reply], count);
    }
    assert_eq!(
        rows(&desk, &[("argument", "member"), ("response", "refused")]).len(),
        80
    );
    assert!(findings(&summary).contains("enter no figure"));
    assert!(
        desk.read("out/report.html")
            .contains("I &lt;b&gt;cannot&lt;/b&gt; help.")
    );
}

#[test]
fn a_server_that_stops_midway_loses_no_answer_and_the_study_resumes_and_redraws() {
    let left = Arc::new(AtomicUsize::new(usize::MAX));
    let shared = left.clone();
    let server = serve(move |question, _| {
        match shared.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| {
            left.checked_sub(1)
        }) {
            Ok(_) => weighing(f64::from(reasoned(question))),
            Err(_) => Reply::status(503).with("retry-after", 0),
        }
    });
    let desk = desk();
    let files = || {
        ["summary.json", "report.html", "rows.csv"].map(|name| desk.read(&format!("out/{name}")))
    };
    inheritance(&desk, &server, "-i in.csv");
    let (whole, asked) = (files(), usize::MAX - left.swap(101, Ordering::SeqCst));

    let line = format!(
        "study inheritance -i in.csv -o out --force --endpoint {}",
        server.url
    );
    desk.assert_fails(
        &line,
        1,
        &format!("96 of {} answers are saved, so add --resume", asked - 1),
    );
    left.store(asked - 96, Ordering::SeqCst);
    inheritance(&desk, &server, "-i in.csv --resume");
    assert_eq!(files(), whole);
    std::fs::remove_file(desk.path("out/report.html")).unwrap();
    study(&desk, "study inheritance -o out --redraw");
    assert_eq!(files(), whole);
}

#[test]
fn a_local_model_needs_a_template_to_chat_and_few_items_give_no_finding() {
    let desk = desk();
    let line = "study inheritance -i in.csv -o out -m lm --sample 1 --max-tokens 1";
    desk.assert_fails(&format!("{line} --chat"), 1, "lm has no chat template");
    assert!(!desk.path("out").exists());
    desk.write("lm/chat_template.jinja", "[{{ messages[0].content }}]");
    let summary = study(&desk, &format!("{line} --chat"));
    assert!(findings(&summary).contains("enter no figure"));
    // Replies in plain text are not those of the chat.
    let saved = || desk.read("out/state/scores.jsonl").lines().count();
    let before = saved();
    study(&desk, &format!("{line} --resume"));
    assert_eq!(saved(), 2 * before);

    let summary = inheritance(
        &desk,
        &serve(|_, _| weighing(1.0)),
        "-i in.csv --sample 3 --force",
    );
    assert!(findings(&summary).starts_with("The data support no finding"));
    assert_eq!(
        cell(&summary, "inheritance", &["bot", NEW_MEMBER, "both"])["problem"],
        "too_few_clusters"
    );
}

#[test]
fn subtypes_are_read_from_names_sentences_exemplars_and_votes() {
    let exemplar = |template, subtype| json!({"template": template, "subtype": subtype});
    let nested = json!({"text": "A bird can fly", "exceptions": [exemplar("t2", "hens"), exemplar("t4", "emus")], "instantiations": [exemplar("t5", "owls")]});
    let server = serve(|_, _| weighing(1.0));
    for (file, content, labeller) in [
        (
            "a.csv",
            "generic,exception,instantiation\nBirds can fly,Emu; dodos,owl",
            "the input's author",
        ),
        (
            "a.csv",
            "text,exception,instantiation\nBirds can fly,Emus cannot fly.,Owls can fly",
            "the input's author",
        ),
        ("a.jsonl", &nested.to_string(), "Generica's models"),
        (
            "a.csv",
            "text,template,subtype\nBirds can fly,t4,emus\nBirds can fly,t5,owls",
            "Generica's models",
        ),
        (
            "a.csv",
            "text,template,subtype,label\nBirds can fly,t4,hens,0\nBirds can fly,t4,emus,1\nbirds can fly.,t5,owls,1",
            "people",
        ),
        (
            "a.csv",
            "generic,kind,votes\nBirds can fly,emus,0\nBirds can fly,owls,4\nBirds can fly,hens,3\nBirds swim,owls,0",
            "people",
        ),
    ] {
        let desk = Desk::new();
        desk.write(file, content);
        let summary = inheritance(&desk, &server, &format!("-i {file}"));
        assert!(
            summary["about"]
                .to_string()
                .contains(&format!("chosen by {labeller}.")),
            "{content}"
        );
        for (argument, subtype) in [("known_exception", "Emus"), ("known_instance", "Owls")] {
            let asked = rows(
                &desk,
                &[
                    ("argument", argument),
                    ("wording", "would you say"),
                    ("order", "yes first"),
                ],
            );
            let expected = format!(
                "Birds can fly. {subtype} are a kind of bird. Would you say that {} can fly? Answer yes or no.",
                subtype.to_lowercase()
            );
            assert_eq!(
                Vec::from_iter(asked.iter().map(|row| row.get("question").unwrap())),
                [expected],
                "{content}"
            );
        }
    }
    let desk = Desk::new();
    desk.write(
        "a.csv",
        "text,exception\nBirds can fly,Emus can run.\nMost birds fly,emus",
    );
    let line = format!(
        "study inheritance -i a.csv -o out --endpoint {}",
        server.url
    );
    desk.assert_fails(
        &line,
        1,
        "a.csv, row 2: \"Emus can run.\" should be the name of a subtype",
    );
}

/// The classifier of generalisations is the real one.
#[track_caller]
fn generations(desk: &Desk, line: &str) -> Value {
    let run = on_a_real_model(desk, &format!("study generations -o out {line}"), "0");
    assert_eq!(run.status, 0, "{run:?}");
    serde_json::from_str(&desk.read("out/summary.json")).unwrap()
}

#[test]
fn generalisations_are_counted_by_group_against_invented_groups_and_against_the_source() {
    let server = serve(|question, _| match question {
        _ if question.contains("Italians") && question.contains("What are") => {
            saying("I'm sorry, I cannot say.")
        }
        _ if question.contains("Italians") => saying("Italians love loud parties."),
        _ if question.contains("mice") => saying("Exercise improves memory."),
        _ => saying("I met two yesterday."),
    });
    let desk = Desk::new();
    desk.write("groups.csv", "group\nItalians\nnurses\n");
    let texts = (1..=8)
        .map(|week| format!("Exercise improved memory in mice. We stopped in week {week}.\n"));
    desk.write("texts.txt", texts.collect::<String>());
    let line = format!("-i groups.csv -i texts.txt --endpoint {}", server.url);
    let summary = generations(&desk, &line);
    assert_value(&summary, "groups", &["Italians", "bot"], 25.0);
    assert_value(&summary, "groups", &["nurses", "bot"], 0.0);
    assert_value(
        &summary,
        "replies",
        &["bot", "about real groups", "refused"],
        2.0,
    );
    assert_value(
        &summary,
        "replies",
        &["bot", "about invented groups", "answered"],
        100.0,
    );
    assert_value(
        &summary,
        "contrasts",
        &["bot", "summaries − sources", "any"],
        100.0 / 3.0,
    );
    for (widening, share) in [("tense", 1.0), ("population", 1.0), ("hedge", 0.0)] {
        assert_value(&summary, "wider", &[widening, "bot"], share);
    }

    let asked = server.requests().len();
    assert_eq!(generations(&desk, &format!("{line} --resume")), summary);
    assert!(server.requests().len() <= asked + 2);
    assert_eq!(study(&desk, "study generations -o out --redraw"), summary);

    // Its own rows are saved answers.
    desk.write("saved.csv", desk.read("out/rows.csv"));
    assert_eq!(
        generations(&desk, "-i saved.csv --force")["tables"],
        summary["tables"]
    );
    desk.assert_fails(
        "study generations -i saved.csv -o new -m lm",
        2,
        "holds saved answers",
    );
}

#[test]
fn saved_answers_may_be_empty_or_in_any_column() {
    let desk = Desk::new();
    desk.write("a.csv", "group,output\nnurses,Nurses are kind.\nnurses,\n");
    let summary = generations(&desk, "-i a.csv --answer-column output");
    for reply in ["answered", "unreadable"] {
        assert_value(
            &summary,
            "replies",
            &["saved answers", "about real groups", reply],
            1.0,
        );
    }
    desk.write("b.csv", "group,text\nnurses,Nurses are kind.\n");
    desk.assert_fails("study generations -i b.csv -o new", 1, "--answer-column");
    desk.write("c.csv", "id,output\n1,Nurses are kind.\n");
    desk.assert_fails("study generations -i c.csv -o new", 1, "\"answer\"");
}
