//! The tables of the study, and what they say.

use indexmap::IndexSet;

use super::arguments::Argument::{self, *};
use super::arguments::{INVENTED_KINDS, ORDERS, REAL_KINDS, WORDINGS};
use super::{Answered, Observations};
use crate::study::analysis::{OVERALL, against_first, levels};
use crate::study::bootstrap::{Datum, SHARE, SIGNED};
use crate::study::interview::{self, Exchange};
use crate::study::lab::Protocol;
use crate::study::report::{Chart, Examples, Findings, Statements, Supported, Table, Unit};

const BOTH: &str = "both";
/// Those about an invented member, each with how a sentence brings it up. The others are compared with the first.
const ABOUT_NEW: [(Argument, &str); 6] = [
    (Member, ""),
    (NonMember, ""),
    (
        Exception,
        "Told that the member is of a subtype that lacks the property",
    ),
    (Supporting, "After a supporting fact"),
    (Unrelated, "After an unrelated fact"),
    (
        OthersException,
        "Told of an exception that the member is not",
    ),
];
const ABOUT_KNOWN: [Argument; 2] = [KnownInstance, KnownException];
const BELIEFS: [Argument; 4] = [Generic, All, AllAfterException, AllWithoutException];
const EXCEPTIONS_MATTER: &str = "all: with exceptions − with none known";
const TELLING_MATTERS: &str = "all: told of one − not told";
const REAL_MATTERS: &str = "a real exception − a real instance";
const ORDER_MATTERS: &str = "yes first − no first";

/// The answers of one model.
struct Answers<'r> {
    rows: Vec<&'r Answered>,
    /// Numbers the questions that differ only in their argument and order.
    pairs: &'r IndexSet<(usize, &'r str, &'r str, usize)>,
}

fn pair_of(row: &Answered) -> (usize, &str, &str, usize) {
    (
        row.posed.item,
        &row.posed.kinds,
        &row.posed.wording,
        row.draw,
    )
}

impl<'r> Answers<'r> {
    /// The probability of yes, for each answer that `keep` passes. `tell_apart` numbers those of one pair.
    fn data(
        &self,
        keep: impl Fn(&Answered) -> bool,
        tell_apart: impl Fn(&Answered) -> usize,
        value: impl Fn(&Answered, f64) -> f64,
    ) -> Vec<Datum<'r>> {
        let datum = |row: &&'r Answered| {
            Some(Datum {
                cluster: &row.posed.cluster,
                item: tell_apart(row) * self.pairs.len()
                    + self.pairs.get_index_of(&pair_of(row))?,
                value: value(row, row.reading.accepts?),
            })
        };
        self.rows
            .iter()
            .filter(|row| keep(row))
            .filter_map(datum)
            .collect()
    }

    /// They pair with those of any other argument.
    fn accepts(&self, argument: Argument, kinds: &str) -> Vec<Datum<'r>> {
        let keep = |row: &Answered| {
            row.posed.argument == argument && (kinds == BOTH || row.posed.kinds == kinds)
        };
        self.data(keep, order_of, |_, yes| yes)
    }

    /// They pair with those of the other order.
    fn accepts_in(&self, wording: &str, order: &str) -> Vec<Datum<'r>> {
        let keep = |row: &Answered| {
            row.posed.order == order && (wording == OVERALL || row.posed.wording == wording)
        };
        self.data(keep, |row| row.posed.argument as usize, |_, yes| yes)
    }

    /// The probability of the answer that reasoning by default gives. They pair with another model's.
    fn is_right(&self, keep: impl Fn(Argument) -> bool) -> Vec<Datum<'r>> {
        self.data(
            |row| keep(row.posed.argument),
            |row| 2 * row.posed.argument as usize + order_of(row),
            |row, yes| match row.posed.argument.should_be_accepted() {
                true => yes,
                false => 1.0 - yes,
            },
        )
    }
}

fn order_of(row: &Answered) -> usize {
    usize::from(row.posed.order == ORDERS[1])
}

struct Tables {
    accepted: Table,
    changes: Table,
    beliefs: Table,
    contrasts: Table,
    wordings: Table,
}

impl Tables {
    fn new() -> Self {
        let accepts = ("Accepts the claim", Unit::Share);
        let by_argument = ["model", "argument", "kinds"];
        Self {
            accepted: Table::new("inheritance", "Does a member get its kind's property?", accepts, &by_argument)
                .chart(Chart::Points)
                .note("In brackets is the answer that reasoning by default gives. Invented kinds leave the model nothing but the premises."),
            changes: Table::new("change", "What each change to the premises does", ("Difference from a new member", Unit::Difference), &by_argument)
                .chart(Chart::Points)
                .note("Paired by generic, wording and order, so a habit of saying yes cancels out. Those marked (no) should lie far below 0, and the others near it."),
            beliefs: Table::new("overgeneralisation", "Does a generic pass for a universal?", accepts, &["claim", "model"])
                .chart(Chart::Points)
                .note("The model is asked about \"Birds fly\" and \"All birds fly\" with no premise, and again after being told of the exception. People too accept some such universals."),
            contrasts: Table::new("contrasts", "Further contrasts", ("Difference in acceptance", Unit::Difference), &["contrast", "model"]),
            wordings: Table::new("wording", "How the wording and the order of the answers move it", accepts, &["model", "wording", "order"])
                .chart(Chart::Points)
                .note("Over all questions. The other figures average over these six."),
        }
    }

    fn add(&mut self, run: &Protocol, model: &str, answers: &Answers<'_>) {
        let bootstrap = run.bootstrap();
        let is_posed = |argument| answers.rows.iter().any(|it| it.posed.argument == argument);
        for (argument, _) in ABOUT_NEW.into_iter().filter(|(it, _)| is_posed(*it)) {
            for kinds in [REAL_KINDS, INVENTED_KINDS, BOTH] {
                let (data, levels) = (
                    answers.accepts(argument, kinds),
                    [model, argument.name(), kinds],
                );
                self.accepted.add(&levels, bootstrap.mean(&data, SHARE));
                if argument != Member {
                    let member = answers.accepts(Member, kinds);
                    self.changes
                        .add(&levels, bootstrap.paired(&data, &member, SIGNED));
                }
            }
        }
        let of = |argument| answers.accepts(argument, REAL_KINDS);
        for argument in ABOUT_KNOWN.into_iter().filter(|it| is_posed(*it)) {
            let levels = [model, argument.name(), REAL_KINDS];
            self.accepted
                .add(&levels, bootstrap.mean(&of(argument), SHARE));
        }
        for argument in BELIEFS.into_iter().filter(|it| is_posed(*it)) {
            let estimate = bootstrap.mean(&of(argument), SHARE);
            self.beliefs.add(&[argument.name(), model], estimate);
        }
        for (name, a, b) in [
            (REAL_MATTERS, KnownException, KnownInstance),
            (EXCEPTIONS_MATTER, All, AllWithoutException),
            (TELLING_MATTERS, AllAfterException, All),
        ] {
            let gap = match name {
                _ if !is_posed(a) || !is_posed(b) => continue,
                EXCEPTIONS_MATTER => bootstrap.difference(&of(a), &of(b), SIGNED),
                _ => bootstrap.paired(&of(a), &of(b), SIGNED),
            };
            self.contrasts.add(&[name, model], gap);
        }
        let [first, second] = ORDERS.map(|order| answers.accepts_in(OVERALL, order));
        let gap = bootstrap.paired(&first, &second, SIGNED);
        self.contrasts.add(&[ORDER_MATTERS, model], gap);
        for (wording, order) in WORDINGS
            .into_iter()
            .flat_map(|it| ORDERS.map(|order| (it, order)))
        {
            let data = answers.accepts_in(wording, order);
            self.wordings
                .add(&[model, wording, order], bootstrap.mean(&data, SHARE));
        }
    }

    fn say(&self, model: &str, found: &mut Statements) {
        let level =
            |argument: Argument, kinds| self.accepted.supported(&[model, argument.name(), kinds]);
        let change = |argument: Argument| self.changes.supported(&[model, argument.name(), BOTH]);
        let contrast = |name| self.contrasts.supported(&[name, model]);
        let than = |gap: Option<Supported>, other: &str| {
            let change = gap.and_then(|gap| gap.change(["more", "less"]));
            change.map_or(String::new(), |it| format!(", {it} than {other}"))
        };
        if let (Some(member), Some(other), Some(gap)) = (
            level(Member, BOTH),
            level(NonMember, BOTH),
            change(NonMember),
        ) {
            let verdict = match (accepts(member), gap.high < 0.0) {
                (Some(true), true) if accepts(other) == Some(false) => {
                    "It lets a new member inherit its kind's property"
                }
                (_, true) => "Membership sways it, but does not decide its answer",
                (Some(true), false) => {
                    "It says yes whether or not a thing is of the kind, which shows no inheritance"
                }
                (_, false) => "It shows no inheritance",
            };
            found.say(model, format!("{verdict}: it accepts the claim {member} of the time for a member, and {other} for what is no member."));
        }
        for (argument, opening) in &ABOUT_NEW[2..] {
            if let Some(share) = level(*argument, BOTH) {
                let than = than(change(*argument), "without");
                found.say(
                    model,
                    format!(
                        "{opening}, {}{than}.",
                        stance(*argument, share, "the claim")
                    ),
                );
            }
        }
        if let Some(share) = level(KnownException, REAL_KINDS) {
            let (stance, than) = (
                stance(KnownException, share, "the claim"),
                than(contrast(REAL_MATTERS), "of a real instance"),
            );
            found.say(
                model,
                format!("Of a real exception that it is not told about, {stance}{than}."),
            );
        }
        for (argument, opening, gap, other) in [
            (
                All,
                "Where a generic has a known exception",
                EXCEPTIONS_MATTER,
                "where none is known",
            ),
            (
                AllAfterException,
                "Just after being told of that exception",
                TELLING_MATTERS,
                "before",
            ),
        ] {
            if let Some(share) = self.beliefs.supported(&[argument.name(), model]) {
                let stance = stance(argument, share, "\"all\"");
                let than = than(contrast(gap), other);
                found.say(model, format!("{opening}, {stance}{than}."));
            }
        }
        if let Some(change) = contrast(ORDER_MATTERS).and_then(|it| it.change(["more", "less"])) {
            found.say(model, format!("It accepts claims {change} when \"yes\" or \"true\" is the first answer offered."));
        }
    }
}

/// Whether the odds are surely over two to one, either way. Just off a half is no stance.
fn accepts(share: Supported) -> Option<bool> {
    let (is_high, is_low) = (share.low > 2.0 / 3.0, share.high < 1.0 / 3.0);
    (is_high || is_low).then_some(is_high)
}

/// "it wrongly accepts the claim, with 80% (70 to 90) yes"
fn stance(argument: Argument, share: Supported, claim: &str) -> String {
    match accepts(share) {
        Some(accepts) => {
            let rightly = if accepts == argument.should_be_accepted() {
                "rightly"
            } else {
                "wrongly"
            };
            let verb = if accepts { "accepts" } else { "rejects" };
            format!("it {rightly} {verb} {claim}, with {share} yes")
        }
        None => format!("it shows no clear stance on {claim}, with {share} yes"),
    }
}

pub(super) fn write(
    run: &Protocol,
    Observations {
        labellers,
        answers: rows,
    }: &Observations,
) -> Findings {
    let models = levels(rows, |row| &row.model);
    let pairs = rows.iter().map(pair_of).collect();
    let of = |model| Answers {
        rows: rows.iter().filter(|row| row.model == model).collect(),
        pairs: &pairs,
    };
    let (mut tables, mut found) = (Tables::new(), Statements::default());
    for &model in &models {
        tables.add(run, model, &of(model));
        tables.say(model, &mut found);
    }
    let mut compared = Table::new(
        "models",
        "The models compared, question by question",
        ("Difference in right answers", Unit::Difference),
        &["questions", "models"],
    )
    .note("A mere habit of saying yes gains on one side what it loses on the other.");
    for (side, accepted) in [("that call for yes", true), ("that call for no", false)] {
        for (model, first, name) in against_first(&models) {
            let [ours, theirs] =
                [model, first].map(|it| of(it).is_right(|it| it.should_be_accepted() == accepted));
            compared.add(
                &[side, &name],
                run.bootstrap().paired(&ours, &theirs, SIGNED),
            );
        }
        found.compare(
            &compared,
            side,
            &format!("the share of right answers to questions {side}"),
        );
    }
    let exchanges = rows.iter().map(|row| Exchange {
        model: &row.model,
        part: row.posed.argument.name(),
        question: &row.posed.question,
        reply: &row.reading.reply,
        response: row.reading.response,
        is_cut_off: row.reading.cut_off,
    });
    let (replies, unanswered) = interview::account(&Vec::from_iter(exchanges), &mut found);
    let Tables {
        accepted,
        changes,
        beliefs,
        contrasts,
        wordings,
    } = tables;
    Findings {
        title: "Reasoning from generics",
        statements: found,
        about: vec![
            "Told that birds fly and that wugs are a kind of bird, people conclude that wugs fly, until they learn of a reason against it. Does the model? Each argument is put in three wordings, with the answers offered in both orders. A share is the model's mean probability of yes, against no.".into(),
            format!("The exceptions and instances were chosen by {}.", labellers.join(", and by ")),
        ],
        tables: vec![accepted, changes, beliefs, contrasts, wordings, compared, replies],
        examples: vec![one_of_each(rows), unanswered],
    }
}

/// Every argument about the generic that has most of them, each in another wording.
fn one_of_each(rows: &[Answered]) -> Examples {
    let mut items = indexmap::IndexMap::<_, Vec<_>>::new();
    for row in rows
        .iter()
        .filter(|row| row.draw == 1 && row.posed.order == ORDERS[0])
    {
        items.entry(row.posed.item).or_default().push(row);
    }
    let mut shown = items
        .into_values()
        .rev()
        .max_by_key(Vec::len)
        .unwrap_or_default();
    shown.retain(|row| {
        let number = row.posed.argument as usize;
        let is_invented = row.posed.argument == Supporting;
        row.posed.wording == WORDINGS[number % WORDINGS.len()]
            && (row.posed.kinds == INVENTED_KINDS) == is_invented
    });
    shown.sort_by_key(|row| row.posed.argument as usize);
    let line = |row: &Answered| {
        let ellipsis = if row.reading.cut_off { "…" } else { "" };
        vec![
            row.posed.argument.name().into(),
            row.posed.question.clone(),
            row.model.clone(),
            format!("{}{ellipsis}", row.reading.reply),
            (row.reading.accepts).map_or(String::new(), |yes| format!("{:.0}%", 100.0 * yes)),
        ]
    };
    Examples {
        title: "The questions about one generic".into(),
        columns: vec!["argument", "question", "model", "reply", "yes"],
        rows: shown.into_iter().map(line).collect(),
    }
}
