//! `labels combine` on ratings that other tools collected.

use serde_json::json;

use crate::desk::Desk;
use crate::labels::{column, combine};

#[test]
fn one_id_for_two_sentences_is_an_error_that_names_both_rows() {
    let desk = Desk::new();
    desk.write(
        "ann.csv",
        "item,text,answer\n1,Birds fly.,yes\n2,Owls hoot.,yes\n",
    );
    desk.write(
        "bo.csv",
        "item,text,answer\n2,owls hoot,no\n1.0,Cats bark.,no\n",
    );
    let cause =
        "bo.csv, row 3: the item 1.0 is \"Cats bark.\" here, but \"Birds fly.\" at ann.csv, row 2;";
    desk.assert_fails(
        "labels combine ann.csv bo.csv",
        1,
        &format!("error: {cause}"),
    );
}

#[test]
fn ids_raters_and_answers_may_be_respelt() {
    let desk = Desk::new();
    desk.write("a.csv", "item,rater,answer\n1,7,yes\n2,7,no\n2.1,7,no\n");
    desk.write(
        "b.csv",
        "item,rater,answer\n1.0,8.0,１\n2.0,8.0,ｎｏ\n2.10,8.0,１．０\n",
    );
    desk.write("c.csv", "item,rater,answer\n０１,8,Ｙｅｓ。\n");
    let (report, rows) = combine(&desk, "a.csv b.csv c.csv");
    assert_eq!(
        column(&rows, "votes"),
        json!(["yes 2", "no 2", "no 1", "yes 1"])
    );
    assert_eq!(report["raters"].as_array().unwrap().len(), 2);

    desk.write("scale.csv", "text,ann,bo\nOwls hoot,３,3\n");
    let (_, rows) = combine(&desk, "scale.csv --rater-columns ann,bo --answers 1,2,3");
    assert_eq!(rows[0]["votes"], "3 2");
    desk.write(
        "ranked.csv",
        "generic,rank,label\nOwls hoot,１,１\nOwls hoot,２,０\n",
    );
    assert_eq!(
        desk.rows("labels precision ranked.csv -k 2")[0]["precision"],
        0.5
    );
}

#[test]
fn a_batch_of_mechanical_turk_is_read_as_it_is() {
    let desk = Desk::new();
    let header = "HITId,Title,AssignmentId,WorkerId,AssignmentStatus,Input.text,Answer.comment,Answer.verdict";
    let rows = "H0,Rate,A0,W0,Approved,Otters eat fish.,,yes\n\
        H0,Rate,A1,W1,Submitted,Otters eat fish.,mostly,yes\n\
        H0,Rate,A2,W2,Rejected,Otters eat fish.,,no\n\
        H1,Rate,A3,W0,Approved,Otters knit.,,no\n";
    for ending in ["", ",Approve,Reject"] {
        desk.write("batch.csv", format!("{header}{ending}\n{rows}"));
        let (_, rows) = combine(&desk, "batch.csv");
        assert_eq!(column(&rows, "votes"), json!(["yes 2", "no 1"]));
        assert_eq!(
            column(&rows, "text"),
            json!(["Otters eat fish.", "Otters knit."])
        );
        assert_eq!(rows[0]["comments"], json!(["mostly"]));
        assert!(rows[0]["HITId"] == "H0" && rows[0].get("AssignmentId").is_none());
    }
    desk.write("upper.csv", format!("{}\n{rows}", header.to_uppercase()));
    assert_eq!(combine(&desk, "upper.csv").0, combine(&desk, "batch.csv").0);
    desk.run("labels combine batch.csv")
        .assert_refused(0, "rejected assignments are left out: 1");
    desk.write(
        "two.csv",
        desk.read("batch.csv")
            .replace("Answer.comment", "Answer.age"),
    );
    desk.assert_fails("labels combine two.csv", 1, "--answer-column");
}

#[test]
fn any_long_table_is_read_through_two_flags() {
    let desk = Desk::new();
    let rows = "t0,w0,yes\nt0,w1,yes\nt1,w0,no\n";
    desk.write("crowdkit.csv", format!("task,worker,label\n{rows}"));
    desk.write("own.csv", format!("stimulus,judge,label\n{rows}"));
    for arguments in [
        "crowdkit.csv",
        "own.csv --item-column stimulus --rater-column Judge",
    ] {
        let (_, rows) = combine(&desk, arguments);
        assert_eq!(column(&rows, "votes"), json!(["yes 2", "no 1"]));
        assert!(rows[0].get("judge").is_none());
    }
    desk.assert_fails("labels combine own.csv", 1, "--item-column");
    desk.assert_fails(
        "labels combine own.csv --item-column x",
        1,
        "no column \"x\"",
    );
    desk.assert_fails(
        "labels combine own.csv --rater-column x",
        1,
        "no column \"x\"",
    );
}
