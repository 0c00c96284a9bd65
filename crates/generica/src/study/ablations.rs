//! The study `ablations`: beam search against NeuroLogic, and the sources of subtypes (the Penguins paper's table 7).

use super::analysis::{against_first, levels};
use super::bootstrap::{AMOUNT, Datum, SHARE, SIGNED, UNBOUNDED};
use super::generation::{self, ABOUT_PUBLISHED, Arm, Generated, PAPER_GENERICS};
use super::lab::{Lab, Protocol};
use super::published::PublishedSet;
use super::report::{Chart, Findings, Statements, Table, Unit};
use super::{Design, Result};
use crate::exemplars::Source;
use crate::judge::Task;

const KINDS: [(&str, Option<Task>); 3] = [
    ("exceptions", Some(Task::Exception)),
    ("instantiations", Some(Task::Instantiation)),
    ("both", None),
];

/// For each of `KINDS`, the number of outputs and the share of them that is valid.
type Figures = [(f64, f64); 3];
const PUBLISHED_BEAM: Figures = [(5083.0, 0.134), (2221.0, 0.396), (7307.0, 0.214)];
const PUBLISHED_NEUROLOGIC: Figures = [(29962.0, 0.210), (22806.0, 0.553), (52768.0, 0.357)];
const PUBLISHED_MLM: Figures = [(10350.0, 0.252), (4459.0, 0.507), (14809.0, 0.329)];
const PUBLISHED_LEXICON: Figures = [(7521.0, 0.255), (2975.0, 0.530), (10496.0, 0.333)];
const PUBLISHED_LM: Figures = [(22441.0, 0.195), (19831.0, 0.554), (42272.0, 0.363)];

/// A column of the paper's table.
struct Variant {
    name: &'static str,
    arms: Vec<Arm>,
    published: Figures,
}

impl Variant {
    /// Each generic's number of outputs, and whether each output is valid.
    fn data<'g>(
        &self,
        all: &'g [Generated],
        model: &str,
        kind: Option<Task>,
    ) -> (Vec<Datum<'g>>, Vec<Datum<'g>>) {
        let mut counts = Vec::new();
        let mut verdicts = Vec::new();
        for (cluster, mut outputs) in generation::outputs_by_generic(all, model, &self.arms) {
            outputs.retain(|output| kind.is_none_or(|kind| output.kind() == kind));
            counts.push(Datum {
                cluster,
                item: 0,
                value: outputs.len() as f64,
            });
            verdicts.extend(outputs.iter().map(|output| Datum {
                cluster,
                item: 0,
                value: f64::from(output.is_valid()),
            }));
        }
        (counts, verdicts)
    }
}

pub(super) struct Ablations;

impl Design for Ablations {
    type Observations = Vec<Generated>;

    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations> {
        let (sources, conceptnet) = generation::sources(lab, true)?;
        let mut arms: Vec<_> = sources
            .iter()
            .map(|&source| Arm::paper(source, false))
            .collect();
        // The paper's system pools its two other sources, and so does its comparison of decoders.
        let pooled = sources
            .iter()
            .filter(|&&source| source != Source::Mlm || sources.len() == 1);
        arms.extend(pooled.map(|&source| Arm::paper(source, true)));
        generation::generate(lab, &arms, conceptnet)
    }

    fn report(run: &Protocol, all: &Self::Observations) -> Findings {
        let bootstrap = run.bootstrap();
        let is_published = run.is_on(PublishedSet::Penguins);
        let models = levels(all, |each| &each.model);
        let is_unconstrained = |each: &&Generated| each.arm.ablation.unconstrained;
        let pooled: Vec<_> = all
            .iter()
            .filter(is_unconstrained)
            .map(|each| each.arm.ablation.subjects)
            .collect();
        let decoder = |name, unconstrained, published| Variant {
            name,
            arms: pooled
                .iter()
                .flatten()
                .map(|&source| Arm::paper(source, unconstrained))
                .collect(),
            published,
        };
        let decoders = vec![
            decoder("beam search", true, PUBLISHED_BEAM),
            decoder("NeuroLogic", false, PUBLISHED_NEUROLOGIC),
        ];
        let sources = generation::sources_in(all)
            .into_iter()
            .map(|source| Variant {
                name: source.name(),
                arms: vec![Arm::paper(source, false)],
                published: match source {
                    Source::Lm => PUBLISHED_LM,
                    Source::Mlm => PUBLISHED_MLM,
                    _ => PUBLISHED_LEXICON,
                },
            });

        let (mut tables, mut found) = (Vec::new(), Statements::default());
        for (ids, factor, variants) in [
            (
                [
                    "decoding_valid",
                    "decoding_outputs",
                    "decoding_valid_change",
                    "decoding_outputs_change",
                ],
                "decoding",
                decoders,
            ),
            (
                [
                    "sources_valid",
                    "sources_outputs",
                    "sources_valid_change",
                    "sources_outputs_change",
                ],
                "subtype source",
                sources.collect(),
            ),
        ] {
            let dimensions = ["model", "kind", factor];
            let mut valid = Table::new(
                ids[0],
                format!("Valid outputs, by {factor}"),
                ("Accepted by the discriminators", Unit::Share),
                &dimensions,
            )
            .chart(Chart::Points);
            let mut outputs = Table::new(
                ids[1],
                format!("Distinct outputs, by {factor}"),
                ("Outputs for a generic", Unit::Mean),
                &dimensions,
            )
            .chart(Chart::Points);
            let dimensions = ["model", "kind", "contrast"];
            let mut more_valid = Table::new(
                ids[2],
                format!("Valid outputs: differences by {factor}"),
                ("Difference in share", Unit::Difference),
                &dimensions,
            );
            let mut more = Table::new(
                ids[3],
                format!("Distinct outputs: differences by {factor}"),
                ("Difference for a generic", Unit::Mean),
                &dimensions,
            );
            for (&model, (at, &(kind, task))) in models
                .iter()
                .flat_map(|model| KINDS.iter().enumerate().map(move |kind| (model, kind)))
            {
                let [first, others @ ..] = &variants[..] else {
                    continue;
                };
                for variant in &variants {
                    let (counts, verdicts) = variant.data(all, model, task);
                    let (total, share) = variant.published[at];
                    let levels = [model, kind, variant.name];
                    valid.add_beside(
                        &levels,
                        bootstrap.mean(&verdicts, SHARE),
                        is_published.then_some(share),
                    );
                    outputs.add_beside(
                        &levels,
                        bootstrap.mean(&counts, AMOUNT),
                        is_published.then_some(total / PAPER_GENERICS),
                    );
                }
                let base = first.data(all, model, task);
                for variant in others {
                    let ((counts, verdicts), name) = (
                        variant.data(all, model, task),
                        format!("{} − {}", variant.name, first.name),
                    );
                    more_valid.add(
                        &[model, kind, &name],
                        bootstrap.difference(&verdicts, &base.1, SIGNED),
                    );
                    more.add(
                        &[model, kind, &name],
                        bootstrap.paired(&counts, &base.0, UNBOUNDED),
                    );
                }
            }
            say(&more_valid, "the share of valid outputs", &mut found);
            say(&more, "the number of outputs for a generic", &mut found);
            tables.extend([valid, more_valid, outputs, more]);
        }

        let mut compared = Table::new(
            "models",
            "The models compared, with NeuroLogic",
            ("Difference in the share accepted", Unit::Difference),
            &["kind", "models"],
        );
        for (kind, task) in KINDS {
            for (model, first, name) in against_first(&models) {
                let [ours, theirs] = [model, first].map(|model| {
                    decoder("", false, PUBLISHED_NEUROLOGIC)
                        .data(all, model, task)
                        .1
                });
                compared.add(&[kind, &name], bootstrap.difference(&ours, &theirs, SIGNED));
            }
        }
        found.compare(&compared, "both", "the share of valid outputs");
        tables.push(compared);
        let mut about = vec![
            "The Penguins paper's recipe runs once for each source of subtypes. To see what the constraints add, the same prompts are completed by plain beam search too; that comparison pools the sources, except mlm.".into(),
            "Every rating here comes from a discriminator, not from people. An output is valid if the viability and validity discriminators both accept it.".into(),
        ];
        about.extend(is_published.then(|| {
            format!("Published figures are those of the paper's table 7. {ABOUT_PUBLISHED}")
        }));
        Findings {
            title: "Ablations of exemplar generation",
            statements: found,
            about,
            tables,
            examples: vec![generation::examples(all)],
        }
    }
}

/// What the `differences` between variants show, over both kinds of exemplar.
fn say(differences: &Table, measure: &str, found: &mut Statements) {
    for ([model, kind, pair], gap) in differences.all_supported() {
        if let ("both", Some((variant, first))) = (kind, pair.split_once(" − ")) {
            let change = gap.change(["higher", "lower"]);
            let effect = change.map_or("does not differ clearly from that".into(), |it| {
                format!("is {it} than")
            });
            found.say(
                model,
                format!("With {variant}, {measure} {effect} with {first}."),
            );
        }
    }
}
