//! The recipe of "Penguins Don't Fly" (Allaway et al. 2023, sections 4, C and D).

use generica_english::inflect;

use super::subtypes::{self, Subtype, dedup_by_spelling, lexical, phrase};
use super::template::Completion;
use super::topic::{Claim, Topic};
use super::trial::Ablation;
use super::{Exemplar, Exemplifier, Source, Template};
use crate::Result;
use crate::decode::{self, Constraints, DecodeOptions, Ending, Strategy};
use crate::generic::{Polarity, Pos};
use crate::judge::Task;
use crate::prompter::Choice;

const PROMPTS_PER_TEMPLATE: usize = 10;
const OUTPUTS_PER_TEMPLATE: usize = 10;
const OUTPUTS_PER_PROMPT: usize = 2;
/// Completions of each prompt that are ranked.
const DECODED_PER_PROMPT: usize = 3;
const SUBTYPES_PER_SAMPLE: usize = 5;
/// The nearest are kept.
const MOST_SUBJECTS: usize = 300;
/// The likeliest after the relation are kept, since each one makes look-ahead slower.
const MOST_PROPERTY_SUBTYPES: usize = 10;

/// A decoded sentence, and the prompt that it came from.
struct Output {
    prompt: usize,
    claim: Claim,
    text: String,
}

/// Every form of `lemmas`, each with the lemma's source.
fn forms<'a>(
    lemmas: impl IntoIterator<Item = &'a (String, Source)>,
    pos: Pos,
) -> Vec<(String, Source)> {
    let inflected = |(lemma, source): &(String, Source)| {
        inflect::inflections(lemma, pos)
            .into_iter()
            .map(|form| (form, *source))
            .collect::<Vec<_>>()
    };
    lemmas.into_iter().flat_map(inflected).collect()
}

/// Each value's place, from 0, when they are sorted from greatest to least.
fn ranks(values: &[f64]) -> Vec<usize> {
    values
        .iter()
        .map(|value| values.iter().filter(|other| *other > value).count())
        .collect()
}

/// The constraints that make a completion have, narrow or avoid the property.
struct Lexis {
    /// The forms of the property's head and of its synonyms.
    head: Vec<String>,
    narrower: Vec<(String, Source)>,
}

impl Lexis {
    fn constraints(&self, completion: Completion) -> Option<Constraints> {
        let narrower = || self.narrower.iter().map(|(form, _)| form.clone());
        match completion {
            Completion::Alternative => Some(Constraints {
                require: Vec::new(),
                ban: self.head.iter().cloned().chain(narrower()).collect(),
            }),
            Completion::Property => Some(Constraints {
                require: vec![self.head.clone()],
                ban: Vec::new(),
            }),
            Completion::PropertySubtype => (!self.narrower.is_empty()).then(|| Constraints {
                require: vec![narrower().collect()],
                ban: Vec::new(),
            }),
        }
    }

    /// The longest subtype of the property that `text` has.
    fn narrower_in(&self, text: &str) -> Option<(String, Source)> {
        let spaced = |text: &str| {
            format!(
                " {} ",
                text.to_lowercase()
                    .replace(|c: char| !c.is_alphanumeric(), " ")
            )
        };
        let text = spaced(text);
        self.narrower
            .iter()
            .filter(|(form, _)| text.contains(&spaced(form)))
            .max_by_key(|(form, _)| form.len())
            .cloned()
    }
}

impl Exemplifier<'_> {
    pub(super) fn paper(
        &mut self,
        topic: &mut Topic,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Vec<Exemplar>> {
        let (viable, _) = self.paper_outputs(topic, Ablation::default(), on_stage)?;
        self.rate_validity(topic, viable)
    }

    /// The ranked outputs that are viable, and those that are not.
    pub(super) fn paper_outputs(
        &mut self,
        topic: &mut Topic,
        ablation: Ablation,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<(Vec<Exemplar>, Vec<Exemplar>)> {
        if self.options.subtypes.is_empty() && self.models.conceptnet.is_none() {
            topic
                .notes
                .push("WordNet stands in for ConceptNet, which is not installed".into());
        }
        on_stage("Finding subtypes");
        let subjects = self.paper_subjects(topic, ablation.subjects)?;
        let lexis = self.lexis(topic)?;
        let mut viable = Vec::new();
        let mut others = Vec::new();
        for template in topic.templates.clone() {
            let Some(constraints) = lexis.constraints(template.shape().completion) else {
                continue;
            };
            on_stage(&format!("Decoding template {template}"));
            let prompts = self.likeliest_prompts(topic, template, &subjects)?;
            let constraints = Some(&constraints).filter(|_| !ablation.unconstrained);
            let outputs = self.decode(topic, prompts, constraints, &lexis)?;
            let outputs = self.fluent_and_relevant(topic, outputs, template.shape().task)?;
            let verdicts = self.are_viable(topic, &outputs, template)?;
            for (output, is_viable) in outputs.into_iter().zip(verdicts) {
                let list = if is_viable { &mut viable } else { &mut others };
                list.push(topic.exemplar(&output.claim, output.text, 0.0));
            }
        }
        Ok((viable, others))
    }

    fn paper_subjects(&mut self, topic: &mut Topic, only: Option<Source>) -> Result<Vec<Subtype>> {
        if !topic
            .templates
            .iter()
            .any(|template| template.shape().concept_subtype)
        {
            return Ok(Vec::new());
        }
        let mut subjects = self.lexicons().of_concept(topic);
        subjects.truncate(MOST_SUBJECTS);
        if self.uses(Source::Lm) {
            for line in self.sampled_lists(topic)? {
                subjects.extend(listed_subtypes(&line, topic));
            }
        }
        if let Some(encoder) = self.infill() {
            subjects.extend(subtypes::infill::of_concept(
                encoder,
                topic,
                PROMPTS_PER_TEMPLATE,
            )?);
        }
        subjects.retain(|subtype| only.is_none_or(|only| subtype.source == only));
        dedup_by_spelling(&mut subjects, |subtype| &subtype.phrase.text);
        if subjects.is_empty() {
            topic.note_no_subtypes();
        }
        Ok(subjects)
    }

    /// Lines that should list kinds of the concept.
    fn sampled_lists(&self, topic: &mut Topic) -> Result<Vec<String>> {
        let options = DecodeOptions {
            strategy: Strategy::Sample,
            ending: Ending::Line,
            results: 5,
            max_tokens: 40,
            top_p: 0.9,
            temperature: 0.8,
            seed: self.options.seed,
            ..DecodeOptions::default()
        };
        let prompt = subtypes::prompted::prompt(topic);
        if let Some(served) = self.served() {
            let proposer = served.name();
            let decoder = &self.score.model().info().name;
            topic.notes.push(format!(
                "{proposer} proposed the subtypes of source lm; {decoder} wrote the sentences here"
            ));
            let lines = served.lines(&[prompt], &options)?.remove(0);
            return Ok(lines.into_iter().map(|line| line.text).collect());
        }
        let prompt = [(prompt, Constraints::default())];
        let lines =
            decode::complete(self.rank.model(), self.precision, &prompt, &options)?.remove(0)?;
        Ok(lines.into_iter().map(|line| line.text).collect())
    }

    fn lexis(&mut self, topic: &mut Topic) -> Result<Lexis> {
        let with_synonyms = |lemma: &str, pos| {
            let synonyms = lexical::synonyms(lemma, pos);
            synonyms
                .iter()
                .flat_map(|synonym| inflect::inflections(synonym, pos))
                .collect::<Vec<_>>()
        };
        // A property with no noun, verb or adjective stands for itself.
        let whole = topic
            .frame
            .property(topic.frame.kind().number, Polarity::Same);
        let mut lexis = Lexis {
            head: vec![whole],
            narrower: Vec::new(),
        };
        if let Some(head) = topic.frame.property_head() {
            let lemmas = self.below_property(topic, &head, MOST_PROPERTY_SUBTYPES)?;
            let properties: Vec<_> = lemmas
                .iter()
                .map(|(lemma, _)| head.substitute(lemma))
                .collect();
            let phrases: Vec<_> = properties.iter().map(String::as_str).collect();
            let prompt = format!(
                "{} For example, {}",
                topic.generic(),
                topic.opening(topic.frame.kind(), Polarity::Same)
            );
            let choice = Choice {
                prompt,
                phrases: &phrases,
                width: MOST_PROPERTY_SUBTYPES,
            };
            let likeliest = self.score.choose(&[choice], ".")?.remove(0);
            lexis.narrower = forms(likeliest.iter().map(|&(index, _)| &lemmas[index]), head.pos);
            lexis.head = with_synonyms(&head.lemma, head.pos);
        }
        if lexis.narrower.is_empty()
            && topic
                .templates
                .iter()
                .any(|template| template.shape().completion == Completion::PropertySubtype)
        {
            topic.notes.push(
                "no subtypes of the property were found, so templates t3, t6 and t7 give nothing"
                    .into(),
            );
        }
        Ok(lexis)
    }

    /// The mean log-probability of a token of each ending: the negative logarithm of its perplexity.
    fn fluency(&mut self, texts: &[(String, String)]) -> Result<Vec<f64>> {
        Ok(self
            .score
            .token_scores(texts)?
            .iter()
            .map(|scores| f64::from(scores.iter().sum::<f32>()) / scores.len() as f64)
            .collect())
    }

    fn likeliest_prompts(
        &mut self,
        topic: &Topic,
        template: Template,
        subjects: &[Subtype],
    ) -> Result<Vec<(Claim, String)>> {
        let shape = template.shape();
        let connective = if shape.task == Task::Exception {
            "However,"
        } else {
            "For example,"
        };
        let subjects = if shape.concept_subtype {
            subjects.iter().cloned().map(Some).collect()
        } else {
            vec![None]
        };
        let prompt = |subject| {
            let claim = Claim {
                template,
                subject,
                property: None,
            };
            let prompt = format!(
                "{} {connective} {}",
                topic.generic(),
                topic.opening(topic.subject(&claim), shape.polarity)
            );
            (claim, prompt)
        };
        let prompts: Vec<_> = subjects.into_iter().map(prompt).collect();
        let count = if prompts.len() < PROMPTS_PER_TEMPLATE {
            prompts.len().div_ceil(2)
        } else {
            PROMPTS_PER_TEMPLATE
        };
        let fluency = self.fluency(
            &prompts
                .iter()
                .map(|(_, prompt)| (String::new(), prompt.clone()))
                .collect::<Vec<_>>(),
        )?;
        let mut ranked: Vec<_> = prompts.into_iter().zip(fluency).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked
            .into_iter()
            .take(count)
            .map(|(prompt, _)| prompt)
            .collect())
    }

    /// Finished sentences that meet their constraints. Without any, it is plain beam search.
    fn decode(
        &self,
        topic: &mut Topic,
        prompts: Vec<(Claim, String)>,
        constraints: Option<&Constraints>,
        lexis: &Lexis,
    ) -> Result<Vec<Output>> {
        let options = DecodeOptions {
            strategy: constraints.map_or(Strategy::Beam, |_| Strategy::Neurologic),
            results: DECODED_PER_PROMPT,
            ..DecodeOptions::default()
        };
        let requests: Vec<_> = prompts
            .iter()
            .map(|(_, prompt)| (prompt, constraints.cloned().unwrap_or_default()))
            .collect();
        let decoded = decode::complete(self.score.model(), self.precision, &requests, &options)?;
        let mut outputs = Vec::new();
        for (prompt, ((claim, _), completions)) in prompts.iter().zip(decoded).enumerate() {
            let shape = claim.template.shape();
            let opening = topic.frame.prompt(topic.subject(claim), shape.polarity);
            for completion in completions?
                .into_iter()
                .filter(|each| each.finished && each.unmet.is_empty() && follows_on(&each.text))
            {
                let property = lexis
                    .narrower_in(&completion.text)
                    .filter(|_| shape.completion == Completion::PropertySubtype);
                outputs.push(Output {
                    prompt,
                    claim: Claim {
                        property,
                        ..claim.clone()
                    },
                    text: format!("{opening}{}", completion.text),
                });
            }
        }
        if let (Some((claim, _)), true) = (prompts.first(), outputs.is_empty()) {
            topic.notes.push(format!(
                "the constraints of template {} were unmet",
                claim.template
            ));
        }
        Ok(outputs)
    }

    /// The best by the average of two ranks: perplexity, and the probability of the fitting NLI label.
    fn fluent_and_relevant(
        &mut self,
        topic: &Topic,
        outputs: Vec<Output>,
        task: Task,
    ) -> Result<Vec<Output>> {
        let generic = topic.generic();
        let fluency = self.fluency(
            &outputs
                .iter()
                .map(|output| (String::new(), output.text.clone()))
                .collect::<Vec<_>>(),
        )?;
        let nli = self.judge()?.nli(
            &outputs
                .iter()
                .map(|output| (&*generic, &*output.text))
                .collect::<Vec<_>>(),
        )?;
        let relevance: Vec<_> = nli
            .iter()
            .map(|nli| nli.as_ref().map_or(0.0, |nli| f64::from(nli.aligned(task))))
            .collect();
        let sums = ranks(&fluency)
            .into_iter()
            .zip(ranks(&relevance))
            .map(|(a, b)| a + b);
        let mut ranked: Vec<_> = outputs.into_iter().zip(sums).collect();
        ranked.sort_by_key(|&(_, sum)| sum);

        let mut kept: Vec<Output> = Vec::new();
        for (output, _) in ranked {
            if kept.len() < OUTPUTS_PER_TEMPLATE
                && kept
                    .iter()
                    .filter(|other| other.prompt == output.prompt)
                    .count()
                    < OUTPUTS_PER_PROMPT
            {
                kept.push(output);
            }
        }
        Ok(kept)
    }

    fn are_viable(
        &self,
        topic: &Topic,
        outputs: &[Output],
        template: Template,
    ) -> Result<Vec<bool>> {
        // The viability data taught its discriminator to reject every negated sentence.
        if template.shape().polarity == Polarity::Opposite {
            return Ok(vec![true; outputs.len()]);
        }
        let generic = topic.generic();
        let ratings = self.judge()?.rate(
            Task::Viability,
            &outputs
                .iter()
                .map(|output| (&*generic, &*output.text))
                .collect::<Vec<_>>(),
        )?;
        let is_viable = ratings
            .into_iter()
            .map(|rating| rating.is_ok_and(|rating| rating.probability >= 0.5));
        Ok(is_viable.collect())
    }
}

/// The subtypes in a sampled line. A small model soon drifts off the concept, so only the first count,
/// and only if they name the concept or WordNet has them under it.
fn listed_subtypes(line: &str, topic: &Topic) -> Vec<Subtype> {
    let subtype = |item: &str| {
        let item = item.trim().trim_start_matches("and ").trim_end_matches('.');
        let is_kind = phrase::has_head(item, topic) || subtypes::is_below(item, topic.sense);
        let phrase =
            phrase::from_model(item, topic).filter(|_| is_kind && item.split(' ').count() <= 4);
        phrase.map(|phrase| Subtype {
            phrase,
            source: Source::Lm,
        })
    };
    line.split(',')
        .take(SUBTYPES_PER_SAMPLE)
        .filter_map(subtype)
        .collect()
}

/// Whether a completion says something and keeps the template's polarity, unlike "." and " not be used".
fn follows_on(text: &str) -> bool {
    let first = text
        .strip_prefix(' ')
        .and_then(|text| text.split(|c: char| !c.is_alphanumeric()).next());
    first
        .is_some_and(|first| !["", "not", "no", "never", "cannot", "don", "doesn"].contains(&first))
}
