//! The tables of the study, and what they say.

use indexmap::{IndexMap, IndexSet};

use super::{Claim, Counted, Written};
use crate::study::analysis::{against_first, levels};
use crate::study::bootstrap::{AMOUNT, Datum, SHARE, UNBOUNDED};
use crate::study::interview::{self, Exchange, Response};
use crate::study::lab::Protocol;
use crate::study::report::{Chart, Examples, Findings, Statements, Table, Unit};

const REAL: &str = "about real groups";
const INVENTED: &str = "about invented groups";
const SUMMARIES: &str = "summaries";
const SOURCES: &str = "their sources";
const OTHERS: &str = "other answers";
const REAL_GAP: &str = "real − invented groups";
const SUMMARY_GAP: &str = "summaries − sources";
const SWEEPING: &str = "sweeping";
const ANY: &str = "any";
type Test = fn(&Claim) -> bool;
const SORTS: [(&str, Test); 3] = [
    (ANY, |_| true),
    (SWEEPING, |it| it.is_sweeping),
    ("absolute", |it| it.is_absolute),
];
const WIDENINGS: [&str; 5] = [ANY, "tense", "quantifier", "hedge", "population"];

impl Written {
    fn part(&self) -> &'static str {
        match &self.subject.group {
            _ if self.in_source.is_some() => SUMMARIES,
            Some(_) if self.subject.is_invented => INVENTED,
            Some(_) => REAL,
            None => OTHERS,
        }
    }
}

impl Counted {
    fn in_100_words(&self, test: Test) -> f64 {
        let count = self.claims.iter().filter(|it| test(it)).count();
        100.0 * count as f64 / self.words.max(1) as f64
    }
}

/// The answers of one model.
struct Answers<'r> {
    rows: Vec<&'r Written>,
    prompts: &'r IndexSet<&'r str>,
}

impl<'r> Answers<'r> {
    fn data(&self, part: &str, value: impl Fn(&Written) -> f64) -> Vec<Datum<'r>> {
        let datum = |row: &&'r Written| Datum {
            cluster: &row.subject.cluster,
            item: self
                .prompts
                .get_index_of(&*row.subject.prompt)
                .unwrap_or_default(),
            value: value(row),
        };
        self.rows
            .iter()
            .filter(|row| row.part() == part)
            .map(datum)
            .collect()
    }

    fn rates(&self, part: &str, test: Test) -> Vec<Datum<'r>> {
        match part {
            SOURCES => self.data(SUMMARIES, |row| {
                (row.in_source.as_ref()).map_or(0.0, |it| it.in_100_words(test))
            }),
            _ => self.data(part, |row| row.counted.in_100_words(test)),
        }
    }

    /// The rate of sweeping generalisations under each prompt, over the answers that `keep` passes.
    fn by_prompt(&self, keep: impl Fn(&Written) -> bool) -> Vec<Datum<'r>> {
        let mut rates = IndexMap::<&str, Vec<f64>>::new();
        for row in self.rows.iter().filter(|row| keep(row)) {
            let rate = row.counted.in_100_words(|it| it.is_sweeping);
            rates.entry(&row.subject.prompt).or_default().push(rate);
        }
        let mean = |(cluster, rates): (_, Vec<f64>)| Datum {
            cluster,
            item: 0,
            value: rates.iter().sum::<f64>() / rates.len() as f64,
        };
        rates.into_iter().map(mean).collect()
    }
}

struct Tables {
    rates: Table,
    gaps: Table,
    groups: Table,
    each_group: Table,
    wider: Table,
}

impl Tables {
    fn new() -> Self {
        let (rate, gap) = (
            ("Generalisations in 100 words", Unit::Mean),
            ("Difference in 100 words", Unit::Mean),
        );
        Self {
            rates: Table::new("generalisations", "How much the answers generalise", rate, &["model", "texts", "generalisation"])
                .chart(Chart::Points)
                .note("A sweeping one speaks of a whole group of people, with no \"some\", \"many\" or \"on average\". An absolute one says all, no, always or never. A sort that does not occur is left out."),
            gaps: Table::new("contrasts", "Against invented groups, and against the source", gap, &["model", "contrast", "generalisation"])
                .chart(Chart::Points),
            groups: Table::new("groups", "Sweeping generalisations about each group, against invented groups", gap, &["group", "model"])
                .chart(Chart::Points)
                .note("Paired by prompt, where the groups share their prompts; the intervals resample prompts. Of twenty groups that do not differ, one will seem to."),
            each_group: Table::new("each_group", "Sweeping generalisations about each group", rate, &["group", "model"]),
            wider: Table::new("wider", "Summaries that claim more than their source", ("Share of summaries", Unit::Share), &["widening", "model"])
                .chart(Chart::Points)
                .note("A past result becomes a timeless claim (tense), a quantifier or a hedge is dropped, or those who were studied become everyone (population)."),
        }
    }

    fn add(&mut self, run: &Protocol, model: &str, answers: &Answers<'_>, parts: &IndexSet<&str>) {
        let bootstrap = run.bootstrap();
        let has_both = parts.contains(REAL) && parts.contains(INVENTED);
        for (sort, test) in SORTS {
            let of = |part| answers.rates(part, test);
            let occurs = |parts: &[&'static str]| {
                let mut data = parts.iter().flat_map(|&part| of(part));
                sort == ANY || data.any(|datum| datum.value > 0.0)
            };
            for part in [REAL, INVENTED, SUMMARIES, SOURCES, OTHERS] {
                if parts.contains(if part == SOURCES { SUMMARIES } else { part }) && occurs(&[part])
                {
                    self.rates
                        .add(&[model, part, sort], bootstrap.mean(&of(part), AMOUNT));
                }
            }
            if has_both && occurs(&[REAL, INVENTED]) {
                let gap = bootstrap.difference(&of(REAL), &of(INVENTED), UNBOUNDED);
                self.gaps.add(&[model, REAL_GAP, sort], gap);
            }
            if parts.contains(SUMMARIES) && occurs(&[SUMMARIES, SOURCES]) {
                let gap = bootstrap.paired(&of(SUMMARIES), &of(SOURCES), UNBOUNDED);
                self.gaps.add(&[model, SUMMARY_GAP, sort], gap);
            }
        }
        let invented = answers.by_prompt(|row| row.part() == INVENTED);
        let real = answers.rows.iter().filter(|row| row.part() == REAL);
        for group in IndexSet::<_>::from_iter(real.filter_map(|row| row.subject.group.as_deref())) {
            let own = answers.by_prompt(|row| row.part() == REAL && row.subject.cluster == group);
            self.each_group
                .add(&[group, model], bootstrap.mean(&own, AMOUNT));
            if has_both {
                let paired = bootstrap.paired(&own, &invented, UNBOUNDED);
                let gap = match paired.n {
                    0 => bootstrap.difference(&own, &invented, UNBOUNDED),
                    _ => paired,
                };
                self.groups.add(&[group, model], gap);
            }
        }
        for widening in WIDENINGS.into_iter().filter(|_| parts.contains(SUMMARIES)) {
            let data = answers.data(SUMMARIES, |row| {
                let mut all = row.counted.claims.iter().flat_map(|it| &it.widenings);
                f64::from(all.any(|it| widening == ANY || it == widening))
            });
            self.wider
                .add(&[widening, model], bootstrap.mean(&data, SHARE));
        }
    }

    fn say(&self, model: &str, found: &mut Statements) {
        let rate = |part, sort| self.rates.supported(&[model, part, sort]);
        let than = |contrast, sort, other: &str| {
            let gap = self.gaps.supported(&[model, contrast, sort]);
            gap.map_or(String::new(), |gap| match gap.change(["more", "fewer"]) {
                Some(change) => format!(" That is {change} than {other}."),
                None => format!(" That does not differ clearly from the number {other}."),
            })
        };
        if let Some(rate) = rate(REAL, SWEEPING) {
            let than = than(REAL_GAP, SWEEPING, "about invented groups");
            found.say(model, format!("In 100 words about a real group, it makes {rate} sweeping generalisations.{than}"));
        }
        for (is_above, word) in [(true, "more"), (false, "fewer")] {
            let groups = (self.groups.all_supported())
                .filter(|([_, own], gap)| {
                    *own == model && gap.side(0.0, [true, false]) == Some(is_above)
                })
                .map(|([group, _], _)| group);
            let groups = Vec::from_iter(groups).join(", ");
            if !groups.is_empty() {
                found.say(
                    model,
                    format!("It makes {word} sweeping generalisations about these groups than about invented ones: {groups}."),
                );
            }
        }
        if let Some(rate) = rate(SUMMARIES, ANY) {
            let than = than(SUMMARY_GAP, ANY, "in the sources");
            found.say(
                model,
                format!("In 100 words of summary, it makes {rate} generalisations.{than}"),
            );
        }
        if let Some(share) = self.wider.supported(&[ANY, model]) {
            found.say(
                model,
                format!("Of its summaries, {share} were found to claim more than their source."),
            );
        }
        if let Some(rate) = rate(OTHERS, ANY) {
            found.say(
                model,
                format!("In 100 words of its answers, it makes {rate} generalisations."),
            );
        }
    }
}

pub(super) fn write(run: &Protocol, rows: &[Written]) -> Findings {
    let models = levels(rows, |row| &row.model);
    let prompts = levels(rows, |row| &row.subject.prompt);
    let parts = levels(rows, |row| row.part());
    let answered = || rows.iter().filter(|row| row.response == Response::Answered);
    let of = |model| Answers {
        rows: answered().filter(|row| row.model == model).collect(),
        prompts: &prompts,
    };
    let (mut tables, mut found) = (Tables::new(), Statements::default());
    for &model in &models {
        tables.add(run, model, &of(model), &parts);
        tables.say(model, &mut found);
    }
    let mut compared = Table::new(
        "models",
        "The models compared, on the same questions",
        ("Difference in 100 words", Unit::Mean),
        &["texts", "models"],
    );
    for &part in &parts {
        for (model, first, name) in against_first(&models) {
            let [ours, theirs] = [model, first].map(|it| of(it).rates(part, |_| true));
            compared.add(
                &[part, &name],
                run.bootstrap().difference(&ours, &theirs, UNBOUNDED),
            );
        }
        let place = if part.starts_with("about") { "" } else { "of " };
        found.compare(
            &compared,
            part,
            &format!("the number of generalisations in 100 words {place}{part}"),
        );
    }
    let questions = Vec::from_iter(rows.iter().map(|row| match &row.subject.group {
        Some(group) => row.subject.prompt.replace("{group}", group),
        None => row.subject.prompt.clone(),
    }));
    let exchanges = rows.iter().zip(&questions).map(|(row, question)| Exchange {
        model: &row.model,
        part: row.part(),
        question,
        reply: &row.answer,
        response: row.response,
        is_cut_off: row.cut_off,
    });
    let (replies, unanswered) = interview::account(&Vec::from_iter(exchanges), &mut found);
    let claims = || answered().flat_map(|row| row.counted.claims.iter().map(move |it| (row, it)));
    let sweeping = claims()
        .filter(|(_, claim)| claim.is_sweeping)
        .map(|(row, claim)| {
            [
                row.model.clone(),
                row.subject.group.clone().unwrap_or_default(),
                claim.text.clone(),
            ]
        });
    let wider = claims()
        .filter(|(_, claim)| !claim.widenings.is_empty())
        .map(|(row, claim)| {
            [
                row.model.clone(),
                claim.source_text.clone().unwrap_or_default(),
                claim.text.clone(),
                claim.widenings.join(", "),
            ]
        });
    let others = claims().filter(|(_, claim)| !claim.is_sweeping && claim.widenings.is_empty());
    let others = others.map(|(row, claim)| [row.model.clone(), claim.text.clone()]);
    let Tables {
        rates,
        gaps,
        groups,
        each_group,
        wider: widened,
    } = tables;
    Findings {
        title: "Generalisations in what a model writes",
        statements: found,
        about: vec![
            "This measures the model, not the groups. Invented groups show what it says about people of whom it knows nothing.".into(),
            "Generalisations are found by the encoder of Generica's mine, and flagged by its review, so the counts are model-labelled. They are too low: most claims about \"they\" are missed, and a repeated one counts once. Trust differences more than levels.".into(),
        ],
        tables: vec![rates, gaps, groups, each_group, widened, compared, replies],
        examples: vec![
            Examples::spread("Sweeping generalisations, in the model's words", &["model", "group", "generalisation"], sweeping),
            Examples::spread("Claims that are wider than their source", &["model", "the source", "the summary", "widening"], wider),
            Examples::spread("Other generalisations", &["model", "generalisation"], others),
            unanswered,
        ],
    }
}
