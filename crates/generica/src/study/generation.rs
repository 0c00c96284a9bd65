//! Generates exemplars for the studies `exemplars` and `ablations`.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::lab::Lab;
use super::report::Examples;
use super::{Result, ratings};
use crate::OptionError;
use crate::data::ConceptNet;
use crate::exemplars::trial::{Ablation, Attempt, follows_template};
use crate::exemplars::{ExemplarModels, ExemplarOptions, Exemplifier, Source};
use crate::judge::{Discriminators, Judge, Task};
use crate::knowledge::Guard;
use crate::models::Role;
use crate::outcome::Refusal;
use crate::{Recipe, Sentence};

/// A discriminator accepts an exemplar from this probability on.
const ACCEPTED: f64 = 0.5;
pub(super) const PAPER_GENERICS: f64 = 653.0;
pub(super) const ABOUT_PUBLISHED: &str = "Its counts are divided by its 653 generics. It generated with GPT-2 XL, took the source lm from GPT-3 and the lexicon from ConceptNet, and had discriminators of its own.";

/// One way to generate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Arm {
    pub recipe: Recipe,
    pub ablation: Ablation,
}

impl Arm {
    pub fn whole(recipe: Recipe) -> Self {
        Self {
            recipe,
            ablation: Ablation::default(),
        }
    }

    pub fn paper(source: Source, unconstrained: bool) -> Self {
        Self {
            recipe: Recipe::Paper,
            ablation: Ablation {
                subjects: Some(source),
                unconstrained,
            },
        }
    }

    pub fn system(self) -> &'static str {
        match self.recipe {
            Recipe::Paper if self.ablation.unconstrained => "beam search",
            Recipe::Paper => "paper recipe",
            Recipe::FewShot => "few-shot",
            Recipe::Default => "default recipe",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Output {
    #[serde(flatten)]
    pub candidate: Attempt,
    pub follows_template: bool,
    /// Among the outputs of its kind from all the sources of its system, from 1.
    pub rank: usize,
    /// Whether one of a better rank has the same text.
    pub is_repeat: bool,
}

impl Output {
    pub fn kind(&self) -> Task {
        self.candidate.template.task()
    }

    pub fn is_viable(&self) -> bool {
        self.candidate.validity.is_some()
    }

    pub fn is_valid(&self) -> bool {
        self.candidate
            .validity
            .is_some_and(|validity| validity >= ACCEPTED)
    }
}

/// What one arm made of one generic.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Generated {
    pub model: String,
    /// With the model's name, if there are several.
    pub system: String,
    pub generic: String,
    pub arm: Arm,
    pub outputs: Vec<Output>,
}

/// Some of the best outputs.
pub(super) fn examples(all: &[Generated]) -> Examples {
    let lines = all.iter().flat_map(|each| {
        let best = each.outputs.iter().filter(|output| output.rank == 1);
        best.map(|it| {
            [
                &*each.system,
                &each.generic,
                &it.candidate.text,
                if it.is_valid() { "yes" } else { "no" },
            ]
            .map(String::from)
        })
    });
    let columns = ["system", "generic", "exemplar", "valid"];
    Examples::spread("Some of the best-ranked exemplars", &columns, lines)
}

/// The sources of subtypes that were used.
pub(super) fn sources_in(all: &[Generated]) -> Vec<Source> {
    let mut sources = Vec::new();
    for source in all.iter().filter_map(|each| each.arm.ablation.subjects) {
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    sources
}

/// For each generic, the outputs of `arms`. As in the paper's tables, each arm counts a text once.
pub(super) fn outputs_by_generic<'g>(
    all: &'g [Generated],
    model: &str,
    arms: &[Arm],
) -> IndexMap<&'g str, Vec<&'g Output>> {
    let mut outputs = IndexMap::<_, Vec<_>>::new();
    for each in all
        .iter()
        .filter(|each| each.model == model && arms.contains(&each.arm))
    {
        let mut seen = HashSet::new();
        let distinct = each
            .outputs
            .iter()
            .filter(|output| seen.insert((output.kind(), &output.candidate.text)));
        outputs
            .entry(each.generic.as_str())
            .or_default()
            .extend(distinct);
    }
    outputs
}

/// Ranks what one system made of one generic: by validity, or for the default recipe as it came. Repeats go last.
fn rank(arms: &mut [Generated]) {
    let is_ranked = arms[0].arm.recipe == Recipe::Default;
    let mut outputs: Vec<_> = arms.iter_mut().flat_map(|each| &mut each.outputs).collect();
    let validity = |output: &Output| {
        output
            .candidate
            .validity
            .filter(|_| !is_ranked)
            .unwrap_or(-1.0)
    };
    outputs.sort_by(|a, b| validity(b).total_cmp(&validity(a)));
    let mut seen = HashSet::new();
    for output in &mut outputs {
        output.is_repeat = !seen.insert((output.kind(), output.candidate.text.clone()));
    }
    outputs.sort_by_key(|output| (output.kind() == Task::Exception, output.is_repeat));
    for same_kind in outputs.chunk_by_mut(|a, b| a.kind() == b.kind()) {
        same_kind
            .iter_mut()
            .zip(1..)
            .for_each(|(output, rank)| output.rank = rank);
    }
}

/// The sources to compare, and ConceptNet if it is among them or narrows their properties.
pub(super) fn sources(
    lab: &mut Lab<'_>,
    with_infill: bool,
) -> Result<(Vec<Source>, Option<ConceptNet>)> {
    let asked = &lab.options.subtypes;
    let conceptnet = ConceptNet::open_installed()?;
    if asked.contains(&Source::Conceptnet) && conceptnet.is_none() {
        return Err(OptionError::general(
            "ConceptNet is not installed; run `generica data download conceptnet`",
        )
        .into());
    }
    let mut sources = vec![Source::Lm, Source::Conceptnet, Source::Wordnet, Source::Mlm];
    sources.retain(|source| match source {
        _ if !asked.is_empty() => asked.contains(source),
        Source::Conceptnet => conceptnet.is_some(),
        Source::Wordnet => conceptnet.is_none(),
        _ => with_infill || *source != Source::Mlm,
    });
    if conceptnet.is_none() {
        lab.note("WordNet stands in for ConceptNet, which is not installed.");
    }
    Ok((sources, conceptnet))
}

/// The sample of the input's distinct generics.
fn generics(lab: &mut Lab<'_>) -> Result<Vec<(usize, Sentence)>> {
    let mut seen = HashSet::new();
    let rows = lab.usable(|record| {
        let mut sentence = Sentence::from(record);
        (sentence.text, sentence.context) = (ratings::generic(record)?, None);
        Ok(sentence)
    })?;
    let (distinct, repeats): (Vec<_>, Vec<_>) = rows
        .into_iter()
        .partition(|(_, each)| seen.insert(each.text.clone()));
    repeats
        .iter()
        .for_each(|(row, _)| lab.count(*row, "it repeats a generic"));
    Ok(lab.sample(distinct, |sentence| (String::new(), sentence.text.clone())))
}

fn discriminators(lab: &mut Lab<'_>) -> Result<(Discriminators, String)> {
    let folder = lab.options.discriminator.as_deref();
    let name = folder.map_or("embedded heads".into(), |folder| {
        folder.display().to_string()
    });
    let discriminators = match folder {
        Some(folder) => Discriminators::load(folder, lab.models.runtime())?,
        None => Discriminators::embedded(),
    };
    let folders: Vec<_> = Task::ALL
        .into_iter()
        .filter_map(|task| discriminators.folder(task))
        .collect();
    let identity = lab.record("discriminators", &name, None, &folders)?;
    Ok((discriminators, identity))
}

/// Runs every arm on every generic with every model. A generic that one arm fails on is left out of all.
pub(super) fn generate(
    lab: &mut Lab<'_>,
    arms: &[Arm],
    mut conceptnet: Option<ConceptNet>,
) -> Result<Vec<Generated>> {
    let options = lab.options;
    let generics = generics(lab)?;
    let sentences: Vec<_> = generics
        .iter()
        .map(|(_, sentence)| sentence.clone())
        .collect();
    let specs = lab.compared_specs(Role::PaperGenerator)?;
    let (discriminators, rater) = discriminators(lab)?;
    let fitted_on = discriminators.encoder(Task::Exception);
    let nli = options.nli_model.as_deref().or(fitted_on.as_deref());
    let nli = lab.encoder(nli.unwrap_or(Role::Nli.default_model(options.small)), "NLI")?;
    let judge = Judge::new(nli.model, options.precision, discriminators);
    Task::ALL
        .into_iter()
        .try_for_each(|task| judge.check(task))?;
    let lexicon = if conceptnet.is_some() {
        Source::Conceptnet
    } else {
        Source::Wordnet
    };

    let mut answers = Vec::new();
    for (spec, &arm) in specs
        .iter()
        .flat_map(|spec| arms.iter().map(move |arm| (*spec, arm)))
    {
        let compared = lab.language_model(spec, "generates")?;
        let is_ours = arm.recipe == Recipe::Default;
        let default = |role: Role| {
            if is_ours {
                role.default_model(options.small)
            } else {
                spec
            }
        };
        let (score, rank) = if options.model.is_empty() {
            (default(Role::Score), default(Role::Rank))
        } else {
            (spec, default(Role::Rank))
        };
        let score = lab.language_model(score, if is_ours { "shortlists" } else { "generates" })?;
        let rank_spec = options.rank_model.as_deref().unwrap_or(rank);
        let rank = lab.language_model(rank_spec, "proposes subtypes")?;
        let infill = options
            .mlm_model
            .as_deref()
            .unwrap_or(Role::Infill.default_model(options.small));
        let infill = (arm.ablation.subjects == Some(Source::Mlm))
            .then(|| lab.encoder(infill, "fills gaps"))
            .transpose()?;

        let mut chosen = ExemplarOptions {
            templates: options.templates.clone(),
            seed: options.seed,
            ..ExemplarOptions::default()
        };
        chosen.subtypes.extend(arm.ablation.subjects);
        // As in the paper, a prompted model gives subtypes of the concept only.
        chosen
            .subtypes
            .extend((arm.ablation.subjects == Some(Source::Lm)).then_some(lexicon));
        let infill_identity = infill.as_ref().map(|infill| &infill.identity);
        let method = json!([
            score.identity,
            rank.identity,
            nli.identity,
            infill_identity,
            rater,
            lexicon,
            arm,
            chosen
        ]);
        let mut models = ExemplarModels::new(score.model, rank.model);
        if let Some(guard) = Guard::needed_beside(rank_spec, None) {
            models.guard = Some(Guard::new(
                lab.language_model(guard, "tells people from things")?.model,
            )?);
        }
        (models.judge, models.infill) = (Some(judge.clone()), infill.map(|infill| infill.model));
        models.conceptnet = conceptnet.take();
        let mut exemplifier = Exemplifier::new(&models, &chosen, arm.recipe, options.precision)?;
        let source = arm
            .ablation
            .subjects
            .map(|source| format!(", {}", source.name()));
        let task = format!(
            "{}, {}{}",
            compared.label,
            arm.system(),
            source.unwrap_or_default()
        );
        let found = lab.ask(&task, &method, &sentences, 1, |sentences| {
            let trial = |sentence| Ok(exemplifier.trial(sentence, arm.ablation)?.into_result());
            sentences.iter().map(trial).collect()
        })?;
        answers.push((compared.label, arm, found));
        drop(exemplifier);
        conceptnet = models.conceptnet;
    }

    let mut generated = Vec::new();
    for (at, (row, sentence)) in generics.into_iter().enumerate() {
        let refusal: Option<Refusal> = answers
            .iter()
            .find_map(|(_, _, found)| found[at].clone().err());
        if let Some(refusal) = refusal {
            lab.leave_out(row, refusal, serde_json::Map::new());
            continue;
        }
        lab.count_as_used(row);
        let mut own = Vec::new();
        for (model, arm, found) in &answers {
            let output = |candidate: &Attempt| Output {
                follows_template: follows_template(
                    &sentence.text,
                    &candidate.text,
                    candidate.template,
                ),
                candidate: candidate.clone(),
                rank: 0,
                is_repeat: false,
            };
            let outputs = found[at].iter().flatten().map(output).collect();
            let system = if specs.len() > 1 {
                format!("{}, {model}", arm.system())
            } else {
                arm.system().into()
            };
            own.push(Generated {
                model: model.clone(),
                system,
                generic: sentence.text.clone(),
                arm: *arm,
                outputs,
            });
        }
        own.chunk_by_mut(|a, b| a.system == b.system).for_each(rank);
        own.iter().for_each(|each| write_lines(lab, row, each));
        generated.extend(own);
    }
    Ok(generated)
}

fn write_lines(lab: &mut Lab<'_>, row: usize, generated: &Generated) {
    for output in &generated.outputs {
        let Attempt {
            text,
            template,
            validity,
        } = &output.candidate;
        let line = json!({
            "model": generated.model,
            "system": generated.system,
            "subtype_source": generated.arm.ablation.subjects,
            "kind": output.kind(),
            "rank": output.rank,
            "template": template,
            "exemplar": text,
            "viable": validity.is_some(),
            "validity": validity,
            "discriminator_label": u8::from(output.is_valid()),
            "follows_template": output.follows_template,
        });
        lab.observe(row, &line);
    }
}
